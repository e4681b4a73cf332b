/* The order of a tick: the built-in stages, and the stages that a host adds among them. */
#include "core/runtime/stage.h"

const anima_stage *const anima_stages[] = {
    &anima_store_stage,    /* tweens; the store is then what this tick starts from */
    &anima_motions_stage,  /* the last stage whose results reach the store */
    &anima_drives_stage,   /* trackers outrank motions */
    &anima_overlays_stage, /* and emotes outrank trackers */
    &anima_blink_stage,    /* the next seven run in Live2D's order */
    &anima_expressions_stage, &anima_look_stage,     &anima_breath_stage, &anima_physics_stage,
    &anima_lipsync_stage,     &anima_pose_stage,     &anima_pins_stage, /* outrank everything */
    &anima_face_stage,    /* VRM's rules between expressions; the last stage to write rows */
    &anima_posture_stage, /* moves only what the stages above have left */
    &anima_ik_stage,      /* needs the finished pose */
    &anima_joints_stage,      &anima_channels_stage, &anima_props_stage,
};
const size_t anima_stage_count = ANIMA_COUNT(anima_stages);

/* Returns the world's count of stages if it lacks this one. */
static uint32_t index_of(const anima_world *world, const anima_stage *stage)
{
    uint32_t index = 0;
    while (index < world->stage_count && world->stages[index] != stage)
        index++;
    return index;
}

static anima_status add_stage(anima_world *world, const anima_stage *stage, anima_error *err)
{
    if (index_of(world, stage) < world->stage_count)
        return ANIMA_OK;
    uint32_t at = index_of(world, stage->after) + 1;
    if (at > world->stage_count || !stage->writers)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "stage \"%s\" needs `writers`, and a known stage in `after`",
                          stage->name);
    ANIMA_TRY(anima_check_limit(world->stage_count, ANIMA_MAX_STAGES, "stages", err));
    for (uint32_t i = world->stage_count++; i > at; i--) {
        world->stages[i] = world->stages[i - 1];
        world->state_offsets[i] = world->state_offsets[i - 1];
    }
    size_t unit = sizeof(max_align_t);
    world->stages[at] = stage;
    world->state_offsets[at] = world->state_size;
    world->state_size += (stage->state_size + unit - 1) / unit * unit;
    return ANIMA_OK;
}

anima_status anima_world_order_stages(anima_world *world, anima_error *err)
{
    memcpy(world->stages, anima_stages, sizeof anima_stages);
    world->stage_count = ANIMA_COUNT(anima_stages);
    for (size_t i = 0; i < world->config.stage_count; i++)
        ANIMA_TRY(add_stage(world, world->config.stages[i], err));
    return ANIMA_OK;
}

const void *anima_stage_state(const anima_avatar *avatar, const anima_stage *stage)
{
    return avatar->stage_states + avatar->world->state_offsets[index_of(avatar->world, stage)];
}

void *anima_edit_stage_state(anima_avatar *avatar, const anima_stage *stage)
{
    anima_mark_dirty(avatar);
    return (void *)anima_stage_state(avatar, stage);
}
