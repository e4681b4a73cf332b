/* Turns an avatar into records.
 *
 * An avatar's record is {"time": when it was written, "document": its export}. In a shared store,
 * where play ids outlive a daemon, "plays" also lists the id of each of the document's plays. A
 * large avatar's record has "split": true, and its document refers to parts (state/parts.h). The
 * record of an avatar that a token made starts with "by" (state/avatar_charges.h). */
#include "daemon/service/document/document.h"
#include "daemon/service/internal.h"
#include "daemon/service/state/avatar_charges.h"

/* A record of up to this many bytes is stored whole, which is quicker to write and to restore. */
enum { MOST_WHOLE_BYTES = 8 << 10 };

static void begin_record(const anima_modules *modules, const anima_avatar *avatar, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_write_avatar_account(modules, avatar->name, out);
    anima_out_double(
        out, "time",
        anima_commit_queue_time(modules->commits, anima_world_tick(modules->env->world)));
}

static void end_record(const anima_modules *modules, const anima_avatar *avatar, anima_out *out)
{
    if (modules->env->shares_store)
        anima_write_play_ids(modules, avatar, out);
    anima_out_end_object(out);
}

void anima_write_avatar_record(const anima_modules *modules, const anima_avatar *avatar,
                               anima_out *out)
{
    begin_record(modules, avatar, out);
    anima_write_document(modules, avatar, "document", out);
    end_record(modules, avatar, out);
}

/* An avatar that has parts stays split for as long as it has any. */
static void write_stored_record(const anima_modules *modules, const anima_avatar *avatar,
                                anima_part_writer *parts, anima_out *out)
{
    begin_record(modules, avatar, out);
    if (anima_has_parts(modules->parts, avatar->name) ||
        !anima_write_small_document(modules, avatar, "document", MOST_WHOLE_BYTES, out)) {
        anima_out_clear(out);
        begin_record(modules, avatar, out);
        anima_out_bool(out, "split", true);
        anima_write_split_document(modules, avatar, "document", parts, out);
    }
    end_record(modules, avatar, out);
    out->failed |= parts->out_of_memory;
}

anima_status anima_save_avatar(void *service, const char *name, anima_save_budget *budget,
                               anima_error *err)
{
    const anima_modules *modules = &((anima_service *)service)->modules;
    if (anima_dormant_find(modules->dormant, name))
        return ANIMA_OK;
    anima_part_writer parts = {modules->parts, modules->commits, name, budget->bytes};
    anima_begin_parts(&parts);
    const anima_avatar *avatar = anima_world_find(modules->env->world, name);
    anima_out json = {0}; /* left empty, it deletes the record */
    if (avatar && anima_avatar_lasts(modules->metadata, name))
        write_stored_record(modules, avatar, &parts, &json);
    size_t spent = parts.written + json.size;
    budget->bytes -= spent < budget->bytes ? spent : budget->bytes;
    budget->unfinished = parts.unfinished && !json.failed;
    if (budget->unfinished) {
        anima_out_free(&json);
        return ANIMA_OK;
    }
    anima_record record = {ANIMA_AVATAR_RECORD, name, .avatar = name};
    ANIMA_TRY(anima_commit_queue_add_json(modules->commits, record, &json, err));
    return anima_end_parts(&parts, err);
}
