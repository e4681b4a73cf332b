/* Mixes a layer's plays, newest first, into a cell for each slot and joint, then applies the
 * cells. */
#include "core/runtime/plays/mixer.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

/* A layer being mixed. */
typedef struct {
    const anima_mixing *mixing;
    const anima_model *model;
    anima_scratch *scratch;
    bool masked;
    uint32_t touched_count;
} mixer;

/* One motion of one play, as it stands. */
typedef struct {
    const anima_play *play;
    const anima_motion *motion;
    float weight; /* within its blend */
    double age, time;
    float in;      /* by the play's own fade */
    float yielded; /* how far it has given way to drives, from 0 to 1 */
    bool whole;    /* its fade-out does not count */
    bool stored;   /* it goes into the store, and ends as plays do there */
} mix_input;

anima_face_curves anima_face_curves_begin(const anima_avatar *avatar, const anima_motion *motion,
                                          double time, double lap, anima_scratch *scratch)
{
    anima_face_curves curves = {0};
    if (motion->eyes) {
        curves.ids[0] = anima_motion_eye_ids(avatar);
        curves.values[0] = (float)anima_curve_value(motion->eyes, time, lap);
    }
    if (motion->lips) {
        curves.ids[1] = anima_lipsync_ids(avatar);
        curves.values[1] = (float)anima_curve_value(motion->lips, time, lap);
    }
    for (uint32_t i = 0; i < curves.ids[0].count; i++)
        scratch->gain[curves.ids[0].slots[i]] = curves.values[0];
    for (uint32_t i = 0; i < curves.ids[1].count; i++)
        scratch->bias[curves.ids[1].slots[i]] = curves.values[1];
    return curves;
}

void anima_face_curves_end(const anima_face_curves *curves, anima_scratch *scratch)
{
    for (uint32_t i = 0; i < curves->ids[0].count; i++)
        scratch->gain[curves->ids[0].slots[i]] = 1;
    for (uint32_t i = 0; i < curves->ids[1].count; i++)
        scratch->bias[curves->ids[1].slots[i]] = 0;
}

float anima_adjusted_sample(const anima_model *model, const anima_scratch *scratch, uint32_t slot,
                            float sample)
{
    sample = sample * scratch->gain[slot] + scratch->bias[slot];
    bool repeats = slot < model->param_count && model->params[slot].repeats;
    return repeats ? anima_fit(model, slot, sample) : sample;
}

/* How far a play has given way to drives, from 0 to 1. An overlay that ends with `yield` gives way
 * over its fade-out, starting at its last key. */
static float yielded_at(const anima_play *play, double age)
{
    if (play->ending != ANIMA_END_YIELD || !play->overlay || play->loop)
        return 0;
    double past = anima_clip_time(play, age) - play->length;
    if (past < -ANIMA_INSTANT)
        return 0;
    return anima_ramp(play->speed > 0 ? past / play->speed : age - play->anchor_age,
                      play->fade_out);
}

bool anima_play_writes(const anima_avatar *avatar, const anima_play *play, uint32_t slot)
{
    const anima_layer *layer = anima_layer_find(&avatar->plays, play->layer);
    if (play->weight == 0 ||
        (layer &&
         (layer->weight == 0 || (layer->masked && !anima_slots_have(layer->mask_params, slot)))))
        return false;
    if (yielded_at(play, anima_seconds_since(avatar, play->start)) == 1 &&
        anima_drives_share(avatar, slot) == 1)
        return false;
    for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
        const anima_motion *motion = anima_leaf(play, i).motion;
        if (anima_motion_names(motion, slot) ||
            (motion->eyes && anima_slots_have(anima_motion_eye_ids(avatar), slot)) ||
            (motion->lips && anima_slots_have(anima_lipsync_ids(avatar), slot)))
            return true;
    }
    return false;
}

static void allow(mixer *m, const anima_layer *layer)
{
    const anima_model *model = m->model;
    bool *allowed = m->scratch->allowed, *joints = allowed + model->row_size;
    memset(allowed, 0, model->row_size + 3 * (size_t)model->rig.joint_count);
    for (uint32_t i = 0; i < layer->mask_params.count; i++)
        allowed[layer->mask_params.slots[i]] = true;
    for (uint32_t i = 0; i < layer->mask_joints.count; i++) {
        size_t joint = layer->mask_joints.slots[i];
        memset(&joints[3 * joint], true, 3 * (model->rig.joints[joint].subtree_end - joint));
    }
    m->masked = true;
}

/* The cell, ready for this play to add to; NULL if the mask keeps it out. */
static anima_mix_cell *enter(mixer *m, uint32_t index, const anima_play *play)
{
    if (m->masked && !m->scratch->allowed[index])
        return NULL;
    anima_mix_cell *cell = &m->scratch->cells[index];
    if (!cell->last_play) {
        m->scratch->touched[m->touched_count++] = index;
        *cell = (anima_mix_cell){.last_play = play, .taken_for = -1};
    } else if (cell->last_play != play) {
        cell->last_play = play;
        cell->used += cell->last_share;
        cell->last_share = 0;
        cell->taken_for = cell->last_taken_for;
    }
    return cell;
}

static float fade_out_of(const mix_input *v, const anima_mix_cell *cell, double length)
{
    if (v->whole)
        return 1;
    bool taken = cell->taken_for >= 0;
    double remaining = v->play->end - v->age + (taken ? cell->taken_for : 0);
    /* A fade of no length never leaves 1, so it has to be ended here. */
    if (v->play->leaving && !v->stored && remaining < (taken ? -ANIMA_INSTANT : ANIMA_INSTANT))
        return 0;
    return anima_ramp(remaining, length);
}

/* Gives the input its share of a cell, and returns how far that moves the cell's mean toward the
 * input's value. `curve` may have fades of its own, or be NULL. `driven` is the share of the cell
 * that drives overwrite, and matters only to an input that has yielded. */
static float take_share(const mix_input *v, anima_mix_cell *cell, const anima_curve *curve,
                        float driven)
{
    const anima_play *play = v->play;
    float in = curve && curve->fade_in >= 0 ? anima_ramp(v->age - play->fade_in_age, curve->fade_in)
                                            : v->in;
    float out =
        fade_out_of(v, cell, curve && curve->fade_out >= 0 ? curve->fade_out : play->fade_out);
    float share = anima_clamp(1 - cell->used, 0, 1) * v->weight * in * out;
    cell->last_share += share;
    /* As this play fades out, the ones before it go back to their own fades. */
    cell->last_taken_for = fmax(0, v->age - play->fade_in_age) * out;
    float weight = share * play->weight * (1 - v->yielded * driven);
    cell->total += weight;
    return weight > 0 ? weight / cell->total : 0;
}

static void offer_value(mixer *m, const mix_input *v, uint32_t slot, const anima_curve *curve,
                        float value)
{
    anima_mix_cell *cell = enter(m, slot, v->play);
    float driven = v->yielded > 0 ? m->scratch->driven[slot] : 0;
    if (cell)
        cell->mean = anima_mix(cell->mean, value, take_share(v, cell, curve, driven));
}

/* Selectors and the model opacity have no fades. The newest play, which is offered first,
 * decides. */
static void offer_direct(mixer *m, const mix_input *v, uint32_t slot, float value)
{
    anima_mix_cell *cell = enter(m, slot, v->play);
    if (cell && cell->total == 0) {
        cell->total = 1;
        cell->mean = value;
    }
}

static void offer_params(mixer *m, const mix_input *v)
{
    const anima_motion *motion = v->motion;
    const anima_avatar *avatar = m->mixing->avatar;
    anima_scratch *scratch = m->scratch;
    double lap = v->play->loop ? motion->lap : 0;
    anima_face_curves face = anima_face_curves_begin(avatar, motion, v->time, lap, scratch);
    avatar->world->kernels->sample(motion, v->time, lap > 0, scratch->sampled);
    for (uint32_t i = 0; i < motion->curve_count; i++) {
        const anima_bound_curve *bound = &motion->curves[i];
        if (bound->superseded)
            continue;
        float sample = i < motion->packed_count
                           ? scratch->sampled[bound->slot]
                           : (float)anima_curve_value(bound->curve, v->time, lap);
        if (bound->direct)
            offer_direct(m, v, bound->slot, sample);
        else
            offer_value(m, v, bound->slot, bound->curve,
                        anima_adjusted_sample(m->model, scratch, bound->slot, sample));
    }
    for (int kind = 0; kind < 2; kind++)
        for (uint32_t i = 0; i < face.ids[kind].count; i++)
            if (!anima_motion_names(motion, face.ids[kind].slots[i]))
                offer_value(m, v, face.ids[kind].slots[i], NULL, face.values[kind]);
    anima_face_curves_end(&face, scratch);
}

static void offer_joints(mixer *m, const mix_input *v)
{
    const anima_rig_binding *binding = &v->motion->joints;
    for (uint32_t i = 0; i < binding->track_count; i++) {
        const anima_joint_track *bound = &binding->tracks[i];
        anima_track_path path = bound->track.path;
        uint32_t index = m->model->row_size + 3 * bound->joint + path;
        anima_mix_cell *cell = enter(m, index, v->play);
        float driven = v->yielded > 0 ? m->scratch->driven[index] : 0;
        float pull = cell ? take_share(v, cell, NULL, driven) : 0;
        if (pull == 0)
            continue;
        float value[4];
        anima_track_sample(&bound->track, v->time, value);
        anima_transform_mix_part(&m->scratch->joint_means[bound->joint], path, value, pull);
    }
}

static void offer_play(mixer *m, const anima_play *play)
{
    const anima_mixing *mixing = m->mixing;
    mix_input v = {.play = play,
                   .stored = !anima_is_mixed(&mixing->avatar->plays, play),
                   .age = anima_seconds_since(mixing->avatar, play->start) - mixing->moment.ago};
    if (v.age < -ANIMA_INSTANT)
        return;
    v.whole = mixing->moment.sought && mixing->moment.play == play;
    v.in = v.whole ? 1 : anima_ramp(v.age - play->fade_in_age, play->fade_in);
    v.yielded = yielded_at(play, v.age);
    double time = mixing->moment.play == play
                      ? mixing->moment.time_in_lap
                      : anima_time_in_lap(play, anima_clip_time(play, v.age));
    for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
        anima_blend_leaf leaf = anima_leaf(play, i);
        v.motion = leaf.motion;
        v.weight = leaf.weight;
        v.time = time * anima_pace_in(play, leaf.motion);
        if (mixing->row)
            offer_params(m, &v);
        if (mixing->local)
            offer_joints(m, &v);
    }
}

/* Writes each touched cell's mean over what lies beneath, and leaves the cells clean. */
static void apply(const mixer *m, float layer_weight)
{
    const anima_model *model = m->model;
    for (uint32_t i = 0; i < m->touched_count; i++) {
        uint32_t index = m->scratch->touched[i];
        anima_mix_cell *cell = &m->scratch->cells[index];
        cell->last_play = NULL;
        if (cell->total == 0)
            continue;
        /* Shares that make a whole may fall short of 1 by a rounding. */
        float weight = (cell->total > 0.999999F ? 1 : cell->total) * layer_weight;
        if (index >= model->row_size) {
            uint32_t joint = (index - model->row_size) / 3;
            anima_track_path path = (anima_track_path)((index - model->row_size) % 3);
            anima_transform_mix_part(&m->mixing->local[joint], path,
                                     anima_transform_part(&m->scratch->joint_means[joint], path),
                                     weight);
        } else {
            float *value = &m->mixing->row[index];
            *value = index < model->param_count
                         ? anima_fit(model, index, anima_mix(*value, cell->mean, weight))
                         : cell->mean;
        }
    }
}

void anima_mix_plays(const anima_mixing *mixing, const anima_play *plays, uint32_t count)
{
    mixer m = {.mixing = mixing, .model = mixing->avatar->model, .scratch = mixing->scratch};
    const anima_layer *layer = anima_layer_find(&mixing->avatar->plays, plays->layer);
    if (layer && layer->weight == 0)
        return;
    if (layer && layer->masked)
        allow(&m, layer);
    while (count > 0)
        offer_play(&m, &plays[--count]);
    apply(&m, layer ? layer->weight : 1);
}

void anima_mix_layers(const anima_mixing *mixing, bool overlays)
{
    const anima_plays *plays = &mixing->avatar->plays;
    bool yields = false;
    for (uint32_t i = 0; overlays && i < plays->count; i++)
        yields |= plays->items[i].ending == ANIMA_END_YIELD;
    if (yields)
        anima_drives_shares(mixing->avatar, mixing->scratch->driven);
    for (uint32_t first = 0, end; first < plays->count; first = end) {
        const anima_play *play = &plays->items[first];
        for (end = first + 1; end < plays->count && anima_same_list(play, &plays->items[end]);)
            end++;
        if (play->overlay == overlays && anima_is_mixed(plays, play))
            anima_mix_plays(mixing, play, end - first);
    }
}
