/* The kernel that takes local joints to model space, as anima_rig_to_model_space does. Each lane is
 * an avatar. Part of kernels.c.
 *
 * Under an even scale, rotations and scales simply multiply. Below an uneven scale a joint is
 * skewed: it needs a matrix, which is then split into the nearest rotation and scale. */
#ifndef ANIMA_RUNTIME_MODEL_SPACE_H
#define ANIMA_RUNTIME_MODEL_SPACE_H

#include "core/runtime/kernels/transforms.h"

/* The columns of a matrix. */
typedef struct {
    wide_vector x, y, z;
} wide_axes;

/* A joint in model space, kept while the joints below it are worked out. */
typedef struct {
    wide_transform at;
    wide_axes axes; /* set if `skewing` has a lane */
    int32_t joint;
    unsigned skewing; /* the lanes in which its children are skewed */
} ancestor;

_Static_assert(sizeof(ancestor) <= ANIMA_ANCESTOR_SIZE * sizeof(anima_lanes), "scratch suffices");

WIDE_INLINE wide_axes axes_of(wide_quat q, wide_vector s)
{
    wide x = q.x + q.x, y = q.y + q.y, z = q.z + q.z;
    wide xx = x * q.x, yy = y * q.y, zz = z * q.z, xy = x * q.y, xz = x * q.z, yz = y * q.z;
    wide wx = x * q.w, wy = y * q.w, wz = z * q.w;
    return (wide_axes){scaled((wide_vector){1.0F - (yy + zz), xy + wz, xz - wy}, s.x),
                       scaled((wide_vector){xy - wz, 1.0F - (xx + zz), yz + wx}, s.y),
                       scaled((wide_vector){xz + wy, yz - wx, 1.0F - (xx + yy)}, s.z)};
}

WIDE_INLINE wide_vector along_axes(const wide_axes *axes, wide_vector v)
{
    return plus(plus(scaled(axes->x, v.x), scaled(axes->y, v.y)), scaled(axes->z, v.z));
}

/* Each candidate is the quaternion times one of its own components. The choice among them is that
 * of anima_affine_split, and keeps the arithmetic well conditioned. */
WIDE_INLINE wide_quat rotation_of(wide_vector x, wide_vector y, wide_vector z)
{
    wide xy = x.y + y.x, xz = x.z + z.x, yz = y.z + z.y;
    wide wx = y.z - z.y, wy = z.x - x.z, wz = x.y - y.x, trace = x.x + y.y + z.z;
    wide_quat q = {(1.0F + x.x) - (y.y + z.z), xy, xz, wx};
    q = pick_quat(less(x.x, y.y), (wide_quat){xy, (1.0F + y.y) - (x.x + z.z), yz, wy}, q);
    q = pick_quat(less(most(x.x, y.y), z.z), (wide_quat){xz, yz, (1.0F + z.z) - (x.x + y.y), wz},
                  q);
    q = pick_quat(less(splat(0), trace), (wide_quat){wx, wy, wz, 1.0F + trace}, q);
    return quat_scaled(q, 1.0F / root_of(quat_dot(q, q)));
}

/* Gives some lanes of a joint the rotation and scale of its axes. Returns those of them whose axes
 * are too flat, too small or too large for floats. */
WIDE_INLINE unsigned split_axes(ancestor *joint, unsigned lanes)
{
    const wide_axes *axes = &joint->axes;
    wide_vector s = {root_of(dot(axes->x, axes->x)), root_of(dot(axes->y, axes->y)),
                     root_of(dot(axes->z, axes->z))};
    wide volume = dot(axes->x, cross(axes->y, axes->z));
    unsigned sound = bits_of(less(1e-6F * s.x * s.y * s.z, magnitude(volume))) &
                     bits_of(less(splat(1e-12F), least(s.x, least(s.y, s.z))));
    s.x = pick(less(volume, splat(0)), -s.x, s.x);
    wide_quat r = rotation_of(scaled(axes->x, 1.0F / s.x), scaled(axes->y, 1.0F / s.y),
                              scaled(axes->z, 1.0F / s.z));
    joint->at.r = pick_quat(mask_of(lanes), r, joint->at.r);
    joint->at.s = pick_vector(mask_of(lanes), s, joint->at.s);
    return lanes & ~sound;
}

/* Corrects a joint that has been composed as if all scales were even. Returns as split_axes. */
__attribute__((noinline)) static unsigned correct_skew(const ancestor *parent, const float *rows,
                                                       size_t row_size, ancestor *joint,
                                                       unsigned lanes)
{
    const wide_transform local = gather_transform(rows, row_size);
    wide_axes *axes = &joint->axes;
    if (parent->skewing != lanes)
        *axes = axes_of(joint->at.r, joint->at.s);
    if (parent->skewing) {
        mask skewed = mask_of(parent->skewing);
        wide_axes own = axes_of(local.r, local.s);
        axes->x = pick_vector(skewed, along_axes(&parent->axes, own.x), axes->x);
        axes->y = pick_vector(skewed, along_axes(&parent->axes, own.y), axes->y);
        axes->z = pick_vector(skewed, along_axes(&parent->axes, own.z), axes->z);
        joint->at.t = pick_vector(skewed, plus(parent->at.t, along_axes(&parent->axes, local.t)),
                                  joint->at.t);
    }
    wide smallest = least(local.s.x, least(local.s.y, local.s.z));
    unsigned split = parent->skewing | (bits_of(less(smallest, splat(0))) & lanes);
    return split ? split_axes(joint, split) : 0;
}

/* The lanes whose scale is not the same on each axis, but for the rounding that exporters leave. */
WIDE_INLINE unsigned uneven_lanes(wide_vector s)
{
    return bits_of(less(1e-6F * s.x, magnitude(s.y - s.x) + magnitude(s.z - s.x)));
}

/* Sets a joint as if all scales were even, and notes the lanes in which its own is not. */
WIDE_INLINE void compose(const wide_transform *parent, wide_transform local, ancestor *joint)
{
    joint->skewing = uneven_lanes(local.s);
    joint->at.s = times(parent->s, local.s);
    joint->at.r = renormalised(quat_product(parent->r, local.r));
    joint->at.t = plus(parent->t, rotated(parent->r, times(parent->s, local.t)));
}

/* Does the lanes of one vector, whose first avatar's joints are at `local` and `model_space`. */
static unsigned resolve_vector(const anima_resolve_job *job, const anima_transform *local,
                               anima_transform *model_space, unsigned lanes)
{
    const anima_joint *joints = job->rig->joints;
    size_t row_size = job->stride * ANIMA_TRANSFORM_FLOATS;
    wide zero = splat(0), one = splat(1), overflow = zero;
    unsigned failed = 0;
    ancestor *top = (ancestor *)job->scratch;
    *top = (ancestor){{{zero, zero, zero}, quat_identity(), {one, one, one}}, .joint = -1};
    for (int32_t i = 0, count = (int32_t)job->rig->joint_count; i < count; i++) {
        while (top->joint != joints[i].parent)
            top--;
        const ancestor *parent = top++;
        compose(&parent->at, gather_transform(local[i].t, row_size), top);
        top->joint = i;
        top->skewing = parent->skewing | (top->skewing & lanes);
        if (top->skewing)
            failed |= correct_skew(parent, local[i].t, row_size, top, lanes);
        const wide_transform at = top->at;
        scatter_transform(model_space[i].t, row_size, &at);
        /* This stays 0 unless a number is infinite or NaN. */
        overflow = overflow + ((at.t.x + at.t.y + at.t.z) + (at.s.x + at.s.y + at.s.z)) * zero;
    }
    return failed | (lanes & ~bits_of(equal(overflow, zero)));
}

static unsigned resolve_joints(const anima_resolve_job *job)
{
    unsigned failed = 0;
    for (size_t first = 0; first < ANIMA_BLOCK; first += ANIMA_LANES) {
        unsigned lanes = job->lanes >> first & ALL_LANES;
        if (lanes)
            failed |= resolve_vector(job, job->local + first * job->stride,
                                     job->model_space + first * job->stride, lanes)
                      << first;
    }
    return failed;
}

#endif
