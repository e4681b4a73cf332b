/* The stage that turns local joints, which motions and drives have posed, into model space. */
#include "core/runtime/serialize.h"
#include "core/runtime/stages/joints_internal.h"

/* `joints` are those of the avatar that counts as lane 0. */
static void resolve(const anima_kernels *kernels, const anima_model *model, anima_transform *joints,
                    unsigned lanes, anima_scratch *scratch)
{
    anima_resolve_job job = {&model->rig, joints + model->rig.joint_count,
                             joints,      anima_joint_stride(model),
                             lanes,       scratch->ancestors};
    for (unsigned failed = kernels->resolve_joints(&job); failed;) {
        size_t at = anima_next_lane(&failed) * job.stride;
        anima_rig_to_model_space(job.rig, job.local + at, scratch->affines, joints + at);
    }
}

void anima_joints_resolve(anima_avatar *avatar, anima_scratch *scratch)
{
    resolve(&anima_kernels_1, avatar->model, avatar->joints, 1, scratch);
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

static void run(anima_step_context *step)
{
    if (step->model->rig.joint_count > 0)
        resolve(step->kernels, step->model, step->block->joints, step->block->occupied,
                step->scratch);
}

static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    (void)err;
    for (uint32_t i = 0; i < rebind->from->model->rig.joint_count; i++)
        if (rebind->joint_map[i] != ANIMA_NO_SLOT)
            rebind->to->local_joints[rebind->joint_map[i]] = rebind->from->local_joints[i];
    anima_joints_resolve(rebind->to, &rebind->to->world->scratch[0]);
    return ANIMA_OK;
}

static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_archive_bytes(archive, avatar->local_joints,
                        avatar->model->rig.joint_count * sizeof *avatar->local_joints);
    if (anima_archive_loaded(archive))
        anima_joints_resolve(avatar, &avatar->world->scratch[0]);
}

const anima_stage anima_joints_stage = {
    .name = "joints", .run = run, .rebind = rebind_state, .serialize = serialize};
