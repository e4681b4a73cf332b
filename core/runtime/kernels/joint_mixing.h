/* Kernels that sample and blend poses. Each lane is a joint of one avatar. Part of kernels.c.
 *
 * They work on every vector that has a lane in `parts`. Only `apply_joints` spares the other lanes
 * of such a vector, since no other writes to memory that outlasts the mixing. */
#ifndef ANIMA_RUNTIME_JOINT_MIXING_H
#define ANIMA_RUNTIME_JOINT_MIXING_H

#include "core/runtime/kernels/columns.h"
#include "core/runtime/kernels/quaternions.h"

/* Goes through the vectors of one path that have a lane in `parts`, with `joint` as the first joint
 * of each. */
#define EACH_JOINT_VECTOR(joint, parts, path)                                                      \
    for (size_t word = 0; word < ANIMA_PATH_WORDS; word++)                                         \
        for (uint64_t left = (parts)->words[(path)*ANIMA_PATH_WORDS + word], (joint);              \
             left && ((joint) = 64 * word + first_vector(left), true);                             \
             left &= ~((uint64_t)ALL_LANES << (joint) % 64))

WIDE_INLINE size_t first_vector(uint64_t bits)
{
    return (size_t)__builtin_ctzll(bits) / ANIMA_LANES * ANIMA_LANES;
}

WIDE_INLINE mask parts_from(const anima_joint_parts *parts, anima_track_path path, size_t joint)
{
    uint64_t word = parts->words[path * ANIMA_PATH_WORDS + joint / 64];
    return mask_of((unsigned)(word >> joint % 64) & ALL_LANES);
}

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

WIDE_INLINE wide_vector minus(wide_vector a, wide_vector b)
{
    return (wide_vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

WIDE_INLINE wide_vector lerp(wide_vector a, wide_vector b, float share)
{
    return plus(a, scaled(minus(b, a), splat(share)));
}

/* Translations and scales are treated alike. */
#define EACH_VECTOR_PATH(path)                                                                     \
    _Pragma("GCC unroll 2") for (anima_track_path path = ANIMA_TRANSLATION; (path) <= ANIMA_SCALE; \
                                 (path) += ANIMA_SCALE - ANIMA_TRANSLATION)

/* A vector's rows at one key. */
WIDE_INLINE const float *rows_at(const anima_joint_sampling *job, const uint32_t *starts,
                                 anima_track_path path, size_t joint)
{
    return job->values + starts[path * job->packs_per_path + joint / ANIMA_PACK] +
           joint % ANIMA_PACK;
}

WIDE_INLINE wide_arc baked_arc(const float *from, const float *to)
{
    wide secant = load(from + (size_t)ANIMA_ARC_SECANT * ANIMA_PACK);
    return (wide_arc){chord_to(load_quat(from), load_quat(to), secant),
                      load(from + (size_t)ANIMA_ARC_HAVERSINE * ANIMA_PACK), magnitude(secant)};
}

static void sample_joints(const anima_joint_sampling *given, const anima_joint_parts *parts,
                          anima_group_pose *pose)
{
    const anima_joint_sampling job = *given;
    slerp_series series = series_for(job.share);
    EACH_VECTOR_PATH (path) {
        EACH_JOINT_VECTOR (joint, parts, path) {
            const float *from = rows_at(&job, job.from, path, joint);
            const float *to = rows_at(&job, job.to, path, joint);
            store_vector(anima_pose_lane(pose, path, joint),
                         lerp(load_vector(from), load_vector(to), job.share));
        }
    }
    EACH_JOINT_VECTOR (joint, parts, ANIMA_ROTATION) {
        const float *from = rows_at(&job, job.from, ANIMA_ROTATION, joint);
        const float *to = rows_at(&job, job.to, ANIMA_ROTATION, joint);
        wide_quat q = load_quat(from);
        store_quat(anima_pose_lane(pose, ANIMA_ROTATION, joint),
                   from == to ? q : slerp(q, baked_arc(from, to), &series));
    }
}

static void blend_joints(anima_group_pose *pose, anima_group_pose *toward,
                         const anima_joint_parts *parts, float share)
{
    /* Measuring an arc is a long chain of steps. In a loop of their own, several overlap. */
    wide_arc arcs[ANIMA_GROUP_JOINTS / ANIMA_LANES], *arc = arcs;
    EACH_JOINT_VECTOR (joint, parts, ANIMA_ROTATION)
        *arc++ = arc_between(load_quat(anima_pose_lane(pose, ANIMA_ROTATION, joint)),
                             load_quat(anima_pose_lane(toward, ANIMA_ROTATION, joint)));
    slerp_series series = series_for(share);
    EACH_VECTOR_PATH (path) {
        EACH_JOINT_VECTOR (joint, parts, path) {
            float *at = anima_pose_lane(pose, path, joint);
            wide_vector goal = load_vector(anima_pose_lane(toward, path, joint));
            store_vector(at, lerp(load_vector(at), goal, share));
        }
    }
    arc = arcs;
    EACH_JOINT_VECTOR (joint, parts, ANIMA_ROTATION) {
        float *at = anima_pose_lane(pose, ANIMA_ROTATION, joint);
        store_quat(at, slerp(load_quat(at), *arc++, &series));
    }
}

static void subtract_joints(anima_group_pose *pose, anima_group_pose *first,
                            const anima_joint_parts *parts)
{
    EACH_VECTOR_PATH (path)
        EACH_JOINT_VECTOR (joint, parts, path) {
            float *at = anima_pose_lane(pose, path, joint);
            store_vector(at,
                         minus(load_vector(at), load_vector(anima_pose_lane(first, path, joint))));
        }
    EACH_JOINT_VECTOR (joint, parts, ANIMA_ROTATION) {
        float *at = anima_pose_lane(pose, ANIMA_ROTATION, joint);
        wide_quat origin = load_quat(anima_pose_lane(first, ANIMA_ROTATION, joint));
        store_quat(at, quat_product(quat_inverse(origin), load_quat(at)));
    }
}

WIDE_INLINE void apply_vectors(const anima_joint_application *job, anima_track_path path)
{
    /* Four numbers are moved at a time: a translation with the one after it, and a scale with the
     * one before it. */
    size_t first = path == ANIMA_SCALE, column = path == ANIMA_SCALE ? ANIMA_AT_SCALE - 1 : 0;
    EACH_JOINT_VECTOR (joint, job->parts, path) {
        float *rows = (float *)&job->local[joint];
        wide four[4], *own = &four[first];
        gather_four(rows, ANIMA_TRANSFORM_FLOATS, column, four);
        wide_vector base = {own[0], own[1], own[2]};
        wide_vector v = load_vector(anima_pose_lane(job->pose, path, joint));
        if (job->additive)
            v = plus(base, scaled(v, splat(job->weight)));
        else if (job->weight < 1)
            v = lerp(base, v, job->weight);
        v = pick_vector(parts_from(job->parts, path, joint), v, base);
        own[0] = v.x, own[1] = v.y, own[2] = v.z;
        scatter_four(rows, ANIMA_TRANSFORM_FLOATS, column, four[0], four[1], four[2], four[3]);
    }
}

WIDE_INLINE void raise_share(float *shares, mask lanes, float by)
{
    wide share = load(shares);
    store(shares, pick(lanes, mix(share, splat(1), splat(by)), share));
}

WIDE_INLINE void apply_rotations(const anima_joint_application *job)
{
    slerp_series series = job->weight < 1 ? series_for(job->weight) : (slerp_series){0};
    EACH_JOINT_VECTOR (joint, job->parts, ANIMA_ROTATION) {
        float *rows = (float *)&job->local[joint];
        wide four[4];
        gather_four(rows, ANIMA_TRANSFORM_FLOATS, ANIMA_AT_ROTATION, four);
        wide_quat base = {four[0], four[1], four[2], four[3]};
        wide_quat q = load_quat(anima_pose_lane(job->pose, ANIMA_ROTATION, joint));
        if (job->weight < 1) {
            wide_quat from = job->additive ? quat_identity() : base;
            q = slerp(from, arc_between(from, q), &series);
        }
        if (job->additive)
            q = renormalised(quat_product(base, q));
        mask lanes = parts_from(job->parts, ANIMA_ROTATION, joint);
        q = pick_quat(lanes, q, base);
        scatter_four(rows, ANIMA_TRANSFORM_FLOATS, ANIMA_AT_ROTATION, q.x, q.y, q.z, q.w);
        if (job->taken.by_any) {
            raise_share(&job->taken.by_any[joint], lanes, job->weight);
            raise_share(&job->taken.by_actions[joint], lanes, job->action_weight);
        }
    }
}

static void apply_joints(const anima_joint_application *given)
{
    const anima_joint_application job = *given;
    apply_vectors(&job, ANIMA_TRANSLATION);
    apply_vectors(&job, ANIMA_SCALE);
    apply_rotations(&job);
}

#endif
