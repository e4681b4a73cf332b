/* How a humanoid stands: relaxed, shifting its weight and breathing. Part of the posture stage. */
#include "core/runtime/stages/posture_internal.h"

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

/* A smooth wave from 0 to 1 and back. Each avatar has a phase of its own. */
static float wave(const poser *p, double period)
{
    double age = anima_seconds_since(p->avatar, p->avatar->spawn_tick) - p->ago;
    double turns = (age + (double)(p->avatar->seed % 1024)) / period;
    float rise = fabsf(2 * (float)(turns - (double)(int64_t)turns) - 1);
    return rise * rise * (3 - 2 * rise);
}

static void move_bone(const poser *p, const anima_relaxed_bone *bone, anima_vec offset, float share)
{
    for (int i = 0; bone->joint >= 0 && i < 3; i++)
        p->local[bone->joint].t[i] += offset.v[i] * share;
}

static void relax_bone(const poser *p, const anima_relaxed_bone *bone, float share)
{
    float *rotation = p->local[bone->joint].r;
    if (bone->displaced)
        move_bone(p, bone, bone->offset, share);
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): untouched means the same bits */
    if (share == 1 && memcmp(rotation, bone->rest.q, sizeof bone->rest.q) == 0)
        memcpy(rotation, bone->relaxed.q, sizeof bone->relaxed.q);
    else if (share > 0)
        rotate_further(rotation, anima_rot_mul(bone->relaxed, anima_rot_inverse(bone->rest)),
                       share);
}

void anima_relax(const poser *p, float share)
{
    float shares[ANIMA_BONE_COUNT];
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        const anima_relaxed_bone *own = &p->relaxed->bones[bone];
        shares[bone] = free_share(p, bone);
        if (own->joint < 0 || shares[bone] == 0)
            continue;
        if (own->leader != ANIMA_NO_BONE)
            shares[bone] = smaller(shares[bone], own->leader < bone ? shares[own->leader]
                                                                    : free_share(p, own->leader));
        relax_bone(p, own, shares[bone] * share);
    }
}

void anima_place_hips(const poser *p, float share)
{
    const anima_relaxed_bone *hips = &p->relaxed->bones[ANIMA_HIPS];
    move_bone(p, hips, hips->offset, share * (1 - *p->taken.hips));
}

/* The hips move to one side over feet that stay put, and the spine leans back over the middle. */
bool anima_shift_weight(const poser *p, float share)
{
    share = smaller(share, smaller(least_free(p, ANIMA_HIPS, ANIMA_UPPER_CHEST),
                                   least_free(p, ANIMA_LEFT_UPPER_LEG, ANIMA_LEFT_FOOT)));
    share = smaller(share, 1 - *p->taken.hips);
    if (share == 0)
        return false;
    float shift = (2 * wave(p, SHIFT_PERIOD) - 1) * share;
    float twist = (2 * wave(p, TWIST_PERIOD) - 1) * share;
    float lean = p->relaxed->bones[ANIMA_HIPS].joint >= 0 ? shift * LEG_LEAN : 0;
    move_bone(p, &p->relaxed->bones[ANIMA_HIPS], p->relaxed->hips_sideways, lean);
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        turn_bone(p, ANIMA_LEFT_UPPER_LEG + side, small_turn(0, 0, -lean), 1);
        turn_bone(p, ANIMA_LEFT_FOOT + side, small_turn(0, 0, lean), 1);
    }
    turn_bone(p, ANIMA_SPINE, small_turn(0, twist * SPINE_TWIST, shift * SPINE_LEAN), 1);
    turn_bone(p, ANIMA_HEAD, small_turn(0, -twist * SPINE_TWIST / 2, -shift * SPINE_LEAN / 2),
              free_share(p, ANIMA_HEAD));
    return true;
}

/* The chest tips back and the shoulders rise, while the head and arms keep their directions. */
bool anima_breathe(const poser *p, float share)
{
    int chest = p->relaxed->bones[ANIMA_CHEST].joint >= 0 ? ANIMA_CHEST : ANIMA_SPINE;
    share = smaller(share, free_share(p, chest));
    if (p->relaxed->bones[chest].joint < 0 || share == 0)
        return false;
    float depth = wave(p, BREATH_PERIOD) * share;
    turn_bone(p, chest, small_turn(-depth * CHEST_RISE, 0, 0), 1);
    turn_bone(p, neck_or_head(p), small_turn(depth * CHEST_RISE, 0, 0),
              free_share(p, neck_or_head(p)));
    for (int side = 0; side <= ANIMA_SIDE_BONES; side += ANIMA_SIDE_BONES) {
        int shoulder = ANIMA_LEFT_SHOULDER + side, arm = ANIMA_LEFT_UPPER_ARM + side;
        float arm_share = smaller(free_share(p, shoulder), free_share(p, arm));
        float rise = p->relaxed->bones[shoulder].joint < 0
                         ? 0
                         : depth * (side ? -SHOULDER_RISE : SHOULDER_RISE);
        turn_bone(p, shoulder, small_turn(0, 0, rise), arm_share);
        turn_bone(p, arm, small_turn(depth * CHEST_RISE, 0, -rise), arm_share);
    }
    return true;
}
