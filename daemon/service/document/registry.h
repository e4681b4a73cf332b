/* The features of a service, indexed for the code that works on all of them. */
#ifndef ANIMA_DAEMON_SERVICE_DOCUMENT_REGISTRY_H
#define ANIMA_DAEMON_SERVICE_DOCUMENT_REGISTRY_H

#include "daemon/service/document/feature.h"

enum { ANIMA_LAST = 16 }; /* the highest rank */

/* A line of the list of features. Lower ranks come first, and equal ones in the list's order. */
typedef struct {
    const anima_feature *feature;
    const char *topic;      /* adjacent entries of one topic share a line in the index of methods */
    unsigned document_rank; /* where its sections come in a document */
    unsigned get_rank;      /* where its members come in `avatar.get` */
} anima_feature_entry;

/* Other modules only read a registry. */
typedef struct anima_feature_registry {
    ANIMA_LIST(const anima_feature *) features;               /* in the order of `avatar.get` */
    ANIMA_LIST(const anima_document_section *) written, read; /* the sections, in both orders */
    ANIMA_LIST(const anima_stage *) stages;
} anima_feature_registry;

/* Fills a zeroed registry from a list that ends with a zeroed entry. Returns false when memory runs
 * out. Free the registry either way. */
bool anima_feature_registry_fill(anima_feature_registry *registry, const anima_feature_entry *list);
void anima_feature_registry_free(anima_feature_registry *registry);

#endif
