/* Mixes a list's plays, newest first, into a cell for each slot, and then applies the cells.
 * joint_mixer.c does the same for joints. */
#include "core/runtime/plays/mixer_internal.h"
#include "core/runtime/slots.h"
#include "core/runtime/stages/drives_internal.h"

/* A list being mixed. */
typedef struct {
    const anima_mixing *mixing;
    const anima_model *model;
    anima_scratch *scratch;
    bool masked;
    uint32_t touched_count;
} mixer;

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

bool anima_play_writes(const anima_avatar *avatar, const anima_play *play, uint32_t slot)
{
    const anima_layer *layer = anima_layer_find(&avatar->plays, play->layer);
    if (play->weight == 0 ||
        (layer && (anima_layer_weight(avatar, layer, 0) == 0 ||
                   (layer->masked && !anima_slots_have(layer->mask_params, slot)))))
        return false;
    if (anima_yielded_at(play, anima_seconds_since(avatar, play->start)) == 1 &&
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

static void allow(mixer *m, anima_slots slots)
{
    memset(m->scratch->allowed, 0, m->model->row_size);
    for (uint32_t i = 0; i < slots.count; i++)
        m->scratch->allowed[slots.slots[i]] = true;
    m->masked = true;
}

/* The cell, ready for this play to add to; NULL if the mask keeps it out. */
static anima_mix_cell *enter(mixer *m, uint32_t slot, const anima_play *play)
{
    if (m->masked && !m->scratch->allowed[slot])
        return NULL;
    anima_mix_cell *cell = &m->scratch->cells[slot];
    if (!cell->last_play)
        m->scratch->touched[m->touched_count++] = slot;
    anima_cell_enter(cell, play);
    return cell;
}

static void offer_value(mixer *m, const anima_mix_input *v, uint32_t slot, const anima_curve *curve,
                        float value)
{
    anima_mix_cell *cell = enter(m, slot, v->play);
    float driven = v->yielded > 0 ? m->scratch->driven[slot] : 0;
    if (cell)
        cell->mean = anima_mix(cell->mean, value, anima_take_share(v, cell, curve, driven));
}

/* Selectors and the model opacity have no fades. The newest play, which is offered first,
 * decides. */
static void offer_direct(mixer *m, const anima_mix_input *v, uint32_t slot, float value)
{
    anima_mix_cell *cell = enter(m, slot, v->play);
    if (cell && cell->total == 0) {
        cell->total = 1;
        cell->mean = value;
    }
}

/* The EyeBlink and LipSync curves stand in for the curves that their slots lack. */
static void offer_face(mixer *m, const anima_mix_input *v, const anima_face_curves *face)
{
    for (int kind = 0; kind < 2; kind++)
        for (uint32_t i = 0; i < face->ids[kind].count; i++)
            if (!anima_motion_names(v->motion, face->ids[kind].slots[i]))
                offer_value(m, v, face->ids[kind].slots[i], NULL, face->values[kind]);
}

static void offer_params(mixer *m, const anima_mix_input *v)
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
    offer_face(m, v, &face);
    anima_face_curves_end(&face, scratch);
}

/* An additive play offers each curve's difference from its first frame. */
static void offer_differences(mixer *m, const anima_mix_input *v)
{
    const anima_motion *motion = v->motion;
    double lap = v->play->loop ? motion->lap : 0;
    for (uint32_t i = 0; i < motion->curve_count; i++) {
        const anima_bound_curve *bound = &motion->curves[i];
        if (!bound->superseded && !bound->direct)
            offer_value(m, v, bound->slot, bound->curve,
                        (float)(anima_curve_value(bound->curve, v->time, lap) -
                                anima_curve_value(bound->curve, 0, lap)));
    }
}

static void offer_play(mixer *m, const anima_play *play)
{
    anima_mix_input v;
    if (!anima_input_of_play(m->mixing, play, &v))
        return;
    for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
        anima_input_choose_leaf(&v, i);
        (play->additive ? offer_differences : offer_params)(m, &v);
    }
}

/* Writes each touched cell's mean over what lies beneath, and leaves the cells clean. */
static void apply(const mixer *m, anima_blend_mode blend, float layer_weight)
{
    const anima_model *model = m->model;
    for (uint32_t i = 0; i < m->touched_count; i++) {
        uint32_t slot = m->scratch->touched[i];
        anima_mix_cell *cell = &m->scratch->cells[slot];
        cell->last_play = NULL;
        if (cell->total == 0)
            continue;
        float *value = &m->mixing->row[slot], weight = anima_cell_weight(cell) * layer_weight;
        *value = slot < model->param_count
                     ? anima_fit(model, slot, anima_blended(blend, *value, cell->mean, weight))
                     : cell->mean;
    }
}

static bool has_curves(const anima_play *play)
{
    const anima_motion *motion = play->motion;
    return play->blend || motion->curve_count > 0 || motion->eyes || motion->lips;
}

/* Whether no curve's own fade makes its share differ from the play's now. */
static bool fades_as_one(const anima_mix_input *v)
{
    const anima_play *play = v->play;
    double in = v->motion->longest_fade_in, out = v->motion->longest_fade_out;
    return (in < 0 || (v->in == 1 && v->age - play->fade_in_age >= in)) &&
           (out < 0 || play->end - v->age >= fmax(out, play->fade_out));
}

/* A play that is alone in its list mostly gives every slot the same weight, and then needs no
 * cells. False if this one does need them. */
static inline bool plan_lone_play(const anima_mix_input *v, float layer_weight, anima_lone_job *job)
{
    const anima_motion *motion = v->motion;
    if (v->play->blend || v->play->additive || motion->packed_count < motion->curve_count ||
        v->yielded > 0 || !fades_as_one(v))
        return false;
    anima_mix_cell cell = {.taken_for = -1};
    anima_take_share(v, &cell, NULL, 0);
    job->motion = motion;
    job->time = v->time;
    job->weight = anima_cell_weight(&cell) * layer_weight;
    job->loop = v->play->loop && motion->lap > 0;
    return cell.total > 0;
}

bool anima_plan_lone_overlay(const anima_play *play, double age, anima_lone_job *job)
{
    anima_mix_input v = {.play = play,
                         .motion = play->motion,
                         .weight = 1,
                         .age = age,
                         .time = anima_time_in_lap(play, anima_clip_time(play, age)),
                         .in = anima_ramp(age - play->fade_in_age, play->fade_in),
                         .yielded = anima_yielded_at(play, age)};
    return play->motion->only_packs && plan_lone_play(&v, 1, job);
}

static bool mix_lone_play(mixer *m, const anima_mix_list *list)
{
    const anima_avatar *avatar = m->mixing->avatar;
    anima_mix_input v;
    anima_lone_job job = {.row = m->mixing->row, .end_slot = m->model->row_size};
    if (list->count > 1 || list->mask || !has_curves(list->plays) ||
        !anima_input_of_play(m->mixing, list->plays, &v))
        return false;
    anima_input_choose_leaf(&v, 0);
    if (!plan_lone_play(&v, list->weight, &job))
        return false;
    anima_face_curves face =
        anima_face_curves_begin(avatar, v.motion, v.time, job.loop ? v.motion->lap : 0, m->scratch);
    anima_slot_rows slots = anima_slot_rows_of(m->model, m->scratch);
    avatar->world->kernels->mix_lone(&job, 1, &slots);
    offer_face(m, &v, &face);
    anima_face_curves_end(&face, m->scratch);
    return true;
}

/* Exporters give a clip a constant curve for each shape that it leaves alone. If the row has those
 * values already, no weights can change it. */
static bool changes_nothing(const anima_mix_list *list)
{
    for (const anima_play *play = list->plays; play < list->plays + list->count; play++) {
        const anima_motion *motion = play->motion;
        if (play->blend || !motion->only_packs || motion->moving_pack_count > 0)
            return false;
        for (const anima_bound_curve *bound = motion->curves;
             bound < motion->curves + motion->curve_count; bound++)
            if (list->mixing->row[bound->slot] != (float)bound->curve->keys[0].value)
                return false;
    }
    return true;
}

static void mix_params(const anima_mix_list *list)
{
    if (changes_nothing(list))
        return;
    const anima_mixing *mixing = list->mixing;
    mixer m = {.mixing = mixing, .model = mixing->avatar->model, .scratch = mixing->scratch};
    if (list->mask)
        allow(&m, list->mask->mask_params);
    if (!mix_lone_play(&m, list))
        for (uint32_t i = list->count; i-- > 0;)
            if (has_curves(&list->plays[i]))
                offer_play(&m, &list->plays[i]);
    apply(&m, list->plays->additive ? ANIMA_ADD : ANIMA_OVERWRITE, list->weight);
}

void anima_mix_plays(const anima_mixing *mixing, const anima_play *plays, uint32_t count)
{
    anima_mix_list list = anima_list_to_mix(mixing, plays, count);
    if (list.weight > 0)
        mix_params(&list);
}

void anima_mix_layers(const anima_mixing *mixing, bool overlays)
{
    const anima_plays *plays = &mixing->avatar->plays;
    bool yields = false, mixes_row = false;
    for (const anima_play *play = plays->items; play < plays->items + plays->count; play++) {
        yields |= overlays && play->ending == ANIMA_END_YIELD;
        mixes_row |= mixing->row && has_curves(play);
    }
    if (yields)
        anima_drives_shares(mixing->avatar, mixing->scratch->driven);
    const anima_model *model = mixing->avatar->model;
    for (anima_mix_list list = {0}; mixes_row && anima_next_list(mixing, overlays, &list);)
        mix_params(&list);
    if (mixing->local && model->rig.joint_count > 0)
        anima_mix_joints(mixing, overlays);
}
