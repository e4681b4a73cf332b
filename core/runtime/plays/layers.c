/* The settings of layers, and their idle motions, which are called default states. */
#include "core/runtime/serialize.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/channels_internal.h"

#include <stdlib.h>

const anima_layer *anima_layer_find(const anima_plays *plays, uint32_t index)
{
    for (uint32_t i = 0; i < plays->layers.count; i++)
        if (plays->layers.items[i].index == index)
            return &plays->layers.items[i];
    return NULL;
}

anima_layer anima_layer_get(const anima_avatar *avatar, uint32_t index)
{
    const anima_layer *found = anima_layer_find(&avatar->plays, index);
    anima_layer layer = found ? *found : (anima_layer){.index = index, .weight = 1};
    if (index == 0 && avatar->plays.idles)
        layer.idle = avatar->block->pool->idle;
    return layer;
}

static bool is_tweening(const anima_layer *layer)
{
    return layer->tween.transition.duration > 0;
}

float anima_layer_weight(const anima_avatar *avatar, const anima_layer *layer, double ago)
{
    if (!is_tweening(layer))
        return layer->weight;
    double elapsed = anima_seconds_since(avatar, layer->tween.start) - ago;
    return anima_mix(layer->tween.from, layer->weight,
                     anima_transition_share(layer->tween.transition, elapsed));
}

bool anima_layers_end_tweens(anima_avatar *avatar, bool all)
{
    bool going = false;
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++) {
        anima_layer *layer = &avatar->plays.layers.items[i];
        if (!is_tweening(layer))
            continue;
        if (all ||
            anima_seconds_since(avatar, layer->tween.start) >= layer->tween.transition.duration) {
            layer->tween = (anima_layer_tween){0};
            anima_layers_refresh(avatar);
        }
        going |= is_tweening(layer);
    }
    return going;
}

void anima_layers_refresh(anima_avatar *avatar)
{
    anima_plays *plays = &avatar->plays;
    plays->first_mixed_layer = avatar->model->format == ANIMA_LIVE2D ? ANIMA_LAYERS : 0;
    for (uint32_t i = 0; i < plays->layers.count; i++) {
        const anima_layer *layer = &plays->layers.items[i];
        if ((layer->weight < 1 || is_tweening(layer)) && layer->index < plays->first_mixed_layer)
            plays->first_mixed_layer = layer->index;
    }
}

static void free_masks(anima_layer *layer)
{
    free(layer->mask_params.slots);
    free(layer->mask_joints.slots);
}

static anima_status copy_layer(anima_layer *to, const anima_layer *from, const uint32_t *slot_map,
                               const uint32_t *joint_map, anima_error *err)
{
    *to = (anima_layer){from->index, from->weight, from->idle, from->masked, .tween = from->tween};
    ANIMA_TRY(anima_slots_copy(&to->mask_params, from->mask_params, slot_map, err));
    anima_status status = anima_slots_copy(&to->mask_joints, from->mask_joints, joint_map, err);
    if (status != ANIMA_OK)
        free_masks(to);
    return status;
}

static void put_layer(anima_plays *plays, anima_layer layer)
{
    uint32_t place = 0;
    while (place < plays->layers.count && plays->layers.items[place].index < layer.index)
        place++;
    anima_layer *there = &plays->layers.items[place];
    if (place < plays->layers.count && there->index == layer.index)
        free_masks(there);
    else
        memmove(there + 1, there, (plays->layers.count++ - place) * sizeof layer);
    *there = layer;
}

void anima_layer_drop_models_idle(anima_avatar *avatar)
{
    if (avatar->plays.idles && avatar->model->rig.t_pose)
        anima_posture_set(avatar, anima_posture_is_on(avatar));
    avatar->plays.idles = false;
}

static anima_status set_layer(anima_avatar *avatar, const anima_layer *layer,
                              anima_layer_tween tween, anima_error *err)
{
    anima_plays *plays = &avatar->plays;
    const anima_playlist *old_idle = anima_layer_get(avatar, layer->index).idle;
    anima_layer copy;
    if (!anima_plays_reserve(plays, 4) || !ANIMA_RESERVE(&plays->layers, 1))
        return anima_no_memory(err);
    ANIMA_TRY(copy_layer(&copy, layer, NULL, NULL, err));
    if (copy.idle != old_idle && anima_channels_admit_play(avatar, copy.idle, err) != ANIMA_OK) {
        free_masks(&copy);
        return err->code;
    }
    if (copy.index == 0 && plays->idles) {
        if (copy.idle == old_idle)
            copy.idle = NULL; /* it goes on following the model, through reloads too */
        else
            anima_layer_drop_models_idle(avatar);
    }
    copy.tween = tween;
    put_layer(plays, copy);
    anima_layers_refresh(avatar);

    bool idle_changed = anima_layer_get(avatar, copy.index).idle != old_idle;
    for (uint32_t i = 0; idle_changed && i < plays->count; i++) {
        anima_play *play = &plays->items[i];
        if (play->idle && play->layer == copy.index && !play->leaving && !play->expired) {
            play->interrupted = true;
            anima_play_fade_out(avatar, play);
        }
    }
    anima_plays_changed(avatar);
    return ANIMA_OK;
}

anima_status anima_layer_set(anima_avatar *avatar, const anima_layer *layer, anima_error *err)
{
    anima_layer old = anima_layer_get(avatar, layer->index);
    return set_layer(avatar, layer,
                     layer->weight == old.weight ? old.tween : (anima_layer_tween){0}, err);
}

anima_status anima_layer_tween_to(anima_avatar *avatar, const anima_layer *layer,
                                  anima_transition transition, anima_error *err)
{
    anima_layer old = anima_layer_get(avatar, layer->index);
    anima_layer_tween tween = {anima_layer_weight(avatar, &old, 0), avatar->world->tick,
                               transition};
    return set_layer(avatar, layer, tween.from == layer->weight ? (anima_layer_tween){0} : tween,
                     err);
}

void anima_plays_want_idle(anima_avatar *avatar)
{
    if (avatar->plays.idles || avatar->plays.layers.count > 0) {
        avatar->block->wants_idle |= anima_lane_of(avatar);
        avatar->world->wants_idle = true;
    }
}

/* In the store a play leaves its pose behind, so the default state can wait until it has gone.
 * In a mixed layer it must fade in as the play fades out, or the rest pose would show. */
static bool is_free(const anima_avatar *avatar, uint32_t layer)
{
    const anima_plays *plays = &avatar->plays;
    for (uint32_t i = 0; i < plays->count; i++) {
        const anima_play *play = &plays->items[i];
        if (anima_list_of(play) != anima_play_list(layer, false, false) ||
            (play->idle && play->leaving))
            continue;
        if (!anima_is_mixed(plays, play) ||
            !(play->leaving || anima_is_fading_out(play, anima_seconds_since(avatar, play->start))))
            return false;
    }
    return true;
}

/* How many seconds before this tick the layer's newest play began to fade out by itself. At most
 * the length of a tick. */
static double lateness(const anima_avatar *avatar, uint32_t layer)
{
    for (uint32_t i = avatar->plays.count; i-- > 0;) {
        const anima_play *play = &avatar->plays.items[i];
        if (anima_list_of(play) != anima_play_list(layer, false, false))
            continue;
        double faded = anima_seconds_since(avatar, play->start) - (play->end - play->fade_out);
        return play->leaving ? 0 : fmax(0, fmin(faded, 1 / avatar->world->config.rate));
    }
    return 0;
}

/* The request that starts a layer's default state. Its playlist is NULL if the layer has none. */
static anima_play_request idle_request(const anima_avatar *avatar, uint32_t layer)
{
    anima_play_request request = ANIMA_DEFAULT_PLAY;
    request.playlist = anima_layer_get(avatar, layer).idle;
    request.layer = layer;
    request.priority = ANIMA_PRIORITY_IDLE;
    request.loop = request.playlist && request.playlist->count == 1;
    return request;
}

static void start_idle(anima_avatar *avatar, uint32_t layer)
{
    anima_play_request request = idle_request(avatar, layer);
    if (!request.playlist || avatar->plays.count == avatar->plays.capacity ||
        !is_free(avatar, layer))
        return;
    double late = lateness(avatar, layer);
    anima_plays_add(avatar, &request, true)->fade_in_age -= late;
}

anima_status anima_layer_resume_idle(anima_avatar *avatar, uint32_t layer, const char *motion,
                                     double time, double speed, anima_error *err)
{
    anima_play_request request = idle_request(avatar, layer);
    request.entry = anima_entry_named(request.playlist, motion);
    request.time = time;
    request.speed = speed;
    if (!request.entry || !is_free(avatar, layer))
        return ANIMA_OK;
    if (!anima_plays_reserve(&avatar->plays, 1))
        return anima_no_memory(err);
    anima_plays_add(avatar, &request, true);
    return ANIMA_OK;
}

void anima_plays_start_idle(anima_avatar *avatar)
{
    start_idle(avatar, 0);
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++)
        if (avatar->plays.layers.items[i].index > 0)
            start_idle(avatar, avatar->plays.layers.items[i].index);
    avatar->block->wants_idle &= (anima_lane_set)~anima_lane_of(avatar);
}

void anima_layers_release(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++)
        free_masks(&avatar->plays.layers.items[i]);
    free(avatar->plays.layers.items);
}

anima_status anima_layers_rebind(const anima_rebind *rebind, anima_error *err)
{
    const anima_plays *from = &rebind->from->plays;
    anima_plays *plays = &rebind->to->plays;
    if (!ANIMA_RESERVE(&plays->layers, from->layers.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < from->layers.count; i++) {
        anima_layer *layer = &plays->layers.items[i];
        ANIMA_TRY(
            copy_layer(layer, &from->layers.items[i], rebind->slot_map, rebind->joint_map, err));
        plays->layers.count++;
        if (layer->idle)
            ANIMA_TRY(anima_playlist_rebind(rebind, layer->idle, &layer->idle, err));
    }
    anima_layers_refresh(rebind->to);
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_layer, 88);
void anima_layers_serialize(anima_archive *archive, anima_avatar *avatar)
{
    ANIMA_ARCHIVE_LIST(archive, &avatar->plays.layers);
    for (uint32_t i = 0; i < avatar->plays.layers.count; i++) {
        anima_layer *layer = &avatar->plays.layers.items[i];
        ANIMA_ARCHIVE_BELOW(archive, layer->index, ANIMA_LAYERS);
        ANIMA_ARCHIVE(archive, layer->weight);
        ANIMA_ARCHIVE(archive, layer->tween.from);
        ANIMA_ARCHIVE(archive, layer->tween.start);
        anima_archive_transition(archive, &layer->tween.transition);
        anima_archive_playlist(archive, avatar, &layer->idle, true);
        ANIMA_ARCHIVE(archive, layer->masked);
        anima_archive_slots(archive, &layer->mask_params, avatar->model->row_size);
        anima_archive_slots(archive, &layer->mask_joints, avatar->model->rig.joint_count);
    }
    if (anima_archive_loaded(archive))
        anima_layers_refresh(avatar);
}
