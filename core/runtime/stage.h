/* The interface of a stage: one step of the tick, such as blinking or physics.
 *
 * A tick passes each block of avatars through every stage, in the order of stage_order.c. A stage
 * reads and writes the avatars' rows, and never allocates, locks, logs or does I/O. Events are sent
 * afterwards, in the tick's event phase, where the host's handler may allocate and send. */
#ifndef ANIMA_RUNTIME_STAGE_H
#define ANIMA_RUNTIME_STAGE_H

#include "core/runtime/explain.h"
#include "core/runtime/stage_order.h"
#include "core/runtime/world_state.h"

#include <math.h>
#include <string.h>

/* What a stage is given: one block of avatars, during one tick.
 *
 * Most avatars are "plain": they use only plays, drives, expressions, and the standard settings of
 * each stage. Stages have fast paths for plain avatars, which give the same
 * bits as the general path that the other, "special", avatars take. */
typedef struct {
    anima_block *block;
    const anima_block *next; /* the block that this thread steps next, if it is awake; or NULL */
    const anima_model *model;
    anima_prefetcher prefetcher;
    anima_avatar *avatars[ANIMA_BLOCK]; /* the special avatars, then the plain ones */
    unsigned special_count, count;
    unsigned plain; /* the lanes of the plain avatars */
    unsigned stale; /* the lanes whose part of the block's hot state may be out of date */
    anima_tick tick;
    double rate; /* ticks a second */
    const anima_kernels *kernels;
    anima_scratch *scratch;
    anima_tick wake; /* the first tick that may differ from this one; stages bring it forward */
    unsigned mixing; /* a bit for each of `avatars` with mixed plays other than overlays */
    unsigned pinned; /* the lanes that have pins */
} anima_step_context;

/* Equals avatar->lane, but avoids a cache line that the tick does not otherwise read. */
static inline unsigned anima_lane_in(const anima_step_context *step, const anima_avatar *avatar)
{
    return (unsigned)(avatar - step->block->avatars);
}

/* Gives a lane's avatar to a stage that needs more than the block's hot state, and has the next
 * tick prefetch that avatar. */
static inline anima_avatar *anima_visit(const anima_step_context *step, unsigned lane)
{
    step->block->visited |= (anima_lane_set)(1U << lane);
    return &step->block->avatars[lane];
}

/* Equals the `values` of a lane's avatar, again without reading that avatar. */
static inline float *anima_frame_of(const anima_step_context *step, size_t lane)
{
    return step->block->values + lane * step->model->row_size;
}

/* The rows of some lanes, in the form that the kernels take. */
static inline anima_columns anima_columns_of(anima_step_context *step, unsigned lanes)
{
    return (anima_columns){.rows = step->block->values,
                           .low = step->model->low,
                           .high = step->model->high,
                           .row_size = step->model->row_size,
                           .lanes = lanes,
                           .prefetcher = &step->prefetcher};
}

/* Says that the next tick may differ from this one. A block sleeps when no stage says so. */
static inline void anima_stay_awake(anima_step_context *step)
{
    step->wake = step->tick + 1;
}

/* The seconds from the tick `since` to this tick. */
static inline double anima_age(const anima_step_context *step, anima_tick since)
{
    return (double)(step->tick - since) / step->rate;
}

/* The caller's array, in which a stage's `writers` hook lists what writes to a slot. */
typedef struct {
    anima_writer *items;
    size_t count, capacity;
} anima_writers;

static inline void anima_note_writer(anima_writers *writers, const char *name, uint64_t play)
{
    if (writers->count < writers->capacity)
        writers->items[writers->count++] = (anima_writer){name, play};
}

/* An avatar that is being copied to a reloaded model. The maps give the new index of each old slot
 * and joint, or ANIMA_NO_SLOT if the new model lacks it. */
typedef struct {
    const anima_avatar *from;
    anima_avatar *to; /* as anima_pool_alloc_avatar left it */
    const uint32_t *slot_map, *joint_map;
} anima_rebind;

/* Only `name` and `run` are required. */
struct anima_stage {
    const char *name;
    /* May run on any thread, so it writes only to the block and the scratch. */
    void (*run)(anima_step_context *step);
    /* Sets up the stage's state in an avatar that is being spawned. */
    anima_status (*start)(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err);
    /* Copies the stage's state to a reloaded model, by name. The old avatar stays whole. */
    anima_status (*rebind)(const anima_rebind *rebind, anima_error *err);
    /* Writes all the stage's state, or reads it into a newly allocated avatar of the same model. A
     * stage that has `rebind` needs this too: see serialize.h. */
    void (*serialize)(anima_archive *archive, anima_avatar *avatar);
    /* The world has jumped ahead from the tick `from`. Only a stage that would otherwise make up
     * for each missed tick needs this. */
    void (*skip)(anima_avatar *avatar, anima_tick from);
    /* Completes every fade that has begun, or that the first tick would begin, in a draft that is
     * being admitted to the world. */
    void (*skip_fades)(anima_avatar *avatar);
    /* Frees the stage's state, even if `start`, `rebind` or `serialize` failed or never ran. */
    void (*release)(anima_avatar *avatar);
    /* Whether the avatar needs the general path because of this stage. Asked after each command. */
    bool (*is_special)(const anima_avatar *avatar);
    /* Lists what, in this stage, writes to the slot. Every stage that writes rows has this. */
    void (*writers)(const anima_avatar *avatar, uint32_t slot, anima_writers *writers);
    bool holds; /* see anima_stage_holds */

    /* For a stage that a host adds: the stage that it runs right after. */
    const anima_stage *after;
    /* For a stage that a host adds: the size of its state in each avatar. The state starts as
     * zeros, and the world copies it on a reload and serializes it, with no hooks. So it must be
     * plain numbers without padding: no pointers, slots or bools. */
    size_t state_size;
};

/* The `state_size` bytes that an avatar holds for a stage of its world. A command gets them with
 * anima_edit_stage_state, which also wakes the avatar. */
const void *anima_stage_state(const anima_avatar *avatar, const anima_stage *stage);
void *anima_edit_stage_state(anima_avatar *avatar, const anima_stage *stage);

/* Records the rows of the block's traced avatars after a stage, for explain.h. */
void anima_trace_stage(const anima_step_context *step, size_t stage);

#endif
