/* The posture stage: what a humanoid does by itself. It stands relaxed, shifts its weight,
 * breathes, looks, and lets its torso follow a tracked head.
 *
 * All of that turns bones further from where plays and drives have left them, by the share of each
 * that they have not taken. The stage has no state of its own. */
#include "core/runtime/plays/plays_internal.h"
#include "core/runtime/stages/drives_internal.h"
#include "core/runtime/stages/joints_internal.h"

#define DEGREE (float)(ANIMA_PI / 180)

/* Periods in seconds. No two share a short multiple, so the whole never seems to repeat. */
#define BREATH_PERIOD 3.9
#define SHIFT_PERIOD 8.3
#define TWIST_PERIOD 12.7

/* Angles at the peaks of those waves. */
#define CHEST_RISE (1.6F * DEGREE)
#define SHOULDER_RISE (1.2F * DEGREE)
#define LEG_LEAN (1.0F * DEGREE)
#define SPINE_LEAN (1.3F * DEGREE)
#define SPINE_TWIST (1.5F * DEGREE)

#define FOLLOWED_SHARE 0.25F /* of a tracked head's turn, which the torso takes */
#define EYE_YAW_LIMIT (25 * DEGREE)
#define EYE_PITCH_LIMIT (20 * DEGREE)

/* One avatar, being posed. */
typedef struct {
    const anima_avatar *avatar;
    const anima_relaxed_pose *relaxed;
    anima_transform *local;
    anima_taken_joints taken;
    double ago; /* seconds before this tick */
} poser;

/* Good to a tenth of a degree for angles up to 60. */
static float half_tangent(float radians)
{
    float x = radians / 2, square = x * x;
    return x + x * square * (1.0F / 3 + square * (2.0F / 15));
}

/* This and gaze_turn need no sines, since the length of a turn does not matter here. This one is
 * for a few degrees about each axis. */
static anima_rot small_turn(float x, float y, float z)
{
    return (anima_rot){{x / 2, y / 2, z / 2, 1}};
}

/* Toward the avatar's left, and upward. */
static anima_rot gaze_turn(float yaw, float pitch)
{
    float left = half_tangent(yaw), up = half_tangent(pitch);
    return (anima_rot){{-up, left, left * up, 1}};
}

static anima_rot share_of(anima_rot rotation, float share)
{
    anima_quat_normalise(rotation.q);
    anima_quat_slerp(ANIMA_NO_ROT.q, rotation.q, share, rotation.q);
    return rotation;
}

/* Adds a share of a rotation, which is in the parent's space, to a joint's own. */
static inline void rotate_further(float rotation[4], anima_rot by, float share)
{
    anima_rot sum = anima_rot_mul(share < 1 ? share_of(by, share) : by, anima_rot_of(rotation));
    const float *q = sum.q;
    float scale = 1 / sqrtf((q[0] * q[0] + q[1] * q[1]) + (q[2] * q[2] + q[3] * q[3]));
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        rotation[i] = q[i] * scale;
}

static void turn_bone(const poser *p, int bone, anima_rot turn, float share)
{
    const anima_relaxed_bone *own = &p->relaxed->bones[bone];
    if (own->joint < 0 || share == 0)
        return;
    anima_vec axis = anima_vec_add(anima_vec_add(anima_vec_scale(own->axes[0], turn.q[0]),
                                                 anima_vec_scale(own->axes[1], turn.q[1])),
                                   anima_vec_scale(own->axes[2], turn.q[2]));
    rotate_further(p->local[own->joint].r,
                   (anima_rot){{axis.v[0], axis.v[1], axis.v[2], turn.q[3]}}, share);
}

/* The share of a bone that is not in `taken`: 1 if the rig lacks the bone. */
static float left_of(const poser *p, const float *taken, int bone)
{
    int32_t joint = p->relaxed->bones[bone].joint;
    return joint < 0 ? 1 : 1 - taken[joint];
}

static float free_share(const poser *p, int bone)
{
    return left_of(p, p->taken.by_any, bone);
}

static float smaller(float a, float b)
{
    return a < b ? a : b;
}

/* A smooth wave from 0 to 1 and back. Each avatar has a phase of its own. */
static float wave(const poser *p, double period)
{
    double age = anima_seconds_since(p->avatar, p->avatar->spawn_tick) - p->ago;
    double turns = (age + (double)(p->avatar->seed % 1024)) / period;
    float rise = fabsf(2 * (float)(turns - (double)(int64_t)turns) - 1);
    return rise * rise * (3 - 2 * rise);
}

/* Standing ------------------------------------------------------------------------------------ */

static bool has_default_state(const anima_avatar *avatar)
{
    return avatar->plays.idles ||
           (avatar->plays.layers.count > 0 && anima_layer_get(avatar, 0).idle);
}

/* The least free share among the bones from `first` to `last`, and their opposites. */
static float least_free(const poser *p, int first, int last)
{
    float share = 1;
    for (int bone = first; share > 0 && bone <= last; bone++)
        share =
            smaller(share, smaller(free_share(p, bone), free_share(p, anima_bone_opposite(bone))));
    return share;
}

static void relax(const poser *p)
{
    float shares[ANIMA_BONE_COUNT];
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_relaxed_bone *own = &p->relaxed->bones[bone];
        shares[bone] = free_share(p, bone);
        if (own->joint < 0 || shares[bone] == 0)
            continue;
        if (own->leader != ANIMA_NO_BONE)
            shares[bone] = smaller(shares[bone], shares[own->leader]);
        float *rotation = p->local[own->joint].r;
        /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): untouched means the same bits */
        if (shares[bone] == 1 && memcmp(rotation, own->rest.q, sizeof own->rest.q) == 0)
            memcpy(rotation, own->relaxed.q, sizeof own->relaxed.q);
        else if (shares[bone] > 0)
            rotate_further(rotation, anima_rot_mul(own->relaxed, anima_rot_inverse(own->rest)),
                           shares[bone]);
    }
}

static void move_hips(const poser *p, const float offset[3], float share)
{
    int32_t joint = p->relaxed->bones[ANIMA_HIPS].joint;
    for (int i = 0; joint >= 0 && i < 3; i++)
        p->local[joint].t[i] += offset[i] * share;
}

/* The hips move to one side over feet that stay put, and the spine leans back over the middle. */
static bool shift_weight(const poser *p, float share)
{
    share = smaller(share, smaller(least_free(p, ANIMA_HIPS, ANIMA_UPPER_CHEST),
                                   least_free(p, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_FOOT)));
    if (share == 0)
        return false;
    float shift = (2 * wave(p, SHIFT_PERIOD) - 1) * share;
    float twist = (2 * wave(p, TWIST_PERIOD) - 1) * share;
    float lean = p->relaxed->bones[ANIMA_HIPS].joint >= 0 ? shift * LEG_LEAN : 0;
    move_hips(p, p->relaxed->hips_sideways, lean);
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        turn_bone(p, ANIMA_LEFT_UPPER_LEG + side, small_turn(0, 0, -lean), 1);
        turn_bone(p, ANIMA_LEFT_FOOT + side, small_turn(0, 0, lean), 1);
    }
    turn_bone(p, ANIMA_SPINE, small_turn(0, twist * SPINE_TWIST, shift * SPINE_LEAN), 1);
    turn_bone(p, ANIMA_HEAD, small_turn(0, -twist * SPINE_TWIST / 2, -shift * SPINE_LEAN / 2),
              free_share(p, ANIMA_HEAD));
    return true;
}

/* Breathing ----------------------------------------------------------------------------------- */

static int neck_or_head(const poser *p)
{
    return p->relaxed->bones[ANIMA_NECK].joint >= 0 ? ANIMA_NECK : ANIMA_HEAD;
}

/* The chest tips back and the shoulders rise, while the head and arms keep their directions. */
static bool breathe(const poser *p, float unstilled)
{
    int chest = p->relaxed->bones[ANIMA_CHEST].joint >= 0 ? ANIMA_CHEST : ANIMA_SPINE;
    unstilled = smaller(unstilled, free_share(p, chest));
    if (p->relaxed->bones[chest].joint < 0 || unstilled == 0)
        return false;
    float depth = wave(p, BREATH_PERIOD) * unstilled;
    turn_bone(p, chest, small_turn(-depth * CHEST_RISE, 0, 0), 1);
    turn_bone(p, neck_or_head(p), small_turn(depth * CHEST_RISE, 0, 0),
              free_share(p, neck_or_head(p)));
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        int shoulder = ANIMA_LEFT_SHOULDER + side, arm = ANIMA_LEFT_UPPER_ARM + side;
        float share = smaller(free_share(p, shoulder), free_share(p, arm));
        float rise = p->relaxed->bones[shoulder].joint < 0
                         ? 0
                         : depth * (side ? -SHOULDER_RISE : SHOULDER_RISE);
        turn_bone(p, shoulder, small_turn(0, 0, rise), share);
        turn_bone(p, arm, small_turn(depth * CHEST_RISE, 0, -rise), share);
    }
    return true;
}

/* Looking ------------------------------------------------------------------------------------- */

/* Eyes that a VRM's own look-at settings do not move take the rest of the look. */
static void turn_eyes(const poser *p, float yaw, float pitch)
{
    const anima_face *face = p->avatar->model->face;
    if (face && face->gaze.type != ANIMA_GAZE_NONE)
        return;
    anima_rot by = gaze_turn(anima_clamp(yaw, -EYE_YAW_LIMIT, EYE_YAW_LIMIT),
                             anima_clamp(pitch, -EYE_PITCH_LIMIT, EYE_PITCH_LIMIT));
    turn_bone(p, ANIMA_LEFT_EYE, by, left_of(p, p->taken.by_actions, ANIMA_LEFT_EYE));
    turn_bone(p, ANIMA_RIGHT_EYE, by, left_of(p, p->taken.by_actions, ANIMA_RIGHT_EYE));
}

/* The head takes most of a small look, and ends at 60 degrees aside or 36 up or down. */
static void look(const poser *p, float x, float y)
{
    const float full = ANIMA_FULL_GAZE * DEGREE;
    float share = left_of(p, p->taken.by_actions, ANIMA_HEAD);
    float yaw = share * full * x * 0.8F / (1 + 0.2F * fabsf(x));
    float pitch = share * full * y * 0.7F / (1 + 0.75F * fabsf(y));
    anima_rot below = ANIMA_NO_ROT;
    for (int i = 0; share > 0 && i < ANIMA_SPINE_BONES; i++) {
        if (p->relaxed->bones[ANIMA_SPINE + i].joint < 0)
            continue;
        anima_rot reached =
            gaze_turn(yaw * p->relaxed->yaw_reached[i], pitch * p->relaxed->pitch_reached[i]);
        turn_bone(p, ANIMA_SPINE + i, anima_rot_mul(anima_rot_inverse(below), reached),
                  left_of(p, p->taken.by_actions, ANIMA_SPINE + i));
        below = reached;
    }
    turn_eyes(p, full * x - yaw, full * y - pitch);
}

/* Where a point in model space lies from the head as it now stands: the x and y of a look. */
static void find_look(const poser *p, const float point[3], float found[2])
{
    const anima_rig *rig = &p->avatar->model->rig;
    anima_affine head = anima_rig_posed(rig, p->local, rig->t_pose->bones[ANIMA_HEAD].joint, -1);
    float seen[3] = {0, 0, 1};
    if (anima_affine_invert(&head, &head)) {
        head = anima_affine_multiply(&p->relaxed->from_head, &head);
        anima_affine_apply(&head, point, true, seen);
    }
    double level = sqrt((double)seen[0] * seen[0] + (double)seen[2] * seen[2]);
    found[0] =
        anima_clamp((float)anima_atan2(seen[0], seen[2]) / (ANIMA_FULL_GAZE * DEGREE), -1, 1);
    found[1] = anima_clamp((float)anima_atan2(seen[1], level) / (ANIMA_FULL_GAZE * DEGREE), -1, 1);
}

/* Following ----------------------------------------------------------------------------------- */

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

/* The torso takes a share of the head's turn from the neck, so the head still points as tracked. */
static void follow_head(const poser *p, float tracked)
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

/* The stage ----------------------------------------------------------------------------------- */

/* Counts what drives overwrite as taken. Returns how much of the head they have, unless pinned. */
static float note_drives(const poser *p, anima_scratch *scratch)
{
    const anima_relaxed_bone *bones = p->relaxed->bones;
    int32_t neck = bones[neck_or_head(p)].joint, head = bones[ANIMA_HEAD].joint;
    float *shares = memset(scratch->driven, 0, p->avatar->model->rig.joint_count * sizeof(float));
    anima_drives_add_rotation_shares(p->avatar, true, shares);
    float unpinned = head < 0 ? 0 : 1 - fmaxf(shares[neck], shares[head]);
    anima_drives_add_rotation_shares(p->avatar, false, shares);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int32_t joint = bones[bone].joint;
        if (joint < 0)
            continue;
        p->taken.by_any[joint] = anima_mix(p->taken.by_any[joint], 1, shares[joint]);
        p->taken.by_actions[joint] = anima_mix(p->taken.by_actions[joint], 1, shares[joint]);
    }
    return unpinned > 0 ? unpinned * shares[head] : 0;
}

/* A clip in layer 0 that moves any large bone stands for the whole body, and stills the breath and
 * the shifting of weight. Any other play has only its own bones. Returns the share that is left. */
static float unstilled_share(const poser *p)
{
    const anima_plays *plays = &p->avatar->plays;
    float unplayed = smaller(least_free(p, ANIMA_HIPS, ANIMA_HEAD),
                             least_free(p, ANIMA_LEFT_SHOULDER, ANIMA_LEFT_LOWER_ARM));
    float absence = 1;
    for (uint32_t i = 0; unplayed < 1 && i < plays->count && anima_list_of(&plays->items[i]) == 0;
         i++) {
        const anima_play *play = &plays->items[i];
        absence -= anima_presence_at(play, anima_seconds_since(p->avatar, play->start) - p->ago);
    }
    return absence > unplayed ? absence : unplayed;
}

/* All but the look. Returns whether the next tick will differ. */
static bool stand(const poser *p, anima_scratch *scratch)
{
    const anima_avatar *avatar = p->avatar;
    float unstilled = unstilled_share(p);
    bool shifts = false;
    float tracked = avatar->drives.count > 0 ? note_drives(p, scratch) : 0;
    if (has_default_state(avatar)) {
        relax(p);
        move_hips(p, p->relaxed->hips_offset, free_share(p, ANIMA_HIPS));
        if (tracked > 0)
            follow_head(p, tracked);
        shifts = unstilled > 0 && shift_weight(p, unstilled);
    }
    bool breathes = avatar->breath.enabled && !avatar->breath.own_waves && breathe(p, unstilled);
    return breathes || shifts;
}

static poser poser_of(const anima_avatar *avatar, anima_transform *local, anima_taken_joints taken,
                      double ago)
{
    return (poser){avatar, &avatar->block->pool->relaxed, local, taken, ago};
}

static void follow_look(const poser *p)
{
    const anima_look *own = &p->avatar->look;
    if (own->enabled && (own->point[0] != 0 || own->point[1] != 0))
        look(p, own->point[0], own->point[1]);
}

void anima_posture_move_joints(const anima_avatar *avatar, double ago, anima_taken_joints taken,
                               anima_scratch *scratch, anima_transform *local)
{
    if (!avatar->model->rig.t_pose)
        return;
    poser p = poser_of(avatar, local, taken, ago);
    stand(&p, scratch);
    follow_look(&p);
}

static void run(anima_step_context *step)
{
    for (unsigned i = 0; step->model->rig.t_pose && i < step->count; i++) {
        anima_avatar *avatar = step->avatars[i];
        unsigned lane = anima_lane_in(step, avatar);
        poser p = poser_of(avatar, avatar->local_joints,
                           anima_taken_in_lane(step->scratch, step->model, lane), 0);
        if (stand(&p, step->scratch))
            anima_stay_awake(step);
        if (avatar->look.has_aim) {
            float found[2];
            find_look(&p, avatar->look.aim, found);
            anima_look_steer(step, avatar, found[0], found[1]);
        }
        follow_look(&p);
    }
}

const anima_stage anima_posture_stage = {.name = "posture", .run = run};
