#include "daemon/service/rpc/keys.h"

#include "daemon/service/base/alloc.h"
#include "daemon/service/rpc/heap.h"

#include <string.h>
#include <sys/queue.h>

/* The keys of one avatar, in order of arrival. It is freed with the last of them. */
typedef struct {
    TAILQ_HEAD(, key_entry) entries;
    char avatar[];
} avatar_keys;

typedef struct key_entry {
    anima_heap_node node;            /* for an inherited key */
    TAILQ_ENTRY(key_entry) own_link; /* for any other key, once it has its reply */
    anima_known_key key;
    uint64_t arrival; /* counts inherited keys from 1; 0 for the service's own */
    size_t bytes;
    avatar_keys *group; /* or NULL */
    TAILQ_ENTRY(key_entry) group_link;
    char name[];
} key_entry;

struct anima_keys {
    const anima_service_limits *limits;
    anima_key_expiry_hook *on_expiry;
    void *context;
    anima_names by_name, by_avatar;
    TAILQ_HEAD(, key_entry) own; /* oldest first */
    anima_heap inherited;        /* these arrive in no order of age, so a heap finds the oldest */
    uint64_t arrivals;
    size_t bytes;
};

static key_entry *entry_of(const anima_known_key *key)
{
    return ANIMA_CONTAINER(key, key_entry, key);
}

/* Within one tick, inherited keys count as older than the service's own. */
static bool is_older(const void *entry, const void *other)
{
    const key_entry *a = entry, *b = other;
    if (a->key.tick != b->key.tick)
        return a->key.tick < b->key.tick;
    return a->arrival != 0 && (b->arrival == 0 || a->arrival < b->arrival);
}

anima_keys *anima_keys_new(const anima_service_limits *limits, anima_key_expiry_hook *on_expiry,
                           void *context)
{
    anima_keys *keys = ANIMA_ALLOC(anima_keys, limits, on_expiry, context, .inherited = {is_older});
    if (keys)
        TAILQ_INIT(&keys->own);
    return keys;
}

const anima_known_key *anima_keys_find(const anima_keys *keys, const char *name)
{
    const key_entry *entry = anima_names_find(&keys->by_name, name);
    return entry ? &entry->key : NULL;
}

size_t anima_keys_count(const anima_keys *keys)
{
    return keys->by_name.count;
}

size_t anima_keys_bytes(const anima_keys *keys)
{
    return keys->bytes;
}

/* Keys by avatar ------------------------------------------------------------------------------ */

static bool join_group(anima_keys *keys, key_entry *entry, const char *avatar)
{
    avatar_keys *group = anima_names_find(&keys->by_avatar, avatar);
    if (!group) {
        group = ANIMA_NEW_NAMED(&keys->by_avatar, avatar_keys, avatar, avatar);
        if (!group)
            return false;
        TAILQ_INIT(&group->entries);
    }
    TAILQ_INSERT_TAIL(&group->entries, entry, group_link);
    entry->group = group;
    return true;
}

static void leave_group(anima_keys *keys, key_entry *entry)
{
    avatar_keys *group = entry->group;
    if (!group)
        return;
    TAILQ_REMOVE(&group->entries, entry, group_link);
    entry->group = NULL;
    if (TAILQ_EMPTY(&group->entries)) {
        anima_names_remove(&keys->by_avatar, group->avatar);
        free(group);
    }
}

const char *anima_key_avatar(const anima_known_key *key)
{
    return entry_of(key)->group ? entry_of(key)->group->avatar : NULL;
}

const anima_known_key *anima_keys_of(const anima_keys *keys, const char *avatar)
{
    const avatar_keys *group = anima_names_find(&keys->by_avatar, avatar);
    return group ? &TAILQ_FIRST(&group->entries)->key : NULL;
}

const anima_known_key *anima_key_next(const anima_known_key *key)
{
    const key_entry *next = TAILQ_NEXT(entry_of(key), group_link);
    return next ? &next->key : NULL;
}

/* Remembering and forgetting ------------------------------------------------------------------ */

anima_known_key *anima_key_open(anima_keys *keys, const char *name, uint64_t command,
                                const char *avatar)
{
    key_entry *entry = ANIMA_NEW_NAMED(&keys->by_name, key_entry, name, name);
    if (!entry)
        return NULL;
    entry->key = (anima_known_key){entry->name, .command = command};
    if (!avatar || !*avatar || join_group(keys, entry, avatar))
        return &entry->key;
    anima_key_forget(keys, &entry->key);
    return NULL;
}

void anima_key_forget(anima_keys *keys, anima_known_key *key)
{
    key_entry *entry = entry_of(key);
    anima_names_remove(&keys->by_name, entry->name);
    leave_group(keys, entry);
    keys->bytes -= entry->bytes;
    free((char *)key->reply);
    free(entry);
}

static void forget_remembered(anima_keys *keys, key_entry *entry)
{
    if (entry->arrival == 0)
        TAILQ_REMOVE(&keys->own, entry, own_link);
    else
        anima_heap_remove(&keys->inherited, &entry->node);
    anima_key_forget(keys, &entry->key);
}

/* Returns NULL if no key is remembered. */
static key_entry *find_oldest(const anima_keys *keys)
{
    key_entry *inherited = anima_heap_at(&keys->inherited, 0), *own = TAILQ_FIRST(&keys->own);
    return inherited && (!own || is_older(inherited, own)) ? inherited : own;
}

static void copy_reply(anima_keys *keys, key_entry *entry, const char *reply)
{
    entry->key.reply = reply ? strdup(reply) : NULL;
    entry->bytes = strlen(entry->name) + (entry->key.reply ? strlen(reply) : 0);
    keys->bytes += entry->bytes;
}

/* Evicts the oldest keys until the limits are met. Returns false if it had to stop at a key that is
 * newer than `newcomer`, which may be NULL. */
static bool make_room(anima_keys *keys, const key_entry *newcomer)
{
    key_entry *oldest;
    while ((keys->by_name.count > keys->limits->keys || keys->bytes > keys->limits->key_bytes) &&
           (oldest = find_oldest(keys))) {
        if (newcomer && is_older(newcomer, oldest))
            return false;
        if (oldest->key.stored)
            keys->on_expiry(keys->context, &oldest->key);
        forget_remembered(keys, oldest);
    }
    return true;
}

void anima_key_remember(anima_keys *keys, anima_known_key *key, const char *reply)
{
    key_entry *entry = entry_of(key);
    key->pending = NULL;
    copy_reply(keys, entry, reply);
    make_room(keys, NULL);
    TAILQ_INSERT_TAIL(&keys->own, entry, own_link);
}

bool anima_keys_inherit(anima_keys *keys, const anima_known_key *past, const char *avatar)
{
    key_entry *namesake = anima_names_find(&keys->by_name, past->name);
    if (namesake && (namesake->key.pending || namesake->key.tick >= past->tick))
        return true;
    if (namesake)
        forget_remembered(keys, namesake);
    anima_known_key *key = anima_heap_reserve(&keys->inherited)
                               ? anima_key_open(keys, past->name, past->command, avatar)
                               : NULL;
    if (!key)
        return false;
    key_entry *entry = entry_of(key);
    key->tick = past->tick;
    key->stored = past->stored;
    entry->arrival = ++keys->arrivals;
    copy_reply(keys, entry, past->reply);
    if (make_room(keys, entry))
        anima_heap_push(&keys->inherited, &entry->node);
    else
        anima_key_forget(keys, key);
    return true;
}

void anima_keys_forget_avatar(anima_keys *keys, const char *avatar)
{
    for (const anima_known_key *key = anima_keys_of(keys, avatar), *next; key; key = next) {
        next = anima_key_next(key);
        if (key->pending)
            leave_group(keys, entry_of(key));
        else
            forget_remembered(keys, entry_of(key));
    }
}

void anima_keys_free(anima_keys *keys)
{
    if (!keys)
        return;
    for (key_entry *oldest; (oldest = find_oldest(keys));)
        forget_remembered(keys, oldest);
    free(keys->inherited.nodes.items);
    anima_names_free(&keys->by_name);
    anima_names_free(&keys->by_avatar);
    free(keys);
}
