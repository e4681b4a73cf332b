/* The methods that export an avatar as a document, and import one. */
#include "daemon/service/document/document.h"
#include "daemon/service/state/avatar_charges.h"
#include "daemon/service/state/records.h"

static const anima_field export_fields[] = {ANIMA_AVATAR_FIELD, {0}};

static anima_status export_dormant(anima_call *call, const char *name)
{
    anima_record record = {ANIMA_AVATAR_RECORD, name,
                           anima_dormant_find(call->modules->dormant, name)->record};
    const cJSON *json;
    ANIMA_TRY(anima_parse_record(&record, call->arena, &json, call->err));
    anima_out_value(call->out, "document", cJSON_GetObjectItemCaseSensitive(json, "document"));
    return ANIMA_OK;
}

static anima_status on_export(anima_call *call)
{
    if (!call->avatar)
        return export_dormant(call, anima_text(&call->args, "avatar"));
    anima_write_document(call->modules, call->avatar, "document", call->out);
    return ANIMA_OK;
}

static const anima_field import_fields[] = {
    {"avatar", &anima_avatar_name_type, "Its name. If left out, the document's."},
    {"document", &anima_object_type, "What `avatar.export` gave.", .required = true},
    {"elapsed", &anima_number_type, "Moves its plays and timers on by this many seconds.",
     ANIMA_SECONDS, .fallback = "0"},
    {0},
};

static anima_status read_head(anima_call *call, anima_spawn *spawn)
{
    const cJSON *document = anima_arg_at(&call->args, "document")->json;
    if (anima_read_document_head(call, document, spawn) != ANIMA_OK)
        return anima_error_within(call->err, "document");
    anima_arg model = {.json = cJSON_GetObjectItemCaseSensitive(document, "model")};
    ANIMA_TRY(anima_model_type.resolve(call, &model));
    spawn->name = anima_call_avatar_name(call);
    anima_arg name = {.json = &(cJSON){.type = cJSON_String, .valuestring = (char *)spawn->name}};
    if (anima_avatar_name_type.check(call, &name) != ANIMA_OK)
        return anima_error_within(call->err, "document: avatar");
    return anima_grant_check_avatar(anima_grant_of(call), spawn->name, call->err);
}

static anima_status precheck_import(anima_call *call)
{
    anima_spawn spawn;
    return read_head(call, &spawn);
}

static anima_status write_missing(anima_call *call, const anima_names *missing)
{
    const char **names = ANIMA_NEW(call->arena, const char *, missing->count);
    if (!names)
        return anima_no_memory(call->err);
    size_t count = 0;
    for (size_t i = 0; i < missing->capacity; i++)
        if (missing->cells[i].name)
            names[count++] = missing->cells[i].name;
    anima_write_sorted(call->out, "missing", names, count);
    return ANIMA_OK;
}

/* An avatar that is replaced passes its metadata on, so the new one still ends with the same
 * connection. */
static anima_status admit(anima_call *call, anima_unresolved *unresolved, uint64_t play_count)
{
    anima_metadata *metadata = call->modules->metadata;
    const char *name = call->avatar->name;
    if ((unresolved->count > 0 || call->token) && !anima_metadata_ensure(metadata, name, 0))
        return anima_no_memory(call->err);
    anima_avatar_meta *meta = anima_metadata_detach(metadata, name);
    anima_status status = call->adopts ? anima_world_adopt(call->avatar, play_count, call->err)
                                       : anima_world_admit(call->avatar, call->err);
    if (meta) {
        anima_metadata_attach(metadata, meta);
        anima_unresolved old = meta->unresolved;
        meta->unresolved = *unresolved;
        *unresolved = old;
        anima_charge_avatar(meta, anima_account_of(call));
    }
    if (status == ANIMA_OK)
        anima_dormant_remove(call->modules->dormant, name);
    else
        anima_metadata_forget(metadata, name); /* it replaced nothing, so the entry was new */
    return status;
}

static anima_status fill_draft(anima_call *call, anima_importer *importer)
{
    uint64_t play_count = anima_world_play_count(call->world);
    if (anima_read_document(importer, anima_arg_at(&call->args, "document")->json) != ANIMA_OK)
        return anima_error_within(call->err, "document");
    anima_out_text(call->out, "avatar", call->avatar->name);
    ANIMA_TRY(write_missing(call, &importer->missing));
    return admit(call, &importer->unresolved, play_count);
}

static anima_status on_import(anima_call *call)
{
    anima_spawn spawn;
    ANIMA_TRY(read_head(call, &spawn));
    ANIMA_TRY(anima_check_avatar_share(call, spawn.name));
    ANIMA_TRY(anima_world_draft(call->world, &spawn, &call->avatar, call->err));
    anima_importer importer = {.call = call,
                               .elapsed = anima_number(&call->args, "elapsed"),
                               .play_id = call->play_ids ? call->play_ids->child : NULL};
    anima_status status = fill_draft(call, &importer);
    if (status != ANIMA_OK) {
        anima_world_discard(call->avatar);
        call->avatar = NULL;
    }
    anima_importer_free(&importer);
    return status;
}

const anima_method anima_transfer_methods[] = {
    {"avatar.export", "Gives an avatar's lasting state, by name.",
     "`document`, which [state.md](state.md) describes.", export_fields, ANIMA_QUERY,
     .takes_dormant = true, .run = on_export},
    {"avatar.import",
     "Makes an avatar from a document, with no fades, in place of any that has its name.",
     "`avatar`, and `missing`: the names that its model lacks, which are kept for when it has "
     "them.",
     import_fields, ANIMA_ROLE_ADMIN, .lasting = true, .creates = ANIMA_CREATES_AVATAR, .work = 10,
     .run = on_import, .precheck = precheck_import},
    {0},
};
