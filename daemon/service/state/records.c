#include "daemon/service/state/records.h"

#include "daemon/service/state/commit_queue.h"

#include <stdlib.h>
#include <string.h>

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

anima_status anima_record_put(anima_call *call, const char *kind, const char *name, anima_out *json)
{
    anima_status status = anima_commit_queue_require(call);
    if (status == ANIMA_OK)
        return anima_commit_queue_add_json(call->modules->commits, (anima_record){kind, name}, json,
                                           call->err);
    anima_out_free(json);
    return status;
}

anima_status anima_record_delete(anima_call *call, const char *kind, const char *name)
{
    return anima_record_put(call, kind, name, &(anima_out){0});
}

anima_status anima_parse_record(const anima_record *record, anima_arena *arena, const cJSON **json,
                                anima_error *err)
{
    *json = record->tree;
    if (*json)
        return ANIMA_OK;
    enum { DEEPEST = 1024 };
    anima_status status =
        anima_read_json(record->json, strlen(record->json), DEEPEST, arena, json, err);
    if (status == ANIMA_NO_MEMORY)
        return status;
    bool is_part = strcmp(record->kind, ANIMA_PART_RECORD) == 0;
    if (status == ANIMA_OK && (cJSON_IsObject(*json) || (is_part && cJSON_IsArray(*json))))
        return ANIMA_OK;
    return anima_fail_damaged(record, err);
}

uint64_t anima_read_play_id(const cJSON *json)
{
    double id = cJSON_GetNumberValue(json);
    return id >= 1 && id <= ANIMA_MAX_INTEGER ? (uint64_t)id : 0;
}
