/* The stage that turns local joints, which motions and drives have posed, into model space. */
#include "core/runtime/serialize.h"

void anima_joints_rest(const anima_rig *rig, anima_transform *local)
{
    for (uint32_t i = 0; i < rig->joint_count; i++)
        local[i] = rig->joints[i].rest;
}

void anima_joints_resolve(anima_avatar *avatar, anima_scratch *scratch)
{
    anima_rig_to_model_space(&avatar->model->rig, avatar->local_joints, scratch->affines,
                             avatar->joints);
}

const float *anima_transform_part(const anima_transform *transform, anima_track_path path)
{
    if (path == ANIMA_ROTATION)
        return transform->r;
    return path == ANIMA_TRANSLATION ? transform->t : transform->s;
}

void anima_transform_mix_part(anima_transform *transform, anima_track_path path, const float *value,
                              float weight)
{
    if (path != ANIMA_ROTATION) {
        float *vector = path == ANIMA_TRANSLATION ? transform->t : transform->s;
        for (int axis = 0; axis < 3; axis++)
            vector[axis] = anima_mix(vector[axis], value[axis], weight);
    } else if (weight == 1) {
        memcpy(transform->r, value, sizeof transform->r);
    } else {
        anima_quat_slerp(transform->r, value, weight, transform->r);
    }
}

static void run(anima_step_context *batch)
{
    for (unsigned i = 0; batch->model->rig.joint_count > 0 && i < batch->count; i++)
        anima_joints_resolve(batch->avatars[i], batch->scratch);
}

static anima_status carry(const anima_rebind *carry, anima_error *err)
{
    (void)err;
    for (uint32_t i = 0; i < carry->from->model->rig.joint_count; i++)
        if (carry->joint_map[i] != ANIMA_NO_SLOT)
            carry->to->local_joints[carry->joint_map[i]] = carry->from->local_joints[i];
    anima_joints_resolve(carry->to, &carry->to->world->scratch[0]);
    return ANIMA_OK;
}

static void travel(anima_archive *wire, anima_avatar *avatar)
{
    anima_archive_bytes(wire, avatar->local_joints,
                        avatar->model->rig.joint_count * sizeof *avatar->local_joints);
    if (anima_archive_loaded(wire))
        anima_joints_resolve(avatar, &avatar->world->scratch[0]);
}

const anima_stage anima_joints_stage = {
    .name = "joints", .run = run, .carry = carry, .travel = travel};
