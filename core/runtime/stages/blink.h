/* Blinking, automatic or on command. */
#ifndef ANIMA_RUNTIME_BLINK_H
#define ANIMA_RUNTIME_BLINK_H

#include "core/base/random.h"
#include "core/runtime/types.h"

typedef struct {
    bool automatic;
    bool yields; /* no automatic blink starts while a drive or a motion moves the eyes */
    anima_blend_mode blend;
    float value;                     /* how open the eyes are between blinks */
    double mean, max_deviation;      /* of the wait between blinks, in seconds; not negative */
    double time_scale;               /* above 0 */
    double closing, closed, opening; /* each phase lasts this / time_scale seconds */
} anima_blink_settings;

typedef struct {
    anima_tick due;    /* until this tick, no blink can be under way */
    double next_start; /* seconds since spawning; in the past during a blink, infinite if none */
    bool begun, shown_closed;
    anima_blink_settings settings;
    anima_random random; /* separate, so that picking motions does not shift the blinks */
    anima_slots ids;     /* the eye slots that a command set; `slots` is NULL if none has */
} anima_blink;

/* `ids` are the eye slots, or NULL to keep the present ones. A clip's EyeBlink curve moves them
 * too. */
anima_status anima_blink_set(anima_avatar *avatar, const anima_blink_settings *settings,
                             const anima_slots *ids, anima_error *err);

/* Starts a blink unless one is under way. */
void anima_blink_now(anima_avatar *avatar);

/* The slots that a blink moves: those that a command set, or else the model's `blink_eyes`. */
anima_slots anima_blink_ids(const anima_avatar *avatar);

/* The slots that a clip's EyeBlink curve moves: those that a command set, or else the model's
 * `eyes`. */
anima_slots anima_motion_eye_ids(const anima_avatar *avatar);

#endif
