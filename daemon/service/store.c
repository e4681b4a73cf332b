/* Saves and restores avatars, and gives the host its way to the records.
 *
 * An avatar's record is {"time": when it was written, "document": its export}. In a shared store,
 * where play ids outlive a daemon, "plays" also lists the id of each of the document's plays. The
 * record of an avatar that a token made starts with "by" (state/avatar_charges.h). */
#include "daemon/service/store.h"

#include "core/base/json_fields.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/document/document.h"
#include "daemon/service/internal.h"
#include "daemon/service/state/avatar_charges.h"
#include "daemon/service/state/stored_commands.h"

#include <string.h>

bool anima_service_has_avatar(const anima_service *service, const char *name)
{
    return anima_world_find(service->env.world, name) ||
           anima_dormant_find(service->modules.dormant, name);
}

/* Saving -------------------------------------------------------------------------------------- */

void anima_write_avatar_record(const anima_modules *modules, const anima_avatar *avatar,
                               anima_out *out)
{
    anima_out_object(out, NULL);
    anima_write_avatar_account(modules, avatar->name, out);
    anima_out_double(
        out, "time",
        anima_commit_queue_time(modules->commits, anima_world_tick(modules->env->world)));
    anima_write_document(modules, avatar, "document", out);
    if (modules->env->shares_store)
        anima_write_play_ids(modules, avatar, out);
    anima_out_end_object(out);
}

anima_status anima_save_avatar(void *service, const char *name, anima_error *err)
{
    const anima_modules *modules = &((anima_service *)service)->modules;
    const anima_avatar *avatar = anima_world_find(modules->env->world, name);
    anima_record record = {ANIMA_AVATAR_RECORD, name, .avatar = name};
    if (anima_dormant_find(modules->dormant, name))
        return ANIMA_OK;
    if (!avatar || !anima_avatar_lasts(modules->metadata, name))
        return anima_commit_queue_add(modules->commits, &record, err); /* which deletes it */
    anima_out json = {0};
    anima_write_avatar_record(modules, avatar, &json);
    return anima_commit_queue_add_json(modules->commits, record, &json, err);
}

/* Restoring ----------------------------------------------------------------------------------- */

/* Runs the same command that a client would send, so that the journal records it too. */
static anima_status import(anima_call *call, const char *name, const cJSON *document, double time)
{
    double elapsed = anima_commit_queue_time(call->modules->commits, call->tick) - time;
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
    ANIMA_TRY(anima_table_find(call->modules->table, "avatar.import", &call->method, call->err));
    return anima_dispatch(call, &(cJSON){.type = cJSON_Object, .child = members}, NULL);
}

/* Call when the import has failed, with its reason still in call->err. */
static anima_status leave_dormant(const anima_call *call, const anima_record *record,
                                  const char *model)
{
    const anima_modules *modules = call->modules;
    bool is_new = !anima_dormant_find(modules->dormant, record->name);
    if (!anima_dormant_put(modules->dormant, record->name, record->json, model, call->err->message))
        return anima_no_memory(call->err);
    if (is_new)
        anima_commit_queue_warn(modules->commits, "avatar \"%s\" is kept, but lies dormant: %s",
                                record->name, call->err->message);
    return ANIMA_OK;
}

static anima_status restore(anima_call *call, const anima_record *record)
{
    const cJSON *json;
    ANIMA_TRY(anima_parse_record(record, call->arena, &json, call->err));
    const cJSON *time = anima_json_get(json, "time"), *document = anima_json_get(json, "document");
    const char *model = anima_json_text(document, "model", NULL);
    if (!cJSON_IsNumber(time) || !model)
        return anima_fail_damaged(record, call->err);
    /* The name is copied, because a dormant avatar's record is freed once its import succeeds. */
    const char *name = anima_arena_text(call->arena, record->name);
    if (!name)
        return anima_no_memory(call->err);
    call->play_ids = anima_json_get(json, "plays");
    anima_account *account = anima_account_in_record(call->modules, record->json);
    if (import(call, name, document, time->valuedouble) != ANIMA_OK)
        return leave_dormant(call, record, model);
    anima_charge_restored_avatar(call->modules, name, account);

    const anima_avatar_meta *meta = anima_metadata_find(call->modules->metadata, name);
    const char *missing = call->out->failed ? NULL : strstr(call->out->bytes, "\"missing\":");
    if (meta && meta->unresolved.count > 0 && missing)
        anima_commit_queue_warn(
            call->modules->commits, "avatar \"%s\" keeps what its model now lacks: %.*s", name,
            (int)(strrchr(missing, ']') + 1 - strchr(missing, '[')), strchr(missing, '['));
    return ANIMA_OK;
}

anima_status anima_restore_avatar(const anima_modules *modules, const char *name, const char *json,
                                  bool adopted, anima_error *err)
{
    anima_arena arena = {0};
    anima_out result = {0};
    anima_call call = anima_new_call(modules, &arena, &result, err);
    call.adopts = adopted;
    anima_status status = restore(&call, &(anima_record){ANIMA_AVATAR_RECORD, name, json});
    anima_out_free(&result);
    anima_arena_free(&arena);
    return status;
}

static anima_status read_avatar(void *modules, const anima_record *record, anima_error *err)
{
    return anima_restore_avatar(modules, record->name, record->json, false, err);
}

static anima_status read_scheduled(void *modules, const anima_record *record, anima_error *err)
{
    return anima_restore_scheduled(modules, record, false, err);
}

static anima_status read_key(void *keys, const anima_record *record, anima_error *err)
{
    return anima_restore_key(keys, record, err);
}

static anima_status read_token(void *tokens, const anima_record *record, anima_error *err)
{
    return anima_tokens_add_record(tokens, record->name, record->json, err);
}

/* Tokens come first, since the rest is charged to them. */
anima_status anima_service_restore(anima_service *service, anima_error *err)
{
    ANIMA_TRY(anima_records_read(service, ANIMA_TOKEN_RECORD, read_token, &service->tokens, err));
    ANIMA_TRY(
        anima_records_read(service, ANIMA_AVATAR_RECORD, read_avatar, &service->modules, err));
    ANIMA_TRY(anima_records_read(service, ANIMA_SCHEDULED_RECORD, read_scheduled, &service->modules,
                                 err));
    return anima_records_read(service, ANIMA_KEY_RECORD, read_key, service->keys, err);
}

void anima_service_revive(anima_service *service)
{
    const anima_modules *modules = &service->modules;
    for (const anima_dormant *avatar = anima_dormant_next(modules->dormant, NULL), *next; avatar;
         avatar = next) {
        next = anima_dormant_next(modules->dormant, avatar);
        anima_error err;
        if (anima_restore_avatar(modules, avatar->name, avatar->record, false, &err) != ANIMA_OK)
            anima_commit_queue_warn(modules->commits, "a dormant avatar could not be tried: %s",
                                    err.message);
    }
}

/* The host's way to the records --------------------------------------------------------------- */

anima_commit_queue *anima_service_commits(const anima_service *service)
{
    return service->modules.commits;
}

anima_status anima_records_read(anima_service *service, const char *kind, anima_record_reader *read,
                                void *context, anima_error *err)
{
    const anima_store *store = anima_commit_queue_store(service->modules.commits);
    return store && store->read ? store->read(store->context, kind, read, context, err) : ANIMA_OK;
}

void anima_records_await(anima_service *service, const anima_caller *caller)
{
    anima_commit_queue_await(&service->modules, caller);
}
