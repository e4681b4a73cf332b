/* What an avatar's plays cost each tick, and the limits that keep a few avatars from taking it all.
 *
 * The cost is counted in curves. It is the most that the plays and default states can come to
 * without a further command that is checked, so a blend counts at its worst position. Each avatar
 * may have OWN_CURVES, and what it has beyond those counts toward one limit for the world. */
#include "core/runtime/plays/plays_internal.h"

#include <stdlib.h>

enum { OWN_CURVES = 8192 };

/* What a motion costs with no curves at all, and how many comparisons cost as much as a curve. */
enum { CURVES_PER_MOTION = 32, COMPARISONS_PER_CURVE = 8 };

/* A curve that is in no pack is evaluated by itself, and costs this many. */
enum { CURVES_PER_UNPACKED = 4 };

/* Beyond these, the world's count of unbound ids may count an id twice. */
enum { MOST_COMPARED_MOTIONS = 8, MOST_COMPARED_IDS = 256 };

anima_status anima_check_event_rate(const anima_avatar *avatar, const anima_entry *entry, bool loop,
                                    double speed, anima_error *err)
{
    const anima_blend *blend = entry->blend;
    const anima_motion *motion = blend ? blend->leaves[0].motion : entry->motion;
    double lap = blend ? blend->lap : motion->lap;
    double laps = lap > 0 ? speed / avatar->world->config.rate / lap : 1;
    double markers = anima_marker_work(motion, motion->clip->marker_count);
    double work = loop && lap > 0 ? laps * (markers + 1) : fmin(laps, 1) * markers;
    uint32_t limit = avatar->world->config.limits.avatar_events;
    if (work <= limit || avatar->world->waives_workload)
        return ANIMA_OK;
    return anima_fail(
        err, ANIMA_LIMIT,
        "\"%s\" at speed %g would send %.0f events a tick: the limit is %u (limits.avatar_events)",
        entry->name, speed, ceil(work), limit);
}

/* Curves -------------------------------------------------------------------------------------- */

typedef struct {
    uint64_t all, added;
} channel_counts;

static channel_counts channels_of(const anima_avatar *avatar, uint32_t more)
{
    return (channel_counts){avatar->channels.all.count + more, avatar->channels.added.count + more};
}

static uint64_t motion_curves(channel_counts channels, const anima_motion *motion)
{
    /* Each channel of the avatar looks through these for the curve that this motion gives it. */
    uint64_t searched = COMPARISONS_PER_CURVE + channels.added + motion->channel_count;
    uint64_t unpacked = motion->curve_count - motion->packed_count;
    return CURVES_PER_MOTION + motion->packed_count + unpacked * CURVES_PER_UNPACKED +
           motion->joints.track_count + channels.all * searched / COMPARISONS_PER_CURVE;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

static uint64_t entry_curves(channel_counts channels, const anima_entry *entry)
{
    if (!entry->blend)
        return motion_curves(channels, entry->motion);
    const anima_blend *blend = entry->blend;
    uint64_t all = 0, most = 0;
    bool is_line = true;
    for (uint32_t i = 0; i < blend->point_count; i++) {
        uint64_t curves = entry_curves(channels, blend->points[i].playlist->entries);
        all += curves;
        most = larger(most, curves);
        is_line &= blend->points[i].position[1] == blend->points[0].position[1];
    }
    /* Along a line, only the two points around the position have weight. */
    return is_line && 2 * most < all ? 2 * most : all;
}

static uint64_t playlist_curves(channel_counts channels, const anima_playlist *playlist)
{
    uint64_t curves = 0;
    for (uint32_t i = 0; playlist && i < playlist->count; i++)
        curves = larger(curves, entry_curves(channels, &playlist->entries[i]));
    return curves;
}

static uint64_t avatar_curves(const anima_avatar *avatar, channel_counts channels)
{
    const anima_plays *plays = &avatar->plays;
    uint64_t curves = 0;
    for (uint32_t i = 0; i < plays->layers.count; i++)
        curves += playlist_curves(channels, plays->layers.items[i].idle);
    int64_t counted_layer = -1; /* the last whose default state has stood for its play */
    for (const anima_play *play = plays->items; play < plays->items + plays->count; play++) {
        bool is_counted = play->idle && !play->leaving && play->layer != counted_layer;
        counted_layer = is_counted ? play->layer : counted_layer;
        /* It may be on an older version of its entry's motion, and may yet move to the newest. */
        uint64_t newest = entry_curves(channels, play->entry);
        curves += larger(newest, motion_curves(channels, play->motion)) - (is_counted ? newest : 0);
    }
    return curves;
}

static uint64_t extra(uint64_t curves)
{
    return curves > OWN_CURVES ? curves - OWN_CURVES : 0;
}

anima_status anima_check_curves(const anima_avatar *avatar, const anima_playlist *more,
                                uint32_t more_channels, anima_error *err)
{
    const anima_world *world = avatar->world;
    uint64_t had = extra(avatar->plays.curves);
    channel_counts channels = channels_of(avatar, more_channels);
    uint64_t wanted = extra(avatar_curves(avatar, channels) + playlist_curves(channels, more));
    uint32_t limit = world->config.limits.extra_curves;
    if (world->waives_workload || wanted <= had || world->extra_curves - had + wanted <= limit)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT,
                      "too many curves would play at once: the limit is %d for each avatar, and "
                      "%u more for all together (limits.extra_curves)",
                      OWN_CURVES, limit);
}

/* Unbound ids --------------------------------------------------------------------------------- */

static int compare_id(const void *id, const void *item)
{
    return strcmp(id, *(const char *const *)item);
}

/* Whether a motion that comes before this leaf of this play lacks the id too. */
static bool counted_before(const anima_plays *plays, uint32_t play, uint32_t leaf, const char *id)
{
    for (uint32_t i = 0; i <= play; i++) {
        for (uint32_t k = 0; k < (i < play ? anima_leaf_count(&plays->items[i]) : leaf); k++) {
            const anima_motion *motion = anima_leaf(&plays->items[i], k).motion;
            if (bsearch(id, motion->unbound, motion->unbound_count, sizeof id, compare_id))
                return true;
        }
    }
    return false;
}

void anima_plays_unbound(const anima_avatar *avatar, void (*visit)(void *context, const char *id),
                         void *context)
{
    const anima_plays *plays = &avatar->plays;
    for (uint32_t i = 0; i < plays->count; i++) {
        for (uint32_t k = 0; k < anima_leaf_count(&plays->items[i]); k++) {
            const anima_motion *motion = anima_leaf(&plays->items[i], k).motion;
            for (uint32_t n = 0; n < motion->unbound_count; n++)
                if (!counted_before(plays, i, k, motion->unbound[n]))
                    visit(context, motion->unbound[n]);
        }
    }
}

static void count_one(void *count, const char *id)
{
    (void)id;
    *(uint32_t *)count += 1;
}

/* Finding the ids that motions share takes time for each pair, so it is done only for a few. */
static uint32_t count_unbound(const anima_avatar *avatar)
{
    uint32_t motions = 0, ids = 0, distinct = 0;
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        for (uint32_t k = 0; k < anima_leaf_count(&avatar->plays.items[i]); k++, motions++)
            ids += anima_leaf(&avatar->plays.items[i], k).motion->unbound_count;
    }
    if (ids == 0 || motions > MOST_COMPARED_MOTIONS || ids > MOST_COMPARED_IDS)
        return ids;
    anima_plays_unbound(avatar, count_one, &distinct);
    return distinct;
}

static void set_counts(anima_avatar *avatar, uint64_t curves, uint32_t unbound)
{
    anima_plays *plays = &avatar->plays;
    avatar->world->extra_curves -= extra(plays->curves);
    plays->curves = curves < UINT32_MAX ? (uint32_t)curves : UINT32_MAX;
    avatar->world->extra_curves += extra(plays->curves);
    avatar->world->unbound_count += unbound - plays->unbound_count;
    plays->unbound_count = unbound;
}

void anima_count_curves(anima_avatar *avatar)
{
    set_counts(avatar, avatar_curves(avatar, channels_of(avatar, 0)), count_unbound(avatar));
}

void anima_uncount_curves(anima_avatar *avatar)
{
    set_counts(avatar, 0, 0);
}
