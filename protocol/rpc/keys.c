#include "protocol/rpc/keys.h"

#include <stdlib.h>
#include <string.h>

/* The keys of one avatar, oldest first. It goes with the last of them. */
typedef struct anima_key_ring {
    TAILQ_HEAD(, anima_known_key) keys;
    char avatar[];
} anima_key_ring;

static bool join_ring(anima_keys *keys, anima_known_key *key, const char *avatar)
{
    anima_key_ring *ring = anima_names_find(&keys->by_avatar, avatar);
    if (!ring) {
        size_t size = strlen(avatar) + 1;
        ring = malloc(sizeof *ring + size);
        if (!ring)
            return false;
        TAILQ_INIT(&ring->keys);
        memcpy(ring->avatar, avatar, size);
        if (!anima_names_put(&keys->by_avatar, ring->avatar, ring)) {
            free(ring);
            return false;
        }
    }
    TAILQ_INSERT_TAIL(&ring->keys, key, of_avatar);
    key->ring = ring;
    return true;
}

static void leave_ring(anima_keys *keys, anima_known_key *key)
{
    anima_key_ring *ring = key->ring;
    if (!ring)
        return;
    TAILQ_REMOVE(&ring->keys, key, of_avatar);
    key->ring = NULL;
    if (TAILQ_EMPTY(&ring->keys)) {
        anima_names_remove(&keys->by_avatar, ring->avatar);
        free(ring);
    }
}

anima_known_key *anima_key_open(anima_keys *keys, const char *name, uint64_t command,
                                const char *avatar)
{
    size_t size = strlen(name) + 1;
    anima_known_key *key = calloc(1, sizeof *key + size);
    if (!key)
        return NULL;
    key->command = command;
    memcpy(key->name, name, size);
    if (anima_names_put(&keys->by_name, key->name, key) &&
        (!avatar || !*avatar || join_ring(keys, key, avatar)))
        return key;
    anima_key_forget(keys, key);
    return NULL;
}

void anima_key_forget(anima_keys *keys, anima_known_key *key)
{
    anima_names_remove(&keys->by_name, key->name);
    leave_ring(keys, key);
    keys->bytes -= key->bytes;
    free(key->reply);
    free(key);
}

static void forget_remembered(anima_keys *keys, anima_known_key *key)
{
    *(key == keys->oldest ? &keys->oldest : &key->older->newer) = key->newer;
    *(key->newer ? &key->newer->older : &keys->newest) = key->older;
    anima_key_forget(keys, key);
}

void anima_key_remember(anima_keys *keys, anima_known_key *key, const char *reply,
                        const anima_service_limits *limits)
{
    key->pending = NULL;
    key->reply = reply ? strdup(reply) : NULL;
    key->bytes = strlen(key->name) + (key->reply ? strlen(key->reply) : 0);
    keys->bytes += key->bytes;
    while (keys->oldest &&
           (keys->by_name.count > limits->keys || keys->bytes > limits->key_bytes)) {
        if (keys->oldest->stored)
            keys->on_expiry(keys->context, keys->oldest);
        forget_remembered(keys, keys->oldest);
    }
    key->older = keys->newest;
    *(keys->newest ? &keys->newest->newer : &keys->oldest) = key;
    keys->newest = key;
}

const char *anima_key_avatar(const anima_known_key *key)
{
    return key->ring ? key->ring->avatar : NULL;
}

anima_known_key *anima_keys_of(const anima_keys *keys, const char *avatar)
{
    const anima_key_ring *ring = anima_names_find(&keys->by_avatar, avatar);
    return ring ? TAILQ_FIRST(&ring->keys) : NULL;
}

void anima_keys_forget_avatar(anima_keys *keys, const char *avatar)
{
    for (anima_known_key *key = anima_keys_of(keys, avatar), *next; key; key = next) {
        next = TAILQ_NEXT(key, of_avatar);
        if (key->pending)
            leave_ring(keys, key);
        else
            forget_remembered(keys, key);
    }
}

void anima_keys_free(anima_keys *keys)
{
    while (keys->oldest)
        forget_remembered(keys, keys->oldest);
    anima_names_free(&keys->by_name);
    anima_names_free(&keys->by_avatar);
}
