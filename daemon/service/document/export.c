/* From an avatar to its document. */
#include "daemon/service/document/document.h"
#include "daemon/service/methods/families.h"
#include "daemon/service/state/metadata.h"
#include "protocol/frame.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* A list or an object that is written only if something goes in it. */
typedef struct {
    anima_out *out;
    const char *key;
    bool open;
} optional;

static anima_out *begin_item(optional *list)
{
    if (!list->open)
        anima_out_array(list->out, list->key);
    list->open = true;
    anima_out_object(list->out, NULL);
    return list->out;
}

static void end_list(const optional *list)
{
    if (list->open)
        anima_out_end_array(list->out);
}

static double seconds_since(const anima_avatar *avatar, anima_tick tick)
{
    const anima_world *world = avatar->world;
    return (double)(anima_world_tick(world) - tick) / anima_world_settings(world)->rate;
}

/* Stored values ------------------------------------------------------------------------------- */

static void write_asked(const anima_avatar *avatar, const char *key, uint32_t first, uint32_t end,
                        anima_out *out)
{
    anima_out_object(out, key);
    for (uint32_t slot = first; avatar->asked && slot < end; slot++)
        if (!isnan(avatar->asked[slot]))
            anima_out_float(out, anima_slot_id(avatar->model, slot), avatar->asked[slot]);
    anima_out_end_object(out);
}

static void write_copied(const anima_model *model, const anima_copy *copy, bool parts,
                         anima_out *out)
{
    anima_out_object(out, parts ? "parts" : "values");
    for (const anima_value *value = copy->values; value < copy->values + copy->count; value++)
        if ((value->slot >= model->param_count) == parts)
            anima_out_float(out, anima_slot_id(model, value->slot), value->value);
    anima_out_end_object(out);
}

static void write_store(const anima_avatar *avatar, anima_out *out)
{
    const anima_model *model = avatar->model;
    anima_out_object(out, "store");
    write_asked(avatar, "values", 0, model->param_count, out);
    write_asked(avatar, "parts", model->param_count, anima_opacity_slot(model), out);
    anima_out_end_object(out);

    optional copies = {out, "copies"};
    for (uint32_t i = 0; i < avatar->copies.count; i++) {
        const anima_copy *copy = &avatar->copies.items[i];
        anima_out_text(begin_item(&copies), "name", copy->name);
        write_copied(model, copy, false, out);
        write_copied(model, copy, true, out);
        anima_out_end_object(out);
    }
    end_list(&copies);
}

/* Motions ------------------------------------------------------------------------------------- */

/* A motion of the model that a definition hides is reached by naming the model. */
static void write_motion(const anima_avatar *avatar, const char *key, const char *name,
                         const anima_playlist *playlist, anima_out *out)
{
    const char *from = playlist->from;
    for (uint32_t i = 0; !from && i < avatar->definitions.count; i++) {
        const anima_playlist *defined = &avatar->definitions.items[i]->playlist;
        if (defined != playlist && strcmp(defined->name, name) == 0)
            from = avatar->model->name;
    }
    anima_out_text(out, key, name);
    if (from)
        anima_out_text(out, "from", from);
}

static void write_clips(const anima_avatar *avatar, anima_out *out)
{
    optional clips = {out, "motions"};
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        const anima_definition *definition = avatar->definitions.items[i];
        if (!definition->motion)
            continue;
        anima_out_text(begin_item(&clips), "name", definition->playlist.name);
        anima_out_json(out, "motion", definition->motion->given->document);
        anima_out_end_object(out);
    }
    end_list(&clips);
}

/* 0 for what is no blend. */
static unsigned depth_of(const anima_blend *blend)
{
    unsigned deepest = 0;
    for (uint32_t i = 0; blend && i < blend->point_count; i++) {
        unsigned depth = depth_of(blend->points[i].playlist->entries->blend);
        deepest = depth > deepest ? depth : deepest;
    }
    return blend ? deepest + 1 : 0;
}

static void write_blend(const anima_avatar *avatar, const anima_definition *definition,
                        anima_out *out)
{
    const anima_blend *blend = &definition->blend;
    anima_out_text(out, "name", definition->playlist.name);
    anima_out_array(out, "points");
    for (uint32_t i = 0; i < blend->point_count; i++) {
        const anima_blend_point *point = &blend->points[i];
        anima_out_object(out, NULL);
        write_motion(avatar, "motion", point->playlist->name, point->playlist, out);
        anima_out_floats(out, "position", point->position, blend->dimensions);
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
    anima_out_end_object(out);
}

static void write_position(const anima_avatar *avatar, const anima_definition *definition,
                           anima_out *out)
{
    (void)avatar;
    anima_out_text(out, "name", definition->playlist.name);
    anima_out_floats(out, "position", definition->blend.position, definition->blend.dimensions);
    anima_out_end_object(out);
}

typedef void blend_writer(const anima_avatar *, const anima_definition *, anima_out *);

/* Each comes after the blends that it holds. */
static void write_blends(const anima_avatar *avatar, const char *key, blend_writer *write,
                         anima_out *out)
{
    const anima_definitions *all = &avatar->definitions;
    optional blends = {out, key};
    for (unsigned depth = 1, written = 1; written > 0; depth++) {
        written = 0;
        for (uint32_t i = 0; i < all->count; i++) {
            if (depth_of(all->items[i]->entry.blend) == depth) {
                write(avatar, all->items[i], begin_item(&blends));
                written++;
            }
        }
    }
    end_list(&blends);
}

static void write_layers(const anima_avatar *avatar, anima_out *out)
{
    optional layers = {out, "layers"}, states = {out, "default_states"};
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++) {
        const anima_layer *layer = &avatar->plays.layers.items[i];
        anima_out_integer(begin_item(&layers), "layer", layer->index);
        anima_out_float(out, "weight", layer->weight);
        anima_write_mask(avatar->model, layer, out);
        anima_out_end_object(out);
    }
    end_list(&layers);
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++) {
        const anima_layer *layer = &avatar->plays.layers.items[i];
        if (!layer->idle)
            continue;
        anima_out_integer(begin_item(&states), "layer", layer->index);
        write_motion(avatar, "idle", layer->idle->name, layer->idle, out);
        anima_out_end_object(out);
    }
    end_list(&states);
}

bool anima_play_lasts(const anima_play *play)
{
    return (!play->idle || play->speed != 1) && !play->leaving && !play->expired &&
           isinf(play->end);
}

/* Its time in the clip at the coming tick. */
static double phase_of(const anima_avatar *avatar, const anima_play *play)
{
    double age = seconds_since(avatar, play->start);
    double time = play->anchor_time + (age - play->anchor_age) * play->speed;
    return fmax(0, play->loop ? time - floor(time / play->length) * play->length
                              : fmin(time, play->length));
}

/* The newest play owns a channel, so where there are any, plays must come back oldest first. */
static bool comes_before(const anima_avatar *avatar, const anima_play *a, const anima_play *b)
{
    if (avatar->channels.all.count == 0 || (a->start == b->start && a->turn == b->turn))
        return a < b;
    return a->start != b->start ? a->start < b->start : a->turn < b->turn;
}

/* The items of the document's `plays`, in order. Start with NULL. */
static const anima_play *next_play(const anima_avatar *avatar, const anima_play *after)
{
    const anima_play *next = NULL, *end = avatar->plays.items + avatar->plays.count;
    for (const anima_play *play = avatar->plays.items; play < end; play++)
        if (anima_play_lasts(play) && !play->idle &&
            (!after || comes_before(avatar, after, play)) &&
            (!next || comes_before(avatar, play, next)))
            next = play;
    return next;
}

static const anima_kept *kept_by(const anima_modules *modules, const anima_avatar *avatar)
{
    static const anima_kept nothing;
    const anima_avatar_meta *meta = anima_metadata_find(modules->metadata, avatar->name);
    return meta ? &meta->kept : &nothing;
}

void anima_write_play_ids(const anima_modules *modules, const anima_avatar *avatar, anima_out *out)
{
    const anima_kept *kept = kept_by(modules, avatar);
    anima_out_array(out, "plays");
    for (const anima_play *play = NULL; (play = next_play(avatar, play));)
        anima_out_integer(out, NULL, (int64_t)play->id);
    for (uint32_t i = 0; i < kept->count; i++)
        if (anima_kept_is(&kept->items[i], "plays"))
            anima_out_integer(out, NULL, (int64_t)kept->items[i].play);
    anima_out_end_array(out);
}

static void write_default_plays(const anima_avatar *avatar, anima_out *out)
{
    optional plays = {out, "default_plays"};
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        if (!play->idle || !anima_play_lasts(play))
            continue;
        anima_out_integer(begin_item(&plays), "layer", play->layer);
        anima_out_text(out, "motion", play->entry->name);
        anima_out_double(out, "time", phase_of(avatar, play));
        anima_out_double(out, "speed", play->speed);
        anima_out_end_object(out);
    }
    end_list(&plays);
}

static void write_plays(const anima_avatar *avatar, anima_out *out)
{
    optional plays = {out, "plays"};
    for (const anima_play *play = NULL; (play = next_play(avatar, play));) {
        write_motion(avatar, "motion", play->entry->name, play->playlist, begin_item(&plays));
        anima_out_integer(out, "layer", play->layer);
        anima_out_bool(out, "overlay", play->overlay);
        anima_out_text(out, "priority", anima_priority_words[play->priority]);
        anima_out_bool(out, "loop", play->loop);
        anima_out_text(out, "end", anima_ending_words[play->ending]);
        anima_out_double(out, "time", phase_of(avatar, play));
        anima_out_double(out, "speed", play->speed);
        anima_out_float(out, "weight", play->weight);
        anima_out_double(out, "fade_in", fmin(play->fade_in, ANIMA_MAX_SECONDS));
        anima_out_double(out, "fade_out", fmin(play->fade_out, ANIMA_MAX_SECONDS));
        anima_out_end_object(out);
    }
    end_list(&plays);
}

/* Channels and props -------------------------------------------------------------------------- */

static void write_keys(const anima_curve *curve, const anima_track *track, anima_out *out)
{
    anima_out_array(out, "keys");
    for (size_t i = 0; i < track->key_count; i++) {
        anima_out_object(out, NULL);
        anima_out_double(out, "time", track->times[i]);
        anima_out_array(out, "value");
        for (size_t k = 0; k < track->width; k++)
            anima_out_float(out, NULL, track->values[i * track->width + k]);
        anima_out_end_array(out);
        anima_out_end_object(out);
    }
    for (uint32_t i = 0; i < curve->key_count; i++) {
        anima_out_object(out, NULL);
        anima_out_double(out, "time", curve->keys[i].time);
        anima_out_double(out, "value", curve->keys[i].value);
        if (i + 1 < curve->key_count && curve->keys[i + 1].kind == ANIMA_STEPPED)
            anima_out_text(out, "interpolation", "step");
        anima_out_end_object(out);
    }
    anima_out_end_array(out);
}

static void write_channels(const anima_avatar *avatar, anima_out *out)
{
    optional channels = {out, "channels"}, watches = {out, "watches"};
    for (uint32_t i = 0; i < avatar->channels.added.count; i++) {
        const anima_added_channel *added = &avatar->channels.added.items[i];
        anima_out_text(begin_item(&channels), "channel", added->curve.id);
        write_motion(avatar, "motion", added->playlist->name, added->playlist, out);
        write_keys(&added->curve, &added->track, out);
        anima_out_end_object(out);
    }
    end_list(&channels);
    for (uint32_t i = 0; i < avatar->channels.all.count; i++) {
        const anima_channel *channel = &avatar->channels.all.items[i];
        if (!channel->watched)
            continue;
        anima_out_text(begin_item(&watches), "channel", channel->name);
        anima_out_double(out, "threshold", channel->trigger.threshold);
        anima_out_end_object(out);
    }
    end_list(&watches);
}

static void write_props(const anima_avatar *avatar, anima_out *out)
{
    optional props = {out, "props"};
    for (uint32_t i = 0; i < avatar->props.count; i++) {
        const anima_prop_settings *prop = &avatar->props.items[i].settings;
        anima_out_text(begin_item(&props), "prop", prop->name);
        anima_write_transform(&prop->transform, out);
        if (prop->joint != ANIMA_NO_SLOT)
            anima_out_text(out, "joint", avatar->model->rig.joints[prop->joint].name);
        if (prop->channel)
            anima_out_text(out, "channel", prop->channel);
        anima_out_double(out, "threshold", prop->threshold);
        anima_out_text(out, "mode", prop->sampled ? "sample" : "edge");
        anima_out_end_object(out);
    }
    end_list(&props);
}

/* Expressions and place ----------------------------------------------------------------------- */

static void write_worn(const anima_avatar *avatar, const anima_active_expression *worn,
                       anima_out *out)
{
    anima_out_text(out, "expression", worn->expression->name);
    anima_out_float(out, "weight", worn->weight);
    if (worn->fade_out != worn->expression->fade_out)
        anima_out_double(out, "fade", worn->fade_out);
    if (!isinf(worn->expires)) /* never 0, which would mean that it stays */
        anima_out_double(out, "duration",
                         fmax(ANIMA_INSTANT, worn->expires - seconds_since(avatar, worn->start)));
    if (worn->group)
        anima_out_text(out, "group", worn->group);
    anima_out_end_object(out);
}

static void write_expressions(const anima_avatar *avatar, anima_out *out)
{
    const anima_active_expression *mood = anima_expression_mood(avatar);
    if (mood) {
        anima_out_object(out, "mood");
        write_worn(avatar, mood, out);
    }
    optional toggles = {out, "toggles"};
    for (uint32_t i = 0; i < avatar->expressions.toggles.count; i++)
        if (!avatar->expressions.toggles.items[i].leaving)
            write_worn(avatar, &avatar->expressions.toggles.items[i], begin_item(&toggles));
    end_list(&toggles);
}

static void write_place(const anima_move *move, anima_out *out)
{
    if (!move->placed)
        return;
    anima_out_object(out, "place");
    anima_out_float(out, "x", move->to.x);
    anima_out_float(out, "y", move->to.y);
    anima_out_float(out, "scale", move->to.scale);
    anima_out_float(out, "rotation", move->to.rotation);
    anima_out_end_object(out);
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
    write_store(avatar, out);
    write_clips(avatar, out);
    write_blends(avatar, "blends", write_blend, out);
    write_blends(avatar, "blend_positions", write_position, out);
    write_layers(avatar, out);
    write_default_plays(avatar, out);
    write_plays(avatar, out);
    write_channels(avatar, out);
    write_props(avatar, out);
    write_expressions(avatar, out);
    write_place(&avatar->move, out);
    anima_write_stages(avatar, ANIMA_LASTING_SETTINGS, out);
    anima_write_kept(kept_by(modules, avatar), avatar, out);
    anima_out_end_object(out);
}
