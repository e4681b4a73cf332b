/* Works out where a skin's bind pose stands in model space. glTF does not say: exporters bind in
 * the space of the model, of the armature or of the mesh, and quantising a mesh scales and shifts
 * that space. */
#include "core/model/stance.h"

/* Shares of the humanoid's height up to its head. */
#define SAME_PLACE 0.01F
#define NEAR_THE_FLOOR 0.2F

/* The share by which two scales may differ and still be one. */
#define SAME_SCALE 0.01F

/* Directions of length 1 that are this far apart differ by 46 degrees. */
#define OTHER_DIRECTION 0.78F

/* A body under its own floor speaks against a space more than one that has walked away. */
#define DEPTH_WEIGHT 3.0F

/* The bind stance, as it would stand if it were bound in one space. */
typedef struct {
    anima_stance stance; /* in model space, at the size of the rest */
    anima_vec origin;    /* of that space */
    bool to_scale;       /* the space itself gave it that size */
    float misfit;        /* how unlike the rest it stands; INFINITY if the space is impossible */
} placement;

static float distance(anima_vec a, anima_vec b)
{
    return anima_vec_length(anima_vec_sub(a, b));
}

static anima_vec up_of(const anima_stance *stance)
{
    return anima_vec_unit(anima_stance_height(stance));
}

static float size_of(const anima_stance *stance)
{
    return anima_vec_length(anima_affine_column(&stance->of[stance->t_pose->root], 0));
}

static bool is_reversed(const anima_stance *stance)
{
    return anima_affine_mirrors(&stance->of[stance->t_pose->root]);
}

/* Whether one matrix takes every bone from `bind` to `rest`, so that the rest is no pose at all. */
static bool rests_as_bound(const anima_stance *bind, const anima_stance *rest)
{
    anima_affine inverse;
    if (!anima_affine_invert(&bind->of[bind->t_pose->root], &inverse))
        return true;
    anima_affine space = anima_affine_multiply(&rest->of[rest->t_pose->root], &inverse);
    float allowed = SAME_PLACE * anima_vec_length(anima_stance_height(rest));
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        if (anima_stance_has(rest, bone) &&
            distance(anima_affine_point(&space, anima_stance_at(bind, bone)),
                     anima_stance_at(rest, bone)) > allowed)
            return false;
    return true;
}

static float measure_misfit(const placement *placed, const anima_stance *rest)
{
    const anima_stance *bind = &placed->stance;
    anima_vec step = anima_vec_sub(anima_stance_base(rest), anima_stance_base(bind));
    float depth = fmaxf(0, -anima_vec_dot(step, up_of(bind)));
    float height = anima_vec_length(anima_stance_height(bind));
    return distance(up_of(bind), up_of(rest)) +
           distance(anima_stance_left(bind), anima_stance_left(rest)) +
           (anima_vec_length(step) + DEPTH_WEIGHT * depth) / height;
}

static placement place(const anima_stance *bind, const anima_stance *rest, anima_affine space)
{
    placement placed = {*bind, anima_affine_column(&space, 3), .misfit = INFINITY};
    anima_stance_move(&placed.stance, ANIMA_NO_BONE, &space);
    float growth = size_of(rest) / size_of(&placed.stance);
    placed.to_scale = fabsf(growth - 1) < SAME_SCALE;
    anima_transform resize = {.r = {0, 0, 0, 1}, .s = {growth, growth, growth}};
    anima_vec_store(anima_vec_scale(placed.origin, 1 - growth), resize.t);
    anima_affine matrix = anima_affine_from(&resize);
    anima_stance_move(&placed.stance, ANIMA_NO_BONE, &matrix);

    /* Only the rest can vouch for a body that does not stand along +Y. */
    anima_vec up = up_of(&placed.stance);
    bool vouched = distance(up, ANIMA_VEC(0, 1, 0)) < OTHER_DIRECTION ||
                   distance(up, up_of(rest)) < OTHER_DIRECTION;
    if (vouched && is_reversed(&placed.stance) == is_reversed(rest))
        placed.misfit = measure_misfit(&placed, rest);
    return placed;
}

/* A space of the right scale outranks any other. */
static void keep_better(placement *best, placement other)
{
    if (other.misfit < INFINITY &&
        (other.to_scale == best->to_scale ? other.misfit < best->misfit : other.to_scale))
        *best = other;
}

/* Whether its feet are near the floor of its space, or about as high as those of the rest. */
static bool is_grounded(const placement *placed, const anima_stance *rest)
{
    anima_vec base = anima_stance_base(&placed->stance), up = up_of(&placed->stance);
    float near = NEAR_THE_FLOOR * anima_vec_length(anima_stance_height(&placed->stance));
    float over_origin = anima_vec_dot(anima_vec_sub(base, placed->origin), up);
    float over_rest = anima_vec_dot(anima_vec_sub(base, anima_stance_base(rest)), up);
    return placed->to_scale && placed->misfit < INFINITY &&
           (fabsf(over_origin) < near || fabsf(over_rest) < near);
}

static placement place_by_nodes(const anima_rig *rig, const anima_stance *bind,
                                const anima_stance *rest)
{
    placement best = {.misfit = INFINITY};
    keep_better(&best, place(bind, rest, anima_rig_rest(rig, -1)));
    keep_better(&best, place(bind, rest, anima_rig_rest(rig, rig->bind_pose->mesh)));
    int32_t joint = anima_bind_pose_armature(rig);
    for (int tried = 0; joint >= 0 && tried < ANIMA_MAX_BIND_SPACES; tried++) {
        keep_better(&best, place(bind, rest, anima_rig_rest(rig, joint)));
        joint = rig->joints[joint].parent;
    }
    return best;
}

/* A root joint above the hips shows the space whatever that is, unless the pose has moved it. */
static placement place_by_root(const anima_rig *rig, const anima_stance *bind,
                               const anima_stance *rest)
{
    const anima_bind_pose *skin = rig->bind_pose;
    if (rig->joints[skin->top].bone)
        return (placement){.misfit = INFINITY};
    anima_affine root = anima_rig_rest(rig, skin->top);
    placement placed = place(bind, rest, anima_affine_multiply(&root, &skin->to_top));
    placed.origin = anima_affine_column(&root, 3);
    return placed;
}

anima_bind_space anima_stance_place_bind(const anima_rig *rig, const anima_stance *bind,
                                         const anima_stance *rest, anima_stance *placed)
{
    *placed = *rest;
    if (rests_as_bound(bind, rest))
        return ANIMA_BIND_SPACE_UNKNOWN;
    placement best = place_by_nodes(rig, bind, rest);
    if (!is_grounded(&best, rest)) {
        placement rooted = place_by_root(rig, bind, rest);
        if (is_grounded(&rooted, rest))
            best = rooted;
    }
    if (!(best.misfit < INFINITY))
        return ANIMA_BIND_SPACE_UNKNOWN;
    *placed = best.stance;
    return is_grounded(&best, rest) ? ANIMA_BIND_SPACE_KNOWN : ANIMA_BIND_SPACE_SHIFTED;
}
