/* The pool of one model's avatars, which are stored in blocks of sixteen.
 *
 * A block is one piece of memory with all that a tick touches: the avatars, their rows, and their
 * physics state, laid out so that each avatar is one lane of a vector. Blocks share nothing that a
 * tick writes, so each can go to any thread. */
#ifndef ANIMA_CORE_RUNTIME_AVATAR_POOL_H
#define ANIMA_CORE_RUNTIME_AVATAR_POOL_H

#include "core/model/relaxed_pose.h"
#include "core/runtime/avatar.h"
#include "core/runtime/kernels/kernels.h"
#include "core/runtime/slab_pool.h"

#include <sys/queue.h>

/* A bit for each lane of a block. */
typedef uint16_t anima_lane_set;

/* Copies of what the stages need from each plain avatar on most ticks, kept side by side so that
 * they need not read the avatars. Each stage refreshes its own part for the step's `stale`
 * lanes. */
typedef struct {
    anima_lanes look_point[2], mouth_opening;
    anima_tick spawn_tick[ANIMA_BLOCK], blink_due[ANIMA_BLOCK];
    const anima_expression *mood[ANIMA_BLOCK]; /* the avatar's `settled` mood, or NULL */
} anima_hot_state;

typedef struct anima_block {
    struct anima_avatar_pool *pool;
    anima_tick wake; /* before this tick, a step would give the same frames again */
    /* Each anima_lane_set below holds the lanes of the avatars that its comment describes. */
    anima_lane_set occupied;
    anima_lane_set eventful;   /* may have events to send in this tick's event phase */
    anima_lane_set wants_idle; /* may need an idle motion started before the next step */
    anima_lane_set traced, driven;
    anima_lane_set dirty;   /* has had a command since the last step */
    anima_lane_set special; /* needs the general path: see anima_step_context */
    /* Has one play at full weight and perhaps overlays, and has had no command since. That play's
     * constant curves are in the store already. */
    anima_lane_set steady;
    anima_lane_set posed;    /* is steady, and only the parameters in its frame change */
    anima_lane_set holding;  /* has a drive that holds something */
    anima_lane_set overlaid; /* has an overlay */
    anima_lane_set turning;  /* its look is moving toward its target */
    anima_lane_set emoting;  /* has a toggle, or a mood that has not settled */
    anima_lane_set breathing;
    anima_lane_set tuned;   /* its physics runs, and has a strength or gusts of its own */
    anima_lane_set visited; /* the last step read the avatar itself: see anima_visit */
    bool rested;            /* the last step skipped the block, which was asleep */
    uint32_t quiet_ticks;   /* ticks for which the block's physics has not changed */
    uint32_t index;         /* in the world's list of blocks */
    float *stored, *values;
    anima_lanes *physics;
    anima_transform *joints;
    LIST_ENTRY(anima_block) open; /* in its pool's list, while it has a free lane */
    anima_slab *slab;
    struct anima_block *next_eventful; /* belongs to the event phase */
    anima_hot_state hot;
    anima_avatar avatars[ANIMA_BLOCK];
} anima_block;

/* An avatar's joints in model space are followed by its local joints, padded to whole packs. */
static inline size_t anima_joint_stride(const anima_model *model)
{
    return model->rig.joint_count + anima_padded_joints(&model->rig);
}

/* Another model's playlist, bound to this one, or a mirrored playlist of its own. */
typedef struct {
    anima_model *source; /* retained; NULL for its own */
    const anima_playlist *original;
    anima_playlist playlist;
    anima_arena arena;
} anima_borrowed_playlist;

enum { ANIMA_STANDARD_WAVES = 5, ANIMA_STANDARD_LOOK_TERMS = 6 };

/* These fill in the standard waves or terms whose parameters the model has, and return how many
 * there are. breath.c and look.c define them. */
uint32_t anima_standard_waves(const anima_model *model, double rate, anima_breath_wave *waves);
uint32_t anima_standard_look_terms(const anima_model *model, anima_look_term *terms);

/* More prefetched lines than this would push each other out of the cache before they were used. */
enum { ANIMA_MAX_BUSY_LINES = 1024 };

typedef struct anima_avatar_pool {
    anima_model *model; /* retained */
    const anima_playlist *idle;
    anima_slab_pool slabs;
    LIST_HEAD(, anima_block) open; /* the blocks with a free lane */
    uint32_t avatar_count;
    /* Another pool has taken its place, and it is freed with its last avatar. */
    bool outdated;
    LIST_ENTRY(anima_avatar_pool) outdated_link;
    uint32_t *map; /* from its slots and joints to those of the newest model; NULL until needed */
    anima_breath_wave waves[ANIMA_STANDARD_WAVES];
    anima_look_term look_terms[ANIMA_STANDARD_LOOK_TERMS];
    uint32_t wave_count, look_term_count;
    anima_relaxed_pose relaxed; /* set if the model's rig has a T-pose */
    ANIMA_LIST(anima_borrowed_playlist *) borrowed;
    /* The offsets of the cache lines of a block that every tick uses, in order of use. */
    uint32_t busy_line_count, busy_lines[ANIMA_MAX_BUSY_LINES];
} anima_avatar_pool;

anima_avatar_pool *anima_pool_new(anima_model *model, double rate); /* NULL when memory runs out */
void anima_pool_free(anima_avatar_pool *pool); /* the pool must have no avatars */

/* Allocates a zeroed avatar in a free lane, with its rows and joints at rest. It is not yet in the
 * world's list. NULL when memory runs out. */
anima_avatar *anima_pool_alloc_avatar(anima_world *world, anima_avatar_pool *pool);

/* Frees all that the avatar owns, its lane, and an outdated pool that it was the last of. */
void anima_pool_free_avatar(anima_avatar *avatar);

/* An avatar that is allocated while the world is rewound gets a block to itself. This moves that
 * avatar to another block with room, if there is one. */
void anima_pool_merge_block(anima_block *own);

/* Gives a playlist of the model `source`, or with NULL of the pool's own model, bound to the pool's
 * model. It is bound on first use, and shared by the pool's avatars from then on. */
anima_status anima_pool_borrow(anima_avatar_pool *pool, anima_model *source,
                               const anima_playlist *original, anima_variant variant,
                               const anima_playlist **playlist, anima_error *err);
void anima_pool_free_borrowed(anima_avatar_pool *pool);

/* Binding a clip for a command delays the ticks, so only this many spans are packed. */
enum { ANIMA_COMMAND_SPAN_BUDGET = 4096 };

/* Removes the lowest lane from a set that is not empty, and returns that lane. */
static inline unsigned anima_next_lane(unsigned *lanes)
{
    unsigned lane = (unsigned)__builtin_ctz(*lanes);
    *lanes &= *lanes - 1;
    return lane;
}

static inline void anima_mark_lane(anima_lane_set *lanes, unsigned lane, bool member)
{
    *lanes = (anima_lane_set)((*lanes & ~(1U << lane)) | (unsigned)member << lane);
}

static inline anima_lane_set anima_lane_of(const anima_avatar *avatar)
{
    return (anima_lane_set)(1U << avatar->lane);
}

/* Enough for a command that changes nothing which the block's sets or hot state follow from. */
static inline void anima_wake(anima_block *block)
{
    block->wake = 0;
    block->quiet_ticks = 0;
}

/* Every other command calls this. It wakes the block, and has the next step check again which of
 * its fast paths the avatar may take. */
static inline void anima_mark_dirty(anima_avatar *avatar)
{
    anima_wake(avatar->block);
    avatar->block->dirty |= anima_lane_of(avatar);
}

#endif
