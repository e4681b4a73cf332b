/* Recuts a motion's joint tracks to share their key times, and lays them out in packs. */
#include "core/model/joint_packs.h"

#include "core/base/maths.h"

#include <stdlib.h>
#include <string.h>

enum { FLOATS_PER_SPAN = 4 * ANIMA_PACK };

typedef struct {
    float rows[ANIMA_ROTATION_ROWS][ANIMA_PACK];
} pack_at_key;

typedef struct {
    const anima_track *tracks[ANIMA_PACK]; /* NULL in a lane with none, or with a loose one */
    unsigned moving;                       /* a bit for each lane whose track is not constant */
    anima_track_path path;
    pack_at_key next; /* at the key that is to be appended next */
} pack_source;

/* One of the shared keys. A jump has two at one time: the first holds the values just before it. */
typedef struct {
    float time;
    bool before_jump;
} moment;

typedef struct {
    const anima_rig_binding *binding;
    anima_arena *arena, scratch;
    anima_joint_packs *packs;
    pack_source **sources; /* for each pack of a key; NULL if it is empty */
    moment *moments;
    float *values;
    size_t value_count;
} packer;

static bool suits_a_pack(const anima_track *track)
{
    return track->interpolation != ANIMA_TRACK_CUBIC;
}

static size_t floats_of(const pack_source *source)
{
    return (size_t)(source->path == ANIMA_ROTATION ? ANIMA_ROTATION_ROWS : 3) * ANIMA_PACK;
}

static size_t packs_per_key(const packer *p)
{
    return (size_t)ANIMA_JOINT_PATHS * p->packs->packs_per_path;
}

/* The functions below that return a bool give false when memory runs out. */

static bool gather_sources(packer *p)
{
    p->sources = ANIMA_NEW(&p->scratch, pack_source *, packs_per_key(p));
    for (uint32_t i = 0; p->sources && i < p->binding->track_count; i++) {
        const anima_track *track = &p->binding->tracks[i].track;
        uint32_t joint = p->binding->tracks[i].joint, lane = joint % ANIMA_PACK;
        if (!suits_a_pack(track))
            continue;
        pack_source **source =
            &p->sources[track->path * p->packs->packs_per_path + joint / ANIMA_PACK];
        *source = *source ? *source : ANIMA_NEW(&p->scratch, pack_source, 1);
        if (!*source)
            return false;
        (*source)->path = track->path;
        (*source)->tracks[lane] = track;
        (*source)->moving |= (unsigned)!anima_track_is_constant(track) << lane;
    }
    return p->sources != NULL;
}

/* The most floats that the packs can need. Empty packs read the spare one at the start. */
static size_t most_floats(const packer *p, size_t key_count)
{
    size_t floats = (size_t)ANIMA_ROTATION_ROWS * ANIMA_PACK;
    for (size_t i = 0; i < packs_per_key(p); i++)
        if (p->sources[i])
            floats += floats_of(p->sources[i]) * (p->sources[i]->moving ? key_count : 1);
    return floats;
}

static size_t most_spans(const packer *p, size_t key_count)
{
    return (most_floats(p, key_count) + key_count * packs_per_key(p)) / FLOATS_PER_SPAN;
}

static bool same_timing(const anima_track *a, const anima_track *b)
{
    return a && a->key_count == b->key_count && a->interpolation == b->interpolation &&
           memcmp(a->times, b->times, a->key_count * sizeof(float)) == 0;
}

/* A track needs a key at each of its own, and another just before each jump. Returns their count,
 * and lists them unless `moments` is NULL. */
static size_t list_track_moments(const anima_track *track, moment *moments)
{
    size_t count = 0;
    for (uint32_t key = 0; key < track->key_count; key++) {
        float time = track->times[key];
        bool jumps =
            key > 0 && (track->interpolation == ANIMA_TRACK_STEP || time == track->times[key - 1]);
        if (moments) {
            moments[count] = (moment){time, true};
            moments[count + jumps] = (moment){time, false};
        }
        count += 1 + (size_t)jumps;
    }
    return count;
}

/* The same for all moving tracks. Most are timed like the one before, and are passed over. */
static size_t list_moments(const packer *p, moment *moments)
{
    size_t count = 0;
    const anima_track *last = NULL;
    for (size_t i = 0; i < packs_per_key(p); i++) {
        for (unsigned left = p->sources[i] ? p->sources[i]->moving : 0; left; left &= left - 1) {
            const anima_track *track = p->sources[i]->tracks[__builtin_ctz(left)];
            if (!same_timing(last, track))
                count += list_track_moments(track, moments ? moments + count : NULL);
            last = track;
        }
    }
    return count;
}

static int compare_moments(const void *a, const void *b)
{
    const moment *x = a, *y = b;
    if (x->time != y->time)
        return x->time < y->time ? -1 : 1;
    return y->before_jump - x->before_jump;
}

/* Leaves the count of keys at 0 if the packs would not fit the budget. */
static bool choose_keys(packer *p, uint32_t *span_budget)
{
    size_t count = list_moments(p, NULL), distinct = 1;
    if (most_spans(p, count / p->binding->track_count) > *span_budget)
        return true; /* one track alone has too many keys, which spares the sorting */
    p->moments = ANIMA_NEW(&p->scratch, moment, count + 1);
    if (!p->moments)
        return false;
    list_moments(p, p->moments);
    qsort(p->moments, count, sizeof *p->moments, compare_moments);
    for (size_t i = 1; i < count; i++)
        if (compare_moments(&p->moments[i], &p->moments[distinct - 1]) != 0)
            p->moments[distinct++] = p->moments[i];
    if (most_spans(p, distinct) <= *span_budget) {
        *span_budget -= (uint32_t)most_spans(p, distinct);
        p->packs->key_count = (uint32_t)distinct;
    }
    return true;
}

static void sample_lanes(const pack_source *source, unsigned lanes, moment at, pack_at_key *pack)
{
    /* Early enough for anima_track_sample to tell it from the key, at any size of time. */
    double time =
        at.time - (at.before_jump ? 2 * (ANIMA_INSTANT + fabsf(at.time) * DBL_EPSILON) : 0);
    for (unsigned lane = 0; lane < ANIMA_PACK; lane++) {
        const anima_track *track = lanes >> lane & 1 ? source->tracks[lane] : NULL;
        float value[4];
        if (track)
            anima_track_sample(track, time, value);
        for (uint32_t i = 0; track && i < track->width; i++)
            pack->rows[i][lane] = value[i];
    }
}

/* Returns whether any is odd. */
static bool measure_arcs(pack_at_key *from, const pack_at_key *to)
{
    bool is_odd = false;
    for (unsigned lane = 0; lane < ANIMA_PACK; lane++) {
        double dot = 0, square = 0;
        for (int i = 0; i < 4; i++)
            dot += (double)from->rows[i][lane] * to->rows[i][lane];
        double sign = dot < 0 ? -1 : 1;
        for (int i = 0; i < 4; i++) {
            double chord = sign * to->rows[i][lane] - from->rows[i][lane];
            square += chord * chord;
        }
        double cosine = sqrt(fmax(0.5, 1 - square / 4));
        from->rows[ANIMA_ARC_HAVERSINE][lane] = (float)((1 - cosine) / 2);
        from->rows[ANIMA_ARC_SECANT][lane] = (float)(sign / cosine);
        is_odd |= dot < 0 || from->rows[ANIMA_ARC_HAVERSINE][lane] > ANIMA_SHORT_ARC;
    }
    return is_odd;
}

/* Appends a pack's rows at a key, unless they are those of the key before, which start at `before`.
 * Returns where they start. */
static uint32_t append_rows(packer *p, pack_source *source, uint32_t key, uint32_t before)
{
    if (key == 0)
        sample_lanes(source, (1U << ANIMA_PACK) - 1, p->moments[0], &source->next);
    else if (!source->moving)
        return before;
    pack_at_key now = source->next;
    if (key + 1 < p->packs->key_count)
        sample_lanes(source, source->moving, p->moments[key + 1], &source->next);
    if (source->path == ANIMA_ROTATION)
        p->packs->has_odd_arcs |= measure_arcs(&now, &source->next);
    size_t floats = floats_of(source);
    if (key > 0 && memcmp(p->values + before, &now, floats * sizeof(float)) == 0)
        return before;
    memcpy(p->values + p->value_count, &now, floats * sizeof(float));
    p->value_count += floats;
    return (uint32_t)(p->value_count - floats);
}

/* The rows of one key lie together, so that sampling reads one run of memory. */
static bool fill_packs(packer *p)
{
    anima_joint_packs *packs = p->packs;
    float *times = ANIMA_NEW(p->arena, float, packs->key_count);
    uint32_t *starts = ANIMA_NEW(p->arena, uint32_t, packs->key_count * packs_per_key(p));
    p->values = ANIMA_NEW(&p->scratch, float, most_floats(p, packs->key_count));
    if (!times || !starts || !p->values)
        return false;
    p->value_count = (size_t)ANIMA_ROTATION_ROWS * ANIMA_PACK;
    for (uint32_t key = 0; key < packs->key_count; key++) {
        uint32_t *own = starts + key * packs_per_key(p),
                 *before = key > 0 ? own - packs_per_key(p) : own;
        times[key] = p->moments[key].time;
        for (size_t i = 0; i < packs_per_key(p); i++)
            if (p->sources[i])
                own[i] = append_rows(p, p->sources[i], key, before[i]);
    }
    float *kept = anima_arena_take(p->arena, p->value_count, sizeof *kept, 64);
    packs->times = times;
    packs->starts = starts;
    packs->values = kept ? memcpy(kept, p->values, p->value_count * sizeof *kept) : NULL;
    return kept != NULL;
}

static bool add_to_group(const packer *p, const anima_joint_track *bound, anima_joint_group **group)
{
    *group = *group ? *group : ANIMA_NEW(p->arena, anima_joint_group, 1);
    if (!*group)
        return false;
    (*group)->any_part = (anima_joint_part){bound->joint, bound->track.path};
    (*group)->animated.pack_count =
        anima_group_pack_count(p->packs->packs_per_path, bound->joint / ANIMA_GROUP_JOINTS);
    anima_parts_add(&(*group)->animated, (*group)->any_part);
    if (p->packs->key_count > 0 && suits_a_pack(&bound->track))
        return true;
    anima_loose_track *loose = ANIMA_NEW(p->arena, anima_loose_track, 1);
    if (!loose)
        return false;
    *loose = (anima_loose_track){bound, (*group)->loose};
    (*group)->loose = loose;
    return true;
}

static bool make_groups(const packer *p)
{
    size_t count = (p->packs->packs_per_path + ANIMA_GROUP_PACKS - 1) / ANIMA_GROUP_PACKS;
    anima_joint_group **groups = ANIMA_NEW(p->arena, anima_joint_group *, count);
    bool fits = groups != NULL;
    for (uint32_t i = 0; fits && i < p->binding->track_count; i++) {
        const anima_joint_track *bound = &p->binding->tracks[i];
        fits = add_to_group(p, bound, &groups[bound->joint / ANIMA_GROUP_JOINTS]);
    }
    p->packs->groups = (const anima_joint_group *const *)groups;
    return fits;
}

anima_rest_pack *anima_pack_rest_pose(const anima_rig *rig, anima_arena *arena)
{
    anima_rest_pack *packs =
        ANIMA_NEW(arena, anima_rest_pack, anima_padded_joints(rig) / ANIMA_PACK);
    for (size_t joint = 0; packs && joint < rig->joint_count; joint++) {
        anima_rest_pack *rest = &packs[joint / ANIMA_PACK];
        float numbers[ANIMA_TRANSFORM_FLOATS];
        rest->transforms[joint % ANIMA_PACK] = rig->joints[joint].rest;
        memcpy(numbers, &rig->joints[joint].rest, sizeof numbers);
        for (size_t i = 0; i < ANIMA_TRANSFORM_FLOATS; i++)
            rest->pack.rows[i][joint % ANIMA_PACK] = numbers[i];
    }
    return packs;
}

anima_status anima_joint_packs_bake(const anima_rig *rig, const anima_rig_binding *binding,
                                    anima_arena *arena, uint32_t *span_budget,
                                    anima_joint_packs *packs, anima_error *err)
{
    *packs = (anima_joint_packs){.packs_per_path = (uint32_t)anima_padded_joints(rig) / ANIMA_PACK};
    if (binding->track_count == 0)
        return ANIMA_OK;
    packer p = {.binding = binding, .arena = arena, .packs = packs};
    bool fits = gather_sources(&p) && choose_keys(&p, span_budget) &&
                (packs->key_count == 0 || fill_packs(&p)) && make_groups(&p);
    anima_arena_free(&p.scratch);
    return fits ? ANIMA_OK : anima_no_memory(err);
}
