/* Mixes plays in true proportion: the same at any tick rate, and only where their clips speak.
 *
 * Within a layer the newest play takes its share of each slot first, and older ones divide what is
 * left. An older play's fade-out stops, on a slot, at the moment when a newer one takes that slot
 * over. So a cross-fade never dips toward the rest pose on what both name. */
#ifndef ANIMA_RUNTIME_MIXER_H
#define ANIMA_RUNTIME_MIXER_H

#include "core/runtime/plays/plays_internal.h"

/* A moment at or before the current tick. Zeroed, it is that tick. */
typedef struct {
    double ago;             /* seconds */
    const anima_play *play; /* if not NULL, this play stands exactly at */
    double time_in_lap;
    bool sought; /* a seek is passing it, so that play counts whole, whatever its fades are now */
} anima_moment;

typedef struct {
    const anima_avatar *avatar;
    anima_scratch *scratch;
    anima_moment moment;
    float *row;             /* or NULL to leave parameters out */
    anima_transform *local; /* or NULL to leave joints out */
} anima_mixing;

/* Mixes `count` plays of one layer, oldest first. */
void anima_mix_plays(const anima_mixing *mixing, const anima_play *plays, uint32_t count);

/* Mixes the overlays, or else the layers that come after the save, from the lowest up. */
void anima_mix_layers(const anima_mixing *mixing, bool overlays);

/* What a motion's EyeBlink and LipSync curves say at one time. */
typedef struct {
    anima_slots ids[2]; /* the eye ids, then the lip ids; none without that curve */
    float values[2];
} anima_face_curves;

/* Samples them, and sets the scratch's gain and bias on their ids until anima_face_curves_end. */
anima_face_curves anima_face_curves_begin(const anima_avatar *avatar, const anima_motion *motion,
                                          double time, double lap, anima_scratch *scratch);
void anima_face_curves_end(const anima_face_curves *curves, anima_scratch *scratch);

/* A curve's value with the gain and bias applied, and wrapped if its parameter repeats. */
float anima_adjusted_sample(const anima_model *model, const anima_scratch *scratch, uint32_t slot,
                            float sample);

/* Whether the play writes the slot. */
bool anima_play_writes(const anima_avatar *avatar, const anima_play *play, uint32_t slot);

#endif
