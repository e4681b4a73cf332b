/* The avatars of one model, in blocks of sixteen. A block is one piece of memory that holds all
 * that a tick touches: the avatars, their rows, and their physics with the sixteen side by side.
 * Blocks share nothing that a tick writes, so each can go to any thread. */
#ifndef ANIMA_CORE_RUNTIME_AVATAR_POOL_H
#define ANIMA_CORE_RUNTIME_AVATAR_POOL_H

#include "core/runtime/avatar.h"
#include "core/runtime/kernels/kernels.h"
#include "core/runtime/slab_pool.h"

/* A bit for each lane of a block. */
typedef uint16_t anima_lane_set;

/* What the stages need of each plain avatar on most ticks, side by side so that they need not visit
 * the avatars. Each stage brings its own part up to date for the batch's `stale` lanes. */
typedef struct {
    anima_lanes look_point[2], mouth_opening;
    anima_tick spawn_tick[ANIMA_BLOCK], blink_due[ANIMA_BLOCK];
    const anima_expression *mood[ANIMA_BLOCK]; /* that has settled, or NULL */
} anima_hot_state;

typedef struct anima_block {
    struct anima_avatar_pool *pool;
    anima_tick wake; /* before this tick, a step would give the same frames again */
    anima_lane_set occupied;
    anima_lane_set eventful;   /* has something to report after this step */
    anima_lane_set wants_idle; /* may need a default state started before the next */
    anima_lane_set traced, driven;
    anima_lane_set dirty;   /* has had a command since the last step */
    anima_lane_set special; /* see anima_step_context */
    /* One play has had it alone at full weight, and no command has come since. That play's constant
     * curves are in the store already. */
    anima_lane_set steady;
    anima_lane_set posed;   /* and its frame, beyond the parameters, can stay as it is */
    anima_lane_set turning; /* its look is on the move */
    anima_lane_set emoting; /* it wears more than a settled mood */
    anima_lane_set breathing;
    anima_lane_set tuned;   /* its physics runs, and has a strength or gusts of its own */
    anima_lane_set visited; /* the last step needed more of it than its gist and a steady loop */
    bool rested;            /* the last step skipped it */
    uint32_t quiet_ticks;   /* for which its physics has not changed */
    uint32_t index;         /* in the world's list */
    float *stored, *values;
    anima_lanes *physics;
    anima_transform *joints;
    struct anima_block *previous_open, *next_open;
    anima_slab *slab;
    anima_hot_state hot;
    anima_avatar avatars[ANIMA_BLOCK];
} anima_block;

/* Another model's playlist, bound to this one. */
typedef struct {
    anima_model *source; /* retained */
    const anima_playlist *original;
    anima_playlist playlist;
    anima_arena arena;
} anima_borrowed_playlist;

enum { ANIMA_STANDARD_WAVES = 5, ANIMA_STANDARD_LOOK_TERMS = 6 };

/* Any more would push each other out of the cache before they were used. */
enum { ANIMA_MAX_BUSY_LINES = 1024 };

typedef struct anima_avatar_pool {
    anima_model *model; /* retained */
    const anima_playlist *idle;
    anima_slab_pool slabs;
    anima_block *open; /* the blocks with a free lane */
    uint32_t avatar_count;
    anima_breath_wave waves[ANIMA_STANDARD_WAVES];
    anima_look_term look_terms[ANIMA_STANDARD_LOOK_TERMS];
    uint32_t wave_count, look_term_count;
    ANIMA_LIST(anima_borrowed_playlist *) borrowed;
    /* The offsets of the cache lines of a block that every tick uses, in order of use. */
    uint32_t busy_line_count, busy_lines[ANIMA_MAX_BUSY_LINES];
} anima_avatar_pool;

anima_avatar_pool *anima_pool_new(anima_model *model, double rate); /* NULL when memory runs out */
void anima_pool_free(anima_avatar_pool *pool);                      /* which has no avatars left */

/* A zeroed avatar in a free lane, with its rows and joints at rest. NULL when memory runs out. */
anima_avatar *anima_pool_alloc_avatar(anima_world *world, anima_avatar_pool *pool);

/* Frees all that the avatar owns, and its lane. */
void anima_pool_free_avatar(anima_avatar *avatar);

/* An avatar that is seated while the world has gone back gets a block to itself. This moves it to
 * another that has room, if there is one. */
void anima_pool_merge_block(anima_block *own);

/* Binds the playlist the first time, and shares it among the crowd from then on. */
anima_status anima_pool_borrow(anima_avatar_pool *pool, anima_model *source,
                               const anima_playlist *original, const anima_playlist **playlist,
                               anima_error *err);

/* Binding a clip for a command holds up the ticks, so only this many spans are packed. */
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

/* Every command calls this, since it may undo what the tick has learnt to skip. */
static inline void anima_mark_dirty(anima_avatar *avatar)
{
    avatar->block->wake = 0;
    avatar->block->quiet_ticks = 0;
    avatar->block->dirty |= anima_lane_of(avatar);
}

#endif
