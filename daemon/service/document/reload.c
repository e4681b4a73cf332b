/* The world drops what a reloaded model lacks. This keeps it, and gives it back later. */
#include "daemon/service/document/document.h"
#include "daemon/service/state/commit_queue.h"
#include "daemon/service/state/metadata.h"
#include "daemon/service/state/records.h"

#include <string.h>

static bool may_change(const anima_modules *modules, const anima_avatar *avatar,
                       const anima_model *model, bool replaces)
{
    /* Any avatar may have borrowed from a model that is being replaced. */
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, avatar->name);
    bool borrows = avatar->plays.layers.count > 0 || avatar->definitions.count > 0 ||
                   avatar->channels.added.count > 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        borrows |= avatar->plays.items[i].playlist->from != NULL;
    return (meta && meta->kept.count > 0) || (replaces && borrows) ||
           strcmp(avatar->model->name, model->name) == 0;
}

/* The sum of the lengths of its lasting plays, to notice a reload that changes one. */
static double total_length(const anima_avatar *avatar)
{
    double total = 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (anima_play_lasts(&avatar->plays.items[i]))
            total += avatar->plays.items[i].length;
    return total;
}

/* An avatar as it was before a reload. Ends in a NUL. */
static void write_before(const anima_modules *modules, const anima_avatar *avatar, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_write_document(modules, avatar, "document", out);
    anima_write_play_ids(modules, avatar, out);
    anima_out_double(out, "length", total_length(avatar));
    anima_out_end_object(out);
    anima_out_raw(out, "", 1);
    out->needs_comma = false;
}

/* Parses a record, and sets the reading's play ids from it. */
static anima_status open_record(anima_parser *reading, const char *text, const cJSON **record,
                                const cJSON **document)
{
    anima_call *call = reading->call;
    ANIMA_TRY(anima_parse_record(&(anima_record){ANIMA_AVATAR_RECORD, "", text}, call->arena,
                                 record, call->err));
    *document = cJSON_GetObjectItemCaseSensitive(*record, "document");
    reading->play_id = cJSON_GetArrayItem(cJSON_GetObjectItemCaseSensitive(*record, "plays"), 0);
    return ANIMA_OK;
}

/* Swaps the reading's kept items for the avatar's. */
static anima_status hand_over_kept(anima_parser *reading)
{
    anima_metadata *metadata = reading->call->modules->metadata;
    const char *name = reading->call->avatar->name;
    if (reading->kept.count == 0 && !anima_metadata_find(metadata, name))
        return ANIMA_OK;
    anima_avatar_meta *meta = anima_metadata_ensure(metadata, name, 0);
    if (!meta)
        return anima_no_memory(reading->call->err);
    anima_kept old = meta->kept;
    meta->kept = reading->kept;
    reading->kept = old;
    return ANIMA_OK;
}

static anima_status reconcile(anima_parser *reading, const char *text)
{
    anima_call *call = reading->call;
    const anima_modules *modules = call->modules;
    const cJSON *before, *document;
    ANIMA_TRY(open_record(reading, text, &before, &document));
    const char *name = cJSON_GetObjectItemCaseSensitive(document, "avatar")->valuestring;
    call->avatar = anima_world_find(call->world, name);
    ANIMA_TRY(anima_keep_lost_items(reading, document));
    bool has_lost = reading->kept.count > 0;
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, name);
    for (uint32_t i = 0; meta && i < meta->kept.count; i++)
        ANIMA_TRY(anima_keep_item(reading, meta->kept.items[i]));
    anima_status resumed = anima_resume_kept(reading);
    ANIMA_TRY(hand_over_kept(reading));
    ANIMA_TRY(resumed);
    /* The stored phases hold only for the old lengths, and the stored names may be other ones for
     * what has been lost. */
    double length = cJSON_GetObjectItemCaseSensitive(before, "length")->valuedouble;
    bool is_outdated = has_lost || length != total_length(call->avatar);
    if (!is_outdated || !anima_avatar_lasts(modules->metadata, name))
        return ANIMA_OK;
    return anima_commit_queue_mark_dirty(modules->commits, name, call->err);
}

static void close_reading(anima_parser *reading)
{
    anima_kept_free(&reading->kept);
    anima_names_free(&reading->missing);
    anima_arena_free(reading->call->arena);
}

static void reconcile_all(const anima_modules *modules, const anima_out *befores)
{
    for (size_t at = 0; at < befores->size; at += strlen(befores->bytes + at) + 1) {
        anima_arena arena = {0};
        anima_error err;
        anima_call call = anima_new_call(modules, &arena, NULL, &err);
        anima_parser reading = {.call = &call};
        if (reconcile(&reading, befores->bytes + at) != ANIMA_OK && call.avatar)
            anima_commit_queue_warn(modules->commits,
                                    "avatar \"%s\" could not keep what its model lacks: %s",
                                    call.avatar->name, err.message);
        close_reading(&reading);
    }
}

static anima_status inherit(anima_parser *reading, const char *text)
{
    const cJSON *record, *document;
    ANIMA_TRY(open_record(reading, text, &record, &document));
    int playing = cJSON_GetArraySize(cJSON_GetObjectItemCaseSensitive(document, "plays"));
    for (; playing > 0 && reading->play_id; playing--)
        reading->play_id = reading->play_id->next;
    ANIMA_TRY(anima_read_kept(reading, document));
    return hand_over_kept(reading);
}

anima_status anima_inherit_kept(const anima_modules *modules, const char *name, const char *record,
                                anima_error *err)
{
    if (!strstr(record, "\"kept\":")) /* which spares most avatars the parsing */
        return ANIMA_OK;
    anima_arena arena = {0};
    anima_call call = anima_new_call(modules, &arena, NULL, err);
    call.avatar = anima_world_find(modules->env->world, name);
    anima_parser reading = {.call = &call};
    anima_status status = inherit(&reading, record);
    close_reading(&reading);
    return status;
}

void anima_reconcile_avatar(const anima_modules *modules, const char *name)
{
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, name);
    const anima_avatar *avatar = anima_world_find(modules->env->world, name);
    if (!avatar || !meta || meta->kept.count == 0)
        return;
    anima_out before = {0};
    write_before(modules, avatar, &before);
    if (!before.failed)
        reconcile_all(modules, &before);
    anima_out_free(&before);
}

typedef anima_status model_change(anima_world *world, anima_model *model, anima_error *err);

static anima_status change_model(const anima_modules *modules, anima_model *model,
                                 model_change *change, anima_error *err)
{
    anima_model *old;
    bool replaces = anima_world_model(modules->env->world, model->name, &old, err) == ANIMA_OK;
    anima_out befores = {0};
    for (const anima_avatar *avatar = anima_world_first_avatar(modules->env->world); avatar;
         avatar = avatar->next)
        if (may_change(modules, avatar, model, replaces))
            write_before(modules, avatar, &befores);
    anima_status status =
        befores.failed ? anima_no_memory(err) : change(modules->env->world, model, err);
    if (status == ANIMA_OK)
        reconcile_all(modules, &befores);
    anima_out_free(&befores);
    return status;
}

anima_status anima_put_model(const anima_modules *modules, anima_model *model, anima_error *err)
{
    return change_model(modules, model, anima_world_put_model, err);
}

static anima_status drop_model(anima_world *world, anima_model *model, anima_error *err)
{
    return anima_world_drop_model(world, model->name, err);
}

anima_status anima_drop_model(const anima_modules *modules, anima_model *model, anima_error *err)
{
    return change_model(modules, model, drop_model, err);
}
