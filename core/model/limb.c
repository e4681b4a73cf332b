/* Two-bone IK. The lower joint bends until the limb is as long as the way to the target, and the
 * upper joint then turns the whole limb onto it. Both happen in the space of the upper joint's
 * parent, so no scale or mirror above the limb can spoil the result. Names are an arm's. */
#include "core/model/limb.h"

#include "core/base/maths.h"
#include "core/model/t_pose.h"

/* Below this sine of its angle (15 degrees), an elbow's bend says less and less about its hinge. */
#define NEARLY_STRAIGHT 0.26F
/* Below this sine of its angle from the line to the target, a pole counts less and less. */
#define NEARLY_IN_LINE 0.02F
/* A share of a bone's length that nobody can see. */
#define NEGLIGIBLE 1e-4F
/* How hard a preferred direction pulls on one of length 1. Below 1, it can never cancel it. */
#define PULL 0.9F
/* An elbow has sunk all the way once its upper arm's cosine with the limb's line is this far below
 * 1, at about 30 degrees. */
#define FULLY_SUNK 0.125F

/* An uneven scale changes a bone's length and angles as it turns, so some steps are repeated until
 * their relative error is this small. Otherwise they take one round. */
#define CONVERGED 1e-6F
enum { MOST_ROUNDS = 8 };

/* Geometry ------------------------------------------------------------------------------------ */

static anima_vec add_scaled(anima_vec a, anima_vec b, float factor)
{
    return anima_vec_add(a, anima_vec_scale(b, factor));
}

static anima_vec vector_through(const anima_affine *affine, anima_vec vector)
{
    anima_affine_apply(affine, vector.v, false, vector.v);
    return vector;
}

static anima_vec direction_through(const anima_affine *affine, anima_vec direction)
{
    return anima_vec_unit(vector_through(affine, direction));
}

/* A share of the rotation about an axis of length 1 that brings `from` round to `to`. */
static anima_rot twist_between(anima_vec axis, anima_vec from, anima_vec to, float share)
{
    float sine = anima_vec_dot(anima_vec_cross(from, to), axis);
    float cosine = anima_vec_dot(anima_vec_across(from, axis), to);
    anima_rot twist;
    anima_quat_about(axis.v, share * anima_atan2(sine, cosine), twist.q);
    return twist;
}

/* A direction, and a second one that fixes the roll about it. Both have length 1. */
typedef struct {
    anima_vec along, side;
} bearing;

/* Rotates both directions in their plane, toward the side. They must be at right angles. */
static bearing tilted(bearing b, double cosine)
{
    float c = (float)cosine, s = (float)sqrt(1 - cosine * cosine);
    return (bearing){add_scaled(anima_vec_scale(b.along, c), b.side, s),
                     add_scaled(anima_vec_scale(b.side, c), b.along, -s)};
}

/* Adds to `rotation` the turn from one bearing to another. */
static void turn(float rotation[4], bearing from, bearing to)
{
    anima_rot swing = anima_rot_between(from.along, to.along);
    anima_rot twist = twist_between(to.along, anima_rot_apply(swing, from.side), to.side, 1);
    anima_rot_store(anima_rot_mul(twist, anima_rot_mul(swing, anima_rot_of(rotation))), rotation);
}

/* The cosine of the angle between a triangle's sides a and b. It is 1 or -1 if they cannot meet. */
static double cosine_between(double a, double b, double opposite)
{
    return fmax(-1, fmin((a * a + b * b - opposite * opposite) / (2 * a * b), 1));
}

/* Finding a limb ------------------------------------------------------------------------------ */

int anima_limb_end_bone(anima_limb_id id)
{
    static const int bones[] = {[ANIMA_LEFT_ARM] = ANIMA_LEFT_HAND,
                                [ANIMA_RIGHT_ARM] = ANIMA_RIGHT_HAND,
                                [ANIMA_LEFT_LEG] = ANIMA_LEFT_FOOT,
                                [ANIMA_RIGHT_LEG] = ANIMA_RIGHT_FOOT};
    return bones[id];
}

static bool descends(const anima_rig *rig, int32_t joint, int32_t ancestor)
{
    return joint > ancestor && (uint32_t)joint < rig->joints[ancestor].subtree_end;
}

/* Gives a direction of neutral space in the space of a joint's parent, as the T-pose has that. */
static anima_vec from_neutral(const anima_rig *rig, int32_t joint, anima_vec direction)
{
    anima_affine parent = anima_t_pose_matrix(rig->t_pose, rig, rig->joints[joint].parent), inverse;
    return anima_affine_invert(&parent, &inverse) ? direction_through(&inverse, direction)
                                                  : direction;
}

anima_status anima_limb_find(const anima_rig *rig, anima_limb_id id, anima_limb *limb,
                             anima_error *err)
{
    if (!rig->t_pose)
        return anima_fail(err, ANIMA_UNKNOWN_JOINT, "it is not a humanoid");
    int32_t joints[3];
    for (int i = 2, bone = anima_limb_end_bone(id); i >= 0; i--, bone = anima_bone_parent(bone)) {
        joints[i] = rig->t_pose->bones[bone].joint;
        if (joints[i] < 0)
            return anima_fail(err, ANIMA_UNKNOWN_JOINT, "it has no bone %s", anima_bone_name(bone));
    }
    int32_t upper = joints[0], lower = joints[1], end = joints[2];
    if (!descends(rig, lower, upper) || descends(rig, lower, end))
        return anima_fail(err, ANIMA_UNKNOWN_JOINT, "\"%s\" must hang from \"%s\", and not \"%s\"",
                          rig->joints[lower].name, rig->joints[upper].name, rig->joints[end].name);
    bool is_leg = id >= ANIMA_LEFT_LEG;
    *limb = (anima_limb){upper,
                         lower,
                         end,
                         .forward = from_neutral(rig, upper, ANIMA_VEC(0, 0, 1)),
                         .down = from_neutral(rig, upper, ANIMA_VEC(0, -1, 0)),
                         .flexion = from_neutral(rig, lower, ANIMA_VEC(0, 0, is_leg ? -1 : 1)),
                         .is_leg = is_leg,
                         .is_loose = !descends(rig, end, lower)};
    return ANIMA_OK;
}

/* Measuring its pose -------------------------------------------------------------------------- */

/* A limb as it is posed. Vectors are in the space of the upper joint's parent. */
typedef struct {
    anima_affine from_model;
    anima_affine from_elbow, to_elbow; /* the space of the lower joint's parent */
    anima_affine mount;                /* the end's parent, in the lower joint's space */
    anima_vec shoulder;
    anima_vec wrist; /* from the elbow, before the lower joint's rotation */
    float upper_length;
    bearing upper;      /* its side is where the forearm bends to */
    float straightness; /* 1 if the side is the T-pose's, down to 0 if it is the pose's own */
} chain;

static anima_vec forearm_of(const chain *c, const float rotation[4])
{
    return vector_through(&c->from_elbow, anima_rot_apply(anima_rot_of(rotation), c->wrist));
}

/* Returns false if one of the spaces is flat. */
static bool find_spaces(const anima_rig *rig, const anima_limb *limb, const anima_transform *local,
                        chain *c)
{
    int32_t base = rig->joints[limb->upper].parent;
    anima_affine to_model = anima_rig_posed(rig, local, base, -1);
    c->from_elbow = anima_rig_posed(rig, local, rig->joints[limb->lower].parent, base);
    c->mount = anima_rig_posed(rig, local, rig->joints[limb->end].parent,
                               limb->is_loose ? -1 : limb->lower);
    if (limb->is_loose) {
        anima_affine lower = anima_rig_posed(rig, local, limb->lower, -1), to_lower;
        if (!anima_affine_invert(&lower, &to_lower))
            return false;
        c->mount = anima_affine_multiply(&to_lower, &c->mount);
    }
    return anima_affine_invert(&to_model, &c->from_model) &&
           anima_affine_invert(&c->from_elbow, &c->to_elbow);
}

/* Returns false if a bone has no length. */
static bool measure_bones(const anima_limb *limb, const anima_transform *local, chain *c)
{
    const anima_transform *lower = &local[limb->lower];
    c->shoulder = anima_vec_of(local[limb->upper].t);
    c->wrist = anima_affine_point(&c->mount, anima_vec_of(local[limb->end].t));
    for (int i = 0; i < 3; i++)
        c->wrist.v[i] *= lower->s[i];

    anima_vec elbow = anima_affine_point(&c->from_elbow, anima_vec_of(lower->t));
    anima_vec upper = anima_vec_sub(elbow, c->shoulder), along = anima_vec_unit(upper);
    anima_vec forearm = anima_vec_unit(forearm_of(c, lower->r));
    anima_vec bent = anima_vec_across(forearm, along);
    c->upper_length = anima_vec_length(upper);
    c->straightness = fmaxf(0, 1 - anima_vec_length(bent) / NEARLY_STRAIGHT);
    anima_vec side =
        add_scaled(bent, direction_through(&c->from_elbow, limb->flexion), c->straightness);
    c->upper = (bearing){along, anima_vec_unit(anima_vec_across(side, along))};
    return anima_vec_length(forearm) > 0 &&
           anima_vec_length(anima_vec_cross(c->upper.along, c->upper.side)) > 0;
}

/* The posed limb's line from shoulder to wrist, with the side that its elbow is on. */
static bearing posed_line(const chain *c, const float lower_rotation[4])
{
    anima_vec wrist = add_scaled(forearm_of(c, lower_rotation), c->upper.along, c->upper_length);
    anima_vec hinge = anima_vec_cross(c->upper.along, c->upper.side);
    anima_vec way = anima_vec_across(wrist, hinge);
    bool is_folded = anima_vec_length(way) <= NEGLIGIBLE * c->upper_length;
    anima_vec along = is_folded ? c->upper.side : anima_vec_unit(way);
    return (bearing){along, anima_vec_cross(along, hinge)};
}

/* The way from the shoulder to a point of model space. */
static anima_vec way_to(const chain *c, const float point[3])
{
    return anima_vec_sub(anima_affine_point(&c->from_model, anima_vec_of(point)), c->shoulder);
}

/* Solving ------------------------------------------------------------------------------------- */

/* Turns the lower joint about its hinge, until the wrist is as near to `distance` from the shoulder
 * as it can be. Returns the forearm's length. */
static float bend(const chain *c, float distance, float rotation[4])
{
    anima_vec hinge =
        anima_vec_unit(anima_vec_cross(direction_through(&c->to_elbow, c->upper.along),
                                       direction_through(&c->to_elbow, c->upper.side)));
    float length = anima_vec_length(forearm_of(c, rotation)), before = 0;
    for (int round = 0; round < MOST_ROUNDS && fabsf(length - before) > CONVERGED * length;
         round++) {
        anima_vec now = anima_vec_unit(anima_rot_apply(anima_rot_of(rotation), c->wrist));
        bearing goal = tilted(c->upper, -cosine_between(c->upper_length, length, distance));
        turn(rotation, (bearing){now, hinge},
             (bearing){direction_through(&c->to_elbow, goal.along), hinge});
        before = length;
        length = anima_vec_length(forearm_of(c, rotation));
    }
    return length;
}

/* Where the elbow points once the limb has swung to `direction`. Any such rule has one direction
 * around which the elbow spins. The shortest swing has it opposite the limb, so straight above a
 * hanging arm. Swinging by way of the front moves it behind the back. */
static anima_vec carry_elbow(const anima_limb *limb, bearing line, anima_vec direction)
{
    anima_vec front = anima_vec_across(limb->forward, anima_vec_cross(line.along, line.side));
    anima_vec via = add_scaled(line.along, front, PULL);
    anima_rot swing =
        anima_rot_mul(anima_rot_between(via, direction), anima_rot_between(line.along, via));
    return anima_rot_apply(swing, line.side);
}

static anima_vec turn_to_pole(bearing line, anima_vec pole, float weight)
{
    anima_vec aside = anima_vec_across(anima_vec_unit(pole), line.along);
    weight *= fminf(anima_vec_length(aside) / NEARLY_IN_LINE, 1);
    return anima_rot_apply(twist_between(line.along, line.side, aside, weight), line.side);
}

/* Changes the rotations of the upper and the lower joint. */
static void reach(const chain *c, const anima_limb *limb, const anima_limb_aim *aim, float upper[4],
                  float lower[4])
{
    bearing posed = posed_line(c, lower);
    anima_vec way = way_to(c, aim->target);
    /* A target on the shoulder has no direction, so the pose's own takes over as it comes near. */
    float distance = fmaxf(anima_vec_length(way), NEGLIGIBLE * c->upper_length);
    bearing line = {
        anima_vec_unit(add_scaled(way, posed.along, 2 * (distance - anima_vec_length(way))))};
    double cosine = cosine_between(c->upper_length, distance, bend(c, distance, lower));

    anima_vec elbow = carry_elbow(limb, posed, line.along);
    if (!limb->is_leg) /* an arm that was straight lets its elbow sink as it bends */
        elbow = add_scaled(elbow, limb->down,
                           PULL * c->straightness * fminf((float)(1 - cosine) / FULLY_SUNK, 1));
    line.side = anima_vec_unit(anima_vec_across(elbow, line.along));
    if (aim->pole_weight > 0)
        line.side = turn_to_pole(line, way_to(c, aim->pole), aim->pole_weight);

    bearing goal = tilted(line, cosine);
    goal.side = anima_vec_scale(goal.side, -1); /* the forearm bends back toward the line */
    turn(upper, c->upper, goal);
}

/* A joint in model space, if it had this rotation and no scale of its own. */
static anima_transform placed_under(const anima_affine *parent, const float rotation[4])
{
    anima_transform joint = ANIMA_IDENTITY;
    anima_affine placed;
    anima_rot_store(anima_rot_of(rotation), joint.r);
    anima_affine_extend(parent, &joint, &placed);
    return anima_affine_split(&placed);
}

/* Changes a joint's rotation so that under `parent` it looks as it would have under `other`. */
static void match_rotation(const anima_affine *parent, const anima_affine *other, float rotation[4])
{
    anima_rot wanted = anima_rot_of(placed_under(other, rotation).r);
    for (int round = 0; round < MOST_ROUNDS; round++) {
        anima_transform now = placed_under(parent, rotation);
        anima_rot error = anima_rot_mul(anima_rot_inverse(anima_rot_of(now.r)), wanted);
        if (anima_vec_length(anima_vec_of(error.q)) < CONVERGED)
            return;
        error = now.s[0] < 0 ? anima_rot_reflect(error) : error;
        anima_rot_store(anima_rot_mul(anima_rot_of(rotation), error), rotation);
    }
}

/* Moves and turns a loose end as if it hung from the lower joint. A foot is only moved. */
static void carry_end(const anima_rig *rig, const anima_limb *limb, const chain *c,
                      anima_transform *local)
{
    anima_transform *end = &local[limb->end];
    anima_affine lower = anima_rig_posed(rig, local, limb->lower, -1), to_parent;
    anima_affine parent = anima_rig_posed(rig, local, rig->joints[limb->end].parent, -1);
    anima_affine carried = anima_affine_multiply(&lower, &c->mount);
    if (!anima_affine_invert(&parent, &to_parent))
        return;
    anima_affine shift = anima_affine_multiply(&to_parent, &carried);
    anima_affine_apply(&shift, end->t, true, end->t);
    if (!limb->is_leg)
        match_rotation(&parent, &carried, end->r);
}

void anima_limb_solve(const anima_rig *rig, const anima_limb *limb, const anima_limb_aim *aim,
                      float weight, anima_transform *local)
{
    chain c;
    if (!find_spaces(rig, limb, local, &c) || !measure_bones(limb, local, &c))
        return;
    anima_transform upper = local[limb->upper], lower = local[limb->lower];
    reach(&c, limb, aim, upper.r, lower.r);

    int32_t shin = limb->is_leg ? rig->joints[limb->end].parent : -1;
    anima_affine old_shin = anima_rig_posed(rig, local, shin, -1);
    anima_quat_slerp(local[limb->upper].r, upper.r, weight, local[limb->upper].r);
    anima_quat_slerp(local[limb->lower].r, lower.r, weight, local[limb->lower].r);
    if (limb->is_loose)
        carry_end(rig, limb, &c, local);
    if (limb->is_leg) {
        anima_affine new_shin = anima_rig_posed(rig, local, shin, -1);
        match_rotation(&new_shin, &old_shin, local[limb->end].r);
    }
}
