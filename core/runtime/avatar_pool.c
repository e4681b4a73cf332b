/* Lays out blocks, and allocates and frees the avatars in them. */
#include "core/runtime/stages/joints_internal.h"
#include "core/runtime/stages/physics_internal.h"

#include <stdlib.h>

/* Where the parts of a block begin, in bytes. */
typedef struct {
    size_t stored, values, physics, joints, end;
} block_layout;

static block_layout layout_for(const anima_model *model)
{
    size_t rows = sizeof(float) * ANIMA_BLOCK * model->row_size;
    block_layout at = {.stored = sizeof(anima_block)};
    at.values = at.stored + rows;
    at.physics = at.values + rows;
    at.joints = at.physics + sizeof(anima_lanes) * anima_physics_state_size(model->physics_plan);
    at.end = at.joints + sizeof(anima_transform) * ANIMA_BLOCK * anima_joint_stride(model);
    return at;
}

static void note_busy(anima_avatar_pool *pool, size_t start, size_t bytes)
{
    for (size_t at = 0; at < bytes && pool->busy_line_count < ANIMA_MAX_BUSY_LINES;
         at += ANIMA_CACHE_LINE)
        pool->busy_lines[pool->busy_line_count++] = (uint32_t)(start + at);
}

static void list_busy_lines(anima_avatar_pool *pool, double rate)
{
    const anima_model *model = pool->model;
    block_layout at = layout_for(model);
    size_t row = sizeof(float) * model->row_size, params = sizeof(float) * model->param_count;
    note_busy(pool, 0, offsetof(anima_block, avatars));
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane++)
        note_busy(pool, offsetof(anima_block, avatars) + lane * sizeof(anima_avatar),
                  offsetof(anima_avatar, plays.room[0].displaced));
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane++)
        note_busy(pool, at.stored + lane * row, params);
    for (size_t lane = 0; lane < ANIMA_BLOCK; lane++)
        note_busy(pool, at.values + lane * row, params);
    note_busy(pool, at.physics, sizeof(anima_lanes) * anima_physics_busy_size(model, rate));
    while (pool->busy_line_count % ANIMA_PREFETCH_LINES != 0)
        note_busy(pool, 0, 1);
}

anima_avatar_pool *anima_pool_new(anima_model *model, double rate)
{
    anima_avatar_pool *pool = calloc(1, sizeof *pool);
    if (!pool)
        return NULL;
    pool->model = anima_model_retain(model);
    pool->slabs.item_bytes = layout_for(model).end;
    pool->idle = model->idle ? anima_names_find(&model->playlists, model->idle) : NULL;
    pool->wave_count = anima_standard_waves(model, rate, pool->waves);
    pool->look_term_count = anima_standard_look_terms(model, pool->look_terms);
    if (model->rig.t_pose)
        anima_relaxed_pose_of(&model->rig, &pool->relaxed);
    list_busy_lines(pool, rate);
    return pool;
}

void anima_pool_free(anima_avatar_pool *pool)
{
    anima_pool_free_borrowed(pool);
    if (pool->outdated)
        LIST_REMOVE(pool, outdated_link);
    free(pool->map);
    anima_model_release(pool->model);
    free(pool);
}

static bool add_block(anima_world *world, anima_avatar_pool *pool)
{
    anima_slab *slab;
    void *piece =
        ANIMA_RESERVE(&world->blocks, 1) ? anima_slab_pool_alloc(&pool->slabs, &slab) : NULL;
    if (!piece)
        return false;
    block_layout at = layout_for(pool->model);
    anima_block *block = memset(piece, 0, at.end);
    block->pool = pool;
    block->slab = slab;
    block->stored = (float *)((char *)piece + at.stored);
    block->values = (float *)((char *)piece + at.values);
    block->physics = (anima_lanes *)((char *)piece + at.physics);
    block->joints = (anima_transform *)((char *)piece + at.joints);
    block->index = world->blocks.count;
    world->blocks.items[world->blocks.count++] = block;
    LIST_INSERT_HEAD(&block->pool->open, block, open);
    return true;
}

static void drop_block(anima_world *world, anima_block *block)
{
    LIST_REMOVE(block, open);
    anima_block *last = world->blocks.items[--world->blocks.count];
    last->index = block->index;
    world->blocks.items[last->index] = last;
    anima_slab_pool_free(&block->pool->slabs, block, block->slab);
}

/* Puts a copy of `like` in a free lane, and points it at that lane's rows and joints. */
static anima_avatar *occupy(anima_block *block, const anima_avatar *like)
{
    const anima_model *model = block->pool->model;
    uint32_t lane = (uint32_t)__builtin_ctz(~(unsigned)block->occupied);
    anima_avatar *avatar = &block->avatars[lane];
    *avatar = *like;
    avatar->values = block->values + (size_t)lane * model->row_size;
    avatar->stored = block->stored + (size_t)lane * model->row_size;
    avatar->joints = block->joints + lane * anima_joint_stride(model);
    avatar->local_joints = avatar->joints + model->rig.joint_count;
    if (avatar->plays.capacity == ANIMA_INLINE_PLAYS)
        avatar->plays.items = avatar->plays.room;
    avatar->block = block;
    avatar->lane = lane;

    block->occupied |= anima_lane_of(avatar);
    if (block->occupied == ANIMA_WHOLE_BLOCK)
        LIST_REMOVE(block, open);
    anima_mark_dirty(avatar);
    return avatar;
}

anima_avatar *anima_pool_alloc_avatar(anima_world *world, anima_avatar_pool *pool)
{
    char *states = world->state_size ? calloc(1, world->state_size) : NULL;
    if ((world->state_size && !states) ||
        ((LIST_EMPTY(&pool->open) || world->rewind.active) && !add_block(world, pool))) {
        free(states);
        return NULL;
    }
    const anima_model *model = pool->model;
    anima_avatar *avatar = occupy(
        LIST_FIRST(&pool->open),
        &(anima_avatar){.plays.capacity = ANIMA_INLINE_PLAYS, .model = model, .world = world});
    avatar->stage_states = states;
    memcpy(avatar->stored, model->initial, model->row_size * sizeof(float));
    memcpy(avatar->values, model->initial, model->row_size * sizeof(float));
    for (uint32_t i = 0; i < model->rig.joint_count; i++)
        avatar->local_joints[i] = model->rig.joints[i].rest;
    anima_joints_resolve(avatar, &world->scratch[0]);
    pool->avatar_count++;
    return avatar;
}

void anima_pool_merge_block(anima_block *own)
{
    anima_block *block = LIST_NEXT(own, open);
    if (!block || own->occupied != 1)
        return;
    anima_avatar *old = own->avatars, *avatar = occupy(block, old);
    const anima_model *model = avatar->model;
    memcpy(avatar->stored, old->stored, model->row_size * sizeof(float));
    memcpy(avatar->values, old->values, model->row_size * sizeof(float));
    memcpy(avatar->joints, old->joints, sizeof(anima_transform) * anima_joint_stride(model));
    for (size_t i = 0; i < anima_physics_state_size(model->physics_plan); i++)
        block->physics[i].of[avatar->lane] = own->physics[i].of[0];
    block->wants_idle |= own->wants_idle ? anima_lane_of(avatar) : 0;
    anima_world_register(avatar, old);
    drop_block(avatar->world, own);
}

void anima_pool_free_avatar(anima_avatar *avatar)
{
    for (const anima_stage *const *stage = avatar->world->stages; *stage; stage++)
        if ((*stage)->release)
            (*stage)->release(avatar);
    free(avatar->stage_states);
    free(avatar->trace);
    free(avatar->name);

    anima_block *block = avatar->block;
    if (block->occupied == ANIMA_WHOLE_BLOCK)
        LIST_INSERT_HEAD(&block->pool->open, block, open);
    anima_lane_set others = (anima_lane_set)~anima_lane_of(avatar);
    block->occupied &= others;
    block->wants_idle &= others;
    block->traced &= others;
    block->driven &= others;
    block->holding &= others;
    block->overlaid &= others;
    anima_avatar_pool *pool = block->pool;
    if (block->occupied == 0)
        drop_block(avatar->world, block);
    if (--pool->avatar_count == 0 && pool->outdated)
        anima_pool_free(pool);
}
