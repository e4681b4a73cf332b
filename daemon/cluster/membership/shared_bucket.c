/* This node's copy of the shared bucket, and the service's records in it. A record's key is
 * record.<kind>.<name> if it is for all nodes, and otherwise own.<node>.<kind>.<name>. */
#include "daemon/cluster/membership/internal.h"
#include "daemon/service/cluster.h"
#include "daemon/service/store.h"

#include <stdlib.h>
#include <string.h>

#define TOKEN_PREFIX "record." ANIMA_TOKEN_RECORD "."
#define KEY_PREFIX "record." ANIMA_KEY_RECORD "."

static bool is_for_all_nodes(const char *kind)
{
    return strcmp(kind, ANIMA_TOKEN_RECORD) == 0 || strcmp(kind, ANIMA_KEY_RECORD) == 0;
}

static void make_prefix(const anima_member *member, const char *kind, anima_kv_key *prefix)
{
    if (is_for_all_nodes(kind))
        anima_kv_key_make(prefix, "record", "");
    else
        anima_kv_key_make(prefix, "own.", member->config->node);
    size_t size = strlen(prefix->text);
    snprintf(prefix->text + size, sizeof prefix->text - size, ".%s.", kind);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

const anima_shared_value *anima_shared_find(const anima_member *member, const char *key)
{
    return anima_names_find(&member->internal->shared_values, key);
}

/* Reading and writing records ----------------------------------------------------------------- */

static int compare_revisions(const void *a, const void *b)
{
    uint64_t first = (*(anima_shared_value *const *)a)->revision;
    uint64_t second = (*(anima_shared_value *const *)b)->revision;
    return (first > second) - (first < second);
}

anima_status anima_shared_read(const anima_member *member, const char *kind,
                               anima_record_reader *read, void *context, anima_error *err)
{
    const anima_names *values = &member->internal->shared_values;
    ANIMA_LIST(const anima_shared_value *) found = {0};
    if (!ANIMA_RESERVE(&found, values->count + 1))
        return anima_no_memory(err);
    anima_kv_key prefix, name;
    make_prefix(member, kind, &prefix);
    for (size_t i = 0; i < values->capacity; i++)
        if (values->cells[i].name && starts_with(values->cells[i].name, prefix.text))
            found.items[found.count++] = values->cells[i].thing;
    qsort(found.items, found.count, sizeof(anima_shared_value *), compare_revisions);

    anima_status status = ANIMA_OK;
    for (uint32_t i = 0; i < found.count && status == ANIMA_OK; i++)
        if (anima_kv_key_read(found.items[i]->key, prefix.text, &name))
            status = read(context, &(anima_record){kind, name.text, found.items[i]->json}, err);
    free(found.items);
    return status;
}

static bool make_key(const anima_member *member, const anima_record *record, anima_kv_key *key)
{
    make_prefix(member, record->kind, key);
    return anima_kv_key_make(key, key->text, record->name) &&
           (!record->json ||
            strlen(record->json) <= anima_bucket_room(&member->internal->shared_bucket));
}

bool anima_shared_fits(const anima_member *member, const anima_record *change)
{
    anima_kv_key key;
    return make_key(member, change, &key);
}

void anima_shared_write(anima_member *member, const anima_record *change, anima_kv_done *done,
                        void *context)
{
    anima_kv_key key;
    size_t size = change->json ? strlen(change->json) : 0;
    if (make_key(member, change, &key)) {
        anima_kv_write(&member->internal->shared_bucket,
                       &(anima_kv_change){key.text, ANIMA_ANY_REVISION, NULL, change->json, size},
                       done, context);
        return;
    }
    anima_log(ANIMA_LOG_ERROR, "%s \"%s\" is too large for NATS, and will not outlive a restart",
              change->kind, change->name);
    done(context, &(anima_kv_result){ANIMA_KV_CONFLICT, "it is too large for NATS"});
}

/* Watching ------------------------------------------------------------------------------------ */

static anima_status follow(void *service, const anima_record *record, anima_error *err)
{
    if (anima_service_follow_record(service, record, err) != ANIMA_OK)
        anima_log(ANIMA_LOG_WARNING, "cluster: %s", err->message);
    return ANIMA_OK;
}

void anima_shared_load_records(anima_member *member)
{
    anima_error err;
    (void)anima_shared_read(member, ANIMA_TOKEN_RECORD, follow, member->service, &err);
    (void)anima_shared_read(member, ANIMA_KEY_RECORD, follow, member->service, &err);
}

static void dispatch_entry(anima_member *member, const anima_kv_entry *entry)
{
    anima_kv_key name;
    anima_error err;
    anima_record record = {NULL, name.text, entry->exists ? entry->bytes : NULL};
    if (strcmp(entry->key, ANIMA_TIMELINE_KEY) == 0)
        anima_on_timeline(member, entry);
    else if (anima_kv_key_read(entry->key, ANIMA_LEASE_PREFIX, &name))
        anima_leases_on_lease(member, name.text, entry);
    else if (anima_kv_key_read(entry->key, ANIMA_MODELS_PREFIX, &name))
        anima_leases_on_models(member, name.text);
    else if (anima_kv_key_read(entry->key, TOKEN_PREFIX, &name))
        record.kind = ANIMA_TOKEN_RECORD;
    else if (anima_kv_key_read(entry->key, KEY_PREFIX, &name))
        record.kind = ANIMA_KEY_RECORD;
    if (record.kind && member->joined)
        follow(member->service, &record, &err);
}

static void free_value(anima_shared_value *value)
{
    if (value)
        free(value->json);
    free(value);
}

static bool remember(anima_member *member, const anima_kv_entry *entry)
{
    size_t size = strlen(entry->key) + 1;
    anima_shared_value *value = malloc(sizeof *value + size);
    if (!value)
        return false;
    *value = (anima_shared_value){entry->revision, member->shared_watch.round,
                                  strndup(entry->bytes, entry->size)};
    memcpy(value->key, entry->key, size);
    if (value->json && anima_names_put(&member->internal->shared_values, value->key, value))
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the table holds it */
    free_value(value);
    return false;
}

static void on_entry(void *context, const anima_kv_entry *entry)
{
    anima_member *member = context;
    anima_shared_value *old = anima_names_find(&member->internal->shared_values, entry->key);
    anima_names_remove(&member->internal->shared_values, entry->key);
    if (entry->exists && !remember(member, entry))
        anima_log(ANIMA_LOG_ERROR, "cluster: out of memory for %s", entry->key);
    dispatch_entry(member, entry);
    free_value(old); /* last, since `entry->key` may point into it */
    anima_request_turn(member);
}

static void on_round(void *context, bool lost)
{
    anima_member *member = context;
    member->internal->restores_shared |= lost;
    if (lost)
        anima_log(ANIMA_LOG_ERROR, "NATS has lost what it stored; putting back what is known here");
}

/* If a value may not have been written back, the watch starts a round that tries again. */
static void on_put_back(void *context, const anima_kv_result *result)
{
    anima_member *member = context;
    if (result->outcome != ANIMA_KV_UNKNOWN)
        return;
    member->internal->restores_shared = true;
    anima_kv_watch_rewind(&member->shared_watch, 0);
}

/* Forgets the values that a round did not deliver, or writes them back if NATS has lost the
 * bucket. Leases are written back too, so that a node which reconnects late keeps its avatars. */
static void on_current(void *context, bool after_round)
{
    anima_member *member = context;
    const anima_names *values = &member->internal->shared_values;
    bool restores = member->internal->restores_shared;
    member->internal->restores_shared = false;
    for (size_t i = 0; after_round && i < values->capacity;) {
        const anima_shared_value *value = values->cells[i].thing;
        if (!value || value->round == member->shared_watch.round) {
            i++;
        } else if (restores) {
            anima_kv_change back = {value->key, 0, NULL, value->json, strlen(value->json)};
            anima_kv_write(&member->internal->shared_bucket, &back, on_put_back, member);
            i++;
        } else { /* another value may then move into this cell */
            on_entry(member, &(anima_kv_entry){.key = value->key});
        }
    }
    anima_request_turn(member);
}

void anima_shared_init(anima_member *member)
{
    member->shared_watch = (anima_kv_watch){
        &member->internal->shared_bucket, false, member, on_round, on_entry, on_current};
}

void anima_shared_free(anima_member *member)
{
    anima_names *values = &member->internal->shared_values;
    for (size_t i = 0; i < values->capacity; i++)
        free_value(values->cells[i].thing);
    anima_names_free(values);
}
