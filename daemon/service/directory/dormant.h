/* Dormant avatars. A stored avatar that cannot be rebuilt, usually because its model is missing,
 * stays here as its record until a reload lets it be rebuilt, or until it is removed. */
#ifndef ANIMA_DAEMON_SERVICE_DIRECTORY_DORMANT_H
#define ANIMA_DAEMON_SERVICE_DIRECTORY_DORMANT_H

#include "core/base/error.h"

#include <stdbool.h>
#include <stddef.h>
#include <sys/queue.h>

/* The set owns its entries and their strings. Other modules only read them. */
typedef struct anima_dormant {
    char *record; /* the stored JSON */
    char *model;
    char *reason; /* why the last attempt to rebuild the avatar failed */
    TAILQ_ENTRY(anima_dormant) link;
    char name[];
} anima_dormant;

typedef struct anima_dormant_set anima_dormant_set;

/* Returns NULL when memory runs out. */
anima_dormant_set *anima_dormant_set_new(void);
void anima_dormant_set_free(anima_dormant_set *set);

/* Adds an avatar, with copies of the strings. If the avatar is dormant already, only its reason
 * changes. Returns false when memory runs out. */
bool anima_dormant_put(anima_dormant_set *set, const char *name, const char *record,
                       const char *model, const char *reason);

/* Does nothing if the avatar is not dormant. */
void anima_dormant_remove(anima_dormant_set *set, const char *name);

/* Returns NULL if the avatar is not dormant. */
const anima_dormant *anima_dormant_find(const anima_dormant_set *set, const char *name);

/* Iterates oldest first. Pass NULL to get the first entry; NULL comes back after the last. */
const anima_dormant *anima_dormant_next(const anima_dormant_set *set,
                                        const anima_dormant *previous);

/* A round goes through the avatars oldest first, and may be spread over time. Beginning one ends
 * any other. anima_dormant_due returns the avatar whose turn it is, or NULL once the round is over,
 * and anima_dormant_pass ends that turn. */
void anima_dormant_begin_round(anima_dormant_set *set);
const anima_dormant *anima_dormant_due(const anima_dormant_set *set);
void anima_dormant_pass(anima_dormant_set *set);

size_t anima_dormant_count(const anima_dormant_set *set);

/* Fails with `code` and an explanation if the avatar is dormant. */
anima_status anima_refuse_dormant(const anima_dormant_set *set, const char *name, anima_status code,
                                  anima_error *err);

#endif
