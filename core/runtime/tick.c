/* One step of the world, in three phases: it starts idle motions, runs the stages over every block
 * (on several threads, if it has them), and then sends the events. */
#include "core/runtime/plays/plays_internal.h"
#include "core/runtime/stages/physics_internal.h"

#include <stdatomic.h>

/* Workers take this many blocks at a time. Fewer than two such shares are not worth waking for. */
enum { BLOCKS_PER_SHARE = 16 };

static anima_avatar *take_lane(anima_block *block, anima_lane_set *lanes)
{
    anima_avatar *avatar = &block->avatars[__builtin_ctz(*lanes)];
    *lanes &= (anima_lane_set)(*lanes - 1);
    return avatar;
}

static bool is_special(const anima_avatar *avatar)
{
    for (const anima_stage *const *stage = avatar->world->stages; *stage; stage++)
        if ((*stage)->is_special && (*stage)->is_special(avatar))
            return true;
    return avatar->model->any_repeats || avatar->model->format != ANIMA_LIVE2D;
}

/* Sorts the block's avatars into special and plain. A special avatar is checked again every 64
 * ticks, since tweens and speech end without a command. */
static void sort_avatars(anima_step_context *step)
{
    anima_block *block = step->block;
    anima_lane_set recheck = block->dirty | (step->tick % 64 == 0 ? block->special : 0);
    block->special &= (anima_lane_set)~recheck;
    for (anima_lane_set lanes = recheck & block->occupied; lanes;) {
        const anima_avatar *avatar = take_lane(block, &lanes);
        block->special |= is_special(avatar) ? anima_lane_of(avatar) : 0;
    }
    block->steady &= (anima_lane_set)~recheck;
    block->posed &= (anima_lane_set)~recheck;
    block->dirty = 0;
    block->visited = block->special;
    step->stale = recheck & block->occupied;
    step->plain = block->occupied & (anima_lane_set)~block->special;

    unsigned count = 0;
    for (anima_lane_set lanes = block->special & block->occupied; lanes;)
        step->avatars[count++] = take_lane(block, &lanes);
    step->special_count = count;
    for (anima_lane_set lanes = block->occupied & (anima_lane_set)~block->special; lanes;)
        step->avatars[count++] = take_lane(block, &lanes);
    step->count = count;
}

static anima_prefetcher prefetcher_for(const anima_block *next)
{
    if (!next)
        return (anima_prefetcher){0};
    const anima_avatar_pool *pool = next->pool;
    return (anima_prefetcher){(const char *)next, pool->busy_lines,
                              pool->busy_lines + pool->busy_line_count};
}

/* Prefetches the avatars that the stages are likely to visit, and the ends of their rows. Of those
 * that only have drives or overlays, it takes the lines that lead to them. */
ANIMA_PREFETCH_INLINE void prefetch_visited(const anima_block *next)
{
    const anima_model *model = next->pool->model;
    size_t row = sizeof(float) * model->row_size, params = sizeof(float) * model->param_count;
    for (unsigned lanes = (next->visited | next->dirty) & next->occupied; lanes;) {
        size_t lane = anima_next_lane(&lanes);
        anima_prefetch_range(&next->avatars[lane], 0, offsetof(anima_avatar, joints));
        anima_prefetch_range(next->stored, lane * row + params, (lane + 1) * row);
        anima_prefetch_range(next->values, lane * row + params, (lane + 1) * row);
    }
    for (unsigned lanes = next->holding | next->overlaid; lanes;) {
        const anima_avatar *avatar = &next->avatars[anima_next_lane(&lanes)];
        __builtin_prefetch(&avatar->plays.layers);
        __builtin_prefetch(&avatar->drives);
    }
}

/* `next` is the block that this thread steps next, or NULL. */
static void step_block(const anima_world *world, anima_block *block, const anima_block *next,
                       anima_scratch *scratch)
{
    block->rested = world->tick < block->wake;
    if (block->rested) {
        anima_physics_rest(block, world->config.rate);
        return;
    }
    next = next && world->tick >= next->wake ? next : NULL;
    anima_step_context step = {.block = block,
                               .next = next,
                               .prefetcher = prefetcher_for(next),
                               .model = block->pool->model,
                               .tick = world->tick,
                               .rate = world->config.rate,
                               .kernels = world->kernels,
                               .scratch = scratch,
                               .wake = INT64_MAX};
    if (next)
        prefetch_visited(next);
    sort_avatars(&step);
    for (const anima_stage *const *stage = world->stages; *stage; stage++) {
        (*stage)->run(&step);
        if (block->traced)
            anima_trace_stage(&step, (size_t)(stage - world->stages));
    }
    block->traced = 0;
    block->wake = step.wake;
    while (step.prefetcher.next != step.prefetcher.end)
        anima_prefetch_some(&step.prefetcher);
}

typedef struct {
    const anima_world *world;
    atomic_uint next_block;
} shared_work;

static unsigned take_share(shared_work *work)
{
    return atomic_fetch_add_explicit(&work->next_block, BLOCKS_PER_SHARE, memory_order_relaxed);
}

/* A thread takes its next share one block early, so that it always knows which block to fetch. */
static void step_blocks(void *argument, unsigned worker)
{
    shared_work *work = argument;
    const anima_world *world = work->world;
    anima_block *const *blocks = world->blocks.items;
    unsigned count = world->blocks.count;
    for (unsigned i = take_share(work), next, done = 1; i < count; i = next, done++) {
        next = done % BLOCKS_PER_SHARE == 0 ? take_share(work) : i + 1;
        if (next + 1 < count) /* its first line tells what else of it to fetch */
            __builtin_prefetch(blocks[next + 1]);
        step_block(world, blocks[i], next < count ? blocks[next] : NULL, &world->scratch[worker]);
    }
}

static void start_default_states(anima_world *world)
{
    for (uint32_t i = world->rewind.first_block; world->wants_idle && i < world->blocks.count;
         i++) {
        anima_block *block = world->blocks.items[i];
        while (block->wants_idle)
            anima_plays_start_idle(take_lane(block, &block->wants_idle));
    }
    world->wants_idle = false;
}

void anima_world_step(anima_world *world)
{
    start_default_states(world);
    shared_work work = {world, world->rewind.first_block};
    const anima_workers *workers = &world->config.workers;
    if (workers->count > 1 &&
        world->blocks.count >= world->rewind.first_block + 2 * BLOCKS_PER_SHARE)
        workers->run(workers->pool, step_blocks, &work);
    else
        step_blocks(&work, 0);
    anima_run_event_phase(world);
    world->tick++;
}
