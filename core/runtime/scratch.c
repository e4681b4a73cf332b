/* Sizes and allocates the scratch memory of one thread. */
#include "core/runtime/scratch.h"

static bool raise_to(size_t *room, size_t needed)
{
    if (needed <= *room)
        return false;
    *room = needed;
    return true;
}

/* The most joints on any path down from a root. */
static size_t depth_of(const anima_rig *rig)
{
    size_t depth = 0, deepest = 0;
    for (int32_t i = 0; i < (int32_t)rig->joint_count; i++) {
        for (int32_t left = i - 1; left != rig->joints[i].parent; left = rig->joints[left].parent)
            depth--;
        raise_to(&deepest, ++depth);
    }
    return deepest;
}

bool anima_scratch_fit(anima_scratch *scratch, const anima_model *model)
{
    anima_scratch grown = {.room = scratch->room};
    anima_scratch_needs *room = &grown.room;
    bool raised = raise_to(&room->row_size, model->row_size);
    raised |= raise_to(&room->joint_count, anima_padded_joints(&model->rig));
    raised |= raise_to(&room->rig_depth, depth_of(&model->rig));
    raised |= raise_to(&room->physics_state, anima_physics_state_size(model->physics_plan));
    raised |= raise_to(&room->physics_scratch, anima_physics_scratch_size(model->physics_plan));
    if (!raised)
        return true;

    anima_arena *arena = &grown.arena;
    size_t row = room->row_size;
    grown.gain = anima_arena_take(arena, (3 + 3) * row, sizeof(float), 64);
    grown.held = ANIMA_NEW(arena, anima_lanes, row);
    grown.cells = ANIMA_NEW(arena, anima_mix_cell, row);
    grown.touched = ANIMA_NEW(arena, uint32_t, row);
    grown.driven = ANIMA_NEW(arena, float, row + 3 * room->joint_count);
    grown.allowed = ANIMA_NEW(arena, bool, row);
    grown.poses = ANIMA_NEW(arena, anima_group_pose, room->joint_count > 0 ? 3 : 0);
    grown.taken = anima_arena_take(arena, room->joint_count * 2 * ANIMA_BLOCK, sizeof(float), 64);
    grown.taken_hips = ANIMA_NEW(arena, float, ANIMA_BLOCK);
    grown.ancestors = ANIMA_NEW(arena, anima_lanes, (room->rig_depth + 1) * ANIMA_ANCESTOR_SIZE);
    grown.locals = ANIMA_NEW(arena, anima_transform, room->joint_count);
    grown.affines = ANIMA_NEW(arena, anima_affine, room->joint_count);
    grown.physics = ANIMA_NEW(arena, anima_lanes, room->physics_scratch);
    grown.physics_before = ANIMA_NEW(arena, anima_lanes, room->physics_state);
    if (!grown.gain || !grown.held || !grown.cells || !grown.touched || !grown.driven ||
        !grown.allowed || !grown.poses || !grown.taken || !grown.taken_hips || !grown.ancestors ||
        !grown.locals || !grown.affines || !grown.physics || !grown.physics_before) {
        anima_arena_free(arena);
        return false;
    }
    grown.bias = grown.gain + row;
    grown.sampled = grown.bias + row;
    grown.triples = grown.sampled + row;
    for (size_t slot = 0; slot < row; slot++)
        grown.gain[slot] = 1;
    anima_arena_free(&scratch->arena);
    *scratch = grown;
    return true;
}
