/* Poses one humanoid like another, in neutral space. */
#include "core/model/pose_transfer.h"

/* Hips that stand lower than this many metres give nothing to scale by. */
#define LOWEST_HIPS 1e-6F

void anima_pose_transfer_init(anima_pose_transfer *transfer, const anima_rig *source,
                              const anima_rig *target)
{
    *transfer = (anima_pose_transfer){source->t_pose, target->t_pose};
    anima_footing_measure(source->t_pose, &transfer->source_footing);
    anima_footing_measure(target->t_pose, &transfer->target_footing);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_t_pose_bone *own = &target->t_pose->bones[bone];
        if (own->joint < 0)
            continue;
        transfer->from_frame[bone] = anima_rot_inverse(anima_rot_of(own->frame));
        transfer->to_bone[bone] =
            anima_rot_mul(anima_rot_of(own->frame), anima_rot_of(own->local.r));
        if (anima_t_pose_is_loose(own)) {
            anima_affine parent =
                anima_t_pose_matrix(target->t_pose, target, target->joints[own->joint].parent);
            anima_affine_invert(&parent, &transfer->to_parent[bone]);
        }
    }
}

static bool both_have(const anima_pose_transfer *transfer, int bone)
{
    return anima_t_pose_has(transfer->source, bone) && anima_t_pose_has(transfer->target, bone);
}

/* No two T-poses are quite alike, so a limb is aimed along the source's. */
static anima_rot rotation_of(const anima_pose_transfer *transfer, const anima_bone_pose *from,
                             int bone)
{
    anima_rot rotation = from->rotations[bone];
    int end = anima_bone_limb_end(bone);
    if (!both_have(transfer, end))
        return rotation;
    anima_vec own = anima_rot_apply(rotation, anima_t_pose_span(transfer->target, bone, end));
    anima_vec wanted = anima_vec_sub(from->positions[end], from->positions[bone]);
    return anima_rot_mul(anima_rot_between(own, wanted), rotation);
}

/* Without legs to measure, the hips' travel is scaled by their height. */
static anima_vec travel_of(const anima_pose_transfer *transfer, const anima_bone_pose *from)
{
    const float *source = transfer->source->bones[ANIMA_HIPS].position;
    const float *target = transfer->target->bones[ANIMA_HIPS].position;
    if (source[1] < LOWEST_HIPS || target[1] < LOWEST_HIPS)
        return ANIMA_VEC(0, 0, 0);
    return anima_vec_scale(anima_vec_sub(from->positions[ANIMA_HIPS], anima_vec_of(source)),
                           target[1] / source[1]);
}

float anima_pose_transfer_apply(const anima_pose_transfer *transfer, const anima_bone_pose *from,
                                anima_bone_pose *to)
{
    const anima_t_pose *target = transfer->target;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_t_pose_bone *own = &target->bones[bone];
        if (own->joint < 0)
            continue;
        anima_rot above = own->parent < 0 ? ANIMA_NO_ROT : to->rotations[own->parent];
        to->rotations[bone] = both_have(transfer, bone) ? rotation_of(transfer, from, bone) : above;
        if (own->parent < 0)
            to->positions[bone] = anima_vec_of(own->position);
        else
            to->positions[bone] =
                anima_vec_add(to->positions[own->parent],
                              anima_rot_apply(above, anima_t_pose_span(target, own->parent, bone)));
    }
    if (transfer->source_footing.leg > 0 && transfer->target_footing.leg > 0)
        return anima_ground_pose(&transfer->source_footing, from, &transfer->target_footing, to);
    anima_vec travel = travel_of(transfer, from);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        to->positions[bone] = anima_vec_add(to->positions[bone], travel);
    return 0;
}

void anima_pose_transfer_rotation(const anima_pose_transfer *transfer, const anima_bone_pose *pose,
                                  int bone, float rotation[4])
{
    int carrier = transfer->target->bones[bone].carrier;
    anima_rot turn = pose->rotations[bone];
    if (carrier != ANIMA_NO_BONE)
        turn = anima_rot_mul(anima_rot_inverse(pose->rotations[carrier]), turn);
    turn = anima_rot_mul(transfer->from_frame[bone], turn);
    anima_rot_store(anima_rot_mul(turn, transfer->to_bone[bone]), rotation);
}

void anima_pose_transfer_translation(const anima_pose_transfer *transfer,
                                     const anima_bone_pose *pose, int bone, float translation[3])
{
    int carrier = transfer->target->bones[bone].carrier;
    anima_vec position = pose->positions[bone];
    if (carrier != ANIMA_NO_BONE)
        position = anima_t_pose_uncarry(transfer->target, carrier, pose->positions[carrier],
                                        pose->rotations[carrier], position);
    anima_affine_apply(&transfer->to_parent[bone], position.v, true, translation);
}

void anima_pose_transfer_lift(const anima_pose_transfer *transfer, int bone, float lift,
                              float translation[3])
{
    if (transfer->target->bones[bone].carrier != ANIMA_NO_BONE)
        return;
    anima_vec up = anima_affine_column(&transfer->to_parent[bone], 1);
    anima_vec_store(anima_vec_add(anima_vec_of(translation), anima_vec_scale(up, lift)),
                    translation);
}
