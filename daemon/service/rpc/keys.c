#include "daemon/service/rpc/keys.h"

#include "daemon/service/base/alloc.h"
#include "daemon/service/base/secret_hash.h"
#include "daemon/service/rpc/heap.h"

#include <string.h>
#include <sys/queue.h>

/* The keys of one avatar or of one account, in order of arrival. It is freed with the last. */
typedef struct {
    TAILQ_HEAD(, group_member) members;
    char name[];
} key_group;

typedef struct group_member {
    key_group *group; /* or NULL */
    TAILQ_ENTRY(group_member) link;
} group_member;

typedef struct key_entry {
    anima_heap_node node;            /* for an inherited key */
    TAILQ_ENTRY(key_entry) own_link; /* for any other key, once it has its reply */
    anima_known_key key;
    uint64_t arrival; /* counts inherited keys from 1; 0 for the service's own */
    size_t bytes;
    group_member of_avatar;
    group_member of_account; /* once it has its reply */
    anima_charge count_charge, bytes_charge;
    char name[];
} key_entry;

struct anima_keys {
    const anima_service_limits *limits;
    const anima_tokens *tokens;
    anima_key_expiry_hook *on_expiry;
    void *context;
    anima_names by_name, by_avatar, by_account;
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

anima_keys *anima_keys_new(const anima_service_limits *limits, const anima_tokens *tokens,
                           anima_key_expiry_hook *on_expiry, void *context)
{
    anima_keys *keys = ANIMA_ALLOC(anima_keys, limits, tokens, on_expiry, context,
                                   .by_name.hash = anima_secret_hash, .inherited = {is_older});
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

/* Keys by avatar and by account --------------------------------------------------------------- */

static bool join_group(anima_names *groups, group_member *member, const char *name)
{
    key_group *group = anima_names_find(groups, name);
    if (!group) {
        group = ANIMA_NEW_NAMED(groups, key_group, name, name);
        if (!group)
            return false;
        TAILQ_INIT(&group->members);
    }
    TAILQ_INSERT_TAIL(&group->members, member, link);
    member->group = group;
    return true;
}

static void leave_group(anima_names *groups, group_member *member)
{
    key_group *group = member->group;
    if (!group)
        return;
    TAILQ_REMOVE(&group->members, member, link);
    member->group = NULL;
    if (TAILQ_EMPTY(&group->members)) {
        anima_names_remove(groups, group->name);
        free(group);
    }
}

const char *anima_key_avatar(const anima_known_key *key)
{
    const key_group *group = entry_of(key)->of_avatar.group;
    return group ? group->name : NULL;
}

const anima_known_key *anima_keys_of(const anima_keys *keys, const char *avatar)
{
    const key_group *group = anima_names_find(&keys->by_avatar, avatar);
    return group ? &ANIMA_CONTAINER(TAILQ_FIRST(&group->members), key_entry, of_avatar)->key : NULL;
}

const anima_known_key *anima_key_next(const anima_known_key *key)
{
    const group_member *next = TAILQ_NEXT(&entry_of(key)->of_avatar, link);
    return next ? &ANIMA_CONTAINER(next, key_entry, of_avatar)->key : NULL;
}

/* Returns the account of the token whose id starts the key's name, or NULL. */
static anima_account *account_of(const anima_keys *keys, const char *name)
{
    char id[ANIMA_TOKEN_ID_DIGITS + 1] = "";
    if (strchr(name, ':') == name + ANIMA_TOKEN_ID_DIGITS)
        memcpy(id, name, ANIMA_TOKEN_ID_DIGITS);
    return anima_tokens_account(keys->tokens, id);
}

/* Remembering and forgetting ------------------------------------------------------------------ */

anima_known_key *anima_key_open(anima_keys *keys, const char *name, uint64_t command,
                                const char *avatar)
{
    key_entry *entry = ANIMA_NEW_NAMED(&keys->by_name, key_entry, name, name);
    if (!entry)
        return NULL;
    entry->key = (anima_known_key){entry->name, .command = command};
    if (!avatar || !*avatar || join_group(&keys->by_avatar, &entry->of_avatar, avatar))
        return &entry->key;
    anima_key_forget(keys, &entry->key);
    return NULL;
}

void anima_key_forget(anima_keys *keys, anima_known_key *key)
{
    key_entry *entry = entry_of(key);
    anima_names_remove(&keys->by_name, entry->name);
    leave_group(&keys->by_avatar, &entry->of_avatar);
    leave_group(&keys->by_account, &entry->of_account);
    anima_charge_release(&entry->count_charge);
    anima_charge_release(&entry->bytes_charge);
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

/* Stands in for a reply that would by itself take its token past its share. */
static const char too_long[] =
    "\"error\":{\"code\":-32000,\"message\":\"this command was applied, but its result is too long "
    "for this token's share of the keys\",\"data\":{\"code\":\"limit\"}}";

static void copy_reply(anima_keys *keys, key_entry *entry, const char *reply)
{
    anima_account *account = account_of(keys, entry->name);
    if (reply && strlen(reply) > anima_account_allowance(account, keys->limits->key_bytes))
        reply = too_long;
    entry->key.reply = reply ? strdup(reply) : NULL;
    entry->bytes = strlen(entry->name) + (entry->key.reply ? strlen(reply) : 0);
    keys->bytes += entry->bytes;

    /* When memory runs out, the key is remembered all the same, at no token's charge. */
    if (account && join_group(&keys->by_account, &entry->of_account, anima_account_id(account))) {
        anima_charge_set(&entry->count_charge, account, ANIMA_SHARED_KEYS, 1);
        anima_charge_set(&entry->bytes_charge, account, ANIMA_SHARED_KEY_BYTES, entry->bytes);
    }
}

static bool is_past_share(const anima_keys *keys, const anima_account *account)
{
    return !anima_account_has_room(account, ANIMA_SHARED_KEYS, 0, keys->limits->keys) ||
           !anima_account_has_room(account, ANIMA_SHARED_KEY_BYTES, 0, keys->limits->key_bytes);
}

/* Returns the remembered key that must go to make room for a new one, or NULL. */
static key_entry *find_victim(const anima_keys *keys, const key_entry *newcomer)
{
    if (is_past_share(keys, newcomer->count_charge.account)) {
        const group_member *first = TAILQ_FIRST(&newcomer->of_account.group->members);
        if (first != &newcomer->of_account)
            return ANIMA_CONTAINER(first, key_entry, of_account);
    }
    bool full = keys->by_name.count > keys->limits->keys || keys->bytes > keys->limits->key_bytes;
    return full ? find_oldest(keys) : NULL;
}

/* Evicts the oldest keys until the limits are met. Returns false if the newcomer is inherited, and
 * it had to stop at a key that is newer than that. */
static bool make_room(anima_keys *keys, const key_entry *newcomer)
{
    for (key_entry *oldest; (oldest = find_victim(keys, newcomer));) {
        if (newcomer->arrival != 0 && is_older(newcomer, oldest))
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
    make_room(keys, entry);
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
            leave_group(&keys->by_avatar, &entry_of(key)->of_avatar);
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
    anima_names_free(&keys->by_account);
    free(keys);
}
