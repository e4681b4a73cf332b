/* Writes an avatar's document, and the features' share of `avatar.get`. */
#include "daemon/service/document/internal.h"

#include <inttypes.h>
#include <stdio.h>

anima_out *anima_begin_item(anima_section_writer *writer)
{
    anima_out *out = writer->is_list ? anima_lazy_open(&writer->items) : writer->items.out;
    if (writer->in_item)
        anima_out_end_object(out);
    writer->in_item = true;
    anima_out_object(out, writer->is_list ? NULL : writer->items.key);
    return out;
}

static anima_section_writer writer_for(const anima_document_section *section, anima_out *out)
{
    return (anima_section_writer){.is_list = section->is_list, .items = {out, section->name}};
}

static void end_section(const anima_section_writer *writer)
{
    if (writer->in_item)
        anima_out_end_object(writer->items.out);
    anima_lazy_close(&writer->items);
}

static void write_section(const anima_document_section *section, const anima_avatar *avatar,
                          bool live, anima_out *out)
{
    anima_section_writer writer = writer_for(section, out);
    writer.live = live;
    if (live && section->is_list)
        anima_lazy_open(&writer.items);
    section->write(avatar, &writer);
    end_section(&writer);
}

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

static void write_unresolved(const anima_unresolved *list, const anima_avatar *avatar,
                             anima_out *out)
{
    double now = anima_world_time(avatar->world);
    anima_lazy_array kept = {out, "kept"};
    for (uint32_t i = 0; list && i < list->count; i++) {
        const anima_item *item = &list->items[i];
        if (anima_item_time_left(item, now) <= 0)
            continue;
        anima_out_object(anima_lazy_open(&kept), NULL);
        write_unresolved_item(item, now, out);
        if (item->above)
            item->section->write_above(avatar, list, i, out);
        anima_out_end_object(out);
    }
    anima_lazy_close(&kept);
}

void anima_write_document(const anima_modules *modules, const anima_avatar *avatar, const char *key,
                          anima_out *out)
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
        write_section(modules->registry->written.items[i], avatar, false, out);
    write_unresolved(anima_unresolved_of(modules, avatar->name), avatar, out);
    anima_out_end_object(out);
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
                write_section(feature->sections[k], call->avatar, true, call->out);
        if (feature->inspect)
            feature->inspect(call);
    }
}
