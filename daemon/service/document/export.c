/* Writes an avatar's document, and the features' share of `avatar.get`. */
#include "core/base/digest.h"
#include "daemon/service/document/internal.h"

#include <inttypes.h>
#include <stdio.h>

/* How a document is written. */
typedef struct anima_document_form {
    size_t most_bytes;        /* once the output is longer, stamped items are skipped */
    anima_part_writer *parts; /* NULL if everything is written in place */
    bool for_reload;
} document_form;

/* Items and sections -------------------------------------------------------------------------- */

uint64_t anima_stamp_text(uint64_t stamp, const char *text)
{
    return text ? anima_digest(stamp, text, strlen(text) + 1) : anima_digest(stamp, "", 0);
}

static void end_item(anima_section_writer *writer)
{
    if (!writer->in_item)
        return;
    writer->in_item = false;
    anima_out_end_object(writer->items.out);
    if (writer->form && writer->form->parts && writer->is_list)
        anima_cut_part(writer->form->parts, writer->stamp, writer->items.out, writer->item_start);
}

static anima_out *open_list(anima_section_writer *writer)
{
    if (!writer->items.open)
        writer->section_start = anima_lazy_open(&writer->items)->size - 1;
    return writer->items.out;
}

anima_out *anima_begin_item(anima_section_writer *writer)
{
    end_item(writer);
    anima_out *out = writer->is_list ? open_list(writer) : writer->items.out;
    anima_out_object(out, writer->is_list ? NULL : writer->items.key);
    *(writer->is_list ? &writer->item_start : &writer->section_start) = out->size - 1;
    writer->in_item = true;
    writer->stamp = 0;
    return out;
}

uint64_t anima_part_stamp(const char *section, uint64_t stamp)
{
    return anima_stamp_text(stamp, section) | 1;
}

anima_out *anima_begin_stamped_item(anima_section_writer *writer, uint64_t stamp)
{
    const document_form *form = writer->form;
    end_item(writer);
    if (form && writer->items.out->size > form->most_bytes)
        return NULL;
    stamp = anima_part_stamp(writer->items.key, stamp);
    if (form && form->parts && !anima_part_is_wanted(form->parts, stamp, open_list(writer)))
        return NULL;
    anima_out *out = anima_begin_item(writer);
    writer->stamp = stamp;
    return out;
}

static anima_section_writer writer_for(const anima_document_section *section, anima_out *out)
{
    return (anima_section_writer){.is_list = section->is_list, .items = {out, section->name}};
}

static void end_section(anima_section_writer *writer)
{
    bool is_written = writer->in_item || writer->items.open;
    end_item(writer);
    anima_lazy_close(&writer->items);
    if (is_written && writer->form && writer->form->parts)
        anima_cut_part(writer->form->parts, 0, writer->items.out, writer->section_start);
}

/* `form` is NULL for `avatar.get`. */
static void write_section(const anima_document_section *section, const anima_avatar *avatar,
                          document_form *form, anima_out *out)
{
    anima_section_writer writer = writer_for(section, out);
    writer.form = form;
    writer.live = !form;
    if (writer.live && section->is_list)
        open_list(&writer);
    section->write(avatar, &writer);
    end_section(&writer);
}

/* Documents ----------------------------------------------------------------------------------- */

/* Writes an unresolved item as a section of its own, with its clock brought up to `now`. */
static void write_unresolved_item(const anima_item *item, double now, anima_out *out)
{
    bool runs = item->section->clock == ANIMA_CLIP_TIME && now != item->as_of;
    double left = anima_item_time_left(item, now);
    const char *timed = runs ? "time" : isfinite(left) ? "duration" : NULL;
    anima_section_writer writer = writer_for(item->section, out);
    anima_begin_item(&writer);
    for (const cJSON *field = item->params->child; field; field = field->next)
        if (!timed || strcmp(field->string, timed) != 0)
            anima_out_value(out, field->string, field);
    if (timed)
        anima_out_double(out, timed, runs ? anima_item_clip_time(item, now) : left);
    end_section(&writer);
}

/* An item that time or its neighbours change has no stamp. Returns NULL if the item is skipped. */
static anima_out *begin_kept(anima_section_writer *kept, anima_item *item, double now)
{
    if (item->section->clock == ANIMA_CLIP_TIME || isfinite(anima_item_time_left(item, now)) ||
        item->above)
        return anima_begin_item(kept);
    if (kept->form->parts && !item->stamp)
        item->stamp = ++kept->form->parts->index->last_stamp;
    return anima_begin_stamped_item(kept, item->stamp);
}

/* `timed` says which items a split document gets this time. A whole one gets all. */
static void write_unresolved(const anima_unresolved *list, const anima_avatar *avatar,
                             document_form *form, bool timed, anima_out *out)
{
    double now = anima_world_time(avatar->world);
    anima_section_writer kept = {
        .is_list = true, .items = {out, timed ? ANIMA_TIMED_KEPT_MEMBER : "kept"}, .form = form};
    for (uint32_t i = 0; list && i < list->count; i++) {
        anima_item *item = &list->items[i];
        if (form->parts && timed != (item->section->clock != ANIMA_TIMELESS))
            continue;
        if (anima_item_time_left(item, now) <= 0 || !begin_kept(&kept, item, now))
            continue;
        write_unresolved_item(item, now, out);
        if (item->above)
            item->section->write_above(avatar, list, i, out);
    }
    end_section(&kept);
}

static void write_document(const anima_modules *modules, const anima_avatar *avatar,
                           const char *key, document_form *form, anima_out *out)
{
    char seed[sizeof "18446744073709551615"];
    snprintf(seed, sizeof seed, "%" PRIu64, avatar->seed);
    anima_out_object(out, key);
    anima_out_text(out, "format", ANIMA_DOCUMENT_FORMAT);
    anima_out_integer(out, "version", ANIMA_DOCUMENT_VERSION);
    anima_out_text(out, "avatar", avatar->name);
    anima_out_text(out, "model", avatar->model->name);
    anima_out_text(out, "seed", seed);
    anima_out_bool(out, "idle", avatar->plays.idles);
    for (uint32_t i = 0; i < modules->registry->written.count; i++)
        if (!form->for_reload || !modules->registry->written.items[i]->model_free)
            write_section(modules->registry->written.items[i], avatar, form, out);
    const anima_unresolved *unresolved = anima_unresolved_of(modules, avatar->name);
    if (!form->for_reload)
        write_unresolved(unresolved, avatar, form, false, out);
    if (form->parts)
        write_unresolved(unresolved, avatar, form, true, out);
    anima_out_end_object(out);
}

void anima_write_document(const anima_modules *modules, const anima_avatar *avatar, const char *key,
                          anima_out *out)
{
    write_document(modules, avatar, key, &(document_form){SIZE_MAX}, out);
}

bool anima_write_small_document(const anima_modules *modules, const anima_avatar *avatar,
                                const char *key, size_t most_bytes, anima_out *out)
{
    write_document(modules, avatar, key, &(document_form){most_bytes}, out);
    return out->size <= most_bytes;
}

void anima_write_split_document(const anima_modules *modules, const anima_avatar *avatar,
                                const char *key, anima_part_writer *parts, anima_out *out)
{
    write_document(modules, avatar, key, &(document_form){SIZE_MAX, parts}, out);
}

void anima_write_losable_document(const anima_modules *modules, const anima_avatar *avatar,
                                  const char *key, anima_out *out)
{
    write_document(modules, avatar, key, &(document_form){SIZE_MAX, .for_reload = true}, out);
}

void anima_write_play_ids(const anima_modules *modules, const anima_avatar *avatar, anima_out *out)
{
    const anima_unresolved *list = anima_unresolved_of(modules, avatar->name);
    anima_out_array(out, ANIMA_PLAYS_MEMBER);
    for (uint32_t i = 0; i < modules->registry->written.count; i++)
        if (modules->registry->written.items[i]->write_ids)
            modules->registry->written.items[i]->write_ids(avatar, out);
    for (uint32_t i = 0; list && i < list->count; i++)
        if (list->items[i].section->write_ids)
            anima_out_integer(out, NULL, (int64_t)list->items[i].play);
    anima_out_end_array(out);
}

void anima_inspect_features(anima_call *call)
{
    for (uint32_t i = 0; i < call->modules->registry->features.count; i++) {
        const anima_feature *feature = call->modules->registry->features.items[i];
        for (size_t k = 0; feature->sections && feature->sections[k]; k++)
            if (feature->sections[k]->shown)
                write_section(feature->sections[k], call->avatar, NULL, call->out);
        if (feature->inspect)
            feature->inspect(call);
    }
}
