/* Avatars as records: {"time": when it was written, "document": …}. In a cluster, where ids
 * outlive a node, "plays" has the id of each of the document's plays. */
#include "daemon/service/dispatch/dispatch.h"

#include <stdlib.h>
#include <string.h>

static anima_dormant *find_dormant(const anima_service *service, const char *name)
{
    return anima_names_find(&service->ledger.dormant_names, name);
}

bool anima_service_has_avatar(const anima_service *service, const char *name)
{
    return anima_world_find(service->world, name) || find_dormant(service, name);
}

void anima_write_avatar_record(anima_service *service, const anima_avatar *avatar, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_double(out, "time",
                     anima_commit_queue_time(service, anima_world_tick(service->world)));
    anima_write_document(service, avatar, "document", out);
    if (service->cluster.map)
        anima_write_play_ids(service, avatar, out);
    anima_out_end_object(out);
}

anima_status anima_stage_avatar(anima_service *service, const char *name, anima_error *err)
{
    const anima_avatar *avatar = anima_world_find(service->world, name);
    if (find_dormant(service, name))
        return ANIMA_OK;
    if (!avatar || !anima_service_avatar_lasts(service, name))
        return anima_records_change(
            service, &(anima_record){ANIMA_AVATAR_RECORD, name, .avatar = name}, err);
    anima_out json = {0};
    anima_write_avatar_record(service, avatar, &json);
    return anima_stage_record(service, ANIMA_AVATAR_RECORD, name, name, &json, err);
}

/* Dormant avatars ----------------------------------------------------------------------------- */

static void free_dormant(anima_dormant *dormant)
{
    free(dormant->record);
    free(dormant->model);
    free(dormant->reason);
    free(dormant);
}

void anima_forget_dormant(anima_service *service, const char *name)
{
    anima_dormant *dormant = find_dormant(service, name);
    if (!dormant)
        return;
    anima_names_remove(&service->ledger.dormant_names, name);
    TAILQ_REMOVE(&service->ledger.dormant, dormant, link);
    free_dormant(dormant);
}

static anima_status lay_dormant(anima_service *service, const anima_record *record,
                                const char *model, anima_error *err)
{
    anima_dormant *dormant = find_dormant(service, record->name);
    char *reason = strdup(err->message);
    if (!reason)
        return anima_no_memory(err);
    if (dormant) {
        free(dormant->reason);
        dormant->reason = reason;
        return ANIMA_OK;
    }
    size_t size = strlen(record->name) + 1;
    dormant = malloc(sizeof *dormant + size);
    if (!dormant) {
        free(reason);
        return anima_no_memory(err);
    }
    *dormant = (anima_dormant){strdup(record->json), strdup(model), reason};
    memcpy(dormant->name, record->name, size);
    if (!dormant->record || !dormant->model ||
        !anima_names_put(&service->ledger.dormant_names, dormant->name, dormant)) {
        free_dormant(dormant);
        return anima_no_memory(err);
    }
    TAILQ_INSERT_TAIL(&service->ledger.dormant, dormant, link);
    anima_commit_queue_warn(service, "avatar \"%s\" is kept, but lies dormant: %s", record->name,
                            reason);
    return ANIMA_OK;
}

anima_status anima_refuse_dormant(const anima_service *service, const char *name, anima_status code,
                                  anima_error *err)
{
    const anima_dormant *dormant = find_dormant(service, name);
    if (!dormant)
        return ANIMA_OK;
    return anima_fail(err, code,
                      "avatar \"%s\" lies dormant until a reload brings its model back, or it is "
                      "removed: %s",
                      name, dormant->reason);
}

anima_status anima_write_dormant_document(anima_call *call, const char *name)
{
    anima_record record = {ANIMA_AVATAR_RECORD, name, find_dormant(call->service, name)->record};
    const cJSON *json;
    ANIMA_TRY(anima_parse_record(&record, call->arena, &json, call->err));
    anima_out_value(call->out, "document", cJSON_GetObjectItemCaseSensitive(json, "document"));
    return ANIMA_OK;
}

/* Restoring ----------------------------------------------------------------------------------- */

/* By the same command that a client would send, so that a recording holds it too. */
static anima_status import(anima_call *call, const char *name, const cJSON *document, double time)
{
    double elapsed = anima_commit_queue_time(call->service, call->tick) - time;
    cJSON members[] = {
        {.type = cJSON_String, .string = "avatar", .valuestring = (char *)name},
        {.type = cJSON_Number,
         .string = "elapsed",
         .valuedouble = fmin(fmax(elapsed, 0), ANIMA_MAX_SECONDS)},
        {.type = cJSON_Object, .string = "document", .child = document->child},
    };
    members[0].next = &members[1];
    members[1].next = &members[2];
    call->restores = true;
    ANIMA_TRY(anima_table_find(&call->service->table, "avatar.import", &call->method, call->err));
    return anima_dispatch(call, &(cJSON){.type = cJSON_Object, .child = members}, NULL);
}

/* A record that was dormant is freed once its avatar is made. */
static anima_status restore(anima_call *call, const anima_record *record)
{
    const cJSON *json;
    ANIMA_TRY(anima_parse_record(record, call->arena, &json, call->err));
    const cJSON *time = cJSON_GetObjectItemCaseSensitive(json, "time");
    const cJSON *document = cJSON_GetObjectItemCaseSensitive(json, "document");
    const char *model = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(document, "model"));
    if (!cJSON_IsNumber(time) || !model)
        return anima_fail_damaged(record, call->err);
    const char *name = anima_arena_text(call->arena, record->name);
    if (!name)
        return anima_no_memory(call->err);
    call->play_ids = cJSON_GetObjectItemCaseSensitive(json, "plays");
    if (import(call, name, document, time->valuedouble) != ANIMA_OK)
        return lay_dormant(call->service, record, model, call->err);

    const anima_avatar_meta *tenancy = anima_names_find(&call->service->holds.tenancies, name);
    const char *missing = call->out->failed ? NULL : strstr(call->out->bytes, "\"missing\":");
    if (tenancy && tenancy->kept.count > 0 && missing)
        anima_commit_queue_warn(call->service, "avatar \"%s\" keeps what its model now lacks: %.*s",
                                name, (int)(strrchr(missing, ']') + 1 - strchr(missing, '[')),
                                strchr(missing, '['));
    return ANIMA_OK;
}

static anima_status bring_back(anima_service *service, const anima_record *record, bool adopts,
                               anima_error *err)
{
    anima_arena arena = {0};
    anima_out result = {0};
    anima_call call = anima_new_call(service, &arena, &result, err);
    call.adopts = adopts;
    anima_status status = restore(&call, record);
    anima_out_free(&result);
    anima_arena_free(&arena);
    return status;
}

anima_status anima_restore_avatar(void *service, const anima_record *record, anima_error *err)
{
    return bring_back(service, record, false, err);
}

anima_status anima_adopt_avatar(anima_service *service, const char *name, const char *record,
                                anima_error *err)
{
    return bring_back(service, &(anima_record){ANIMA_AVATAR_RECORD, name, record}, true, err);
}

void anima_service_revive(anima_service *service)
{
    for (anima_dormant *dormant = TAILQ_FIRST(&service->ledger.dormant), *next; dormant;
         dormant = next) {
        next = TAILQ_NEXT(dormant, link);
        anima_error err;
        anima_record record = {ANIMA_AVATAR_RECORD, dormant->name, dormant->record};
        if (anima_restore_avatar(service, &record, &err) != ANIMA_OK)
            anima_commit_queue_warn(service, "a dormant avatar could not be tried: %s",
                                    err.message);
    }
}
