#include "daemon/service/rpc/keys.h"

#include <stdlib.h>
#include <string.h>

/* The keys of one avatar, in the order that they came. It goes with the last of them. */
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

/* Order of age -------------------------------------------------------------------------------- */

static bool is_older(const anima_known_key *a, const anima_known_key *b)
{
    if (a->tick != b->tick)
        return a->tick < b->tick;
    return a->arrival != 0 && (b->arrival == 0 || a->arrival < b->arrival);
}

static void seat(anima_keys *keys, uint32_t place, anima_known_key *key)
{
    keys->inherited.items[place] = key;
    key->place = place;
}

/* Fills the heap's hole at `at`, moving it up or down to where the key belongs. */
static void settle(anima_keys *keys, uint32_t at, anima_known_key *key)
{
    anima_known_key **heap = keys->inherited.items;
    uint32_t count = keys->inherited.count;
    for (; at > 0 && is_older(key, heap[(at - 1) / 2]); at = (at - 1) / 2)
        seat(keys, at, heap[(at - 1) / 2]);
    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && is_older(heap[child + 1], heap[child]);
        if (is_older(key, heap[child]))
            break;
        seat(keys, at, heap[child]);
    }
    seat(keys, at, key);
}

/* Remembering and forgetting ------------------------------------------------------------------ */

static void forget_remembered(anima_keys *keys, anima_known_key *key)
{
    if (key->arrival == 0) {
        *(key == keys->oldest ? &keys->oldest : &key->older->newer) = key->newer;
        *(key->newer ? &key->newer->older : &keys->newest) = key->older;
    } else if (key->place < --keys->inherited.count) {
        settle(keys, key->place, keys->inherited.items[keys->inherited.count]);
    }
    anima_key_forget(keys, key);
}

/* NULL if none is remembered. */
static anima_known_key *oldest_of_all(const anima_keys *keys)
{
    anima_known_key *inherited = keys->inherited.count > 0 ? keys->inherited.items[0] : NULL;
    return inherited && (!keys->oldest || is_older(inherited, keys->oldest)) ? inherited
                                                                             : keys->oldest;
}

static void keep_reply(anima_keys *keys, anima_known_key *key, const char *reply)
{
    key->reply = reply ? strdup(reply) : NULL;
    key->bytes = strlen(key->name) + (key->reply ? strlen(key->reply) : 0);
    keys->bytes += key->bytes;
}

/* Forgets the oldest keys past the limits. False if it had to stop at one that is newer than
 * `newcomer`, which may be NULL. */
static bool make_room(anima_keys *keys, const anima_known_key *newcomer,
                      const anima_service_limits *limits)
{
    anima_known_key *oldest;
    while ((keys->by_name.count > limits->keys || keys->bytes > limits->key_bytes) &&
           (oldest = oldest_of_all(keys))) {
        if (newcomer && is_older(newcomer, oldest))
            return false;
        if (oldest->stored)
            keys->on_expiry(keys->context, oldest);
        forget_remembered(keys, oldest);
    }
    return true;
}

void anima_key_remember(anima_keys *keys, anima_known_key *key, const char *reply,
                        const anima_service_limits *limits)
{
    key->pending = NULL;
    keep_reply(keys, key, reply);
    make_room(keys, NULL, limits);
    key->older = keys->newest;
    *(keys->newest ? &keys->newest->newer : &keys->oldest) = key;
    keys->newest = key;
}

bool anima_keys_inherit(anima_keys *keys, const anima_past_key *past, const char *avatar,
                        const anima_service_limits *limits)
{
    anima_known_key *namesake = anima_names_find(&keys->by_name, past->name);
    if (namesake && (namesake->pending || namesake->tick >= past->tick))
        return true;
    if (namesake)
        forget_remembered(keys, namesake);
    anima_known_key *key = ANIMA_RESERVE(&keys->inherited, 1)
                               ? anima_key_open(keys, past->name, past->command, avatar)
                               : NULL;
    if (!key)
        return false;
    key->tick = past->tick;
    key->stored = past->stored;
    key->arrival = ++keys->arrivals;
    keep_reply(keys, key, past->reply);
    if (make_room(keys, key, limits))
        settle(keys, keys->inherited.count++, key);
    else
        anima_key_forget(keys, key);
    return true;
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
    while (keys->inherited.count > 0)
        anima_key_forget(keys, keys->inherited.items[--keys->inherited.count]);
    free(keys->inherited.items);
    anima_names_free(&keys->by_name);
    anima_names_free(&keys->by_avatar);
}
