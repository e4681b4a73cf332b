/* Mixes plays into an avatar's local joints.
 *
 * How the plays of a list divide a part of a joint depends only on which of them animate it. So the
 * parts that the same motions animate share one cell, and go through the kernels together. Clips of
 * one model tend to animate the same parts, and then one cell does for all. */
#include "core/runtime/plays/mixer_internal.h"

/* One group of joints, being mixed. */
typedef struct {
    const anima_mixing *mixing;
    const anima_kernels *kernels;
    uint32_t index, first_joint;
    size_t pack_count;
    bool unset; /* the local joints are yet to be put at rest */
    anima_mix_list list;
} group_mixer;

/* The scratch's poses. */
enum { MEAN, SAMPLED, FIRST_FRAME };

static const anima_joint_group *group_of(const group_mixer *m, const anima_motion *motion)
{
    return motion->joint_packs.groups ? motion->joint_packs.groups[m->index] : NULL;
}

static void unite(anima_joint_parts *restrict parts, const anima_joint_parts *restrict more)
{
#pragma GCC unroll 3
    for (size_t path = 0; path < ANIMA_JOINT_PATHS; path++)
        for (size_t pack = 0; pack < ANIMA_GROUP_PACKS; pack++)
            parts->lanes[path][pack] |= more->lanes[path][pack];
}

/* Keeps the parts that are in `others`, or else those that are not. */
static void narrow(anima_joint_parts *restrict parts, const anima_joint_parts *restrict others,
                   bool inside)
{
    uint16_t flip = inside ? 0 : UINT16_MAX;
#pragma GCC unroll 3
    for (size_t path = 0; path < ANIMA_JOINT_PATHS; path++)
        for (size_t pack = 0; pack < ANIMA_GROUP_PACKS; pack++)
            parts->lanes[path][pack] &= others->lanes[path][pack] ^ flip;
}

static bool find_first(const group_mixer *m, const anima_joint_parts *parts, anima_joint_part *part)
{
    for (uint32_t pack = 0; pack < m->pack_count; pack++) {
#pragma GCC unroll 3
        for (anima_track_path path = ANIMA_TRANSLATION; path <= ANIMA_SCALE; path++) {
            unsigned lanes = parts->lanes[path][pack];
            if (lanes) {
                *part = (anima_joint_part){
                    m->first_joint + pack * ANIMA_PACK + anima_next_lane(&lanes), path};
                return true;
            }
        }
    }
    return false;
}

static anima_joint_parts allowed_parts(const group_mixer *m, anima_slots roots)
{
    const anima_joint *joints = m->mixing->avatar->model->rig.joints;
    anima_joint_parts allowed = {0};
    for (uint32_t i = 0; i < roots.count; i++) {
        uint32_t root = roots.slots[i], end = joints[root].subtree_end;
        for (uint32_t joint = root > m->first_joint ? root : m->first_joint;
             joint < end && joint < m->first_joint + ANIMA_GROUP_JOINTS; joint++)
            anima_parts_add(&allowed, (anima_joint_part){joint, ANIMA_TRANSLATION});
    }
    for (size_t path = ANIMA_ROTATION; path < ANIMA_JOINT_PATHS; path++)
        memcpy(allowed.lanes[path], allowed.lanes[ANIMA_TRANSLATION], sizeof *allowed.lanes);
    return allowed;
}

static anima_joint_parts animated_parts(const group_mixer *m)
{
    const anima_mix_list *list = &m->list;
    anima_joint_parts parts = {.pack_count = m->pack_count};
    for (const anima_play *play = list->plays; play < list->plays + list->count; play++) {
        for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
            const anima_joint_group *group = group_of(m, anima_leaf(play, i).motion);
            if (group)
                unite(&parts, &group->animated);
        }
    }
    if (list->mask) {
        anima_joint_parts allowed = allowed_parts(m, list->mask->mask_joints);
        narrow(&parts, &allowed, true);
    }
    return parts;
}

static bool may_yield(const anima_play *play)
{
    return play->overlay && play->ending == ANIMA_END_YIELD;
}

/* How much of a part drives overwrite. The scratch has that only when a play may yield. */
static float driven_share(const group_mixer *m, anima_joint_part part)
{
    const float *of_joints = m->mixing->scratch->driven + m->mixing->avatar->model->row_size;
    return of_joints[ANIMA_JOINT_PATHS * (size_t)part.joint + part.path];
}

static void keep_equally_driven(const group_mixer *m, anima_joint_part part,
                                anima_joint_parts *parts)
{
    anima_joint_parts equal = {0};
    for (uint32_t i = 0; i < ANIMA_JOINT_PATHS * m->pack_count * ANIMA_PACK; i++) {
        anima_joint_part other = {m->first_joint + i / ANIMA_JOINT_PATHS,
                                  (anima_track_path)(i % ANIMA_JOINT_PATHS)};
        if (anima_parts_have(parts, other) && driven_share(m, other) == driven_share(m, part))
            anima_parts_add(&equal, other);
    }
    narrow(parts, &equal, true);
}

/* Keeps the parts that share their cell with `part`. */
static void keep_alike(const group_mixer *m, anima_joint_part part, anima_joint_parts *parts)
{
    const anima_mix_list *list = &m->list;
    bool yields = false;
    for (const anima_play *play = list->plays; play < list->plays + list->count; play++) {
        yields |= may_yield(play);
        for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
            const anima_joint_group *group = group_of(m, anima_leaf(play, i).motion);
            if (group)
                narrow(parts, &group->animated, anima_parts_have(&group->animated, part));
        }
    }
    if (yields)
        keep_equally_driven(m, part, parts);
}

/* One motion at one time. */
typedef struct {
    const anima_motion *motion;
    double time;
    anima_joint_sampling packed; /* its `values` are NULL if all tracks are loose */
    float pull;                  /* how far it moves the mean */
} sample;

static inline void locate(const group_mixer *m, const anima_motion *motion, double time, sample *s)
{
    const anima_joint_packs *packs = &motion->joint_packs;
    s->motion = motion;
    s->time = time;
    s->packed.values = packs->values;
    if (!packs->values)
        return;
    anima_key_position at = anima_locate_key(packs->times, packs->key_count, time);
    size_t per_key = (size_t)ANIMA_JOINT_PATHS * packs->packs_per_path;
    s->packed.from = packs->starts + at.key * per_key + m->first_joint / ANIMA_PACK;
    s->packed.to = s->packed.from + (at.share > 0 ? per_key : 0);
    s->packed.packs_per_path = packs->packs_per_path;
    s->packed.share = (float)at.share;
    s->packed.has_odd_arcs = packs->has_odd_arcs;
}

static void sample_loose_track(const anima_joint_track *bound, double time, anima_group_pose *pose)
{
    const anima_track *track = &bound->track;
    size_t joint = bound->joint % ANIMA_GROUP_JOINTS;
    float value[4], *rows = anima_pose_rows(pose, track->path, joint / ANIMA_PACK);
    anima_track_sample(track, time, value);
    for (size_t row = 0; row < track->width; row++)
        rows[row * ANIMA_PACK + joint % ANIMA_PACK] = value[row];
}

static inline void take_sample(const group_mixer *m, const sample *s,
                               const anima_joint_parts *parts, anima_group_pose *pose)
{
    if (s->packed.values)
        m->kernels->sample_joints(&s->packed, parts, pose);
    for (const anima_loose_track *loose = group_of(m, s->motion)->loose; loose; loose = loose->next)
        if (anima_parts_have(parts,
                             (anima_joint_part){loose->bound->joint, loose->bound->track.path}))
            sample_loose_track(loose->bound, s->time, pose);
}

/* Moves the mean toward each sample's pose, or in an additive list toward its difference. */
static void pull_mean(const group_mixer *m, const sample *samples, size_t count,
                      const anima_joint_parts *parts)
{
    anima_group_pose *poses = m->mixing->scratch->poses;
    for (const sample *s = samples; s < samples + count; s++) {
        anima_group_pose *own = &poses[s->pull == 1 ? MEAN : SAMPLED];
        take_sample(m, s, parts, own);
        if (m->list.plays->additive) {
            sample first;
            locate(m, s->motion, 0, &first);
            take_sample(m, &first, parts, &poses[FIRST_FRAME]);
            m->kernels->subtract_joints(own, &poses[FIRST_FRAME], parts);
        }
        if (s->pull < 1)
            m->kernels->blend_joints(&poses[MEAN], own, parts, s->pull);
    }
}

/* Leaves the mean of `parts`, which share the cell of `part`, in the scratch. Returns that cell,
 * whose own mean is the share that comes from actions. */
static anima_mix_cell mix_cell(const group_mixer *m, anima_joint_part part,
                               const anima_joint_parts *parts)
{
    const anima_mix_list *list = &m->list;
    anima_mix_cell cell = {0};
    /* Several are located before any is sampled, so that their divisions overlap. */
    sample samples[4];
    size_t count = 0;
    for (uint32_t n = list->count; n-- > 0 && cell.used + cell.last_share <= ANIMA_WHOLE_SHARE;) {
        const anima_play *play = &list->plays[n];
        anima_mix_input v;
        if (!anima_input_of_play(list->mixing, play, &v))
            continue;
        for (uint32_t i = 0; i < anima_leaf_count(play); i++) {
            anima_input_choose_leaf(&v, i);
            const anima_joint_group *group = group_of(m, v.motion);
            if (!group || !anima_parts_have(&group->animated, part))
                continue;
            anima_cell_enter(&cell, play);
            float pull =
                anima_take_share(&v, &cell, NULL, v.yielded > 0 ? driven_share(m, part) : 0);
            cell.mean = anima_mix(cell.mean, play->loop ? 0 : 1, pull);
            if (pull == 0)
                continue;
            if (count == ANIMA_COUNT(samples)) {
                pull_mean(m, samples, count, parts);
                count = 0;
            }
            locate(m, v.motion, v.time, &samples[count]);
            samples[count++].pull = pull;
        }
    }
    if (count > 0)
        pull_mean(m, samples, count, parts);
    return cell;
}

static void count_hips(const group_mixer *m, const anima_joint_parts *parts, float weight)
{
    const anima_mixing *mixing = m->mixing;
    anima_joint_part hips = {(uint32_t)mixing->avatar->model->rig.t_pose->bones[ANIMA_HIPS].joint,
                             ANIMA_TRANSLATION};
    if (hips.joint / ANIMA_GROUP_JOINTS == m->index && anima_parts_have(parts, hips))
        *mixing->taken.hips = anima_mix(*mixing->taken.hips, 1, weight);
}

static void apply(group_mixer *m, const anima_joint_parts *parts, float weight, float action_share)
{
    const anima_mixing *mixing = m->mixing;
    const anima_rest_pack *rest = mixing->avatar->model->rest_pose + m->first_joint / ANIMA_PACK;
    anima_joint_application job = {.local = mixing->local + m->first_joint,
                                   .rest = m->unset ? rest : NULL,
                                   .pose = &mixing->scratch->poses[MEAN],
                                   .parts = parts,
                                   .weight = weight,
                                   .additive = m->list.plays && m->list.plays->additive};
    job.action_weight = job.additive ? 0 : weight * action_share;
    if (mixing->taken.by_any)
        job.taken = (anima_taken_joints){mixing->taken.by_any + m->first_joint,
                                         mixing->taken.by_actions + m->first_joint};
    if (mixing->taken.hips && !job.additive)
        count_hips(m, parts, weight);
    if (m->unset && mixing->upcoming)
        job.upcoming = mixing->upcoming + m->first_joint;
    m->kernels->apply_joints(&job);
    m->unset = false;
}

static void mix_parts(group_mixer *m, anima_joint_part part, const anima_joint_parts *parts)
{
    anima_mix_cell cell = mix_cell(m, part, parts);
    if (cell.total > 0)
        apply(m, parts, anima_cell_weight(&cell) * m->list.weight, cell.mean);
}

/* A motion's group if one cell plainly does for all of the list, or else NULL. */
static const anima_joint_group *common_group(const group_mixer *m)
{
    const anima_mix_list *list = &m->list;
    const anima_joint_group *first = list->mask ? NULL : group_of(m, list->plays->motion);
    for (const anima_play *play = list->plays; first && play < list->plays + list->count; play++) {
        const anima_joint_group *own = group_of(m, play->motion);
        if (play->blend || may_yield(play) || !own ||
            (own != first &&
             memcmp(own->animated.lanes, first->animated.lanes, sizeof own->animated.lanes) != 0))
            return NULL;
    }
    return first;
}

static void mix_list(group_mixer *m)
{
    const anima_joint_group *common = common_group(m);
    if (common) {
        mix_parts(m, common->any_part, &common->animated);
        return;
    }
    anima_joint_parts left = animated_parts(m);
    for (anima_joint_part part; find_first(m, &left, &part);) {
        anima_joint_parts alike = left;
        keep_alike(m, part, &alike);
        narrow(&left, &alike, false);
        mix_parts(m, part, &alike);
    }
}

void anima_mix_joints(const anima_mixing *mixing, bool overlays)
{
    const anima_avatar *avatar = mixing->avatar;
    const anima_rig *rig = &avatar->model->rig;
    if (mixing->taken.hips && !overlays)
        *mixing->taken.hips = 0;
    for (uint32_t index = 0; index * ANIMA_GROUP_JOINTS < rig->joint_count; index++) {
        group_mixer m = {.mixing = mixing,
                         .kernels = avatar->world->kernels,
                         .index = index,
                         .first_joint = index * ANIMA_GROUP_JOINTS,
                         .pack_count =
                             anima_group_pack_count(anima_padded_joints(rig) / ANIMA_PACK, index),
                         .unset = !overlays};
        while (anima_next_list(mixing, overlays, &m.list))
            mix_list(&m);
        if (m.unset)
            apply(&m, &(anima_joint_parts){.pack_count = m.pack_count}, 1, 0);
    }
}
