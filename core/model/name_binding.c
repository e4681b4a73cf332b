/* Compares two rigs: the names of their bones, and what a joint's numbers mean in each. */
#include "core/model/name_binding.h"

#include "core/model/t_pose.h"
#include "core/model/unicode.h"

/* The share by which lengths may differ unnoticed, and the cosine of half such an angle, which is
 * 15 degrees. */
#define SAME_LENGTH 0.1F
#define SAME_ROTATION 0.99144F

static bool both_have(const anima_rig *a, const anima_rig *b, int bone)
{
    return anima_t_pose_has(a->t_pose, bone) && anima_t_pose_has(b->t_pose, bone);
}

static bool is_namesake(const anima_rig *a, const anima_rig *b, int bone)
{
    return anima_same_name(a->joints[a->t_pose->bones[bone].joint].name,
                           b->joints[b->t_pose->bones[bone].joint].name);
}

static bool has_joint(const anima_rig *rig, const char *name)
{
    for (uint32_t joint = 0; joint < rig->joint_count; joint++)
        if (anima_same_name(rig->joints[joint].name, name))
            return true;
    return false;
}

/* The limbs decide, since the two maps of one skeleton may well differ along the spine. */
bool anima_binds_by_name(const anima_rig *source, const anima_rig *target)
{
    bool any_limb = false, same_limbs = true, same_bones = true;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        if (!both_have(source, target, bone))
            continue;
        bool is_limb = anima_bone_limb_end(bone) != ANIMA_NO_BONE;
        bool same = is_namesake(source, target, bone);
        any_limb |= is_limb;
        same_limbs &= same || !is_limb;
        same_bones &= same;
    }
    const char *root = source->joints[source->t_pose->bones[source->t_pose->root].joint].name;
    return any_limb ? same_limbs && has_joint(target, root) : same_bones;
}

/* In the bone's own units, which are those of a clip's translations. */
static float length_of(const anima_t_pose *pose, int bone, int end)
{
    return anima_vec_length(anima_t_pose_span(pose, bone, end)) / pose->bones[bone].scale;
}

static bool differ(const float a[4], const float b[4])
{
    return fabsf(anima_rot_mul(anima_rot_inverse(anima_rot_of(a)), anima_rot_of(b)).q[3]) <
           SAME_ROTATION;
}

static anima_mismatch compare_limb(const anima_rig *a, const anima_rig *b, int bone, int end)
{
    const anima_t_pose_bone *in_a = &a->t_pose->bones[bone], *in_b = &b->t_pose->bones[bone];
    float length = length_of(a->t_pose, bone, end);
    if (fabsf(length_of(b->t_pose, bone, end) - length) > SAME_LENGTH * length)
        return ANIMA_OTHER_SIZE;
    if (differ(in_a->rotation, in_b->rotation))
        return ANIMA_OTHER_AXES;
    return differ(a->joints[in_a->joint].rest.r, b->joints[in_b->joint].rest.r) ? ANIMA_OTHER_REST
                                                                                : ANIMA_NO_MISMATCH;
}

anima_mismatch anima_find_mismatch(const anima_rig *source, const anima_rig *target)
{
    if (!source->t_pose)
        return target->t_pose ? ANIMA_ONLY_TARGET_IS_HUMANOID : ANIMA_NO_MISMATCH;
    if (!target->t_pose)
        return ANIMA_ONLY_SOURCE_IS_HUMANOID;
    anima_mismatch first = ANIMA_NO_MISMATCH;
    if (both_have(source, target, ANIMA_HIPS) &&
        differ(source->t_pose->bones[ANIMA_HIPS].frame, target->t_pose->bones[ANIMA_HIPS].frame))
        first = ANIMA_OTHER_AXES;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int end = anima_bone_limb_end(bone);
        if (!both_have(source, target, bone) || !both_have(source, target, end))
            continue;
        anima_mismatch found = compare_limb(source, target, bone, end);
        if (found != ANIMA_NO_MISMATCH && (first == ANIMA_NO_MISMATCH || found < first))
            first = found;
    }
    return first;
}
