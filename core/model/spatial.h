/* Vectors and rotations as values, so that geometry can be written as formulas. */
#ifndef ANIMA_MODEL_SPATIAL_H
#define ANIMA_MODEL_SPATIAL_H

#include "core/model/transform.h"

typedef struct {
    float v[3];
} anima_vec;

typedef struct {
    float q[4]; /* x y z w */
} anima_rot;

#define ANIMA_VEC(x, y, z) ((anima_vec){{(x), (y), (z)}})
#define ANIMA_NO_ROT ((anima_rot){{0, 0, 0, 1}})

static inline anima_vec anima_vec_of(const float v[3])
{
    return ANIMA_VEC(v[0], v[1], v[2]);
}

/* Stores the nearest finite numbers. */
static inline void anima_vec_store(anima_vec a, float out[3])
{
    for (int i = 0; i < 3; i++)
        out[i] = anima_finite(a.v[i]);
}

static inline anima_vec anima_vec_add(anima_vec a, anima_vec b)
{
    return ANIMA_VEC(a.v[0] + b.v[0], a.v[1] + b.v[1], a.v[2] + b.v[2]);
}

static inline anima_vec anima_vec_sub(anima_vec a, anima_vec b)
{
    return ANIMA_VEC(a.v[0] - b.v[0], a.v[1] - b.v[1], a.v[2] - b.v[2]);
}

static inline anima_vec anima_vec_scale(anima_vec a, float factor)
{
    return ANIMA_VEC(a.v[0] * factor, a.v[1] * factor, a.v[2] * factor);
}

static inline anima_vec anima_vec_middle(anima_vec a, anima_vec b)
{
    return anima_vec_scale(anima_vec_add(a, b), 0.5F);
}

static inline float anima_vec_dot(anima_vec a, anima_vec b)
{
    return a.v[0] * b.v[0] + a.v[1] * b.v[1] + a.v[2] * b.v[2];
}

static inline anima_vec anima_vec_cross(anima_vec a, anima_vec b)
{
    return ANIMA_VEC(a.v[1] * b.v[2] - a.v[2] * b.v[1], a.v[2] * b.v[0] - a.v[0] * b.v[2],
                     a.v[0] * b.v[1] - a.v[1] * b.v[0]);
}

static inline float anima_vec_length(anima_vec a)
{
    return sqrtf(anima_vec_dot(a, a));
}

/* Of length 1, or zero if `a` has no usable length. */
static inline anima_vec anima_vec_unit(anima_vec a)
{
    float length = anima_vec_length(a);
    return length > 0 && length <= FLT_MAX
               ? ANIMA_VEC(a.v[0] / length, a.v[1] / length, a.v[2] / length)
               : ANIMA_VEC(0, 0, 0);
}

/* The part of `a` that is at right angles to an axis of length 1. */
static inline anima_vec anima_vec_across(anima_vec a, anima_vec axis)
{
    return anima_vec_sub(a, anima_vec_scale(axis, anima_vec_dot(a, axis)));
}

/* Columns 0 to 2 are a matrix's axes, and column 3 is its origin. */
static inline anima_vec anima_affine_column(const anima_affine *affine, int column)
{
    return ANIMA_VEC(anima_finite(affine->m[0][column]), anima_finite(affine->m[1][column]),
                     anima_finite(affine->m[2][column]));
}

static inline anima_vec anima_affine_point(const anima_affine *affine, anima_vec point)
{
    anima_affine_apply(affine, point.v, true, point.v);
    return point;
}

static inline bool anima_affine_mirrors(const anima_affine *affine)
{
    return anima_affine_split(affine).s[0] < 0;
}

/* A scale with only its signs left. */
static inline anima_affine anima_affine_signs(const float scale[3])
{
    anima_affine signs = {{{0}}};
    for (int axis = 0; axis < 3; axis++)
        signs.m[axis][axis] = scale[axis] < 0 ? -1 : 1;
    return signs;
}

static inline anima_rot anima_rot_of(const float q[4])
{
    return (anima_rot){{q[0], q[1], q[2], q[3]}};
}

/* Stores it with length 1. A product of rotations is so near that one step of Newton's will do. */
static inline void anima_rot_store(anima_rot a, float out[4])
{
    float excess = (a.q[0] * a.q[0] + a.q[1] * a.q[1]) + (a.q[2] * a.q[2] + a.q[3] * a.q[3]) - 1;
    bool near = fabsf(excess) < 1e-4F;
    for (int i = 0; i < 4; i++)
        out[i] = a.q[i] * (near ? 1 - excess / 2 : 1);
    if (!near)
        anima_quat_normalise(out);
}

static inline anima_rot anima_rot_mul(anima_rot outer, anima_rot inner)
{
    const float *a = outer.q, *b = inner.q;
    return (anima_rot){{(a[3] * b[0] + a[0] * b[3]) + (a[1] * b[2] - a[2] * b[1]),
                        (a[3] * b[1] + a[1] * b[3]) + (a[2] * b[0] - a[0] * b[2]),
                        (a[3] * b[2] + a[2] * b[3]) + (a[0] * b[1] - a[1] * b[0]),
                        (a[3] * b[3] - a[0] * b[0]) - (a[1] * b[1] + a[2] * b[2])}};
}

static inline anima_rot anima_rot_inverse(anima_rot a)
{
    return (anima_rot){{-a.q[0], -a.q[1], -a.q[2], a.q[3]}};
}

/* The rotation as it looks in a mirror that reverses X. */
static inline anima_rot anima_rot_reflect(anima_rot a)
{
    return (anima_rot){{a.q[0], -a.q[1], -a.q[2], a.q[3]}};
}

static inline anima_vec anima_rot_apply(anima_rot a, anima_vec vector)
{
    anima_vec axis = anima_vec_of(a.q), once = anima_vec_cross(axis, vector);
    anima_vec half = anima_vec_add(anima_vec_scale(once, a.q[3]), anima_vec_cross(axis, once));
    return anima_vec_add(vector, anima_vec_scale(half, 2));
}

/* The axis has length 1, unless the angle is 0. */
static inline anima_rot anima_rot_about(anima_vec axis, double radians)
{
    anima_rot rotation;
    anima_quat_about(axis.v, radians, rotation.q);
    return rotation;
}

static inline anima_rot anima_rot_between(anima_vec from, anima_vec to)
{
    anima_rot between;
    anima_quat_between(from.v, to.v, between.q);
    return between;
}

/* The rotation by which a split matrix carries the axes of other rotations. If the matrix mirrors,
 * that is the rotation of its negative. */
static inline anima_rot anima_split_rotation(const anima_transform *split)
{
    anima_rot rotation = anima_rot_of(split->r);
    return split->s[0] < 0 ? anima_rot_mul(rotation, (anima_rot){{1, 0, 0, 0}}) : rotation;
}

static inline anima_rot anima_affine_rotation(const anima_affine *affine)
{
    anima_transform split = anima_affine_split(affine);
    return anima_split_rotation(&split);
}

#endif
