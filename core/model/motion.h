/* A motion is a clip bound to one model: its names have become slots and joints. */
#ifndef ANIMA_MODEL_MOTION_H
#define ANIMA_MODEL_MOTION_H

#include "core/model/joint_packs.h"
#include "core/model/name_binding.h"
#include "core/model/pack.h"

/* A loop shorter than this many seconds does not loop. */
#define ANIMA_SHORTEST_LAP 1e-3

typedef struct {
    const anima_curve *curve;
    uint32_t slot;
    bool direct;     /* a selector or the model opacity: written with no fade or weight */
    bool superseded; /* a later curve of the clip has the same slot */
} anima_bound_curve;

typedef struct {
    uint64_t key; /* the hash of its name, by which the tick finds the channel */
    const char *name;
    const anima_curve *curve; /* for a number or a boolean; otherwise NULL */
    const anima_track *track; /* for a vector or a rotation; otherwise NULL */
} anima_bound_channel;

typedef struct anima_motion {
    const anima_pack *packs; /* first the packs that move, then the constant packs */
    uint32_t pack_count, moving_pack_count;
    /* The first packed_count curves are in the packs. The rest are evaluated one by one, in file
     * order: second curves for a slot, curves of repeating parameters, and curves that cubics fit
     * badly. */
    uint32_t packed_count, curve_count;
    const anima_bound_curve *curves;
    const anima_curve *eyes, *lips;           /* its EyeBlink and LipSync curves, or NULL */
    double longest_fade_in, longest_fade_out; /* among curves with their own; else ANIMA_UNSET */
    double duration, lap;                     /* seconds; a lap of 0 cannot loop */
    bool writes_params;
    bool only_packs;           /* every curve is in a pack, and only parameters move */
    const double *marker_work; /* see anima_marker_work; NULL if every marker counts as one */
    const uint8_t *named;      /* a bit for each slot that has a curve */
    anima_rig_binding joints;
    const anima_bound_channel *channels;
    /* Parameters and joints that the clip names and the model lacks, sorted. */
    const char **unbound;
    uint32_t channel_count, unbound_count;
    const anima_clip *clip;
    anima_joint_packs joint_packs; /* the tracks of `joints` again, as the tick reads them */
    anima_mismatch mismatch;       /* of a borrowed clip that is bound by name */
} anima_motion;

/* Binds a clip to a model. The motion lives in `arena` and points into the clip. Curves and tracks
 * are packed until *span_budget runs out, which bounds time and memory; the rest still play, more
 * slowly. */
anima_status anima_motion_bind(const anima_model *model, const anima_clip *clip, anima_arena *arena,
                               uint32_t *span_budget, anima_motion *motion, anima_error *err);

/* Whether the motion has a curve for the slot. */
static inline bool anima_motion_names(const anima_motion *motion, uint32_t slot)
{
    return motion->named[slot / 8] >> (slot % 8) & 1;
}

/* How many ordinary events its first `count` markers come to, since a long one counts as several.
 */
static inline double anima_marker_work(const anima_motion *motion, uint32_t count)
{
    uint32_t most = motion->clip->marker_count;
    return motion->marker_work ? motion->marker_work[count < most ? count : most] : count;
}

/* One thing that can be played, under the name that events give it. */
typedef struct {
    const char *name;
    const anima_motion *motion;      /* NULL if the entry is a blend */
    const struct anima_blend *blend; /* an avatar's blend of motions, or NULL */
    double fade_in, fade_out;        /* or ANIMA_UNSET */
} anima_entry;

typedef enum {
    ANIMA_RETARGET_IF_NEEDED, /* between humanoids, unless it can be bound by name */
    ANIMA_RETARGET_ALWAYS,
    ANIMA_RETARGET_NEVER,
} anima_retargeting;

/* How a model's motion is to be changed for an avatar. */
typedef struct {
    bool mirror;      /* left and right are swapped */
    uint8_t retarget; /* an anima_retargeting */
} anima_variant;

/* What a name in `motion.play` stands for: a single entry, or a group's entries to pick from. */
typedef struct {
    const char *name;
    const char *from; /* the model that it is borrowed from, or NULL */
    const anima_entry *entries;
    uint32_t count; /* at least 1 */
    anima_variant variant;
} anima_playlist;

#endif
