/* The vector kernels. One source is built for each width, and all widths give the same bits:
 * lanes never mix, and nothing is fused or estimated. */
#ifndef ANIMA_RUNTIME_KERNELS_H
#define ANIMA_RUNTIME_KERNELS_H

#include "core/model/motion.h"
#include "core/model/physics_plan.h"
#include "core/runtime/kernels/joint_jobs.h"
#include "core/runtime/kernels/prefetch.h"
#include "core/runtime/stages/breath.h"
#include "core/runtime/stages/look.h"

/* The number of avatars in a block, and the set of all its lanes. */
enum { ANIMA_BLOCK = ANIMA_PACK, ANIMA_WHOLE_BLOCK = (1 << ANIMA_BLOCK) - 1 };

/* One number for each avatar of a block. */
typedef struct {
    _Alignas(64) float of[ANIMA_BLOCK];
} anima_lanes;

/* One play's packs, to be mixed into a row. Rows are aligned to 64 bytes. */
typedef struct {
    const anima_motion *motion;
    const float *low, *high;
    float *row;
    double time; /* within the lap */
    bool loop;
    float weight, in, out; /* the play's weight, and the levels of its two fades */
    uint32_t pack_count;   /* a count below the motion's leaves out the constant packs */
    /* Whether some curve's own fade-in, or fade-out, may differ from the play's now. Such curves
     * use `age`, the seconds since the fade-in began, and `remaining`, the seconds until the play
     * ends. */
    bool own_in, own_out;
    float age, remaining;
    const float *gain, *bias; /* rows that each sample is multiplied by and added to, or NULL */
} anima_mix_job;

/* One steady loop, for the kernel `mix_moving`. */
typedef struct {
    const anima_motion *motion;
    float *row;
    double time;
    float weight; /* with its fades */
} anima_moving_job;

/* One play that is alone in its list, for the kernel `mix_lone`. */
typedef struct {
    const anima_motion *motion;
    float *row;
    double time;
    float weight;      /* of every curve but the direct ones */
    uint32_t end_slot; /* the first pack that begins here or later ends the job */
    bool loop;
} anima_lone_job;

/* A number for each slot: its bounds, and what its samples are multiplied by and added to. */
typedef struct {
    const float *low, *high, *gain, *bias;
} anima_slot_rows;

/* A block's physics state is one array of anima_lanes. It holds these items, then the last inputs,
 * the nodes, each output's angle, and each output's angle one step earlier. When physics takes one
 * step in each tick, those earlier angles stay at 0. */
enum {
    ANIMA_PHYSICS_ENABLED, /* flags are 0 or 1 */
    ANIMA_PHYSICS_HAS_INPUTS,
    ANIMA_PHYSICS_HAS_STEPPED,
    ANIMA_PHYSICS_WIND_X,
    ANIMA_PHYSICS_WIND_Y,
    ANIMA_PHYSICS_REMAINDER, /* seconds */
    ANIMA_PHYSICS_INPUTS,
};

/* The items of one node. A velocity is kept as the distance that it will add in the next step. A
 * root has no velocity, and keeps its last tilt there, in turns. */
enum { ANIMA_NODE_X, ANIMA_NODE_Y, ANIMA_NODE_VX, ANIMA_NODE_VY, ANIMA_NODE_SIZE };
enum { ANIMA_NODE_TILT = ANIMA_NODE_VX };

static inline size_t anima_physics_node_at(const anima_physics_plan *plan, size_t node)
{
    return ANIMA_PHYSICS_INPUTS + plan->source_count + ANIMA_NODE_SIZE * node;
}

static inline size_t anima_physics_angles_at(const anima_physics_plan *plan)
{
    return anima_physics_node_at(plan, (size_t)plan->root_count + plan->link_count);
}

static inline size_t anima_physics_last_angles_at(const anima_physics_plan *plan)
{
    return anima_physics_angles_at(plan) + plan->output_count;
}

/* This size and the scratch's are counted in anima_lanes. */
static inline size_t anima_physics_state_size(const anima_physics_plan *plan)
{
    return plan ? anima_physics_last_angles_at(plan) + plan->output_count : 0;
}

/* The forces on one group's chains in one tick. They lie in the scratch, after the kernel's own
 * data. */
enum { ANIMA_FORCE_WIND_X, ANIMA_FORCE_WIND_Y, ANIMA_FORCE_STRENGTH, ANIMA_FORCES };

static inline size_t anima_physics_forces_at(const anima_physics_plan *plan)
{
    return 2 * (size_t)plan->source_count + 4 * (size_t)plan->root_count;
}

static inline size_t anima_physics_scratch_size(const anima_physics_plan *plan)
{
    return plan ? anima_physics_forces_at(plan) + ANIMA_FORCES * ((size_t)plan->group_count + 1)
                : 0;
}

typedef struct {
    const anima_physics_plan *plan;
    anima_lanes *state, *scratch;
    anima_prefetcher *prefetcher;
    float *rows; /* the block's, one after another */
    uint32_t row_size;
    float step, tick; /* their lengths in seconds */
    /* ANIMA_FORCES for each group number; NULL for a strength of 1 and the state's wind. */
    const anima_lanes *forces;
} anima_physics_job;

/* Some lanes of a block's rows, for kernels that add to a few slots of each. */
typedef struct {
    float *rows;
    const float *low, *high;
    uint32_t row_size;
    unsigned lanes; /* a bit for each */
    anima_prefetcher *prefetcher;
    const anima_lanes *held; /* for each slot, the share of it that is left as it is; or NULL */
} anima_columns;

/* A phase for each avatar of a block. A whole turn is 2^32. */
typedef struct {
    _Alignas(64) int32_t of[ANIMA_BLOCK];
} anima_phases;

typedef struct {
    unsigned lanes;
    void (*mix)(const anima_mix_job *job);
    /* As `mix`, for loops whose motions are `only_packs` and whose constant curves are in the rows
     * already. */
    void (*mix_moving)(const anima_moving_job *jobs, size_t count, const float *low,
                       const float *high, anima_prefetcher *prefetcher);
    /* Does to each job's packed curves what the mixer's cells would do. */
    void (*mix_lone)(const anima_lone_job *jobs, size_t count, const anima_slot_rows *slots);
    /* Copies the first `count` numbers of each row from another block of rows. */
    void (*copy)(const anima_columns *to, const float *from, size_t count);
    /* Writes the packed curves' values to their slots, and anything to the rest of their packs. */
    void (*sample)(const anima_motion *motion, double time, bool loop, float *row);
    /* Adds each lane's own amount to each slot. */
    void (*add)(const anima_columns *columns, anima_slots slots, const anima_lanes *amounts);
    /* Adds each term, for each lane's own point. */
    void (*look)(const anima_columns *columns, const anima_look_term *terms, uint32_t count,
                 const anima_lanes point[2]);
    /* Adds each wave, at each lane's own phase of it. */
    void (*breathe)(const anima_columns *columns, const anima_breath_wave *waves, uint32_t count,
                    const anima_phases *phases);
    /* Runs physics for one tick. Returns whether its smoothed inputs have caught up with the
     * rows. */
    bool (*physics)(const anima_physics_job *job);

    void (*sample_joints)(const anima_joint_sampling *job, const anima_joint_parts *parts,
                          anima_group_pose *pose);
    /* Moves `pose` toward another by a share, which is below 1. */
    void (*blend_joints)(anima_group_pose *pose, anima_group_pose *toward,
                         const anima_joint_parts *parts, float share);
    /* Makes `pose` its own difference from `first`. */
    void (*subtract_joints)(anima_group_pose *pose, anima_group_pose *first,
                            const anima_joint_parts *parts);
    /* Mixes a pose into an avatar's local joints. */
    void (*apply_joints)(const anima_joint_application *job);
    /* Takes local joints to model space. Returns the lanes that floats could not do, because a
     * matrix is flat or a number is out of range. */
    unsigned (*resolve_joints)(const anima_resolve_job *job);
} anima_kernels;

extern const anima_kernels anima_kernels_1, anima_kernels_4, anima_kernels_8, anima_kernels_16;

/* The amount that `breathe` adds for one lane, bit for bit. */
float anima_wave_height(const anima_breath_wave *wave, int32_t phase);

/* The kernels of that width, or with 0 the widest; NULL if this machine cannot run them. */
const anima_kernels *anima_kernels_for(unsigned lanes);

#endif
