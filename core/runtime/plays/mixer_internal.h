/* What the mixing of parameters (mixer.c) and of joints (joint_mixer.c) share: how a list's plays
 * divide one cell, which is a slot or a part of a joint. */
#ifndef ANIMA_RUNTIME_PLAYS_MIXER_INTERNAL_H
#define ANIMA_RUNTIME_PLAYS_MIXER_INTERNAL_H

#include "core/runtime/plays/mixer.h"

/* One motion of one play, as it stands. */
typedef struct {
    const anima_play *play;
    const anima_motion *motion;
    float weight;                /* within its blend */
    double age, play_time, time; /* `time` is in the motion, and `play_time` in the play's lap */
    float in;                    /* by the play's own fade */
    float yielded;               /* how far it has given way to drives, from 0 to 1 */
    bool whole;                  /* its fade-out does not count */
    bool stored;                 /* it goes into the store, and ends as plays do there */
} anima_mix_input;

/* How far a play has given way to drives, from 0 to 1. An overlay that ends with `yield` gives way
 * over its fade-out, starting at its last key. */
static inline float anima_yielded_at(const anima_play *play, double age)
{
    if (play->ending != ANIMA_END_YIELD || !play->overlay || play->loop)
        return 0;
    double past = anima_clip_time(play, age) - play->length;
    if (past < -ANIMA_INSTANT)
        return 0;
    return anima_ramp(play->speed > 0 ? past / play->speed : age - play->anchor_age,
                      play->fade_out);
}

/* Fills in what the motions of a play share. False if it had not begun at the mixing's moment. */
static inline bool anima_input_of_play(const anima_mixing *mixing, const anima_play *play,
                                       anima_mix_input *v)
{
    v->play = play;
    v->age = anima_seconds_since(mixing->avatar, play->start) - mixing->moment.ago;
    if (v->age < -ANIMA_INSTANT)
        return false;
    v->stored = !anima_is_mixed(&mixing->avatar->plays, play);
    v->whole = mixing->moment.sought && mixing->moment.play == play;
    v->in = v->whole ? 1 : anima_ramp(v->age - play->fade_in_age, play->fade_in);
    v->yielded = anima_yielded_at(play, v->age);
    v->play_time = mixing->moment.play == play
                       ? mixing->moment.time_in_lap
                       : anima_time_in_lap(play, anima_clip_time(play, v->age));
    return true;
}

/* Points an input at one of its play's motions. */
static inline void anima_input_choose_leaf(anima_mix_input *v, uint32_t index)
{
    anima_blend_leaf leaf = anima_leaf(v->play, index);
    v->motion = leaf.motion;
    v->weight = leaf.weight;
    v->time = v->play_time * anima_pace_in(v->play, leaf.motion);
}

/* Makes a cell ready for a play to add to. Plays come newest first. */
static inline void anima_cell_enter(anima_mix_cell *cell, const anima_play *play)
{
    if (!cell->last_play) {
        *cell = (anima_mix_cell){.last_play = play, .taken_for = -1};
    } else if (cell->last_play != play) {
        cell->last_play = play;
        cell->used += cell->last_share;
        cell->last_share = 0;
        cell->taken_for = cell->last_taken_for;
    }
}

static inline float anima_cell_fade_out(const anima_mix_input *v, const anima_mix_cell *cell,
                                        double length)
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
static inline float anima_take_share(const anima_mix_input *v, anima_mix_cell *cell,
                                     const anima_curve *curve, float driven)
{
    const anima_play *play = v->play;
    double fading_in = v->age - play->fade_in_age;
    float in = curve && curve->fade_in >= 0 ? anima_ramp(fading_in, curve->fade_in) : v->in;
    float out = anima_cell_fade_out(
        v, cell, curve && curve->fade_out >= 0 ? curve->fade_out : play->fade_out);
    float share = anima_clamp(1 - cell->used, 0, 1) * v->weight * in * out;
    cell->last_share += share;
    /* As this play fades out, the ones before it go back to their own fades. */
    cell->last_taken_for = (fading_in > 0 ? fading_in : 0) * out;
    float weight = share * play->weight * (1 - v->yielded * driven);
    cell->total += weight;
    return weight > 0 ? weight / cell->total : 0;
}

/* Shares that make a whole may fall short of 1 by a rounding, so more than this counts as 1. */
#define ANIMA_WHOLE_SHARE 0.999999F

/* The weight of a cell's mean. */
static inline float anima_cell_weight(const anima_mix_cell *cell)
{
    return cell->total > ANIMA_WHOLE_SHARE ? 1 : cell->total;
}

/* The plays of one list, oldest first, with their layer's settings. */
typedef struct {
    const anima_mixing *mixing;
    const anima_play *plays;
    uint32_t count;
    const anima_layer *mask; /* the layer if it is masked, or else NULL */
    float weight;
} anima_mix_list;

static inline anima_mix_list anima_list_to_mix(const anima_mixing *mixing, const anima_play *plays,
                                               uint32_t count)
{
    const anima_plays *all = &mixing->avatar->plays;
    const anima_layer *layer = all->layers.count ? anima_layer_find(all, plays->layer) : NULL;
    return (anima_mix_list){mixing, plays, count, layer && layer->masked ? layer : NULL,
                            layer ? anima_layer_weight(mixing->avatar, layer, mixing->moment.ago)
                                  : 1};
}

/* Goes through the lists that anima_mix_layers mixes. Start with a zeroed `list`. */
static inline bool anima_next_list(const anima_mixing *mixing, bool overlays, anima_mix_list *list)
{
    const anima_plays *plays = &mixing->avatar->plays;
    const anima_play *end = list->plays ? list->plays + list->count : plays->items;
    for (const anima_play *first, *last = plays->items + plays->count; (first = end) < last;) {
        while (end < last && anima_same_list(first, end))
            end++;
        if (first->overlay != overlays || !anima_is_mixed(plays, first))
            continue;
        *list = anima_list_to_mix(mixing, first, (uint32_t)(end - first));
        if (list->weight > 0)
            return true;
    }
    return false;
}

/* The part of anima_mix_layers that concerns joints. */
void anima_mix_joints(const anima_mixing *mixing, bool overlays);

#endif
