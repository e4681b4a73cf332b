#include "tests/support/memory_store.h"

#include "core/base/json_fields.h"
#include "tests/support/rpc.h"

#include <string.h>

const char *memory_store_get(const memory_store *store, const char *kind, const char *name)
{
    return anima_json_text(anima_json_get(store->kinds, kind), name, NULL);
}

int memory_store_count(const memory_store *store, const char *kind)
{
    return cJSON_GetArraySize(anima_json_get(store->kinds, kind));
}

static anima_status read_kind(void *context, const char *kind, anima_record_reader *read,
                              void *reader_context, anima_error *err)
{
    const cJSON *records = anima_json_get(((memory_store *)context)->kinds, kind);
    for (const cJSON *each = records ? records->child : NULL; each; each = each->next)
        ANIMA_TRY(
            read(reader_context, &(anima_record){kind, each->string, each->valuestring}, err));
    return ANIMA_OK;
}

static anima_status get(void *store, const char *kind, const char *name, anima_record_reader *read,
                        void *reader_context, anima_error *err)
{
    anima_record record = {kind, name, memory_store_get(store, kind, name)};
    return record.json ? read(reader_context, &record, err) : ANIMA_OK;
}

static void ignore_wake(void *context)
{
    (void)context;
}

static double now(void *context)
{
    return ((memory_store *)context)->now;
}

void memory_store_attach(memory_store *store, anima_service *service)
{
    anima_commit_queue_use_store(anima_service_commits(service),
                                 &(anima_store){store, read_kind, ignore_wake, now, .get = get});
}

static void apply(memory_store *store, const anima_record *change)
{
    if (!store->kinds)
        store->kinds = cJSON_CreateObject();
    cJSON *records = cJSON_GetObjectItemCaseSensitive(store->kinds, change->kind);
    if (!records)
        records = cJSON_AddObjectToObject(store->kinds, change->kind);
    cJSON_DeleteItemFromObjectCaseSensitive(records, change->name);
    if (!change->json)
        return;
    assert_non_null(cJSON_AddStringToObject(records, change->name, change->json));
    store->written += strlen(change->json);
}

void memory_store_commit(memory_store *store, anima_service *service)
{
    anima_commit_queue *queue = anima_service_commits(service);
    const anima_record *changes;
    size_t count;
    anima_error err;
    assert_int_equal(anima_commit_queue_begin(queue, &changes, &count, &err), ANIMA_OK);
    if (store)
        store->written = 0;
    for (size_t i = 0; store && i < count; i++)
        apply(store, &changes[i]);
    anima_commit_queue_end(queue, NULL);
}

void memory_store_free(memory_store *store)
{
    cJSON_Delete(store->kinds);
    *store = (memory_store){0};
}
