/* Translation, rotation and scale, in glTF's space: right-handed, Y up, metres. */
#ifndef ANIMA_MODEL_TRANSFORM_H
#define ANIMA_MODEL_TRANSFORM_H

#include <float.h>
#include <math.h>
#include <stdbool.h>

typedef struct {
    float t[3];
    float r[4]; /* a unit quaternion, x y z w */
    float s[3];
} anima_transform;

#define ANIMA_IDENTITY ((anima_transform){.r = {0, 0, 0, 1}, .s = {1, 1, 1}})

/* A transform as a matrix, which can also hold the shear that a rotation under an uneven scale
 * makes. It uses doubles, so that a prop can be picked up and put down for hours without
 * drifting. */
typedef struct {
    double m[3][4]; /* rows; the last column is the translation */
} anima_affine;

/* The nearest finite float; 0 for a NaN. */
static inline float anima_finite(double x)
{
    if (fabs(x) <= FLT_MAX)
        return (float)x;
    return isnan(x) ? 0 : (float)copysign(FLT_MAX, x);
}

anima_affine anima_affine_from(const anima_transform *transform);

/* The product that applies `inner` first and then `outer`. */
anima_affine anima_affine_multiply(const anima_affine *outer, const anima_affine *inner);

/* As anima_affine_multiply, but quicker when the inner transform is not yet a matrix. */
void anima_affine_extend(const anima_affine *restrict outer, const anima_transform *inner,
                         anima_affine *restrict product);

/* Returns false and leaves `inverse` alone if the matrix flattens space. */
bool anima_affine_invert(const anima_affine *affine, anima_affine *inverse);

/* Moves a point, or with `is_point` false a direction. Always finite; `out` may be `vector`. */
void anima_affine_apply(const anima_affine *affine, const float vector[3], bool is_point,
                        float out[3]);

/* The nearest translation, rotation and scale; always finite. A mirror shows as a negative x. */
anima_transform anima_affine_split(const anima_affine *affine);

/* Quaternions. `out` may be one of the inputs. */
void anima_quat_multiply(const float outer[4], const float inner[4], float out[4]);
void anima_quat_invert(const float q[4], float out[4]); /* q must have length 1 */
void anima_quat_normalise(float q[4]);                  /* a zero q becomes the identity */
void anima_quat_slerp(const float a[4], const float b[4], float share,
                      float out[4]); /* along the shorter arc */
void anima_quat_rotate(const float q[4], const float vector[3], float out[3]);

/* The rotation by an angle about an axis of length 1. */
void anima_quat_about(const float axis[3], double radians, float out[4]);

/* The shortest rotation from one direction to another. Their lengths do not matter, and if either
 * has none it is the identity. */
void anima_quat_between(const float from[3], const float to[3], float out[4]);

#endif
