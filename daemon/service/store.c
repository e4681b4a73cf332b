/* Restores avatars from the records that saving.c describes, and gives the host its way to the
 * records. */
#include "daemon/service/store.h"

#include "core/base/json_fields.h"
#include "daemon/platform/activity.h"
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

/* Restoring ----------------------------------------------------------------------------------- */

/* An avatar whose records hold more bytes is saved as soon as it is back. That splits a whole
 * record, and finds out which part holds which item, so that the first command need not. */
enum { MOST_BYTES_SAVED_ON_DEMAND = 256 << 10 };

/* A recording needs the whole document in the place of `document`, which refers to parts. */
static anima_status record_joined(anima_call *call, cJSON *document)
{
    anima_out whole = {0};
    anima_status status = anima_write_joined(call->parts, document, NULL, &whole, call->err);
    document->type = cJSON_Raw;
    document->valuestring = whole.bytes;
    call->implied = false;
    if (status == ANIMA_OK)
        anima_journal_call(call->modules->journal, call);
    anima_out_free(&whole);
    return status;
}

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
    cJSON params = {.type = cJSON_Object, .child = members};
    call->restores = true;
    call->implied = call->parts != NULL; /* which keeps references out of the journal */
    ANIMA_TRY(anima_table_find(call->modules->table, "avatar.import", &call->method, call->err));
    ANIMA_TRY(anima_dispatch(call, &params, NULL));
    if (call->parts && anima_journal_is_on(call->modules->journal))
        return record_joined(call, &members[2]);
    return ANIMA_OK;
}

static anima_status join_record(const anima_call *call, const cJSON *record, anima_out *whole)
{
    anima_out_object(whole, NULL);
    for (const cJSON *member = record->child; member; member = member->next) {
        if (strcmp(member->string, "document") == 0)
            ANIMA_TRY(anima_write_joined(call->parts, member, "document", whole, call->err));
        else if (strcmp(member->string, "split") != 0)
            anima_out_value(whole, member->string, member);
    }
    anima_out_end_object(whole);
    return whole->failed ? anima_no_memory(call->err) : ANIMA_OK;
}

/* Call when the import has failed, with its reason still in call->err. `record` is the tree of
 * stored->json. */
static anima_status leave_dormant(const anima_call *call, const anima_stored_avatar *stored,
                                  const cJSON *record, const char *model)
{
    const anima_modules *modules = call->modules;
    const anima_error reason = *call->err;
    bool is_new = !anima_dormant_find(modules->dormant, stored->name);
    anima_out whole = {0};
    anima_status status = call->parts ? join_record(call, record, &whole) : ANIMA_OK;
    if (status == ANIMA_OK &&
        !anima_dormant_put(modules->dormant, stored->name, call->parts ? whole.bytes : stored->json,
                           model, reason.message))
        status = anima_no_memory(call->err);
    anima_out_free(&whole);
    if (status == ANIMA_OK && is_new)
        anima_commit_queue_warn(modules->commits, "avatar \"%s\" is kept, but lies dormant: %s",
                                stored->name, reason.message);
    return status;
}

static void warn_of_missing(const anima_call *call, const char *name)
{
    const anima_avatar_meta *meta = anima_metadata_find(call->modules->metadata, name);
    const char *missing = call->out->failed ? NULL : strstr(call->out->bytes, "\"missing\":");
    if (meta && meta->unresolved.count > 0 && missing)
        anima_commit_queue_warn(
            call->modules->commits, "avatar \"%s\" keeps what its model now lacks: %.*s", name,
            (int)(strrchr(missing, ']') + 1 - strchr(missing, '[')), strchr(missing, '['));
}

static anima_status restore(anima_call *call, const anima_stored_avatar *stored,
                            anima_part_reader *parts)
{
    const anima_record record = {ANIMA_AVATAR_RECORD, stored->name, stored->json};
    const cJSON *json;
    ANIMA_TRY(anima_parse_record(&record, call->arena, &json, call->err));
    const cJSON *time = anima_json_get(json, "time"), *document = anima_json_get(json, "document");
    const char *model = anima_json_text(document, "model", NULL);
    call->parts = cJSON_IsTrue(anima_json_get(json, "split")) ? parts : NULL;
    if (!cJSON_IsNumber(time) || !model || (call->parts && !stored->get))
        return anima_fail_damaged(&record, call->err);
    if (call->parts)
        ANIMA_TRY(anima_join_sections(parts, (cJSON *)document, call->arena, call->err));
    /* A dormant avatar's name and record are freed once its import succeeds. */
    size_t bytes = strlen(stored->json);
    const char *name = anima_arena_text(call->arena, stored->name);
    if (!name)
        return anima_no_memory(call->err);
    call->play_ids = anima_json_get(json, "plays");
    anima_account *account = anima_account_in_record(call->modules, stored->json);
    anima_status status = import(call, name, document, time->valuedouble);
    if (status != ANIMA_OK)
        return anima_world_find(call->world, name) ? status
                                                   : leave_dormant(call, stored, json, model);
    anima_charge_restored_avatar(call->modules, name, account);
    warn_of_missing(call, name);
    if (bytes + parts->bytes <= MOST_BYTES_SAVED_ON_DEMAND)
        return ANIMA_OK;
    return anima_commit_queue_mark_dirty(call->modules->commits, name, call->err);
}

anima_status anima_restore_avatar(const anima_modules *modules, const anima_stored_avatar *stored,
                                  anima_error *err)
{
    anima_arena arena = {0};
    anima_out result = {0};
    anima_call call = anima_new_call(modules, &arena, &result, err);
    call.adopts = stored->adopted;
    anima_part_reader parts = {modules->parts, stored->name, stored->get, stored->context};
    anima_status status = restore(&call, stored, &parts);
    anima_out_free(&result);
    anima_arena_free(&arena);
    return status;
}

static anima_status read_avatar(void *context, const anima_record *record, anima_error *err)
{
    const anima_modules *modules = context;
    const anima_store *store = anima_commit_queue_store(modules->commits);
    anima_stored_avatar stored = {record->name, record->json, store->get, store->context};
    return anima_restore_avatar(modules, &stored, err);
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

/* Waking dormant avatars ---------------------------------------------------------------------- */

/* The bytes of records that are tried between two ticks, and what each avatar counts for beyond its
 * own. */
enum { REVIVED_BYTES = 512 << 10, DORMANT_AVATAR_BYTES = 1024 };

/* Adds the bytes that it reads to *bytes. While the model is missing, that is none. */
static anima_status revive(const anima_modules *modules, const anima_dormant *avatar, size_t *bytes,
                           anima_error *err)
{
    anima_call call = anima_new_call(modules, NULL, NULL, err);
    anima_arg model = {.json = &(cJSON){.type = cJSON_String, .valuestring = avatar->model}};
    if (anima_model_type.resolve(&call, &model) != ANIMA_OK)
        return anima_dormant_put(modules->dormant, avatar->name, NULL, NULL, err->message)
                   ? ANIMA_OK
                   : anima_no_memory(err);
    *bytes += strlen(avatar->record);
    return anima_restore_avatar(modules, &(anima_stored_avatar){avatar->name, avatar->record}, err);
}

void anima_revive_some(const anima_modules *modules)
{
    const anima_dormant *avatar;
    for (size_t bytes = 0; bytes < REVIVED_BYTES && (avatar = anima_dormant_due(modules->dormant));
         bytes += DORMANT_AVATAR_BYTES) {
        ANIMA_ACTIVITY("waking dormant avatars");
        anima_dormant_pass(modules->dormant);
        anima_error err;
        if (revive(modules, avatar, &bytes, &err) != ANIMA_OK)
            anima_commit_queue_warn(modules->commits, "a dormant avatar could not be tried: %s",
                                    err.message);
    }
}

void anima_service_revive(anima_service *service)
{
    anima_dormant_begin_round(service->modules.dormant);
    anima_revive_some(&service->modules);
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
