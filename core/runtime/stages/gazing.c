/* How a humanoid's body goes with its gaze: toward a look, or after a tracked head. Part of the
 * posture stage. */
#include "core/runtime/stages/posture_internal.h"

#define FOLLOWED_SHARE 0.25F /* of a tracked head's turn, which the torso takes */
#define EYE_YAW_LIMIT (25 * DEGREE)
#define EYE_PITCH_LIMIT (20 * DEGREE)

/* Of a gaze g from -1 to 1, the head takes g·share / (1 + |g|·stiffness). That is most of a small
 * one, and 60 degrees aside or 36 up or down at the end. */
static const struct {
    float share, stiffness;
} head_law[2] = {{0.8F, 0.2F}, {0.7F, 0.75F}};

/* The side that a target is on means ever less as it comes straight behind, above or below, and so
 * the look comes back to the middle: from this many radians, and from this sine of its angle. */
#define NEARLY_BEHIND (50 * DEGREE)
#define NEARLY_UPRIGHT 0.5F

/* Good to a tenth of a degree for angles up to 60. */
static float half_tangent(float radians)
{
    float x = radians / 2, square = x * x;
    return x + x * square * (1.0F / 3 + square * (2.0F / 15));
}

/* Toward the avatar's left, and upward. */
static anima_rot gaze_turn(float yaw, float pitch)
{
    float left = half_tangent(yaw), up = half_tangent(pitch);
    return (anima_rot){{-up, left, left * up, 1}};
}

static bool has_own_gaze(const anima_model *model)
{
    return model->face && model->face->gaze.type != ANIMA_GAZE_NONE;
}

/* Eyes that a VRM's own look-at settings do not move take the rest of the look. */
static void turn_eyes(const poser *p, float yaw, float pitch)
{
    if (has_own_gaze(p->avatar->model))
        return;
    anima_rot by = gaze_turn(anima_clamp(yaw, -EYE_YAW_LIMIT, EYE_YAW_LIMIT),
                             anima_clamp(pitch, -EYE_PITCH_LIMIT, EYE_PITCH_LIMIT));
    turn_bone(p, ANIMA_LEFT_EYE, by, share_left(p, p->taken.by_actions, ANIMA_LEFT_EYE));
    turn_bone(p, ANIMA_RIGHT_EYE, by, share_left(p, p->taken.by_actions, ANIMA_RIGHT_EYE));
}

static float head_part(int axis, float gaze)
{
    return gaze * head_law[axis].share / (1 + head_law[axis].stiffness * fabsf(gaze));
}

/* The gaze of which the head's part is this, as far as there is one. */
static float gaze_for_head(int axis, float part)
{
    part = anima_clamp(part, head_part(axis, -1), head_part(axis, 1));
    return part / (head_law[axis].share - head_law[axis].stiffness * fabsf(part));
}

void anima_turn_to_look(const poser *p)
{
    float x = p->avatar->look.point[0], y = p->avatar->look.point[1];
    if (!p->avatar->look.enabled || (x == 0 && y == 0))
        return;
    const float full = ANIMA_FULL_GAZE * DEGREE;
    float share = share_left(p, p->taken.by_actions, ANIMA_HEAD);
    float yaw = share * full * head_part(0, x);
    float pitch = share * full * head_part(1, y);
    anima_rot below = ANIMA_NO_ROT;
    for (int i = 0; share > 0 && i < ANIMA_SPINE_BONES; i++) {
        if (p->relaxed->bones[ANIMA_SPINE + i].joint < 0)
            continue;
        anima_rot reached =
            gaze_turn(yaw * p->relaxed->yaw_reached[i], pitch * p->relaxed->pitch_reached[i]);
        turn_bone(p, ANIMA_SPINE + i, anima_rot_mul(anima_rot_inverse(below), reached),
                  share_left(p, p->taken.by_actions, ANIMA_SPINE + i));
        below = reached;
    }
    turn_eyes(p, full * x - yaw, full * y - pitch);
}

void anima_find_look(const poser *p, const float point[3], float found[2])
{
    const anima_rig *rig = &p->avatar->model->rig;
    anima_affine head = anima_rig_posed(rig, p->local, rig->t_pose->bones[ANIMA_HEAD].joint, -1);
    float seen[3] = {0, 0, 1};
    if (anima_affine_invert(&head, &head)) {
        head = anima_affine_multiply(&p->relaxed->from_head, &head);
        anima_affine_apply(&head, point, true, seen);
    }
    double level = sqrt((double)seen[0] * seen[0] + (double)seen[2] * seen[2]);
    float yaw = (float)anima_atan2(seen[0], seen[2]), pitch = (float)anima_atan2(seen[1], level);
    float certainty = anima_ramp(ANIMA_PI - fabsf(yaw), NEARLY_BEHIND) *
                      anima_ramp(anima_cos(pitch), NEARLY_UPRIGHT);
    found[0] = certainty * anima_clamp(yaw / (ANIMA_FULL_GAZE * DEGREE), -1, 1);
    found[1] = anima_clamp(pitch / (ANIMA_FULL_GAZE * DEGREE), -1, 1);
    /* With no eyes to turn, the head has to do it all. */
    bool has_eyes = has_own_gaze(p->avatar->model) || p->relaxed->bones[ANIMA_LEFT_EYE].joint >= 0;
    for (int axis = 0; !has_eyes && axis < 2; axis++)
        found[axis] = gaze_for_head(axis, found[axis]);
}

/* How far a bone has been turned from the T-pose. */
static anima_rot turn_of(const poser *p, int bone)
{
    const anima_t_pose_bone *in_t = &p->avatar->model->rig.t_pose->bones[bone];
    if (in_t->joint < 0)
        return ANIMA_NO_ROT;
    anima_rot turn = anima_rot_mul(anima_rot_of(p->local[in_t->joint].r),
                                   anima_rot_inverse(anima_rot_of(in_t->local.r)));
    anima_quat_rotate(in_t->frame, turn.q, turn.q);
    return turn;
}

void anima_follow_head(const poser *p, float tracked)
{
    anima_rot head = anima_rot_mul(turn_of(p, ANIMA_NECK), turn_of(p, ANIMA_HEAD));
    anima_rot torso = ANIMA_NO_ROT;
    const float *reached = p->relaxed->yaw_reached;
    float whole = reached[ANIMA_UPPER_CHEST - ANIMA_SPINE], below = 0;
    float scale = copysignf(2 * FOLLOWED_SHARE * tracked, head.q[3]) *
                  least_free(p, ANIMA_SPINE, ANIMA_UPPER_CHEST);
    if (whole == 0 || scale == 0)
        return;
    for (int bone = ANIMA_SPINE; bone <= ANIMA_UPPER_CHEST; below = reached[bone++ - ANIMA_SPINE]) {
        float part = scale * (reached[bone - ANIMA_SPINE] - below) / whole;
        anima_rot by = small_turn(head.q[0] * part, head.q[1] * part, head.q[2] * part);
        turn_bone(p, bone, by, 1);
        torso = anima_rot_mul(torso, by);
    }
    turn_bone(p, neck_or_head(p), anima_rot_inverse(torso), 1);
}
