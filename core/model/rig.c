/* Poses a rig in model space. */
#include "core/model/rig.h"

/* Whether a scale is the same on each axis, but for the rounding that exporters leave in it. */
static bool is_even(const float scale[3])
{
    return fabsf(scale[1] - scale[0]) + fabsf(scale[2] - scale[0]) <= 1e-6F * scale[0];
}

/* Under an even scale, rotations and scales simply multiply. That is quicker than splitting the
 * matrix, and keeps the rotation of a joint that is scaled to nothing. */
static void compose(const anima_transform *parent, const anima_transform *local,
                    const anima_affine *matrix, anima_transform *out)
{
    anima_quat_multiply(parent->r, local->r, out->r);
    anima_quat_normalise(out->r);
    for (int i = 0; i < 3; i++) {
        out->t[i] = anima_finite(matrix->m[i][3]);
        out->s[i] = anima_finite((double)parent->s[i] * local->s[i]);
    }
}

void anima_rig_to_model_space(const anima_rig *rig, const anima_transform *local,
                              anima_affine *scratch, anima_transform *model_space)
{
    const anima_transform origin = ANIMA_IDENTITY;
    uint32_t uneven_end = 0; /* the joints before this one lie below an uneven scale */
    for (uint32_t i = 0; i < rig->joint_count; i++) {
        int32_t parent = rig->joints[i].parent;
        if (parent < 0)
            scratch[i] = anima_affine_from(&local[i]);
        else
            anima_affine_extend(&scratch[parent], &local[i], &scratch[i]);
        const float *scale = local[i].s;
        if (i < uneven_end || scale[0] < 0 || scale[1] < 0 || scale[2] < 0)
            model_space[i] = anima_affine_split(&scratch[i]);
        else
            compose(parent < 0 ? &origin : &model_space[parent], &local[i], &scratch[i],
                    &model_space[i]);
        if (i >= uneven_end && !is_even(scale))
            uneven_end = rig->joints[i].subtree_end;
    }
}

anima_affine anima_rig_rest(const anima_rig *rig, int32_t joint)
{
    anima_affine rest = anima_affine_from(&ANIMA_IDENTITY);
    for (; joint >= 0; joint = rig->joints[joint].parent) {
        anima_affine outer = anima_affine_from(&rig->joints[joint].rest);
        rest = anima_affine_multiply(&outer, &rest);
    }
    return rest;
}

anima_affine anima_rig_posed(const anima_rig *rig, const anima_transform *local, int32_t joint,
                             int32_t ancestor)
{
    if (joint == ancestor)
        return anima_affine_from(&ANIMA_IDENTITY);
    anima_affine whole = anima_affine_from(&local[joint]);
    for (int32_t up = rig->joints[joint].parent; up != ancestor; up = rig->joints[up].parent) {
        anima_affine parent = anima_affine_from(&local[up]);
        whole = anima_affine_multiply(&parent, &whole);
    }
    return whole;
}

void anima_rig_neutral_frame(const anima_rig *rig, int32_t joint, float rotation[4])
{
    const float ahead[4] = {0, 0, 0, 1}, about_turn[4] = {0, 1, 0, 0};
    anima_affine rest = anima_rig_rest(rig, joint);
    anima_transform split = anima_affine_split(&rest);
    anima_quat_multiply(rig->faces_back ? about_turn : ahead, split.r, rotation);
}
