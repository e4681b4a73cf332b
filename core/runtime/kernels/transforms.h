/* Vectors, quaternions and transforms over `wide`: each lane has one of its own. Part of kernels.c.
 */
#ifndef ANIMA_RUNTIME_TRANSFORMS_H
#define ANIMA_RUNTIME_TRANSFORMS_H

#include "core/runtime/kernels/columns.h"

typedef struct {
    wide x, y, z;
} wide_vector;

typedef struct {
    wide x, y, z, w;
} wide_quat;

typedef struct {
    wide_vector t;
    wide_quat r;
    wide_vector s;
} wide_transform;

/* These two move each lane's anima_transform from or to a row of its own. */
WIDE_INLINE wide_transform gather_transform(const float *rows, size_t row_size)
{
    wide t[4], r[4], s[4];
    gather_four(rows, row_size, 0, t);
    gather_four(rows, row_size, ANIMA_AT_ROTATION, r);
    gather_four(rows, row_size, ANIMA_AT_SCALE - 1, s);
    return (wide_transform){{t[0], t[1], t[2]}, {r[0], r[1], r[2], r[3]}, {s[1], s[2], s[3]}};
}

WIDE_INLINE void scatter_transform(float *rows, size_t row_size, const wide_transform *a)
{
    scatter_four(rows, row_size, 0, a->t.x, a->t.y, a->t.z, a->r.x);
    scatter_four(rows, row_size, 4, a->r.y, a->r.z, a->r.w, a->s.x);
    scatter_four(rows, row_size, 6, a->r.w, a->s.x, a->s.y, a->s.z);
}

WIDE_INLINE wide_vector minus(wide_vector a, wide_vector b)
{
    return (wide_vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

WIDE_INLINE wide_vector plus(wide_vector a, wide_vector b)
{
    return (wide_vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

WIDE_INLINE wide_vector times(wide_vector a, wide_vector b)
{
    return (wide_vector){a.x * b.x, a.y * b.y, a.z * b.z};
}

WIDE_INLINE wide_vector scaled(wide_vector a, wide factor)
{
    return (wide_vector){a.x * factor, a.y * factor, a.z * factor};
}

WIDE_INLINE wide dot(wide_vector a, wide_vector b)
{
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

WIDE_INLINE wide_vector cross(wide_vector a, wide_vector b)
{
    return (wide_vector){a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

WIDE_INLINE wide_vector pick_vector(mask m, wide_vector yes, wide_vector no)
{
    return (wide_vector){pick(m, yes.x, no.x), pick(m, yes.y, no.y), pick(m, yes.z, no.z)};
}

WIDE_INLINE wide_quat pick_quat(mask m, wide_quat yes, wide_quat no)
{
    return (wide_quat){pick(m, yes.x, no.x), pick(m, yes.y, no.y), pick(m, yes.z, no.z),
                       pick(m, yes.w, no.w)};
}

WIDE_INLINE wide_quat quat_identity(void)
{
    return (wide_quat){splat(0), splat(0), splat(0), splat(1)};
}

WIDE_INLINE wide_quat quat_scaled(wide_quat q, wide factor)
{
    return (wide_quat){q.x * factor, q.y * factor, q.z * factor, q.w * factor};
}

WIDE_INLINE wide_quat quat_minus(wide_quat a, wide_quat b)
{
    return (wide_quat){a.x - b.x, a.y - b.y, a.z - b.z, a.w - b.w};
}

WIDE_INLINE wide quat_dot(wide_quat a, wide_quat b)
{
    return (a.x * b.x + a.y * b.y) + (a.z * b.z + a.w * b.w);
}

WIDE_INLINE wide_quat quat_inverse(wide_quat q)
{
    return (wide_quat){-q.x, -q.y, -q.z, q.w};
}

/* The rotation that applies b first and then a. */
WIDE_INLINE wide_quat quat_product(wide_quat a, wide_quat b)
{
    return (wide_quat){(a.w * b.x + a.x * b.w) + (a.y * b.z - a.z * b.y),
                       (a.w * b.y + a.y * b.w) + (a.z * b.x - a.x * b.z),
                       (a.w * b.z + a.z * b.w) + (a.x * b.y - a.y * b.x),
                       (a.w * b.w - a.x * b.x) - (a.y * b.y + a.z * b.z)};
}

/* For a length that only roundings have moved from 1, one step of Newton's method is enough. */
WIDE_INLINE wide_quat renormalised(wide_quat q)
{
    return quat_scaled(q, 1.5F - 0.5F * quat_dot(q, q));
}

WIDE_INLINE wide_vector rotated(wide_quat q, wide_vector v)
{
    wide_vector axis = {q.x, q.y, q.z}, across = cross(axis, v);
    across = plus(across, across);
    return plus(v, plus(scaled(across, q.w), cross(axis, across)));
}

/* Slerp, about the middle of the arc. With h for half of the arc's angle and u = 2·share - 1, it
 * needs cos(u·h) and sin(u·h) / sin(h). Both are power series in the haversine (1 - cos(h)) / 2,
 * whose coefficients depend on the share alone. These counts of terms are good to 1e-7: on any arc,
 * and on one whose haversine is at most ANIMA_SHORT_ARC. */
enum { SLERP_TERMS = 7, SHORT_SLERP_TERMS = 3 };

typedef struct {
    float cosine[SLERP_TERMS], sine[SLERP_TERMS];
} slerp_series;

WIDE_INLINE void start_series(slerp_series *series, float share, int terms)
{
    float u = 2 * share - 1, square = u * u;
    series->cosine[0] = 1;
    series->sine[0] = u;
#pragma GCC unroll 8
    for (int term = 1; term < terms; term++) {
        float k = (float)term;
        series->cosine[term] =
            series->cosine[term - 1] * (((k - 1) * (k - 1) - square) * (1 / ((k - 0.5F) * k)));
        series->sine[term] = series->sine[term - 1] * ((k * k - square) * (1 / ((k + 0.5F) * k)));
    }
}

WIDE_INLINE wide sum_series(const float c[SLERP_TERMS], wide y, int terms)
{
    wide square = y * y, rest = c[1] + c[2] * y;
    if (terms == SLERP_TERMS)
        rest = rest + square * ((c[3] + c[4] * y) + square * (c[5] + c[6] * y));
    return c[0] + y * rest;
}

/* The shorter arc from one rotation to another, with h for half of its angle. */
typedef struct {
    wide_quat chord;
    wide haversine, secant; /* (1 - cos(h)) / 2, and 1 / cos(h) */
} wide_arc;

/* The same rotation, with its numbers negated in the lanes where `side` is negative. */
WIDE_INLINE wide_quat on_side(wide_quat q, wide side)
{
    return quat_scaled(q, pick(less(side, splat(0)), splat(-1), splat(1)));
}

WIDE_INLINE wide_arc arc_between(wide_quat a, wide_quat b)
{
    wide_quat chord = quat_minus(on_side(b, quat_dot(a, b)), a);
    wide cosine = root_of(1.0F - 0.25F * quat_dot(chord, chord));
    return (wide_arc){chord, 0.5F - 0.5F * cosine, 1.0F / cosine};
}

/* Gives exactly a if the arc has no length. */
WIDE_INLINE wide_quat slerp(wide_quat a, wide_arc arc, const slerp_series *series, int terms)
{
    wide outward = sum_series(series->cosine, arc.haversine, terms) * arc.secant;
    wide along = 0.5F * (sum_series(series->sine, arc.haversine, terms) + outward);
    return (wide_quat){a.x * outward + arc.chord.x * along, a.y * outward + arc.chord.y * along,
                       a.z * outward + arc.chord.z * along, a.w * outward + arc.chord.w * along};
}

#endif
