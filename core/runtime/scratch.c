/* Sizes and allocates the scratch memory of one thread. */
#include "core/runtime/scratch.h"

static bool raise_to(size_t *room, size_t needed)
{
    if (needed <= *room)
        return false;
    *room = needed;
    return true;
}

bool anima_scratch_fit(anima_scratch *scratch, const anima_model *model)
{
    anima_scratch grown = {.room = scratch->room};
    anima_scratch_needs *room = &grown.room;
    bool raised = raise_to(&room->row_size, model->row_size);
    raised |= raise_to(&room->joint_count, model->rig.joint_count);
    raised |= raise_to(&room->physics_state, anima_physics_state_size(model->physics_plan));
    raised |= raise_to(&room->physics_scratch, anima_physics_scratch_size(model->physics_plan));
    if (!raised)
        return true;

    anima_arena *arena = &grown.arena;
    size_t row = room->row_size, cells = row + 3 * room->joint_count;
    grown.gain = anima_arena_take(arena, (3 + ANIMA_BLOCK + 3) * row, sizeof(float), 64);
    grown.cells = ANIMA_NEW(arena, anima_mix_cell, cells);
    grown.touched = ANIMA_NEW(arena, uint32_t, cells);
    grown.driven = ANIMA_NEW(arena, float, cells);
    grown.allowed = ANIMA_NEW(arena, bool, cells);
    grown.joint_means = ANIMA_NEW(arena, anima_transform, room->joint_count);
    grown.locals = ANIMA_NEW(arena, anima_transform, room->joint_count);
    grown.affines = ANIMA_NEW(arena, anima_affine, room->joint_count);
    grown.physics = ANIMA_NEW(arena, anima_lanes, room->physics_scratch);
    grown.physics_before = ANIMA_NEW(arena, anima_lanes, room->physics_state);
    if (!grown.gain || !grown.cells || !grown.touched || !grown.driven || !grown.allowed ||
        !grown.joint_means || !grown.locals || !grown.affines || !grown.physics ||
        !grown.physics_before) {
        anima_arena_free(arena);
        return false;
    }
    grown.bias = grown.gain + row;
    grown.sampled = grown.bias + row;
    grown.held = grown.sampled + row;
    grown.triples = grown.held + ANIMA_BLOCK * row;
    for (size_t slot = 0; slot < row; slot++)
        grown.gain[slot] = 1;
    anima_arena_free(&scratch->arena);
    *scratch = grown;
    return true;
}
