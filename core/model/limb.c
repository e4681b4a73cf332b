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
/* How hard the front pulls on a hanging arm that goes up, and the side if it also goes back. */
#define FRONT_PULL 3.0F
#define SIDE_PULL 15.0F
/* An elbow has sunk all the way once its upper arm's cosine with the limb's line is this far below
 * 1, at about 30 degrees. */
#define FULLY_SUNK 0.125F
/* How far a mixed limb bows toward the middle of its range, to clear the torso. */
#define BOW 0.2F
/* No two natural poses differ by this many radians of swivel. */
#define WIDEST_SWIVEL (1.5 * ANIMA_PI)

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

/* The angle about an axis of length 1 that brings `from` round to `to`, from -pi to pi. */
static double angle_about(anima_vec axis, anima_vec from, anima_vec to)
{
    return anima_atan2(anima_vec_dot(anima_vec_cross(from, to), axis),
                       anima_vec_dot(anima_vec_across(from, axis), to));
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
    anima_rot twist = anima_rot_about(
        to.along, angle_about(to.along, anima_rot_apply(swing, from.side), to.side));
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

/* Gives a direction of neutral space in the space of a joint's parent, as the T-pose has that. */
static anima_vec from_neutral(const anima_rig *rig, int32_t joint, anima_vec direction)
{
    anima_affine parent = anima_t_pose_matrix(rig->t_pose, rig, rig->joints[joint].parent), inverse;
    return anima_affine_invert(&parent, &inverse) ? direction_through(&inverse, direction)
                                                  : direction;
}

/* In the middle of its range an arm points straight away from the torso, so that mixed poses go
 * round that, and its elbow is down and back. A leg points forward and down, knee to the front. */
static void find_centre(const anima_rig *rig, anima_limb *limb)
{
    anima_affine upper = anima_t_pose_matrix(rig->t_pose, rig, limb->upper);
    anima_affine lower = anima_t_pose_matrix(rig->t_pose, rig, limb->lower);
    float out = lower.m[0][3] < upper.m[0][3] ? -1 : 1;
    anima_vec line = limb->is_leg ? ANIMA_VEC(0, -1, 1) : ANIMA_VEC(out, 0, 0.3F);
    anima_vec side = limb->is_leg ? ANIMA_VEC(0, 1, 1) : ANIMA_VEC(0.3F * out, -1, -1);
    limb->central_line = from_neutral(rig, limb->upper, anima_vec_unit(line));
    limb->central_side =
        anima_vec_unit(anima_vec_across(from_neutral(rig, limb->upper, side), limb->central_line));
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
    if (!anima_rig_holds(rig, upper, lower) || anima_rig_holds(rig, end, lower))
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
                         .is_loose = !anima_rig_holds(rig, lower, end)};
    find_centre(rig, limb);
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

/* Mixing poses -------------------------------------------------------------------------------- */

/* The shortest turn between two poses changes sides when they are half a turn apart, as a hanging
 * and a raised arm are. So a limb's line is mixed as a swing and a swivel from the middle of its
 * range. Those jump only half a turn from the middle, where a limb cannot go. */

/* The swing from the central line to a direction: its axis times its angle. */
static anima_vec swing_of(const anima_limb *limb, anima_vec direction)
{
    anima_rot swing = anima_rot_between(limb->central_line, direction);
    anima_vec axis = anima_vec_of(swing.q);
    return anima_vec_scale(anima_vec_unit(axis),
                           (float)(2 * anima_atan2(anima_vec_length(axis), swing.q[3])));
}

/* The angle about a line from the central side, swung along with it, to its own side. */
static double swivel_of(const anima_limb *limb, bearing line)
{
    anima_rot swing = anima_rot_between(limb->central_line, line.along);
    return angle_about(line.along, anima_rot_apply(swing, limb->central_side), line.side);
}

/* Two like poses outside the range, as of a knee that bends backward, take the short way. */
static double swivel_between(double from, double to)
{
    double angle = to - from;
    return fabs(angle) > WIDEST_SWIVEL ? angle - copysign(2 * ANIMA_PI, angle) : angle;
}

static bearing mix_lines(const anima_limb *limb, bearing from, bearing to, float weight)
{
    if (weight == 1)
        return to;
    anima_vec start = swing_of(limb, from.along), end = swing_of(limb, to.along);
    anima_vec mixed = add_scaled(anima_vec_scale(start, 1 - weight), end, weight);
    float bow = BOW * weight * (1 - weight) * anima_vec_length(anima_vec_cross(start, end));
    anima_rot swing = anima_rot_about(anima_vec_unit(mixed), anima_vec_length(mixed) * (1 - bow));
    double swivel = swivel_of(limb, from);
    swivel += weight * swivel_between(swivel, swivel_of(limb, to));
    anima_rot both = anima_rot_mul(swing, anima_rot_about(limb->central_line, swivel));
    return (bearing){anima_rot_apply(swing, limb->central_line),
                     anima_rot_apply(both, limb->central_side)};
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

/* A hanging arm that swings back, or has its elbow out, would spin about a place that a raised hand
 * can reach. So it rises more firmly by way of the front, and of the side if it goes on backward.
 */
static anima_vec rising_pull(const anima_limb *limb, anima_vec from, anima_vec to)
{
    float hanging = limb->is_leg ? 0 : fmaxf(0, anima_vec_dot(from, limb->down));
    float rising = fmaxf(0, -anima_vec_dot(to, limb->down));
    float backward = fmaxf(0, -anima_vec_dot(to, limb->forward));
    anima_vec front = anima_vec_scale(limb->forward, FRONT_PULL);
    return anima_vec_scale(add_scaled(front, limb->central_line, SIDE_PULL * backward),
                           hanging * rising);
}

/* Where the elbow points once the limb has swung to `direction`. Any such rule has one direction
 * around which the elbow spins. The shortest swing has it opposite the limb, so straight above a
 * hanging arm. Swinging by way of the front moves it behind the back. */
static anima_vec carry_elbow(const anima_limb *limb, bearing line, anima_vec direction)
{
    anima_vec front = anima_vec_across(limb->forward, anima_vec_cross(line.along, line.side));
    anima_vec via = anima_vec_add(add_scaled(line.along, front, PULL),
                                  rising_pull(limb, line.along, direction));
    anima_rot swing =
        anima_rot_mul(anima_rot_between(via, direction), anima_rot_between(line.along, via));
    return anima_rot_apply(swing, line.side);
}

static anima_vec turn_to_pole(const anima_limb *limb, bearing line, anima_vec pole, float weight)
{
    bearing turned = {line.along, anima_vec_across(anima_vec_unit(pole), line.along)};
    weight *= fminf(anima_vec_length(turned.side) / NEARLY_IN_LINE, 1);
    double angle = swivel_between(swivel_of(limb, line), swivel_of(limb, turned));
    return anima_rot_apply(anima_rot_about(line.along, weight * angle), line.side);
}

/* Bends the lower joint for the target, and returns the line that the limb must then lie on. */
static bearing reach(const chain *c, const anima_limb *limb, const anima_limb_aim *aim,
                     bearing posed, float lower[4])
{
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
        line.side = turn_to_pole(limb, line, way_to(c, aim->pole), aim->pole_weight);
    return line;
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
    float *upper = local[limb->upper].r, *lower = local[limb->lower].r;
    anima_rot bent = anima_rot_of(lower);
    bearing posed = posed_line(&c, lower), solved = reach(&c, limb, aim, posed, bent.q);

    int32_t shin = limb->is_leg ? rig->joints[limb->end].parent : -1;
    anima_affine old_shin = anima_rig_posed(rig, local, shin, -1);
    anima_quat_slerp(lower, bent.q, weight, lower);
    turn(upper, posed_line(&c, lower), mix_lines(limb, posed, solved, weight));
    if (limb->is_loose)
        carry_end(rig, limb, &c, local);
    if (limb->is_leg) {
        anima_affine new_shin = anima_rig_posed(rig, local, shin, -1);
        match_rotation(&new_shin, &old_shin, local[limb->end].r);
    }
}
