/* A clip as its file describes it: curves and tracks that name what they animate.
 * It belongs to no model; motion.h binds it to one. Times are seconds from the clip's start. */
#ifndef ANIMA_MODEL_CLIP_H
#define ANIMA_MODEL_CLIP_H

#include "core/model/curve.h"
#include "core/model/track.h"

/* A timed event, which Live2D calls user data. It sends `motion.event` once in each lap. */
typedef struct {
    double time;
    const char *value;
} anima_marker;

typedef struct anima_clip {
    const char *name; /* file stem or clip name, unique in its model */
    const char *file; /* relative to the model's folder; NULL if it has no file of its own */
    double duration;
    double fps;               /* the authoring rate, or 0; a lap lasts one more frame */
    double fade_in, fade_out; /* ANIMA_UNSET if the file gives none */
    anima_curve *curves;      /* in file order */
    anima_track *tracks;
    anima_marker *markers; /* by time, within [0, duration] */
    uint32_t curve_count, track_count, marker_count;
    /* In a copy that was made for another model: the file's clip, and the joints of that which the
     * copy leaves out. */
    const struct anima_clip *original;
    const char **dropped;
    uint32_t dropped_count;
} anima_clip;

static inline const anima_clip *anima_clip_original(const anima_clip *clip)
{
    return clip->original ? clip->original : clip;
}

bool anima_clip_has_tracks(const anima_clip *clip, anima_track_target target);

/* Makes a clip that shares all but the joint and bone tracks with another, and has room in `arena`
 * for so many new tracks. False when memory runs out. */
bool anima_clip_without_joints(const anima_clip *clip, size_t room, anima_arena *arena,
                               anima_clip *copy);

#endif
