/* When a model is reloaded, the world drops whatever the new model lacks. This file holds those
 * things as unresolved items, and gives them back after a later reload. */
#include "daemon/service/document/internal.h"
#include "daemon/service/state/commit_queue.h"
#include "daemon/service/state/records.h"

static double fingerprint(const anima_modules *modules, const anima_avatar *avatar)
{
    double sum = 0;
    for (uint32_t i = 0; i < modules->registry->features.count; i++)
        if (modules->registry->features.items[i]->fingerprint)
            sum += modules->registry->features.items[i]->fingerprint(avatar);
    return sum;
}

void anima_write_old_record(const anima_modules *modules, const anima_avatar *avatar,
                            anima_out *out)
{
    anima_out_object(out, NULL);
    anima_write_losable_document(modules, avatar, "document", out);
    anima_write_play_ids(modules, avatar, out);
    anima_out_double(out, "fingerprint", fingerprint(modules, avatar));
    anima_out_end_object(out);
    anima_out_raw(out, "", 1);
    out->needs_comma = false;
}

/* Parses a record, and sets the importer's play ids from it. */
static anima_status open_record(anima_importer *importer, const char *text, const cJSON **record,
                                const cJSON **document)
{
    anima_call *call = importer->call;
    ANIMA_TRY(anima_parse_record(&(anima_record){ANIMA_AVATAR_RECORD, "", text}, call->arena,
                                 record, call->err));
    *document = anima_json_get(*record, "document");
    importer->play_id = cJSON_GetArrayItem(anima_json_get(*record, ANIMA_PLAYS_MEMBER), 0);
    return ANIMA_OK;
}

/* Swaps the importer's unresolved items with the avatar's. */
static anima_status swap_unresolved(anima_importer *importer)
{
    anima_metadata *metadata = importer->call->modules->metadata;
    const char *name = importer->call->avatar->name;
    if (importer->unresolved.count == 0 && !anima_metadata_find(metadata, name))
        return ANIMA_OK;
    anima_avatar_meta *meta = anima_metadata_ensure(metadata, name, 0);
    if (!meta)
        return anima_no_memory(importer->call->err);
    anima_unresolved old = meta->unresolved;
    meta->unresolved = importer->unresolved;
    importer->unresolved = old;
    return ANIMA_OK;
}

static anima_status reconcile(anima_importer *importer, const char *text)
{
    anima_call *call = importer->call;
    const anima_modules *modules = call->modules;
    const cJSON *before, *document;
    ANIMA_TRY(open_record(importer, text, &before, &document));
    const char *name = anima_json_get(document, "avatar")->valuestring;
    call->avatar = anima_world_find(call->world, name);
    ANIMA_TRY(anima_read_sections(importer, document, ANIMA_PROBE_ITEM));
    bool has_lost = importer->unresolved.count > 0;
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, name);
    for (uint32_t i = 0; meta && i < meta->unresolved.count; i++)
        ANIMA_TRY(anima_defer_item(importer, meta->unresolved.items[i]));
    anima_status resumed = anima_resume_unresolved(importer);
    ANIMA_TRY(swap_unresolved(importer));
    ANIMA_TRY(resumed);
    /* The stored record may call a lost thing by another name than the unresolved item does. */
    double old = anima_json_get(before, "fingerprint")->valuedouble;
    bool is_outdated = has_lost || old != fingerprint(modules, call->avatar);
    if (!is_outdated || !anima_avatar_lasts(modules->metadata, name))
        return ANIMA_OK;
    return anima_commit_queue_mark_dirty(modules->commits, name, call->err);
}

void anima_reconcile_all(const anima_modules *modules, const anima_out *old_records)
{
    for (size_t at = 0; at < old_records->size; at += strlen(old_records->bytes + at) + 1) {
        anima_arena arena = {0};
        anima_error err;
        anima_call call = anima_new_call(modules, &arena, NULL, &err);
        anima_importer importer = {.call = &call};
        if (reconcile(&importer, old_records->bytes + at) != ANIMA_OK && call.avatar)
            anima_commit_queue_warn(modules->commits,
                                    "avatar \"%s\" could not keep what its model lacks: %s",
                                    call.avatar->name, err.message);
        anima_importer_free(&importer);
        anima_arena_free(&arena);
    }
}

static anima_status inherit(anima_importer *importer, const char *text)
{
    const cJSON *record, *document;
    ANIMA_TRY(open_record(importer, text, &record, &document));
    int playing = cJSON_GetArraySize(anima_json_get(document, ANIMA_PLAYS_MEMBER));
    for (; playing > 0 && importer->play_id; playing--)
        importer->play_id = importer->play_id->next;
    ANIMA_TRY(anima_read_unresolved(importer, document));
    return swap_unresolved(importer);
}

anima_status anima_inherit_unresolved(const anima_modules *modules, const char *name,
                                      const char *record, anima_error *err)
{
    if (!strstr(record, "\"kept\":")) /* this spares most avatars the parsing */
        return ANIMA_OK;
    anima_arena arena = {0};
    anima_call call = anima_new_call(modules, &arena, NULL, err);
    call.avatar = anima_world_find(modules->env->world, name);
    anima_importer importer = {.call = &call};
    anima_status status = inherit(&importer, record);
    anima_importer_free(&importer);
    anima_arena_free(&arena);
    return status;
}

void anima_reconcile_avatar(const anima_modules *modules, const char *name)
{
    const anima_avatar *avatar = anima_world_find(modules->env->world, name);
    if (!avatar || !anima_unresolved_of(modules, name))
        return;
    anima_out before = {0};
    anima_write_old_record(modules, avatar, &before);
    if (!before.failed)
        anima_reconcile_all(modules, &before);
    anima_out_free(&before);
}
