/* Finds a humanoid's T-pose, from its rest pose and the pose in which its skin was bound. */
#include "core/model/t_pose.h"

#include "core/model/stance.h"

/* Shares of a bone's length, and of the humanoid's height up to its head. */
#define BIND_MISMATCH 0.3F
#define NEAR_ORIGIN 0.2F
#define OTHER_POSTURE 0.15F
#define DISPLACED 0.003F

static int bone_above(const anima_rig *rig, int32_t joint)
{
    do
        joint = rig->joints[joint].parent;
    while (joint >= 0 && !rig->joints[joint].bone);
    return joint < 0 ? ANIMA_NO_BONE : anima_bone_find(rig->joints[joint].bone);
}

/* Returns whether the rig has any bone. */
static bool find_bones(const anima_rig *rig, anima_t_pose *pose)
{
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        pose->bones[bone].joint = -1;
    for (int32_t joint = 0; joint < (int32_t)rig->joint_count; joint++) {
        int bone = anima_bone_find(rig->joints[joint].bone);
        if (bone != ANIMA_NO_BONE)
            pose->bones[bone] = (anima_t_pose_bone){joint, rig->joints[joint].rest};
    }
    pose->root = ANIMA_NO_BONE;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        anima_t_pose_bone *own = &pose->bones[bone];
        int parent = anima_bone_parent(bone);
        own->parent =
            parent < 0 || pose->bones[parent].joint >= 0 ? parent : pose->bones[parent].parent;
        own->carrier = own->joint >= 0 ? bone_above(rig, own->joint) : own->parent;
        if (own->joint >= 0 && pose->root == ANIMA_NO_BONE)
            pose->root = bone;
    }
    return pose->root != ANIMA_NO_BONE;
}

/* A bone in the space of another. */
static anima_affine relative(const anima_stance *stance, int bone, int other)
{
    anima_affine inverse = {{{0}}};
    anima_affine_invert(&stance->of[other], &inverse);
    return anima_affine_multiply(&inverse, &stance->of[bone]);
}

/* No pose moves the end of a limb's bone within that bone's own space. So if the two stances
 * disagree on it, the skin's matrices are not this skeleton's. */
static bool limbs_agree(const anima_stance *bind, const anima_stance *rest)
{
    int compared = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_t_pose_bone *bones = rest->t_pose->bones;
        int end = anima_bone_limb_end(bone);
        if (end == ANIMA_NO_BONE || bones[bone].joint < 0 || bones[end].joint < 0 ||
            bones[end].carrier != bone)
            continue;
        anima_affine bound = relative(bind, end, bone), resting = relative(rest, end, bone);
        anima_vec offset = anima_affine_column(&resting, 3);
        float gap = anima_vec_length(anima_vec_sub(anima_affine_column(&bound, 3), offset));
        if (!(gap <= BIND_MISMATCH * anima_vec_length(offset)))
            return false;
        compared++;
    }
    return compared > 0;
}

/* A bone outside the skin keeps its rest relative to its parent, or to the first bone inside.
 * Returns whether the bind pose is a better reference than the rest pose. */
static bool find_bind_stance(const anima_bind_pose *skin, const anima_stance *rest,
                             anima_stance *bind)
{
    if (!skin)
        return false;
    *bind = *rest;
    int first = __builtin_ctzll(skin->bones);
    bind->of[first] = skin->matrices[first];
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int parent = rest->t_pose->bones[bone].parent, anchor = parent < 0 ? first : parent;
        anima_affine offset = relative(rest, bone, anchor);
        bind->of[bone] = skin->bones >> bone & 1
                             ? skin->matrices[bone]
                             : anima_affine_multiply(&bind->of[anchor], &offset);
    }
    return limbs_agree(bind, rest) && (!anima_stance_is_posed(bind) || anima_stance_is_posed(rest));
}

/* Brings a bind stance, whose space may be turned and scaled in any way, into neutral space. */
static void orient_bind_stance(anima_stance *bind, bool mirrored, const anima_stance *rest)
{
    int root = rest->t_pose->root;
    float unit = anima_vec_length(anima_affine_column(&rest->of[root], 0)) /
                 anima_vec_length(anima_affine_column(&bind->of[root], 0));
    anima_affine axes = anima_stance_axes(bind, mirrored, NULL, -1);
    anima_affine scale = {{{unit, 0, 0, 0}, {0, unit, 0, 0}, {0, 0, unit, 0}}};
    axes = anima_affine_multiply(&scale, &axes);
    anima_stance_move(bind, ANIMA_NO_BONE, &axes);
}

/* Over the ground, where its root bone is; and upward, where its lower ankle is. */
static anima_vec footing_of(const anima_stance *stance)
{
    anima_vec footing = anima_stance_at(stance, stance->t_pose->root);
    anima_vec stride = anima_stance_span(stance, ANIMA_LEFT_FOOT, ANIMA_RIGHT_FOOT);
    footing.v[1] = anima_stance_base(stance).v[1] - fabsf(stride.v[1]) / 2;
    return footing;
}

/* Guesses the footing of a rig whose bind pose has no known place. If it is posed it may have left
 * `origin`, where its armature is. The bind stance may still show how high its ankles were. */
static anima_vec guess_footing(const anima_stance *rest, const anima_stance *bind, anima_vec origin)
{
    anima_vec footing = footing_of(rest);
    float near = NEAR_ORIGIN * anima_vec_length(anima_stance_height(bind));
    if (fabsf(origin.v[1]) > near)
        return footing;
    float ankle = footing_of(bind).v[1];
    origin.v[1] = ankle >= 0 && ankle < near ? origin.v[1] + ankle : footing.v[1];
    return origin;
}

/* Some clips slide joints, such as the thighs of a cartoon, and a rest that is one of their frames
 * keeps that. A rest that stands as it was bound may have been given other proportions on purpose.
 */
static void find_displaced(const anima_stance *bind, const anima_stance *rest, anima_t_pose *pose)
{
    anima_vec upright = anima_stance_height(bind);
    float height = anima_vec_length(upright);
    float change = anima_vec_length(anima_vec_sub(anima_stance_height(rest), upright));
    if (!anima_stance_is_posed(rest) && change < OTHER_POSTURE * height)
        return;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        anima_t_pose_bone *own = &pose->bones[bone];
        if (own->joint < 0 || anima_t_pose_is_detached(own))
            continue;
        anima_affine offset = relative(rest, bone, own->parent);
        anima_vec at = anima_affine_point(&bind->of[own->parent], anima_affine_column(&offset, 3));
        own->displaced =
            anima_vec_length(anima_vec_sub(at, anima_stance_at(bind, bone))) > DISPLACED * height;
    }
}

/* Sets the pose's axes, and gives the T-pose of a rig whose file does not promise one. */
static void work_out_stance(const anima_rig *rig, anima_t_pose *pose, anima_stance *stance)
{
    anima_stance rest = *stance;
    bool bound = find_bind_stance(rig->bind_pose, &rest, stance);
    if (!bound)
        *stance = rest;
    bool reversed = anima_affine_mirrors(&stance->of[pose->root]);
    bool mirrored = anima_stance_is_mirrored(stance, reversed);
    pose->mirrored = (mirrored != reversed) != anima_affine_mirrors(&rest.of[pose->root]);

    anima_stance standing = rest;
    anima_bind_space space =
        bound ? anima_stance_place_bind(rig, stance, &rest, &standing) : ANIMA_BIND_SPACE_UNKNOWN;
    int32_t armature = space == ANIMA_BIND_SPACE_UNKNOWN
                           ? rig->joints[pose->bones[pose->root].joint].parent
                           : anima_bind_pose_armature(rig);
    pose->axes = anima_stance_axes(&standing, pose->mirrored, rig, armature);
    anima_stance_move(&rest, ANIMA_NO_BONE, &pose->axes);
    anima_stance_move(&standing, ANIMA_NO_BONE, &pose->axes);
    if (bound)
        orient_bind_stance(stance, mirrored, &rest);
    else
        *stance = rest;

    if (space != ANIMA_BIND_SPACE_UNKNOWN)
        find_displaced(stance, &rest, pose);

    anima_affine origin = anima_t_pose_matrix(pose, rig, armature);
    anima_vec footing = footing_of(space == ANIMA_BIND_SPACE_KNOWN ? &standing : &rest);
    if (bound && space != ANIMA_BIND_SPACE_KNOWN && anima_stance_is_posed(&rest))
        footing = guess_footing(&rest, stance, anima_affine_column(&origin, 3));
    anima_stance_straighten(stance);
    anima_transform shift = ANIMA_IDENTITY;
    anima_vec_store(anima_vec_sub(footing, footing_of(stance)), shift.t);
    anima_affine matrix = anima_affine_from(&shift);
    anima_stance_move(stance, ANIMA_NO_BONE, &matrix);
}

/* Turns a bone's joint to match its matrix in the stance. Only a loose bone is moved as well. */
static void fit_joint(anima_t_pose_bone *bone, const anima_affine *parent,
                      const anima_affine *wanted)
{
    anima_affine signs = anima_affine_signs(bone->local.s), inverse;
    anima_affine unscaled = anima_affine_multiply(wanted, &signs);
    anima_rot_store(anima_rot_mul(anima_rot_inverse(anima_affine_rotation(parent)),
                                  anima_affine_rotation(&unscaled)),
                    bone->local.r);
    if (anima_t_pose_is_loose(bone) && anima_affine_invert(parent, &inverse))
        anima_affine_apply(&inverse, anima_affine_column(wanted, 3).v, true, bone->local.t);
}

/* `stance` is NULL if the joints already are in the T-pose. */
static void place_bones(const anima_rig *rig, anima_t_pose *pose, const anima_stance *stance)
{
    for (uint32_t joint = 0; joint < rig->joint_count; joint++) {
        int bone = anima_bone_find(rig->joints[joint].bone);
        if (bone == ANIMA_NO_BONE)
            continue;
        anima_t_pose_bone *own = &pose->bones[bone];
        anima_affine parent = anima_t_pose_matrix(pose, rig, rig->joints[joint].parent);
        if (stance)
            fit_joint(own, &parent, &stance->of[bone]);
        anima_rot_store(anima_affine_rotation(&parent), own->frame);
        anima_affine matrix;
        anima_affine_extend(&parent, &own->local, &matrix);
        anima_vec_store(anima_affine_column(&matrix, 3), own->position);
        anima_rot_store(anima_affine_rotation(&matrix), own->rotation);
        own->scale = anima_finite(anima_vec_length(anima_affine_column(&matrix, 1)));
    }
}

const anima_transform *anima_t_pose_local(const anima_t_pose *pose, const anima_joint *joint)
{
    int bone = anima_bone_find(joint->bone);
    return bone == ANIMA_NO_BONE ? &joint->rest : &pose->bones[bone].local;
}

anima_affine anima_t_pose_matrix(const anima_t_pose *pose, const anima_rig *rig, int32_t joint)
{
    anima_affine matrix = anima_affine_from(&ANIMA_IDENTITY);
    for (; joint >= 0; joint = rig->joints[joint].parent) {
        anima_affine outer = anima_affine_from(anima_t_pose_local(pose, &rig->joints[joint]));
        matrix = anima_affine_multiply(&outer, &matrix);
    }
    return anima_affine_multiply(&pose->axes, &matrix);
}

anima_status anima_t_pose_bake(anima_rig *rig, bool rests_in_t, anima_arena *arena,
                               anima_error *err)
{
    double level = rig->faces_back ? -1 : 1;
    anima_t_pose pose = {.axes = {{{level, 0, 0, 0}, {0, 1, 0, 0}, {0, 0, level, 0}}}};
    rig->t_pose = NULL;
    if (!find_bones(rig, &pose))
        return ANIMA_OK;
    anima_stance stance = {.t_pose = &pose};
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        stance.of[bone] = anima_rig_rest(rig, pose.bones[bone].joint);
    if (!rests_in_t)
        work_out_stance(rig, &pose, &stance);
    place_bones(rig, &pose, rests_in_t ? NULL : &stance);

    anima_affine turned = pose.axes;
    for (int column = 0; pose.mirrored && column < 3; column++)
        turned.m[0][column] = -turned.m[0][column];
    anima_rot_store(anima_affine_rotation(&turned), pose.to_neutral);

    anima_t_pose *kept = ANIMA_NEW(arena, anima_t_pose, 1);
    if (!kept)
        return anima_no_memory(err);
    *kept = pose;
    rig->t_pose = kept;
    return ANIMA_OK;
}
