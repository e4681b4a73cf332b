/* Idempotency keys. A client may give a command a `key`. The service remembers recent keys with
 * their replies, so that a command which is sent again is applied only once.
 *
 * The name of a token's key starts with the token's id and a colon. A token that is past its share
 * of the keys loses its own oldest, so that it cannot push out those of others. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_KEYS_H
#define ANIMA_DAEMON_SERVICE_RPC_KEYS_H

#include "daemon/service/auth/tokens.h"
#include "daemon/service/base/host.h"
#include "daemon/service/base/limits.h"

/* What is known about one key. The table owns the strings of the keys that it holds. */
typedef struct {
    const char *name;
    const char *reply; /* the `result` member; NULL while it is pending, or if memory ran out */
    uint64_t command;  /* a hash of the method and params */
    anima_tick tick;   /* when the command arrived; 0 if that was in an earlier epoch */
    bool stored;       /* the key has a record in the store */
    uint64_t group;    /* the commit group that its reply waits for, or 0 */
    anima_pending *pending; /* the deferred call that will give the reply, or NULL */
} anima_known_key;

typedef struct anima_keys anima_keys;

/* Called when a stored key is evicted, so that its record can be deleted. */
typedef void anima_key_expiry_hook(void *context, const anima_known_key *key);

/* `limits` and `tokens` must outlive the table. Returns NULL when memory runs out. */
anima_keys *anima_keys_new(const anima_service_limits *limits, const anima_tokens *tokens,
                           anima_key_expiry_hook *on_expiry, void *context);

/* No key may still be open. */
void anima_keys_free(anima_keys *keys);

/* Returns NULL if the key is unknown. */
const anima_known_key *anima_keys_find(const anima_keys *keys, const char *name);

/* The number of keys, and the bytes of their names and replies: what the two limits bound. */
size_t anima_keys_count(const anima_keys *keys);
size_t anima_keys_bytes(const anima_keys *keys);

/* Enters a key whose command is about to run. The key is then open, until anima_key_remember or
 * anima_key_forget is called. `avatar` is the name in the command, and may be NULL or empty.
 * Returns NULL when memory runs out. */
anima_known_key *anima_key_open(anima_keys *keys, const char *name, uint64_t command,
                                const char *avatar);

/* Copies the reply, which may be NULL, and evicts the oldest keys that are past the limits. */
void anima_key_remember(anima_keys *keys, anima_known_key *key, const char *reply);
void anima_key_forget(anima_keys *keys, anima_known_key *key);

/* Copies in a key from an earlier run or another node. It may evict only keys that are older than
 * itself, and is dropped if that does not make room. Of two keys with one name, the newer stays.
 * Returns false when memory runs out. */
bool anima_keys_inherit(anima_keys *keys, const anima_known_key *past, const char *avatar);

/* Returns the avatar that a key in the table belongs to, or NULL. */
const char *anima_key_avatar(const anima_known_key *key);

/* These walk an avatar's keys in order of arrival, and return NULL after the last. */
const anima_known_key *anima_keys_of(const anima_keys *keys, const char *avatar);
const anima_known_key *anima_key_next(const anima_known_key *key);

/* Forgets an avatar's keys. A key whose call is still pending stays, but belongs to no avatar. */
void anima_keys_forget_avatar(anima_keys *keys, const char *avatar);

#endif
