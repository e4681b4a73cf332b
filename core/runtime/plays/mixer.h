/* The mixer. It mixes plays in true proportion, so that the result is the same at any tick rate,
 * and writes only the slots and joints that their clips animate.
 *
 * Within a layer, the newest play takes its share of each slot first, and older plays divide what
 * is left. On a slot, an older play's fade-out stops at the moment when a newer play takes that
 * slot over. So a cross-fade never dips toward the rest pose on a slot that both plays animate. */
#ifndef ANIMA_RUNTIME_MIXER_H
#define ANIMA_RUNTIME_MIXER_H

#include "core/runtime/plays/plays_internal.h"

/* A moment at or before the current tick. A zeroed moment is the current tick. */
typedef struct {
    double ago;             /* seconds */
    const anima_play *play; /* if not NULL, this play is exactly at `time_in_lap` */
    double time_in_lap;
    bool sought; /* a seek is passing this moment, so `play` counts without its fades */
} anima_moment;

typedef struct {
    const anima_avatar *avatar;
    anima_scratch *scratch;
    anima_moment moment;
    float *row;                      /* or NULL to leave parameters out */
    anima_transform *local;          /* padded to whole packs; or NULL to leave joints out */
    anima_taken_joints taken;        /* raised by what the plays take; or NULLs */
    const anima_transform *upcoming; /* the `local` of the next avatar, to prefetch; or NULL */
} anima_mixing;

/* Mixes `count` plays of one list, oldest first, into the row alone. */
void anima_mix_plays(const anima_mixing *mixing, const anima_play *plays, uint32_t count);

/* Mixes either the overlays or the mixed layers (see anima_is_mixed), from the lowest layer up.
 * The mixed layers begin a pose: they start from joints at rest, with nothing taken. */
void anima_mix_layers(const anima_mixing *mixing, bool overlays);

/* For an avatar's only overlay, `age` seconds old, on a layer without settings. Fills in all of the
 * job but `row` and `end_slot`, or returns false if the overlay needs anima_mix_layers. */
bool anima_plan_lone_overlay(const anima_play *play, double age, anima_lone_job *job);

static inline anima_slot_rows anima_slot_rows_of(const anima_model *model,
                                                 const anima_scratch *scratch)
{
    return (anima_slot_rows){model->low, model->high, scratch->gain, scratch->bias};
}

/* The values of a motion's EyeBlink and LipSync curves at one time. */
typedef struct {
    anima_slots ids[2]; /* the eye slots, then the lip slots; none without that curve */
    float values[2];
} anima_face_curves;

/* Samples those curves, and sets the scratch's gain and bias on their slots. Call
 * anima_face_curves_end to put the scratch back. */
anima_face_curves anima_face_curves_begin(const anima_avatar *avatar, const anima_motion *motion,
                                          double time, double lap, anima_scratch *scratch);
void anima_face_curves_end(const anima_face_curves *curves, anima_scratch *scratch);

/* A curve's value with the gain and bias applied, and wrapped if its parameter repeats. */
float anima_adjusted_sample(const anima_model *model, const anima_scratch *scratch, uint32_t slot,
                            float sample);

/* Whether the play writes the slot. */
bool anima_play_writes(const anima_avatar *avatar, const anima_play *play, uint32_t slot);

#endif
