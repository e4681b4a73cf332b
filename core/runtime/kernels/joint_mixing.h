/* Kernels that sample and blend poses. Each lane is a joint of one avatar. Part of kernels.c.
 *
 * They work on every vector that has a lane in `parts`. Only `apply_joints` spares the other lanes
 * of such a vector, since no other writes to memory that outlasts the mixing. */
#ifndef ANIMA_RUNTIME_JOINT_MIXING_H
#define ANIMA_RUNTIME_JOINT_MIXING_H

#include "core/runtime/kernels/transforms.h"

/* Goes through the vectors of one path that have a lane in `parts`. */
#define EACH_JOINT_VECTOR(pack, lane, parts, path)                                                 \
    for (size_t pack = 0, end = (parts)->pack_count; (pack) < end; (pack)++)                       \
        EACH_VECTOR (lane)                                                                         \
            if ((parts)->lanes[path][pack] >> (lane)&ALL_LANES)

/* Translations and scales are treated alike. */
#define EACH_VECTOR_PATH(path)                                                                     \
    _Pragma("GCC unroll 2") for (anima_track_path path = ANIMA_TRANSLATION; (path) <= ANIMA_SCALE; \
                                 (path) += ANIMA_SCALE - ANIMA_TRANSLATION)

/* The next four read and write a part whose numbers lie ANIMA_PACK floats apart. */
WIDE_INLINE wide_vector load_vector(const float *at)
{
    return (wide_vector){load(at), load(at + ANIMA_PACK), load(at + 2 * (size_t)ANIMA_PACK)};
}

WIDE_INLINE void store_vector(float *at, wide_vector v)
{
    store(at, v.x);
    store(at + ANIMA_PACK, v.y);
    store(at + 2 * (size_t)ANIMA_PACK, v.z);
}

WIDE_INLINE wide_quat load_quat(const float *at)
{
    wide_vector v = load_vector(at);
    return (wide_quat){v.x, v.y, v.z, load(at + 3 * (size_t)ANIMA_PACK)};
}

WIDE_INLINE void store_quat(float *at, wide_quat q)
{
    store_vector(at, (wide_vector){q.x, q.y, q.z});
    store(at + 3 * (size_t)ANIMA_PACK, q.w);
}

WIDE_INLINE wide_vector lerp(wide_vector a, wide_vector b, float share)
{
    return plus(a, scaled(minus(b, a), splat(share)));
}

WIDE_INLINE const float *rows_at(const anima_joint_sampling *job, const uint32_t *starts,
                                 anima_track_path path, size_t pack)
{
    return job->values + starts[path * job->packs_per_path + pack];
}

WIDE_INLINE wide_arc baked_arc(const float *from, const float *to, bool is_plain)
{
    wide secant = load(from + (size_t)ANIMA_ARC_SECANT * ANIMA_PACK);
    wide_quat goal = is_plain ? load_quat(to) : on_side(load_quat(to), secant);
    return (wide_arc){quat_minus(goal, load_quat(from)),
                      load(from + (size_t)ANIMA_ARC_HAVERSINE * ANIMA_PACK),
                      is_plain ? secant : magnitude(secant)};
}

WIDE_INLINE void sample_rotations(const anima_joint_sampling *job, const anima_joint_parts *parts,
                                  anima_group_pose *pose, bool is_plain)
{
    int terms = is_plain ? SHORT_SLERP_TERMS : SLERP_TERMS;
    slerp_series series;
    start_series(&series, job->share, terms);
    EACH_JOINT_VECTOR (pack, lane, parts, ANIMA_ROTATION) {
        const float *from = rows_at(job, job->from, ANIMA_ROTATION, pack) + lane;
        const float *to = rows_at(job, job->to, ANIMA_ROTATION, pack) + lane;
        wide_quat q = load_quat(from);
        store_quat(anima_pose_rows(pose, ANIMA_ROTATION, pack) + lane,
                   from == to ? q : slerp(q, baked_arc(from, to, is_plain), &series, terms));
    }
}

static void sample_joints(const anima_joint_sampling *given, const anima_joint_parts *parts,
                          anima_group_pose *pose)
{
    const anima_joint_sampling job = *given;
    if (job.has_odd_arcs)
        sample_rotations(&job, parts, pose, false);
    else
        sample_rotations(&job, parts, pose, true);
    EACH_VECTOR_PATH (path)
        EACH_JOINT_VECTOR (pack, lane, parts, path)
            store_vector(anima_pose_rows(pose, path, pack) + lane,
                         lerp(load_vector(rows_at(&job, job.from, path, pack) + lane),
                              load_vector(rows_at(&job, job.to, path, pack) + lane), job.share));
}

static void blend_joints(anima_group_pose *pose, anima_group_pose *toward,
                         const anima_joint_parts *parts, float share)
{
    slerp_series series;
    start_series(&series, share, SLERP_TERMS);
    /* Measuring an arc is a long chain of steps. In a loop of their own, several overlap. */
    wide_arc arcs[ANIMA_GROUP_JOINTS / ANIMA_LANES], *arc = arcs;
    EACH_JOINT_VECTOR (pack, lane, parts, ANIMA_ROTATION)
        *arc++ = arc_between(load_quat(anima_pose_rows(pose, ANIMA_ROTATION, pack) + lane),
                             load_quat(anima_pose_rows(toward, ANIMA_ROTATION, pack) + lane));
    EACH_VECTOR_PATH (path) {
        EACH_JOINT_VECTOR (pack, lane, parts, path) {
            float *at = anima_pose_rows(pose, path, pack) + lane;
            wide_vector goal = load_vector(anima_pose_rows(toward, path, pack) + lane);
            store_vector(at, lerp(load_vector(at), goal, share));
        }
    }
    arc = arcs;
    EACH_JOINT_VECTOR (pack, lane, parts, ANIMA_ROTATION) {
        float *at = anima_pose_rows(pose, ANIMA_ROTATION, pack) + lane;
        store_quat(at, slerp(load_quat(at), *arc++, &series, SLERP_TERMS));
    }
}

static void subtract_joints(anima_group_pose *pose, anima_group_pose *first,
                            const anima_joint_parts *parts)
{
    EACH_VECTOR_PATH (path) {
        EACH_JOINT_VECTOR (pack, lane, parts, path) {
            float *at = anima_pose_rows(pose, path, pack) + lane;
            wide_vector origin = load_vector(anima_pose_rows(first, path, pack) + lane);
            store_vector(at, minus(load_vector(at), origin));
        }
    }
    EACH_JOINT_VECTOR (pack, lane, parts, ANIMA_ROTATION) {
        float *at = anima_pose_rows(pose, ANIMA_ROTATION, pack) + lane;
        wide_quat origin = load_quat(anima_pose_rows(first, ANIMA_ROTATION, pack) + lane);
        store_quat(at, quat_product(quat_inverse(origin), load_quat(at)));
    }
}

WIDE_INLINE mask lanes_of(const anima_joint_parts *parts, anima_track_path path, size_t pack,
                          size_t lane)
{
    return mask_of(parts->lanes[path][pack] >> lane & ALL_LANES);
}

WIDE_INLINE wide_transform load_transform(const float *at)
{
    return (wide_transform){load_vector(at), load_quat(at + (size_t)ANIMA_AT_ROTATION * ANIMA_PACK),
                            load_vector(at + (size_t)ANIMA_AT_SCALE * ANIMA_PACK)};
}

/* What an application makes of a transform, in all three parts: its rotation only if it `turns`. */
WIDE_INLINE wide_transform mixed_over(const anima_joint_application *job, wide_transform base,
                                      wide_transform own, bool turns, const slerp_series *series)
{
    if (turns && job->weight < 1) {
        wide_quat from = job->additive ? quat_identity() : base.r;
        own.r = slerp(from, arc_between(from, own.r), series, SLERP_TERMS);
    }
    if (!job->additive)
        return (wide_transform){lerp(base.t, own.t, job->weight), own.r,
                                lerp(base.s, own.s, job->weight)};
    return (wide_transform){plus(base.t, scaled(own.t, splat(job->weight))),
                            renormalised(quat_product(base.r, own.r)),
                            plus(base.s, scaled(own.s, splat(job->weight)))};
}

WIDE_INLINE void raise_share(float *shares, bool from_rest, mask lanes, float by)
{
    wide share = from_rest ? splat(0) : load(shares);
    store(shares, pick(lanes, mix(share, splat(1), splat(by)), share));
}

WIDE_INLINE void count_taken(const anima_joint_application *job, size_t joint, bool from_rest,
                             mask lanes)
{
    if (!job->taken.by_any)
        return;
    raise_share(&job->taken.by_any[joint], from_rest, lanes, job->additive ? 0 : job->weight);
    raise_share(&job->taken.by_actions[joint], from_rest, lanes, job->action_weight);
}

/* `replaces` says that the job's weight is 1, and that it is not additive. */
WIDE_INLINE void apply_vector(const anima_joint_application *job, size_t pack, size_t lane,
                              bool from_rest, bool replaces, const slerp_series *series)
{
    float *rows = (float *)&job->local[pack * ANIMA_PACK + lane];
    wide_transform base = from_rest ? load_transform(&job->rest[pack].pack.rows[0][lane])
                                    : gather_transform(rows, ANIMA_TRANSFORM_FLOATS);
    wide_transform own = load_transform(&job->pose->packs[pack].rows[0][lane]);
    mask turned = lanes_of(job->parts, ANIMA_ROTATION, pack, lane);
    if (!replaces)
        own = mixed_over(job, base, own, bits_of(turned) != 0, series);
    own.t = pick_vector(lanes_of(job->parts, ANIMA_TRANSLATION, pack, lane), own.t, base.t);
    own.r = pick_quat(turned, own.r, base.r);
    own.s = pick_vector(lanes_of(job->parts, ANIMA_SCALE, pack, lane), own.s, base.s);
    scatter_transform(rows, ANIMA_TRANSFORM_FLOATS, &own);
    count_taken(job, pack * ANIMA_PACK + lane, from_rest, turned);
}

WIDE_INLINE void copy_rest(const anima_joint_application *job, size_t pack, size_t lane)
{
    memcpy(&job->local[pack * ANIMA_PACK + lane], &job->rest[pack].transforms[lane],
           ANIMA_LANES * sizeof *job->local);
    count_taken(job, pack * ANIMA_PACK + lane, true, mask_of(0));
}

static void apply_joints(const anima_joint_application *given)
{
    const anima_joint_application job = *given;
    const anima_joint_parts *parts = job.parts;
    bool replaces = job.weight == 1 && !job.additive;
    slerp_series series;
    if (!replaces)
        start_series(&series, job.weight, SLERP_TERMS);
    for (size_t pack = 0; pack < parts->pack_count; pack++) {
        if (job.upcoming)
            anima_prefetch_range(&job.upcoming[pack * ANIMA_PACK], 0, sizeof(anima_pose_pack));
        unsigned lanes = parts->lanes[0][pack] | parts->lanes[1][pack] | parts->lanes[2][pack];
        for (size_t lane = 0; lane < ANIMA_PACK; lane += ANIMA_LANES) {
            bool has_parts = lanes >> lane & ALL_LANES;
            if (has_parts && job.rest && replaces)
                apply_vector(&job, pack, lane, true, true, NULL);
            else if (has_parts)
                apply_vector(&job, pack, lane, job.rest != NULL, replaces, &series);
            else if (job.rest)
                copy_rest(&job, pack, lane);
        }
    }
}

#endif
