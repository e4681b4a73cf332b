/* Blends of motions: their weights at a position, flattened through any nesting. */
#include "core/runtime/serialize.h"
#include "core/runtime/stages/channels_internal.h"

#include <stdlib.h>

/* Gradient band interpolation: a point's weight falls linearly toward each other point, and the
 * least of those counts. The weight is 1 on the point and 0 on every other. Along a line, this is
 * plain interpolation. */
static float band_weight(const anima_blend *blend, uint32_t index)
{
    const float *own = blend->points[index].position;
    double x = (double)blend->position[0] - own[0], y = (double)blend->position[1] - own[1];
    double weight = 1;
    for (uint32_t i = 0; weight > 0 && i < blend->point_count; i++) {
        double dx = (double)blend->points[i].position[0] - own[0];
        double dy = (double)blend->points[i].position[1] - own[1];
        if (i != index)
            weight = fmin(weight, 1 - (x * dx + y * dy) / (dx * dx + dy * dy));
    }
    return (float)fmax(0, weight);
}

static void add_leaf(anima_blend *into, const anima_motion *motion, float weight)
{
    uint32_t place = 0;
    while (place < into->leaf_count && into->leaves[place].motion != motion)
        place++;
    if (place == into->leaf_count)
        into->leaves[into->leaf_count++] = (anima_blend_leaf){motion, 0};
    anima_blend_leaf leaf = {motion, into->leaves[place].weight + weight};
    for (; place > 0 && into->leaves[place - 1].weight < leaf.weight; place--)
        into->leaves[place] = into->leaves[place - 1];
    into->leaves[place] = leaf;
}

static void flatten(const anima_blend *blend, float share, anima_blend *into)
{
    float weights[ANIMA_MAX_BLEND_POINTS], total = 0;
    for (uint32_t i = 0; i < blend->point_count; i++)
        total += weights[i] = band_weight(blend, i);
    for (uint32_t i = 0; i < blend->point_count; i++) {
        const anima_entry *entry = blend->points[i].playlist->entries;
        if (weights[i] > 0 && entry->blend)
            flatten(entry->blend, share * (weights[i] / total), into);
        else if (weights[i] > 0)
            add_leaf(into, entry->motion, share * (weights[i] / total));
    }
}

static void weigh(anima_blend *blend)
{
    blend->leaf_count = 0;
    flatten(blend, 1, blend);
    /* A still pose has no length, and must not hurry the motions that it is blended with. */
    double duration = 0, lap = 0, moving = 0;
    for (uint32_t i = 0; i < blend->leaf_count; i++) {
        anima_blend_leaf leaf = blend->leaves[i];
        if (leaf.motion->duration < ANIMA_SHORTEST_LAP)
            continue;
        duration += leaf.weight * leaf.motion->duration;
        lap += leaf.weight * leaf.motion->lap;
        moving += leaf.weight;
    }
    blend->duration = moving > 0 ? duration / moving : 0;
    blend->lap = moving > 0 ? lap / moving : 0;
}

static bool contains(const anima_blend *outer, const anima_blend *inner)
{
    bool found = outer == inner;
    for (uint32_t i = 0; !found && i < outer->point_count; i++) {
        const anima_blend *point = outer->points[i].playlist->entries->blend;
        found = point && contains(point, inner);
    }
    return found;
}

/* Weighs the blends that contain `changed`, or all if that is NULL, and updates the plays. */
static void refresh(anima_avatar *avatar, const anima_blend *changed)
{
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        anima_definition *definition = avatar->definitions.items[i];
        if (definition->entry.blend && (!changed || contains(&definition->blend, changed)))
            weigh(&definition->blend);
    }
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (avatar->plays.items[i].blend)
            anima_play_follow_blend(avatar, &avatar->plays.items[i]);
    anima_plays_changed(avatar);
}

void anima_blends_refresh(anima_avatar *avatar)
{
    refresh(avatar, NULL);
}

static anima_status count_motions(const anima_blend *blend, unsigned depth, uint32_t *count,
                                  anima_error *err)
{
    if (depth > ANIMA_MAX_BLEND_DEPTH)
        return anima_fail(err, ANIMA_LIMIT, "a blend would hold itself, or nest more than %d deep",
                          ANIMA_MAX_BLEND_DEPTH);
    for (uint32_t i = 0; i < blend->point_count; i++) {
        const anima_blend *inner = blend->points[i].playlist->entries->blend;
        if (inner)
            ANIMA_TRY(count_motions(inner, depth + 1, count, err));
        else
            ANIMA_TRY(anima_check_limit((*count)++, ANIMA_MAX_BLEND_MOTIONS, "motions in one blend",
                                        err));
    }
    return ANIMA_OK;
}

/* Checks the nesting of every blend, and gives each room for all of its motions. */
static anima_status size_blends(anima_avatar *avatar, anima_error *err)
{
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        anima_blend *blend = &avatar->definitions.items[i]->blend;
        uint32_t count = 0;
        ANIMA_TRY(count_motions(blend, 1, &count, err));
        if (!anima_list_reserve(&blend->leaves, &blend->leaf_capacity, count,
                                sizeof *blend->leaves))
            return anima_no_memory(err);
    }
    return ANIMA_OK;
}

static anima_status check_points(const anima_blend_point *points, uint32_t count, anima_error *err)
{
    if (count < 1 || count > ANIMA_MAX_BLEND_POINTS)
        return anima_fail(err, ANIMA_LIMIT, "a blend takes from 1 to %d points",
                          ANIMA_MAX_BLEND_POINTS);
    for (uint32_t i = 0; i < count; i++)
        for (uint32_t k = 0; k < i; k++)
            if (points[i].position[0] == points[k].position[0] &&
                points[i].position[1] == points[k].position[1])
                return anima_fail(err, ANIMA_BAD_VALUE, "points %u and %u have the same position",
                                  k, i);
    return ANIMA_OK;
}

/* Gives the definition these points, which it then owns, unless the nesting would be wrong. */
static anima_status install(anima_avatar *avatar, anima_definition *definition,
                            anima_blend_point *points, uint32_t count, anima_error *err)
{
    anima_blend *blend = &definition->blend;
    anima_blend_point *old_points = blend->points;
    uint32_t old_count = blend->point_count;
    blend->points = points;
    blend->point_count = count;
    definition->entry.blend = blend;
    uint32_t channel_count = avatar->channels.all.count;
    anima_status status = size_blends(avatar, err);
    for (uint32_t i = 0; status == ANIMA_OK && i < count; i++)
        status = anima_channels_admit_playlist(avatar, points[i].playlist, err);
    if (status == ANIMA_OK)
        status = anima_check_curves(avatar, NULL, 0, err);
    if (status != ANIMA_OK) {
        anima_channels_roll_back(avatar, channel_count);
        blend->points = old_points;
        blend->point_count = old_count;
    } else if (!old_points) {
        memcpy(blend->position, points[0].position, sizeof blend->position);
    }
    free(status == ANIMA_OK ? old_points : points);
    return status;
}

anima_status anima_define_blend(anima_avatar *avatar, const char *name,
                                const anima_blend_point *points, uint32_t count,
                                uint32_t dimensions, anima_error *err)
{
    anima_blend_point flat[ANIMA_MAX_BLEND_POINTS];
    for (uint32_t i = 0; i < count && i < ANIMA_MAX_BLEND_POINTS; i++)
        flat[i] = (anima_blend_point){
            points[i].playlist,
            {points[i].position[0], dimensions > 1 ? points[i].position[1] : 0}};
    ANIMA_TRY(check_points(flat, count, err));
    anima_definition *definition;
    ANIMA_TRY(anima_definition_open(avatar, name, &definition, err));
    if (definition->motion)
        return anima_fail(err, ANIMA_EXISTS, "\"%s\" is a defined motion; undefine it first", name);

    anima_blend_point *copy = malloc(count * sizeof *copy);
    anima_status status =
        copy ? install(avatar, definition, memcpy(copy, flat, count * sizeof *copy), count, err)
             : anima_no_memory(err);
    if (status != ANIMA_OK) {
        if (!definition->blend.points)
            anima_definition_drop(avatar, definition);
        return status;
    }
    definition->blend.dimensions = dimensions;
    if (dimensions == 1)
        definition->blend.position[1] = 0;
    refresh(avatar, &definition->blend);
    return ANIMA_OK;
}

anima_status anima_blend_find(const anima_avatar *avatar, const char *name,
                              const anima_blend **blend, anima_error *err)
{
    const anima_definition *definition = anima_definition_find(avatar, name);
    *blend = definition ? definition->entry.blend : NULL;
    if (*blend)
        return ANIMA_OK;
    anima_suggestion suggestion = anima_world_suggestion(avatar->world, name);
    for (uint32_t i = 0; i < avatar->definitions.count; i++)
        if (avatar->definitions.items[i]->entry.blend)
            anima_suggest(&suggestion, avatar->definitions.items[i]->playlist.name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_MOTION, "blend", &suggestion);
}

void anima_blend_move(anima_avatar *avatar, const anima_blend *blend, const float position[2])
{
    anima_blend *own = (anima_blend *)blend; /* the avatar's, lent out read-only */
    own->position[0] = position[0];
    own->position[1] = blend->dimensions > 1 ? position[1] : 0;
    refresh(avatar, blend);
}

/* Takes out the points that stand for `gone`. */
static void forget_points(anima_avatar *avatar, const anima_playlist *gone)
{
    for (uint32_t i = 0; i < avatar->definitions.count; i++) {
        anima_blend *blend = &avatar->definitions.items[i]->blend;
        for (uint32_t k = blend->point_count; k-- > 0;)
            if (blend->points[k].playlist == gone)
                anima_list_remove(blend->points, &blend->point_count, k, sizeof *blend->points);
    }
}

/* A blend loses the points whose motions are gone, and is itself removed when none are left. */
static void prune(anima_avatar *avatar)
{
    forget_points(avatar, NULL);
    for (uint32_t i = 0; i < avatar->definitions.count;) {
        anima_definition *definition = avatar->definitions.items[i++];
        if (definition->entry.blend && definition->blend.point_count == 0) {
            forget_points(avatar, &definition->playlist);
            anima_definition_drop(avatar, definition);
            i = 0;
        }
    }
}

anima_status anima_blends_rebind(const anima_rebind *rebind, anima_error *err)
{
    for (uint32_t i = 0; i < rebind->from->definitions.count; i++) {
        const anima_blend *from = rebind->from->definitions.items[i]->entry.blend;
        anima_definition *definition = rebind->to->definitions.items[i];
        if (!from)
            continue;
        anima_blend *blend = &definition->blend;
        *blend = (anima_blend){.points = calloc(from->point_count, sizeof *from->points),
                               .point_count = from->point_count,
                               .dimensions = from->dimensions,
                               .position = {from->position[0], from->position[1]}};
        if (!blend->points)
            return anima_no_memory(err);
        definition->entry.blend = blend;
        for (uint32_t k = 0; k < from->point_count; k++) {
            blend->points[k] = from->points[k];
            ANIMA_TRY(anima_playlist_rebind(rebind, from->points[k].playlist,
                                            &blend->points[k].playlist, err));
        }
    }
    prune(rebind->to);
    ANIMA_TRY(size_blends(rebind->to, err));
    anima_blends_refresh(rebind->to);
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_blend, 56);
ANIMA_ASSERT_SERIALIZED(anima_blend_point, 16);
static void serialize_blend(anima_archive *archive, anima_avatar *avatar, anima_blend *blend)
{
    ANIMA_ARCHIVE_BELOW(archive, blend->dimensions, 3);
    ANIMA_ARCHIVE(archive, blend->position);
    ANIMA_ARCHIVE_ARRAY(archive, blend->points, blend->point_count);
    for (uint32_t i = 0; i < blend->point_count; i++) {
        anima_archive_playlist(archive, avatar, &blend->points[i].playlist, false);
        ANIMA_ARCHIVE(archive, blend->points[i].position);
    }
    anima_error err;
    if (anima_archive_loaded(archive))
        anima_archive_try(archive, check_points(blend->points, blend->point_count, &err));
}

void anima_blends_serialize(anima_archive *archive, anima_avatar *avatar)
{
    const anima_definitions *all = &avatar->definitions;
    for (uint32_t i = 0; i < all->count; i++) {
        if (all->items[i]->motion)
            continue;
        if (archive->reading)
            all->items[i]->entry.blend = &all->items[i]->blend;
        serialize_blend(archive, avatar, &all->items[i]->blend);
    }
    anima_error err;
    if (!anima_archive_loaded(archive) || !anima_archive_try(archive, size_blends(avatar, &err)))
        return;
    anima_blends_refresh(avatar);
    for (uint32_t i = 0; i < all->count; i++)
        anima_archive_check(archive, all->items[i]->motion || all->items[i]->blend.leaf_count > 0);
}
