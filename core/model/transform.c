/* Arithmetic on affine matrices and quaternions. */
#include "core/model/transform.h"

#include "core/base/maths.h"
#include "core/model/spatial.h"

#include <string.h>

static inline anima_affine matrix_of(const anima_transform *transform)
{
    const float *t = transform->t, *s = transform->s;
    double x = transform->r[0], y = transform->r[1], z = transform->r[2], w = transform->r[3];

    /* A quaternion of floats is never quite of length 1, and the excess would show as scale. */
    double square = x * x + y * y + z * z + w * w, k = square > 0 ? 2 / square : 0;
    double xx = k * x * x, yy = k * y * y, zz = k * z * z;
    double xy = k * x * y, xz = k * x * z, yz = k * y * z;
    double wx = k * w * x, wy = k * w * y, wz = k * w * z;
    return (anima_affine){{{(1 - yy - zz) * s[0], (xy - wz) * s[1], (xz + wy) * s[2], t[0]},
                           {(xy + wz) * s[0], (1 - xx - zz) * s[1], (yz - wx) * s[2], t[1]},
                           {(xz - wy) * s[0], (yz + wx) * s[1], (1 - xx - yy) * s[2], t[2]}}};
}

anima_affine anima_affine_from(const anima_transform *transform)
{
    return matrix_of(transform);
}

static inline void multiply_row(const double by[4], const anima_affine *inner, double *restrict row)
{
    row[0] = by[0] * inner->m[0][0] + by[1] * inner->m[1][0] + by[2] * inner->m[2][0];
    row[1] = by[0] * inner->m[0][1] + by[1] * inner->m[1][1] + by[2] * inner->m[2][1];
    row[2] = by[0] * inner->m[0][2] + by[1] * inner->m[1][2] + by[2] * inner->m[2][2];
    row[3] = by[0] * inner->m[0][3] + by[1] * inner->m[1][3] + by[2] * inner->m[2][3] + by[3];
}

anima_affine anima_affine_multiply(const anima_affine *outer, const anima_affine *inner)
{
    anima_affine product;
    for (int row = 0; row < 3; row++)
        multiply_row(outer->m[row], inner, product.m[row]);
    return product;
}

void anima_affine_extend(const anima_affine *restrict outer, const anima_transform *inner,
                         anima_affine *restrict product)
{
    anima_affine matrix = matrix_of(inner);
    for (int row = 0; row < 3; row++)
        multiply_row(outer->m[row], &matrix, product->m[row]);
}

static double dot(const double a[3], const double b[3])
{
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}

static void cross(const double a[3], const double b[3], double out[3])
{
    out[0] = a[1] * b[2] - a[2] * b[1];
    out[1] = a[2] * b[0] - a[0] * b[2];
    out[2] = a[0] * b[1] - a[1] * b[0];
}

/* Normalises a vector and returns the length that it had. With no usable length it becomes zero. */
static double make_unit(double vector[3])
{
    double length = sqrt(dot(vector, vector));
    bool usable = length > 0 && isfinite(length);
    for (int i = 0; i < 3; i++)
        vector[i] = usable ? vector[i] * (1 / length) : 0;
    return length;
}

static void get_axes(const anima_affine *affine, double axes[3][3])
{
    for (int axis = 0; axis < 3; axis++)
        for (int row = 0; row < 3; row++)
            axes[axis][row] = affine->m[row][axis];
}

bool anima_affine_invert(const anima_affine *affine, anima_affine *inverse)
{
    double axes[3][3], translation[3] = {affine->m[0][3], affine->m[1][3], affine->m[2][3]};
    get_axes(affine, axes);
    anima_affine result;
    for (int row = 0; row < 3; row++)
        cross(axes[(row + 1) % 3], axes[(row + 2) % 3], result.m[row]);

    /* Judged against the axes' own lengths, so that small is not taken for flat. */
    double volume = dot(axes[0], result.m[0]);
    double box = sqrt(dot(axes[0], axes[0]) * dot(axes[1], axes[1]) * dot(axes[2], axes[2]));
    if (!(fabs(volume) > 1e-12 * box))
        return false;
    for (int row = 0; row < 3; row++) {
        for (int column = 0; column < 3; column++)
            result.m[row][column] /= volume;
        result.m[row][3] = -dot(result.m[row], translation);
        if (!isfinite(result.m[row][3]))
            return false;
    }
    *inverse = result;
    return true;
}

void anima_affine_apply(const anima_affine *affine, const float vector[3], bool is_point,
                        float out[3])
{
    double wide[3] = {vector[0], vector[1], vector[2]};
    for (int row = 0; row < 3; row++)
        out[row] = anima_finite(dot(affine->m[row], wide) + (is_point ? affine->m[row][3] : 0));
}

/* Gives directions to axes that were scaled to nothing, so that the rest still make a rotation. */
static void restore_lost_axes(double axes[3][3])
{
    int kept = 0;
    while (kept < 3 && dot(axes[kept], axes[kept]) == 0)
        kept++;
    if (kept == 3) {
        kept = 0;
        axes[0][0] = 1;
    }
    double *first = axes[kept], *second = axes[(kept + 1) % 3], *third = axes[(kept + 2) % 3];
    if (dot(second, second) == 0) {
        if (dot(third, third) > 0) {
            cross(third, first, second);
        } else {
            double hint[3] = {0};
            hint[fabs(first[(kept + 2) % 3]) < 0.9 ? (kept + 2) % 3 : kept] = 1;
            cross(hint, first, second);
        }
        make_unit(second);
    }
    if (dot(third, third) == 0) {
        cross(first, second, third);
        make_unit(third);
    }
}

/* Each branch computes the quaternion times its own largest component, which keeps the arithmetic
 * well conditioned. */
static void rotation_of(double axes[3][3], float rotation[4])
{
    double trace = axes[0][0] + axes[1][1] + axes[2][2];
    int i = axes[1][1] > axes[0][0] ? 1 : 0;
    i = axes[2][2] > axes[i][i] ? 2 : i;
    int j = (i + 1) % 3, k = (i + 2) % 3;
    if (trace > 0) {
        rotation[0] = (float)(axes[1][2] - axes[2][1]);
        rotation[1] = (float)(axes[2][0] - axes[0][2]);
        rotation[2] = (float)(axes[0][1] - axes[1][0]);
        rotation[3] = (float)(1 + trace);
    } else {
        rotation[i] = (float)(1 + axes[i][i] - axes[j][j] - axes[k][k]);
        rotation[j] = (float)(axes[i][j] + axes[j][i]);
        rotation[k] = (float)(axes[i][k] + axes[k][i]);
        rotation[3] = (float)(axes[j][k] - axes[k][j]);
    }
    anima_quat_normalise(rotation);
}

anima_transform anima_affine_split(const anima_affine *affine)
{
    anima_transform transform;
    double axes[3][3], normal[3];
    get_axes(affine, axes);
    for (int i = 0; i < 3; i++) {
        transform.t[i] = anima_finite(affine->m[i][3]);
        transform.s[i] = anima_finite(make_unit(axes[i]));
    }
    cross(axes[1], axes[2], normal);
    double volume = dot(axes[0], normal);
    if (volume == 0) {
        restore_lost_axes(axes);
    } else if (volume < 0) {
        transform.s[0] = -transform.s[0];
        for (int i = 0; i < 3; i++)
            axes[0][i] = -axes[0][i];
    }
    rotation_of(axes, transform.r);
    return transform;
}

void anima_quat_multiply(const float outer[4], const float inner[4], float out[4])
{
    anima_rot product = anima_rot_mul(anima_rot_of(outer), anima_rot_of(inner));
    memcpy(out, product.q, sizeof product.q);
}

void anima_quat_invert(const float q[4], float out[4])
{
    for (int i = 0; i < 3; i++)
        out[i] = -q[i];
    out[3] = q[3];
}

void anima_quat_normalise(float q[4])
{
    double x = q[0], y = q[1], z = q[2], w = q[3], square = (x * x + y * y) + (z * z + w * w);
    if (fabs(square - 1) < 2 * FLT_EPSILON)
        return;
    bool usable = square > 0 && isfinite(square);
    double scale = usable ? 1 / sqrt(square) : 0;
    for (int i = 0; i < 4; i++)
        q[i] = usable ? (float)(q[i] * scale) : (float)(i == 3);
}

void anima_quat_rotate(const float q[4], const float vector[3], float out[3])
{
    const double axis[3] = {q[0], q[1], q[2]}, wide[3] = {vector[0], vector[1], vector[2]};
    double once[3], twice[3];
    cross(axis, wide, once);
    cross(axis, once, twice);
    for (int i = 0; i < 3; i++)
        out[i] = anima_finite(wide[i] + 2 * (q[3] * once[i] + twice[i]));
}

void anima_quat_about(const float axis[3], double radians, float out[4])
{
    double sine = anima_sin(radians / 2);
    for (int i = 0; i < 3; i++)
        out[i] = (float)(axis[i] * sine);
    out[3] = (float)anima_cos(radians / 2);
}

void anima_quat_between(const float from[3], const float to[3], float out[4])
{
    double a[3] = {from[0], from[1], from[2]}, b[3] = {to[0], to[1], to[2]}, axis[3];
    make_unit(a);
    make_unit(b);
    cross(a, b, axis);
    double w = 1 + dot(a, b);
    if (w < 1e-12) { /* opposite, so half a turn about any axis across them will do */
        cross(a, fabs(a[1]) < 0.9 ? (const double[]){0, 1, 0} : (const double[]){0, 0, 1}, axis);
        w = 0;
    }
    for (int i = 0; i < 3; i++)
        out[i] = (float)axis[i];
    out[3] = (float)w;
    anima_quat_normalise(out);
}

/* From this cosine up, the series below is good to 1e-7. */
#define NEAR_COSINE 0.92F

/* sin(share * angle) / sin(angle), as a series in cos(angle) - 1. Exact at shares of 0 and 1. */
static inline float arc_weight(float share, float cosine)
{
    float square = share * share, gap = cosine - 1;
    float first = (square - 1) * (gap * (1.0F / 3)), second = (square - 4) * (gap * (1.0F / 10));
    float third = (square - 9) * (gap * (1.0F / 21)), fourth = (square - 16) * (gap * (1.0F / 36));
    return share + share * first * ((1 + second) + second * third * (1 + fourth));
}

/* What each end of an arc weighs at `share` of the way along it. */
typedef struct {
    float from, to;
} arc_weights;

/* A long arc is halved, twice at most. Its middle is (from + to) / (2 cos(angle / 2)). */
static arc_weights weigh_long_arc(float share, float cosine);

static inline arc_weights weigh_arc(float share, float cosine)
{
    if (cosine < NEAR_COSINE)
        return weigh_long_arc(share, cosine);
    return (arc_weights){arc_weight(1 - share, cosine), arc_weight(share, cosine)};
}

static arc_weights weigh_long_arc(float share, float cosine)
{
    float half_cosine = sqrtf((1 + cosine) / 2), middle = 0.5F / half_cosine;
    bool later = share >= 0.5F;
    arc_weights half = weigh_arc(later ? 2 * share - 1 : 2 * share, half_cosine);
    return later ? (arc_weights){half.from * middle, half.from * middle + half.to}
                 : (arc_weights){half.from + half.to * middle, half.to * middle};
}

void anima_quat_slerp(const float a[4], const float b[4], float share, float out[4])
{
    float cosine = (a[0] * b[0] + a[2] * b[2]) + (a[1] * b[1] + a[3] * b[3]), mixed[4];
    arc_weights weights = weigh_arc(share, fabsf(cosine));
    weights.to *= copysignf(1, cosine);
    for (int i = 0; i < 4; i++)
        mixed[i] = a[i] * weights.from + b[i] * weights.to;
    memcpy(out, mixed, sizeof mixed);
}
