/* Anchors a pose on the feet that support it, and smooths the hips' height through a clip. */
#include "core/model/grounding.h"

/* Heights in lengths of the leg, by which a foot has stopped bearing weight, a leg has stopped
 * reaching for the ground, and the whole body has left the ground. */
#define UNLOADED 0.25F
#define OUT_OF_REACH 0.5F
#define AIRBORNE 0.5F

/* The tangent of the most that a thigh or shin turns from the source's, which is 3 degrees. */
#define LEEWAY 0.0524F
enum { REACH_STEPS = 6 };

#define FASTEST_RISE 1.5F /* lengths of the leg a second */
#define SAME_RISE 0.01F   /* lengths of the leg, between the ends of a loop */

typedef struct {
    const anima_footing *source, *target;
    const anima_bone_pose *from;
    anima_bone_pose *to;
    float scale;               /* the target's leg over the source's */
    anima_clearance clearance; /* the source's */
} grounding;

/* A thigh or shin. */
typedef struct {
    anima_vec span, axis;
    anima_vec aside; /* how far its end has moved, at right angles to it */
    float most;      /* the longest that `aside` may be */
} segment;

static int on_side(int left_bone, int side)
{
    return left_bone + side * ANIMA_SIDE_BONES;
}

static anima_vec level(anima_vec a)
{
    return ANIMA_VEC(a.v[0], 0, a.v[2]);
}

static anima_vec span_of(const anima_bone_pose *pose, int from, int to)
{
    return anima_vec_sub(pose->positions[to], pose->positions[from]);
}

static anima_vec pelvis_of(const anima_bone_pose *pose)
{
    return anima_vec_middle(pose->positions[ANIMA_LEFT_UPPER_LEG],
                            pose->positions[ANIMA_LEFT_UPPER_LEG + ANIMA_SIDE_BONES]);
}

/* Eases from 1 at 0 to 0 at 1. */
static float fade(float x)
{
    x = fminf(fmaxf(x, 0), 1);
    return 1 - x * x * (3 - 2 * x);
}

/* From 1 if the source is on the ground, to 0 if it is well above it, or below as in a swim. */
static float body_contact_of(const grounding *g)
{
    return fade(fabsf(g->clearance.body) / (AIRBORNE * g->source->leg));
}

/* From 1 if a foot of the source is planted, to 0 if it is `height` above the lowest point. */
static float contact_of(const grounding *g, int side, float height)
{
    float above = g->clearance.soles[side] - g->clearance.body;
    return body_contact_of(g) * fade(above / (height * g->source->leg));
}

/* How far along the ground a leg falls short of the source's scaled one. */
static anima_vec shortfall_of(const grounding *g, int side)
{
    int hip = on_side(ANIMA_LEFT_UPPER_LEG, side), foot = on_side(ANIMA_LEFT_FOOT, side);
    return level(anima_vec_sub(anima_vec_scale(span_of(g->from, hip, foot), g->scale),
                               span_of(g->to, hip, foot)));
}

/* The wider of two pelvises swings its legs further as it turns over planted feet. This is the move
 * of the left foot from the right that undoes the difference. */
static anima_vec swing_of(const grounding *g)
{
    const anima_rot *rotations = g->from->rotations;
    anima_vec left = ANIMA_VEC(1, 0, 0);
    anima_vec of_feet = anima_vec_middle(anima_rot_apply(rotations[ANIMA_LEFT_FOOT], left),
                                         anima_rot_apply(rotations[ANIMA_RIGHT_FOOT], left));
    anima_vec of_hips = anima_rot_apply(rotations[ANIMA_HIPS], left);
    return anima_vec_scale(level(anima_vec_sub(of_feet, of_hips)),
                           g->target->width - g->scale * g->source->width);
}

/* How far the left foot must move from the right for them to lie as the source's do. */
static anima_vec mismatch_of(const grounding *g)
{
    const float *wanted = g->clearance.soles;
    anima_clearance own = anima_footing_clearance(g->target, g->to);
    anima_vec mismatch =
        anima_vec_add(anima_vec_sub(shortfall_of(g, 0), shortfall_of(g, 1)), swing_of(g));
    mismatch.v[1] = g->scale * (wanted[0] - wanted[1]) - (own.soles[0] - own.soles[1]);
    return mismatch;
}

static segment segment_of(const anima_bone_pose *pose, int bone, float leeway)
{
    anima_vec span = span_of(pose, bone, bone + 1);
    return (segment){span, anima_vec_unit(span), .most = leeway * anima_vec_length(span)};
}

static void lean(segment *part, anima_vec move)
{
    part->aside = anima_vec_add(part->aside, anima_vec_across(move, part->axis));
    float squared = anima_vec_dot(part->aside, part->aside);
    if (squared > part->most * part->most)
        part->aside = anima_vec_scale(part->aside, part->most / sqrtf(squared));
}

/* Moves a foot without turning it. Thigh and shin share each step, which unlike an exact solution
 * does not snap a knee that is nearly straight. */
static void move_foot(anima_bone_pose *pose, int side, anima_vec move, float leeway)
{
    int hip = on_side(ANIMA_LEFT_UPPER_LEG, side);
    segment parts[2] = {segment_of(pose, hip, leeway), segment_of(pose, hip + 1, leeway)};
    for (int step = 0; step < REACH_STEPS; step++) {
        anima_vec moved = anima_vec_add(parts[0].aside, parts[1].aside);
        for (int i = 0; i < 2; i++)
            lean(&parts[i], anima_vec_scale(anima_vec_sub(move, moved), 0.5F));
    }
    for (int i = 0; i < 2; i++) {
        anima_vec span = parts[i].span;
        anima_rot turn = anima_rot_between(span, anima_vec_add(span, parts[i].aside));
        anima_vec moved = anima_vec_sub(anima_rot_apply(turn, span), span);
        pose->rotations[hip + i] = anima_rot_mul(turn, pose->rotations[hip + i]);
        for (int bone = hip + i + 1; bone <= on_side(ANIMA_LEFT_TOES, side); bone++)
            pose->positions[bone] = anima_vec_add(pose->positions[bone], moved);
    }
}

/* No move of the body can place two planted feet at once, so the legs share what is left over. */
static void match_feet(const grounding *g)
{
    float both = contact_of(g, 0, OUT_OF_REACH) * contact_of(g, 1, OUT_OF_REACH);
    if (both == 0)
        return;
    anima_vec half = anima_vec_scale(mismatch_of(g), both / 2);
    float leeway = LEEWAY * body_contact_of(g);
    move_foot(g->to, 0, half, leeway);
    move_foot(g->to, 1, anima_vec_scale(half, -1), leeway);
}

/* A thick boot may dip into the floor unseen, so a thinner foot dips by no greater share. */
static float clearance_wanted(const grounding *g)
{
    float clearance = g->clearance.body, ankle = g->source->ankle;
    if (clearance >= 0 || ankle <= 0)
        return g->scale * clearance;
    float thinner = fmaxf(g->scale * ankle - fmaxf(g->target->ankle, 0), 0);
    return g->scale * clearance + thinner * fminf(-clearance / ankle, 1);
}

/* The pelvis travels as the source's does, and makes up for what the supporting legs fall short. */
static anima_vec shift_of(const grounding *g)
{
    anima_vec travel = anima_vec_sub(pelvis_of(g->from), g->source->pelvis);
    anima_vec shift = anima_vec_add(anima_vec_sub(g->target->pelvis, pelvis_of(g->to)),
                                    anima_vec_scale(travel, g->scale));
    float support[2] = {contact_of(g, 0, UNLOADED), contact_of(g, 1, UNLOADED)};
    float total = fmaxf(support[0] + support[1], 1);
    for (int side = 0; side < 2; side++)
        shift = anima_vec_add(shift, anima_vec_scale(shortfall_of(g, side), support[side] / total));
    shift.v[1] = clearance_wanted(g) - anima_footing_clearance(g->target, g->to).body;
    return shift;
}

float anima_ground_pose(const anima_footing *source, const anima_bone_pose *from,
                        const anima_footing *target, anima_bone_pose *to)
{
    grounding g = {
        source, target, from, to, target->leg / source->leg, anima_footing_clearance(source, from)};
    match_feet(&g);
    anima_vec shift = shift_of(&g);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        to->positions[bone] = anima_vec_add(to->positions[bone], shift);
    return pelvis_of(to).v[1] - g.scale * pelvis_of(from).v[1];
}

/* Lifts a key until it is no further below its neighbour than `speed` allows. Two keys at one time
 * are a step, which stays one. */
static void follow(const float *times, const float *rises, float speed, uint32_t key,
                   uint32_t neighbour, float *lifts)
{
    float drop = speed * fabsf(times[key] - times[neighbour]);
    if (drop > 0)
        lifts[key] = fmaxf(lifts[key], rises[neighbour] + lifts[neighbour] - drop - rises[key]);
}

void anima_bridge_dips(const anima_footing *target, const float *times, const float *rises,
                       uint32_t count, float *lifts)
{
    uint32_t last = count - 1;
    float speed = FASTEST_RISE * target->leg;
    bool loops = fabsf(rises[0] - rises[last]) < SAME_RISE * target->leg;
    for (uint32_t key = 0; key < count; key++)
        lifts[key] = 0;
    for (int lap = 0; lap < (loops ? 2 : 1); lap++) {
        for (uint32_t key = 1; key < count; key++)
            follow(times, rises, speed, key, key - 1, lifts);
        for (uint32_t key = last; key > 0; key--)
            follow(times, rises, speed, key - 1, key, lifts);
        if (loops)
            lifts[0] = lifts[last] = fmaxf(lifts[0], lifts[last]);
    }
}
