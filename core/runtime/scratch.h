/* Working memory for one thread of the tick, large enough for every model in the world. */
#ifndef ANIMA_RUNTIME_SCRATCH_H
#define ANIMA_RUNTIME_SCRATCH_H

#include "core/runtime/kernels/kernels.h"

/* The mixer's running total for one slot, or one part of a joint, over the plays of one layer. */
typedef struct {
    const void *last_play; /* NULL while the cell is unused */
    double taken_for;      /* seconds since a newer play took it over; negative if none has */
    double last_taken_for; /* the same, for plays older than last_play */
    float used;            /* the share that plays newer than last_play took */
    float last_share;
    float total; /* of the weights so far */
    float mean;  /* of the values so far */
} anima_mix_cell;

typedef struct {
    size_t row_size, joint_count, rig_depth, physics_state, physics_scratch;
} anima_scratch_needs;

typedef struct {
    anima_arena arena;
    anima_scratch_needs room;
    /* A user of the next three must leave them as they were found. */
    float *gain;           /* a row of 1 */
    float *bias;           /* a row of 0 */
    anima_mix_cell *cells; /* zeroed: a row */
    /* The rest may hold anything between uses. */
    float *sampled;          /* a row */
    anima_lanes *held;       /* for each slot: see anima_held_shares */
    float *triples;          /* three rows */
    uint32_t *touched;       /* an index for each cell */
    float *driven;           /* a row, then three for each joint */
    bool *allowed;           /* for each cell */
    anima_group_pose *poses; /* three */
    anima_transform *locals; /* padded to whole packs */
    float *taken;            /* two numbers for each of those, for each lane */
    float *taken_hips;       /* one for each lane */
    anima_lanes *ancestors;  /* see anima_resolve_job */
    anima_affine *affines;
    anima_lanes *physics, *physics_before;
} anima_scratch;

/* Grows the scratch to suit this model too. False when memory runs out, with the scratch
 * unchanged. */
bool anima_scratch_fit(anima_scratch *scratch, const anima_model *model);

#endif
