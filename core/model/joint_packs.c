/* Recuts a motion's joint tracks to share their key times, and lays them out in packs. */
#include "core/model/joint_packs.h"

#include <stdlib.h>
#include <string.h>

enum { FLOATS_PER_SPAN = 4 * ANIMA_PACK, PACKS_OF_GROUP = ANIMA_JOINT_PATHS * ANIMA_GROUP_PACKS };

/* In rising order of what a track asks of its pack. */
typedef enum { LOOSE, CONSTANT, MOVING } track_kind;

typedef struct {
    const anima_rig_binding *binding;
    anima_arena *arena, scratch;
    uint32_t group_count;
    uint8_t *track_kinds, *pack_kinds;  /* a track_kind for each track, and each pack of the rig */
    size_t constant_floats, key_floats; /* of all the constant packs, and of one key of the rest */
    float *times, *values;
    uint32_t key_count;
} packer;

static track_kind kind_of(const anima_track *track)
{
    if (track->interpolation == ANIMA_TRACK_CUBIC)
        return LOOSE;
    size_t later = anima_track_size(track) - track->width;
    if (memcmp(track->values, track->values + track->width, later * sizeof(float)) == 0)
        return CONSTANT;
    for (uint32_t key = 1; key < track->key_count; key++)
        if (track->times[key] == track->times[key - 1])
            return LOOSE;
    return track->interpolation == ANIMA_TRACK_LINEAR ? MOVING : LOOSE;
}

static size_t pack_of(const anima_joint_track *bound)
{
    return (size_t)bound->joint / ANIMA_GROUP_JOINTS * PACKS_OF_GROUP +
           anima_part_of(bound->joint, bound->track.path) / ANIMA_PACK;
}

static anima_track_path path_of_pack(size_t pack)
{
    return (anima_track_path)(pack / ANIMA_GROUP_PACKS % ANIMA_JOINT_PATHS);
}

static uint32_t floats_of_pack(size_t pack)
{
    return anima_path_width(path_of_pack(pack)) * ANIMA_PACK;
}

static void sort_tracks(packer *p)
{
    for (uint32_t i = 0; i < p->binding->track_count; i++) {
        const anima_joint_track *bound = &p->binding->tracks[i];
        uint8_t kind = p->track_kinds[i] = (uint8_t)kind_of(&bound->track);
        if (kind > p->pack_kinds[pack_of(bound)])
            p->pack_kinds[pack_of(bound)] = kind;
    }
    for (size_t pack = 0; pack < (size_t)p->group_count * PACKS_OF_GROUP; pack++) {
        p->constant_floats += p->pack_kinds[pack] == CONSTANT ? floats_of_pack(pack) : 0;
        p->key_floats += p->pack_kinds[pack] == MOVING ? floats_of_pack(pack) : 0;
    }
}

/* Never 0, so that even a pack with no numbers of its own has some to read. */
static size_t spans_for(const packer *p, size_t key_count)
{
    return (p->constant_floats + key_count * p->key_floats) / FLOATS_PER_SPAN + 1;
}

static int compare_times(const void *a, const void *b)
{
    return (*(const float *)a > *(const float *)b) - (*(const float *)a < *(const float *)b);
}

static bool same_times(const anima_track *a, const anima_track *b)
{
    return a && a->key_count == b->key_count &&
           memcmp(a->times, b->times, a->key_count * sizeof(float)) == 0;
}

/* Counts the moving tracks' times, and lists them if `times` is not NULL. Most tracks have the
 * times of the one before, and are passed over. */
static size_t list_times(const packer *p, float *times)
{
    size_t count = 0;
    const anima_track *last = NULL;
    for (uint32_t i = 0; i < p->binding->track_count; i++) {
        const anima_track *track = &p->binding->tracks[i].track;
        if (p->track_kinds[i] != MOVING || same_times(last, track))
            continue;
        if (times)
            memcpy(times + count, track->times, track->key_count * sizeof *times);
        count += track->key_count;
        last = track;
    }
    return count;
}

/* Leaves key_count at 0 if the packs would not fit the budget. False when memory runs out. */
static bool merge_times(packer *p, uint32_t span_budget)
{
    size_t count = list_times(p, NULL), distinct = 1;
    if (spans_for(p, count / p->binding->track_count) > span_budget)
        return true; /* one track alone has too many keys, which spares the sorting */
    float *all = ANIMA_NEW(&p->scratch, float, count + 1);
    if (!all)
        return false;
    list_times(p, all);
    qsort(all, count, sizeof *all, compare_times);
    for (size_t i = 1; i < count; i++)
        if (all[i] != all[distinct - 1])
            all[distinct++] = all[i];
    if (spans_for(p, distinct) > span_budget)
        return true;
    p->key_count = (uint32_t)distinct;
    p->times = ANIMA_NEW(p->arena, float, distinct);
    p->values =
        anima_arena_take(p->arena, spans_for(p, distinct), FLOATS_PER_SPAN * sizeof(float), 64);
    return p->times && p->values && memcpy(p->times, all, distinct * sizeof *all);
}

/* The constant packs come first, and then all the moving packs of one key after another. */
static bool place_packs(const packer *p, anima_joint_group **groups)
{
    uint32_t next[] = {[CONSTANT] = 0, [MOVING] = (uint32_t)p->constant_floats};
    for (uint32_t g = 0; p->key_count > 0 && g < p->group_count; g++) {
        if (!groups[g])
            continue;
        anima_joint_pack *packs = ANIMA_NEW(p->arena, anima_joint_pack, PACKS_OF_GROUP);
        if (!packs)
            return false;
        for (size_t i = 0; i < PACKS_OF_GROUP; i++) {
            uint8_t kind = p->pack_kinds[(size_t)g * PACKS_OF_GROUP + i];
            if (kind == LOOSE)
                continue; /* it reads the start of `values`, and nothing uses the result */
            packs[i] = (anima_joint_pack){next[kind], kind == MOVING ? (uint32_t)p->key_floats : 0};
            next[kind] += floats_of_pack(i);
        }
        groups[g]->packs = packs;
    }
    return true;
}

static void fill_lane(const packer *p, const anima_joint_group *group,
                      const anima_joint_track *bound)
{
    const anima_track *track = &bound->track;
    anima_joint_pack pack = group->packs[pack_of(bound) % PACKS_OF_GROUP];
    float *lane = p->values + pack.first + bound->joint % ANIMA_PACK, value[4];
    for (uint32_t key = 0; key < (pack.stride ? p->key_count : 1); key++, lane += pack.stride) {
        anima_track_sample(track, p->times[key], value);
        for (size_t i = 0; i < track->width; i++)
            lane[i * ANIMA_PACK] = value[i];
    }
}

static bool is_loose(const packer *p, uint32_t track)
{
    return p->key_count == 0 || p->track_kinds[track] == LOOSE;
}

/* Makes each group that has a track, and counts its loose tracks. */
static bool make_groups(const packer *p, anima_joint_group **groups)
{
    for (uint32_t i = 0; i < p->binding->track_count; i++) {
        const anima_joint_track *bound = &p->binding->tracks[i];
        anima_joint_group **group = &groups[bound->joint / ANIMA_GROUP_JOINTS];
        *group = *group ? *group : ANIMA_NEW(p->arena, anima_joint_group, 1);
        if (!*group)
            return false;
        anima_parts_add(&(*group)->animated, anima_part_of(bound->joint, bound->track.path));
        (*group)->loose_count += is_loose(p, i);
    }
    return true;
}

static bool fill_groups(const packer *p, anima_joint_group **groups)
{
    for (uint32_t i = 0; i < p->binding->track_count; i++) {
        const anima_joint_track *bound = &p->binding->tracks[i];
        anima_joint_group *group = groups[bound->joint / ANIMA_GROUP_JOINTS];
        if (!is_loose(p, i)) {
            fill_lane(p, group, bound);
            continue;
        }
        if (!group->loose) {
            group->loose = ANIMA_NEW(p->arena, const anima_joint_track *, group->loose_count);
            group->loose_count = 0;
        }
        if (!group->loose)
            return false;
        group->loose[group->loose_count++] = bound;
    }
    return true;
}

anima_status anima_joint_packs_bake(const anima_rig *rig, const anima_rig_binding *binding,
                                    anima_arena *arena, uint32_t *span_budget,
                                    anima_joint_packs *packs, anima_error *err)
{
    *packs = (anima_joint_packs){0};
    if (binding->track_count == 0)
        return ANIMA_OK;
    packer p = {.binding = binding,
                .arena = arena,
                .group_count = (rig->joint_count + ANIMA_GROUP_JOINTS - 1) / ANIMA_GROUP_JOINTS};
    anima_joint_group **groups = ANIMA_NEW(arena, anima_joint_group *, p.group_count);
    p.track_kinds = ANIMA_NEW(&p.scratch, uint8_t, binding->track_count);
    p.pack_kinds = ANIMA_NEW(&p.scratch, uint8_t, (size_t)p.group_count * PACKS_OF_GROUP);
    bool fits = groups && p.track_kinds && p.pack_kinds;
    if (fits)
        sort_tracks(&p);
    fits = fits && merge_times(&p, *span_budget) && make_groups(&p, groups) &&
           place_packs(&p, groups) && fill_groups(&p, groups);
    anima_arena_free(&p.scratch);
    if (!fits)
        return anima_no_memory(err);
    *span_budget -= p.key_count > 0 ? (uint32_t)spans_for(&p, p.key_count) : 0;
    *packs = (anima_joint_packs){(const anima_joint_group *const *)groups, p.times, p.values,
                                 p.key_count};
    return ANIMA_OK;
}
