/* The `key` of each recent command, with its reply, so that one sent again is applied once. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_KEYS_H
#define ANIMA_DAEMON_SERVICE_RPC_KEYS_H

#include "daemon/service/service.h"

#include <sys/queue.h>

typedef struct anima_known_key {
    uint64_t command;       /* the hash of its method and params */
    anima_pending *pending; /* while its reply is still to come */
    char *reply;            /* the reply's `result` member; NULL if memory ran out */
    size_t bytes;
    bool stored;
    uint64_t group;                        /* that commits it, or 0 if it waits for none */
    anima_tick tick;                       /* at which its command arrived */
    struct anima_known_key *older, *newer; /* among the service's own */
    uint64_t arrival;                      /* among the inherited, from 1; else 0 */
    uint32_t place;                        /* in their heap */
    struct anima_key_ring *ring;           /* of its avatar, or NULL */
    TAILQ_ENTRY(anima_known_key) of_avatar;
    char name[];
} anima_known_key;

/* A zeroed one is empty. */
typedef struct {
    anima_names by_name, by_avatar;
    anima_known_key *oldest, *newest; /* of the service's own, those that have their reply */
    /* Those from a store or another node come in no order of age. A heap, oldest first. */
    ANIMA_LIST(anima_known_key *) inherited;
    uint64_t arrivals;
    size_t bytes;
    void (*on_expiry)(void *context, const anima_known_key *key); /* of a stored one */
    void *context;
} anima_keys;

/* Notes a key whose command is about to run. Follow it with one of the next two. NULL when memory
 * runs out. `avatar` is the one that the command names; it may be NULL or empty. */
anima_known_key *anima_key_open(anima_keys *keys, const char *name, uint64_t command,
                                const char *avatar);
void anima_key_forget(anima_keys *keys, anima_known_key *key);

/* `reply` may be NULL. Forgets the oldest keys past the limits. */
void anima_key_remember(anima_keys *keys, anima_known_key *key, const char *reply,
                        const anima_service_limits *limits);

/* A key that an earlier start or another node has judged. */
typedef struct {
    const char *name, *reply;
    uint64_t command;
    anima_tick tick; /* 0 for one of an earlier epoch */
    bool stored;
} anima_past_key;

/* Takes it in at its age: past the limits, it pushes out only older keys, or else is dropped. Of
 * two with one name the newer stays. False when memory runs out. */
bool anima_keys_inherit(anima_keys *keys, const anima_past_key *past, const char *avatar,
                        const anima_service_limits *limits);

const char *anima_key_avatar(const anima_known_key *key); /* or NULL */

/* The first of an avatar's keys to have come, or NULL. `of_avatar` leads on. */
anima_known_key *anima_keys_of(const anima_keys *keys, const char *avatar);

/* One that is still open stays, as nobody's. */
void anima_keys_forget_avatar(anima_keys *keys, const char *avatar);

/* None may still be open. */
void anima_keys_free(anima_keys *keys);

#endif
