/* An avatar's list of plays: starting them, rebinding them and serializing them. */
#include "core/runtime/serialize.h"
#include "core/runtime/stages/channels_internal.h"

#include <stdlib.h>

static bool move_to(anima_plays *plays, anima_play *items, uint32_t capacity)
{
    if (!items)
        return false;
    memcpy(items, plays->items, plays->count * sizeof *items);
    if (plays->items != plays->room)
        free(plays->items);
    plays->items = items;
    plays->capacity = capacity;
    return true;
}

bool anima_plays_reserve(anima_plays *plays, uint32_t extra)
{
    /* A default state may overlap the one before it. Layer 0 needs no room set aside while all
     * plays are its own, since it idles only once they have gone. */
    uint32_t needed = plays->count + extra + 2 * plays->layers.count;
    const anima_play *last = plays->count ? &plays->items[plays->count - 1] : NULL;
    if (plays->layers.count > 0 || (last && anima_list_of(last) > 0))
        needed += 2;
    if (needed <= ANIMA_INLINE_PLAYS)
        return plays->items == plays->room || move_to(plays, plays->room, ANIMA_INLINE_PLAYS);
    if (needed <= plays->capacity)
        return true;
    needed += needed / 2;
    return move_to(plays, malloc(needed * sizeof *plays->items), needed);
}

static double first_given(double command, double entry, double clip)
{
    if (command >= 0)
        return command;
    if (entry >= 0)
        return entry;
    return clip >= 0 ? clip : 1;
}

/* Sets the members that follow from a play's entry. `version`, if not NULL, replaces the entry's
 * motion. */
static void attach(anima_play *play, const anima_playlist *playlist, const anima_entry *entry,
                   const anima_motion *version)
{
    const anima_blend *blend = entry->blend;
    play->playlist = playlist;
    play->entry = entry;
    play->blend = blend;
    play->motion = blend ? blend->leaves[0].motion : (version ? version : entry->motion);
    double lap = blend ? (blend->lap > 0 ? blend->lap : 1) : play->motion->lap;
    if (play->loop && lap <= 0) {
        play->loop = false;
        play->ending = play->ending == ANIMA_END_YIELD ? ANIMA_END_YIELD : ANIMA_END_HOLD;
    }
    double duration = blend ? blend->duration : play->motion->duration;
    play->length = play->loop ? lap : duration;
}

static anima_play new_play(anima_avatar *avatar, const anima_play_request *request, bool idle)
{
    const anima_playlist *playlist = request->playlist;
    const anima_entry *entry = request->entry ? request->entry : playlist->entries;
    if (!request->entry && playlist->count > 1)
        entry += anima_random_below(&avatar->random, playlist->count);
    anima_play play = {.id = request->id ? request->id : anima_world_new_play_id(avatar->world),
                       .start = avatar->world->tick,
                       .speed = request->speed,
                       .weight = request->weight,
                       .layer = (uint8_t)request->layer,
                       .overlay = request->overlay,
                       .additive = request->additive,
                       .loop = request->loop,
                       .idle = idle,
                       .priority = (uint8_t)request->priority,
                       .ending = (uint8_t)request->ending,
                       .cut_end = INFINITY};
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (avatar->plays.items[i].start == play.start && avatar->plays.items[i].turn >= play.turn)
            play.turn = avatar->plays.items[i].turn + 1;
    attach(&play, playlist, entry, NULL);
    play.fade_in = first_given(request->fade_in, play.entry->fade_in, play.motion->clip->fade_in);
    play.fade_out =
        first_given(request->fade_out, play.entry->fade_out, play.motion->clip->fade_out);
    play.linger = play.ending == ANIMA_END_LINGER ? play.fade_out : 0;
    anima_play_place(avatar, &play, request->time);
    /* A default state takes over no sooner than half way, and the rest pose would show through a
     * fade-out that began before that. */
    if (!play.overlay && !play.additive && anima_is_mixed(&avatar->plays, &play) &&
        anima_layer_get(avatar, play.layer).idle)
        play.fade_out = fmin(play.fade_out, play.end / 2);
    return play;
}

void anima_play_fade_out(anima_avatar *avatar, anima_play *play)
{
    play->leaving = true;
    if (!anima_is_mixed(&avatar->plays, play)) {
        play->displaced = true; /* Live2D's runtime gives it one more frame under its old end */
        return;
    }
    play->cut_end = fmin(play->cut_end, anima_seconds_since(avatar, play->start) + play->fade_out);
    anima_play_schedule(play);
}

anima_play *anima_plays_add(anima_avatar *avatar, const anima_play_request *request, bool idle)
{
    anima_plays *plays = &avatar->plays;
    anima_play play = new_play(avatar, request, idle);
    double fading_in = fmax(play.fade_in, play.motion->longest_fade_in);
    uint32_t place = 0;
    for (; place < plays->count && anima_list_of(&plays->items[place]) <= anima_list_of(&play);
         place++) {
        anima_play *older = &plays->items[place];
        if (!anima_same_list(older, &play))
            continue;
        older->priority = play.priority;
        if (older->expired)
            continue;
        older->interrupted |= !idle;
        anima_play_fade_out(avatar, older);
        if (anima_is_mixed(plays, older))
            older->kept_until =
                fmax(older->kept_until, anima_seconds_since(avatar, older->start) + fading_in);
    }
    memmove(&plays->items[place + 1], &plays->items[place], (plays->count - place) * sizeof play);
    plays->items[place] = play;
    plays->count++;
    anima_plays_changed(avatar);
    anima_play_emit(avatar, &play, (anima_event){.kind = ANIMA_MOTION_STARTED}, 0);
    return &plays->items[place];
}

anima_status anima_play_start(anima_avatar *avatar, const anima_play_request *request,
                              const anima_play **play, anima_error *err)
{
    anima_plays *plays = &avatar->plays;
    *play = NULL;
    unsigned list = anima_play_list(request->layer, request->overlay, request->additive);
    uint32_t in_list = 0;
    for (uint32_t i = 0; i < plays->count; i++) {
        const anima_play *other = &plays->items[i];
        if (anima_list_of(other) != list)
            continue;
        if (!request->displaces && request->priority != ANIMA_PRIORITY_FORCE &&
            request->priority <= other->priority)
            return ANIMA_OK;
        in_list++;
    }
    ANIMA_TRY(anima_check_limit(in_list, avatar->world->config.limits.plays_per_layer,
                                "plays at once in this layer", err));
    if (!avatar->world->waives_workload)
        ANIMA_TRY(anima_check_limit(plays->count, avatar->world->config.limits.avatar_plays,
                                    "plays at once in this avatar", err));
    /* Refusing a play that is restored, as a draft's are, would lose the rest of its avatar. */
    bool is_restored = avatar->id == 0 || request->displaces;
    for (uint32_t i = 0; !is_restored && i < request->playlist->count; i++)
        ANIMA_TRY(anima_check_event_rate(avatar, &request->playlist->entries[i], request->loop,
                                         request->speed, err));
    bool beside_idle = list > 0;
    if (!anima_plays_reserve(plays, beside_idle ? 2 : 1))
        return anima_no_memory(err);
    ANIMA_TRY(anima_channels_admit_play(avatar, request->playlist, err));
    *play = anima_plays_add(avatar, request, false);
    return ANIMA_OK;
}

const anima_play *anima_play_find(const anima_avatar *avatar, uint64_t id)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++)
        if (avatar->plays.items[i].id == id && !avatar->plays.items[i].expired)
            return &avatar->plays.items[i];
    return NULL;
}

void anima_plays_changed(anima_avatar *avatar)
{
    anima_count_curves(avatar);
    anima_plays_want_idle(avatar);
    anima_mark_dirty(avatar);
}

void anima_plays_release(anima_avatar *avatar)
{
    anima_uncount_curves(avatar);
    if (avatar->plays.items != avatar->plays.room)
        free(avatar->plays.items);
}

const anima_entry *anima_entry_named(const anima_playlist *playlist, const char *name)
{
    for (uint32_t i = 0; playlist && i < playlist->count; i++)
        if (strcmp(playlist->entries[i].name, name) == 0)
            return &playlist->entries[i];
    return NULL;
}

/* Keeps the play's lap and its time within it, even if the clip's length has changed. */
static void rebind_play(anima_avatar *to, anima_play *play, const anima_playlist *playlist,
                        const anima_entry *entry, const anima_motion *version)
{
    double length = play->length;
    uint32_t markers = play->motion->clip->marker_count;
    double now = anima_clip_time(play, anima_seconds_since(to, play->start));
    double in_lap = anima_time_in_lap(play, now);
    int64_t lap = play->loop ? anima_lap_at(now, length) : 0;
    attach(play, playlist, entry, version);
    if (play->length != length || play->motion->clip->marker_count != markers)
        anima_play_place(to, play, (play->loop ? (double)lap * play->length : 0) + in_lap);
    anima_play_schedule(play);
}

void anima_plays_follow_definitions(anima_avatar *avatar)
{
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        anima_play *play = &avatar->plays.items[i];
        if (play->blend || play->motion == play->entry->motion || play->leaving || play->expired ||
            !isinf(play->end))
            continue;
        rebind_play(avatar, play, play->playlist, play->entry, NULL);
        anima_triggers_invalidate(avatar);
    }
}

anima_status anima_plays_rebind(const anima_rebind *rebind, anima_error *err)
{
    const anima_plays *from = &rebind->from->plays;
    anima_plays *plays = &rebind->to->plays;
    plays->idles = from->idles;
    if (from->capacity > plays->capacity &&
        !move_to(plays, malloc(from->capacity * sizeof *plays->items), from->capacity))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < from->count; i++) {
        const anima_playlist *playlist;
        ANIMA_TRY(anima_playlist_rebind(rebind, from->items[i].playlist, &playlist, err));
        const anima_entry *entry = anima_entry_named(playlist, from->items[i].entry->name);
        if (!entry)
            continue;
        plays->items[plays->count] = from->items[i];
        rebind_play(rebind->to, &plays->items[plays->count++], playlist, entry,
                    anima_rebound_version(rebind->to, &from->items[i]));
    }
    anima_plays_changed(rebind->to);
    return ANIMA_OK;
}

void anima_plays_report_lost(const anima_avatar *from, const anima_avatar *to)
{
    for (uint32_t i = 0; i < from->plays.count; i++) {
        const anima_play *play = &from->plays.items[i];
        if (!play->expired && !anima_play_find(to, play->id))
            anima_play_emit(to, play, (anima_event){.kind = ANIMA_MOTION_INTERRUPTED}, 0);
    }
}

/* A defined motion may have been replaced since the play began. */
static const anima_motion *serialize_version(anima_archive *archive, const anima_avatar *avatar,
                                             const anima_play *play)
{
    const anima_definition *definition = anima_definition_find(avatar, play->playlist->name);
    if (!definition || &definition->playlist != play->playlist)
        return play->entry->motion;
    const anima_defined_motion *version = definition->motion;
    while (version && !anima_archive_bool(archive, &version->motion == play->motion))
        version = version->older;
    return anima_archive_check(archive, version != NULL) ? &version->motion : NULL;
}

static void serialize_motion(anima_archive *archive, anima_avatar *avatar, anima_play *play)
{
    uint32_t entry = archive->reading ? 0 : (uint32_t)(play->entry - play->playlist->entries);
    anima_archive_playlist(archive, avatar, &play->playlist, false);
    if (archive->status != ANIMA_OK || !ANIMA_ARCHIVE_BELOW(archive, entry, play->playlist->count))
        return;
    play->entry = &play->playlist->entries[entry];
    play->blend = play->entry->blend;
    play->motion =
        play->blend ? play->blend->leaves[0].motion : serialize_version(archive, avatar, play);
}

ANIMA_ASSERT_SERIALIZED(anima_play, 184);
static void serialize_play(anima_archive *archive, anima_play *play)
{
    ANIMA_ARCHIVE(archive, play->start);
    ANIMA_ARCHIVE(archive, play->anchor_age);
    ANIMA_ARCHIVE(archive, play->anchor_time);
    ANIMA_ARCHIVE(archive, play->speed);
    ANIMA_ARCHIVE(archive, play->length);
    ANIMA_ARCHIVE(archive, play->shown_time);
    ANIMA_ARCHIVE(archive, play->due_time);
    ANIMA_ARCHIVE(archive, play->end);
    ANIMA_ARCHIVE(archive, play->fade_in_age);
    ANIMA_ARCHIVE(archive, play->fade_in);
    ANIMA_ARCHIVE(archive, play->fade_out);
    ANIMA_ARCHIVE(archive, play->weight);
    ANIMA_ARCHIVE_BELOW(archive, play->layer, ANIMA_LAYERS);
    ANIMA_ARCHIVE(archive, play->overlay);
    ANIMA_ARCHIVE(archive, play->loop);
    ANIMA_ARCHIVE(archive, play->displaced);
    ANIMA_ARCHIVE(archive, play->expired);
    ANIMA_ARCHIVE(archive, play->leaving);
    ANIMA_ARCHIVE(archive, play->interrupted);
    ANIMA_ARCHIVE(archive, play->idle);
    ANIMA_ARCHIVE_BELOW(archive, play->priority, ANIMA_PRIORITY_FORCE + 1);
    ANIMA_ARCHIVE_BELOW(archive, play->ending, ANIMA_END_YIELD + 1);
    ANIMA_ARCHIVE(archive, play->sought);
    ANIMA_ARCHIVE(archive, play->additive);
    ANIMA_ARCHIVE(archive, play->next_marker);
    ANIMA_ARCHIVE(archive, play->turn);
    ANIMA_ARCHIVE(archive, play->lap);
    ANIMA_ARCHIVE(archive, play->cut_end);
    ANIMA_ARCHIVE(archive, play->kept_until);
    ANIMA_ARCHIVE(archive, play->linger);
    ANIMA_ARCHIVE(archive, play->id);
}

ANIMA_ASSERT_SERIALIZED(anima_plays, 416);
void anima_plays_serialize(anima_archive *archive, anima_avatar *avatar)
{
    enum { MOST_ROOM = 1 << 20 };
    anima_plays *plays = &avatar->plays;
    /* The capacity is state too, because it decides whether a default state can start. */
    uint32_t count = plays->count, capacity = plays->capacity;
    ANIMA_ARCHIVE_BELOW(archive, capacity, MOST_ROOM);
    if (!ANIMA_ARCHIVE_BELOW(archive, count, capacity + 1) ||
        (capacity > plays->capacity &&
         !anima_archive_check_alloc(
             archive, move_to(plays, malloc(capacity * sizeof *plays->items), capacity))))
        return;
    for (uint32_t i = 0; i < count && archive->status == ANIMA_OK; i++) {
        anima_play play = archive->reading ? (anima_play){0} : plays->items[i];
        serialize_play(archive, &play);
        serialize_motion(archive, avatar, &play);
        if (anima_archive_loaded(archive))
            plays->items[plays->count++] = play;
    }
    ANIMA_ARCHIVE(archive, plays->idles);
    bool wants_idle =
        anima_archive_bool(archive, avatar->block->wants_idle & anima_lane_of(avatar));
    if (!anima_archive_loaded(archive))
        return;
    anima_plays_changed(avatar);
    if (!wants_idle)
        avatar->block->wants_idle &= (anima_lane_set)~anima_lane_of(avatar);
}
