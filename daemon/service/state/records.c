#include "daemon/service/internal.h"

#include <stdlib.h>
#include <string.h>

anima_status anima_records_read(anima_service *service, const char *kind, anima_record_reader *read,
                                void *context, anima_error *err)
{
    const anima_store *store = &service->ledger.store;
    return store->read ? store->read(store->context, kind, read, context, err) : ANIMA_OK;
}

bool anima_record_copy(const anima_record *record, anima_record *copy)
{
    size_t kind = strlen(record->kind) + 1, name = strlen(record->name) + 1;
    size_t json = record->json ? strlen(record->json) + 1 : 0;
    size_t avatar = record->avatar && *record->avatar ? strlen(record->avatar) + 1 : 0;
    char *room = malloc(kind + name + json + avatar);
    if (!room)
        return false;
    *copy =
        (anima_record){memcpy(room, record->kind, kind), memcpy(room + kind, record->name, name),
                       json ? memcpy(room + kind + name, record->json, json) : NULL,
                       avatar ? memcpy(room + kind + name + json, record->avatar, avatar) : NULL};
    return true;
}

anima_status anima_records_change(anima_service *service, const anima_record *change,
                                  anima_error *err)
{
    anima_commit_queue *ledger = &service->ledger;
    if (!ledger->store.wake)
        return ANIMA_OK;
    if (!ANIMA_RESERVE(&ledger->staged, 1) ||
        !anima_record_copy(change, &ledger->staged.items[ledger->staged.count]))
        return anima_no_memory(err);
    ledger->staged.count++;
    ledger->store.wake(ledger->store.context);
    return ANIMA_OK;
}

anima_status anima_record_put(anima_call *call, const char *kind, const char *name,
                              const char *json)
{
    ANIMA_TRY(anima_commit_queue_require(call));
    return anima_records_change(call->service, &(anima_record){kind, name, json}, call->err);
}

anima_status anima_record_delete(anima_call *call, const char *kind, const char *name)
{
    return anima_record_put(call, kind, name, NULL);
}

anima_status anima_stage_record(anima_service *service, const char *kind, const char *name,
                                const char *avatar, anima_out *json, anima_error *err)
{
    anima_record record = {kind, name, json->bytes, avatar};
    anima_status status =
        json->failed ? anima_no_memory(err) : anima_records_change(service, &record, err);
    anima_out_free(json);
    return status;
}

anima_status anima_fail_damaged(const anima_record *record, anima_error *err)
{
    return anima_fail(err, ANIMA_BAD_FILE, "the record of %s \"%s\" is damaged", record->kind,
                      record->name);
}

anima_status anima_parse_record(const anima_record *record, anima_arena *arena, const cJSON **json,
                                anima_error *err)
{
    enum { DEEPEST = 1024 };
    anima_status status =
        anima_read_json(record->json, strlen(record->json), DEEPEST, arena, json, err);
    if (status == ANIMA_NO_MEMORY)
        return status;
    return status == ANIMA_OK && cJSON_IsObject(*json) ? ANIMA_OK : anima_fail_damaged(record, err);
}

anima_status anima_service_restore(anima_service *service, anima_error *err)
{
    ANIMA_TRY(anima_records_read(service, ANIMA_AVATAR_RECORD, anima_restore_avatar, service, err));
    ANIMA_TRY(
        anima_records_read(service, ANIMA_SCHEDULED_RECORD, anima_restore_scheduled, service, err));
    return anima_records_read(service, ANIMA_KEY_RECORD, anima_restore_key, service, err);
}
