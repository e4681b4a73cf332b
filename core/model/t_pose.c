/* Finds a humanoid's T-pose. */
#include "core/model/t_pose.h"

anima_status anima_t_pose_bake(anima_rig *rig, anima_arena *arena, anima_error *err)
{
    anima_t_pose pose = {.to_neutral = {0, rig->faces_back, 0, !rig->faces_back}};
    bool any = false;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        pose.bones[bone].joint = -1;
    for (int32_t joint = 0; joint < (int32_t)rig->joint_count; joint++) {
        int bone = anima_bone_find(rig->joints[joint].bone);
        if (bone == ANIMA_NO_BONE)
            continue;
        anima_affine rest = anima_rig_rest(rig, joint);
        float level = rig->faces_back ? -1 : 1;
        pose.bones[bone] = (anima_t_pose_bone){joint, rig->joints[joint].rest,
                                               .position = {level * anima_finite(rest.m[0][3]),
                                                            anima_finite(rest.m[1][3]),
                                                            level * anima_finite(rest.m[2][3])}};
        anima_rig_neutral_frame(rig, rig->joints[joint].parent, pose.bones[bone].frame);
        any = true;
    }
    anima_t_pose *kept = any ? ANIMA_NEW(arena, anima_t_pose, 1) : NULL;
    if (kept)
        *kept = pose;
    rig->t_pose = kept;
    return any && !kept ? anima_no_memory(err) : ANIMA_OK;
}
