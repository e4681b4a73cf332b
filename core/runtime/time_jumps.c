/* Moves a world's tick without stepping: skips ahead, and rewinds for avatars that arrive late. */
#include "core/runtime/stage.h"

static void skip_avatar(anima_avatar *avatar, anima_tick from)
{
    for (const anima_stage *const *stage = avatar->world->stages; *stage; stage++)
        if ((*stage)->skip)
            (*stage)->skip(avatar, from);
    anima_mark_dirty(avatar);
}

void anima_world_skip_to(anima_world *world, anima_tick tick)
{
    anima_tick from = world->tick;
    if (tick <= from)
        return;
    world->tick = tick;
    for (uint32_t i = world->rewind.first_block; i < world->blocks.count; i++) {
        anima_block *block = world->blocks.items[i];
        for (unsigned left = block->occupied; left; left &= left - 1)
            skip_avatar(&block->avatars[__builtin_ctz(left)], from);
    }
}

void anima_world_begin_rewind(anima_world *world, anima_tick tick)
{
    if (tick >= world->tick)
        return;
    world->rewind.active = true;
    world->rewind.wants_idle = world->wants_idle;
    world->rewind.present = world->tick;
    world->rewind.first_block = world->blocks.count;
    world->tick = tick;
}

void anima_world_end_rewind(anima_world *world)
{
    if (!world->rewind.active)
        return;
    anima_world_skip_to(world, world->rewind.present);
    uint32_t first = world->rewind.first_block;
    world->wants_idle |= world->rewind.wants_idle;
    world->rewind.active = false;
    world->rewind.first_block = 0;
    for (uint32_t i = world->blocks.count; i-- > first;)
        anima_pool_merge_block(world->blocks.items[i]);
}
