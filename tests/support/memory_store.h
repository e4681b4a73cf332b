/* A store that keeps a service's records in memory, and outlives the service. */
#ifndef ANIMA_TESTS_MEMORY_STORE_H
#define ANIMA_TESTS_MEMORY_STORE_H

#include "daemon/service/store.h"

/* A zeroed store is empty. */
typedef struct {
    cJSON *kinds;   /* the text of each record, by kind and then by name */
    double now;     /* what its clock says, in seconds */
    size_t written; /* the bytes of JSON that the last commit put */
} memory_store;

void memory_store_attach(memory_store *store, anima_service *service);

/* Commits one group. With NULL for `store`, its changes are dropped. */
void memory_store_commit(memory_store *store, anima_service *service);

/* Returns the text of a record, or NULL. */
const char *memory_store_get(const memory_store *store, const char *kind, const char *name);
int memory_store_count(const memory_store *store, const char *kind);

void memory_store_free(memory_store *store);

#endif
