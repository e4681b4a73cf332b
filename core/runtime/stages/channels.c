/* An avatar's table of channels, and the stage that samples them. triggers.c finds their edges. */
#include "core/model/unicode.h"
#include "core/runtime/serialize.h"
#include "core/runtime/stages/channels_internal.h"

#include <stdlib.h>

static anima_channel *channel_with(const anima_avatar *avatar, uint64_t key)
{
    for (uint32_t i = 0; i < avatar->channels.all.count; i++)
        if (avatar->channels.all.items[i].key == key)
            return &avatar->channels.all.items[i];
    return NULL;
}

static bool lists(const anima_playlist *playlist, const anima_motion *motion)
{
    for (uint32_t i = 0; i < playlist->count; i++)
        if (anima_clip_original(playlist->entries[i].motion->clip) ==
            anima_clip_original(motion->clip))
            return true;
    return false;
}

static uint32_t width_of(const anima_added_channel *added)
{
    return added->track.key_count > 0 ? added->track.width : 1;
}

static bool motion_gives(const anima_avatar *avatar, const anima_channel *channel,
                         anima_channel_owner *owner)
{
    const anima_motion *motion = owner->motion;
    for (uint32_t i = avatar->channels.added.count; i-- > 0;) {
        const anima_added_channel *added = &avatar->channels.added.items[i];
        if (added->key == channel->key && lists(added->playlist, motion) &&
            width_of(added) == channel->width) {
            owner->curve = channel->width == 1 ? &added->curve : NULL;
            owner->track = channel->width == 1 ? NULL : &added->track;
            return true;
        }
    }
    for (uint32_t i = motion->channel_count; i-- > 0;) {
        const anima_bound_channel *bound = &motion->channels[i];
        if (bound->key == channel->key &&
            (bound->track ? bound->track->width : 1) == channel->width) {
            owner->curve = bound->curve;
            owner->track = bound->track;
            return true;
        }
    }
    return false;
}

static bool is_newer(const anima_play *play, const anima_play *other)
{
    return !other || play->start > other->start ||
           (play->start == other->start && play->turn > other->turn);
}

anima_channel_owner anima_channel_in_play(const anima_avatar *avatar, const anima_channel *channel,
                                          const anima_play *play)
{
    for (uint32_t i = 0; play && !play->expired && i < anima_leaf_count(play); i++) {
        anima_channel_owner owner = {.play = play, .motion = anima_leaf(play, i).motion};
        if (motion_gives(avatar, channel, &owner))
            return owner;
    }
    return (anima_channel_owner){0};
}

anima_channel_owner anima_channel_owner_of(const anima_avatar *avatar, const anima_channel *channel)
{
    anima_channel_owner newest = {0};
    for (uint32_t i = 0; i < avatar->plays.count; i++) {
        const anima_play *play = &avatar->plays.items[i];
        anima_channel_owner candidate =
            anima_channel_in_play(avatar, channel, is_newer(play, newest.play) ? play : NULL);
        if (candidate.play)
            newest = candidate;
    }
    return newest;
}

static void sample(const anima_step_context *step, const anima_avatar *avatar,
                   anima_channel *channel)
{
    anima_channel_owner owner = anima_channel_owner_of(avatar, channel);
    const anima_play *play = owner.play;
    if (!play)
        return;
    double time = anima_owner_time(owner, anima_clip_time(play, anima_age(step, play->start)));
    if (owner.track) {
        anima_track_sample(owner.track, time, channel->value);
        return;
    }
    double value = anima_curve_value(owner.curve, time, play->loop ? owner.motion->lap : 0);
    channel->value[0] = channel->boolean ? (float)(value > 0.5) : (float)value;
}

static void run(anima_step_context *step)
{
    for (unsigned i = 0; i < step->special_count; i++) {
        anima_avatar *avatar = step->avatars[i];
        for (uint32_t k = 0; k < avatar->channels.all.count; k++)
            sample(step, avatar, &avatar->channels.all.items[k]);
    }
}

/* Adds a channel with the name, key and type of `like`, unless the avatar has it already. */
static anima_status admit(anima_avatar *avatar, anima_channel like, anima_error *err)
{
    if (channel_with(avatar, like.key))
        return ANIMA_OK;
    like.name = ANIMA_RESERVE(&avatar->channels.all, 1) ? strdup(like.name) : NULL;
    if (!like.name)
        return anima_no_memory(err);
    avatar->channels.all.items[avatar->channels.all.count++] = like;
    return ANIMA_OK;
}

static anima_status admit_all(anima_avatar *avatar, const anima_motion *motion, anima_error *err)
{
    for (uint32_t i = 0; i < motion->channel_count; i++) {
        const anima_bound_channel *bound = &motion->channels[i];
        anima_channel like = {.name = (char *)bound->name,
                              .key = bound->key,
                              .width = bound->track ? bound->track->width : 1,
                              .boolean = bound->curve && bound->curve->boolean};
        like.value[3] = bound->track && bound->track->path == ANIMA_ROTATION ? 1 : 0;
        ANIMA_TRY(admit(avatar, like, err));
    }
    return ANIMA_OK;
}

void anima_channels_roll_back(anima_avatar *avatar, uint32_t count)
{
    while (avatar->channels.all.count > count)
        free(avatar->channels.all.items[--avatar->channels.all.count].name);
}

/* Ends a change that began with `count` channels: keeps it if it went well and fits the limit. */
static anima_status commit_or_roll_back(anima_avatar *avatar, uint32_t count, anima_status status,
                                        anima_error *err)
{
    uint32_t now = avatar->channels.all.count;
    if (status == ANIMA_OK && now > count)
        status = anima_check_limit(now - 1, avatar->world->config.limits.channels, "channels", err);
    if (status != ANIMA_OK)
        anima_channels_roll_back(avatar, count);
    return status;
}

anima_status anima_channels_admit(anima_avatar *avatar, const anima_motion *motion,
                                  anima_error *err)
{
    uint32_t count = avatar->channels.all.count, limit = avatar->world->config.limits.channels;
    if (motion->channel_count > 0)
        ANIMA_TRY(anima_check_limit(motion->channel_count - 1, limit, "channels", err));
    return commit_or_roll_back(avatar, count, admit_all(avatar, motion, err), err);
}

anima_status anima_channels_admit_playlist(anima_avatar *avatar, const anima_playlist *playlist,
                                           anima_error *err)
{
    uint32_t count = avatar->channels.all.count;
    anima_status status = ANIMA_OK;
    /* Only a borrowed playlist can bring new channels. */
    for (uint32_t i = 0; playlist && playlist->from && status == ANIMA_OK && i < playlist->count;
         i++)
        status = anima_channels_admit(avatar, playlist->entries[i].motion, err);
    return commit_or_roll_back(avatar, count, status, err);
}

anima_status anima_channels_admit_play(anima_avatar *avatar, const anima_playlist *playlist,
                                       anima_error *err)
{
    uint32_t count = avatar->channels.all.count;
    ANIMA_TRY(anima_channels_admit_playlist(avatar, playlist, err));
    return commit_or_roll_back(avatar, count, anima_check_curves(avatar, playlist, 0, err), err);
}

anima_status anima_channel_declare(anima_avatar *avatar, const char *name, anima_error *err)
{
    uint32_t count = avatar->channels.all.count;
    anima_channel like = {.name = (char *)name, .key = anima_name_hash(name), .width = 1};
    anima_mark_dirty(avatar);
    return commit_or_roll_back(avatar, count, admit(avatar, like, err), err);
}

anima_status anima_channel_find(const anima_avatar *avatar, const char *name,
                                const anima_channel **channel, anima_error *err)
{
    *channel = channel_with(avatar, anima_name_hash(name));
    for (uint32_t i = 0; !*channel && i < avatar->channels.all.count; i++)
        if (anima_same_name(avatar->channels.all.items[i].name, name))
            *channel = &avatar->channels.all.items[i];
    if (*channel)
        return ANIMA_OK;
    anima_suggestion suggestion = anima_world_suggestion(avatar->world, name);
    for (uint32_t i = 0; i < avatar->channels.all.count; i++)
        anima_suggest(&suggestion, avatar->channels.all.items[i].name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_CHANNEL, "channel", &suggestion);
}

anima_status anima_channel_find_scalar(const anima_avatar *avatar, const char *name,
                                       uint32_t *index, anima_error *err)
{
    const anima_channel *channel;
    ANIMA_TRY(anima_channel_find(avatar, name, &channel, err));
    *index = (uint32_t)(channel - avatar->channels.all.items);
    if (channel->width > 1)
        return anima_fail(err, ANIMA_BAD_VALUE, "channel \"%s\" is a vector, which has no edges",
                          name);
    return ANIMA_OK;
}

anima_status anima_channel_watch(anima_avatar *avatar, const char *name, double threshold,
                                 anima_error *err)
{
    uint32_t index;
    ANIMA_TRY(anima_channel_find_scalar(avatar, name, &index, err));
    anima_channel *channel = &avatar->channels.all.items[index];
    if (!channel->watched || channel->trigger.threshold != threshold)
        channel->trigger = anima_trigger_new(avatar, channel, threshold);
    channel->watched = true;
    return ANIMA_OK;
}

anima_status anima_channel_unwatch(anima_avatar *avatar, const char *name, anima_error *err)
{
    uint32_t index;
    ANIMA_TRY(anima_channel_find_scalar(avatar, name, &index, err));
    avatar->channels.all.items[index].watched = false;
    return ANIMA_OK;
}

static void free_keys(anima_added_channel *added)
{
    free(added->curve.keys);
    free((float *)added->track.times);
    free((float *)added->track.values);
}

static void drop_added(anima_channels *channels, uint32_t index)
{
    free_keys(&channels->added.items[index]);
    ANIMA_REMOVE(&channels->added, index);
}

static void *copy_of(const void *items, size_t count, size_t size)
{
    void *copy = calloc(count + 1, size);
    return copy && count > 0 ? memcpy(copy, items, count * size) : copy;
}

/* `added` borrows its name and its keys, and the avatar gets copies. */
static anima_status put_added(anima_avatar *avatar, anima_added_channel added, anima_error *err)
{
    anima_channels *channels = &avatar->channels;
    uint32_t count = channels->all.count, old = 0;
    while (old < channels->added.count && !(channels->added.items[old].key == added.key &&
                                            channels->added.items[old].playlist == added.playlist))
        old++;
    if (old == channels->added.count)
        ANIMA_TRY(
            anima_check_limit(old, avatar->world->config.limits.channels, "defined channels", err));

    anima_track *track = &added.track;
    added.curve.keys = copy_of(added.curve.keys, added.curve.key_count, sizeof(anima_key));
    track->times = copy_of(track->times, track->key_count, sizeof(float));
    track->values = copy_of(track->values, (size_t)track->key_count * track->width, sizeof(float));
    bool fits =
        added.curve.keys && track->times && track->values && ANIMA_RESERVE(&channels->added, 1);
    anima_channel like = {
        .name = (char *)added.curve.id, .key = added.key, .width = width_of(&added)};
    like.value[3] = track->path == ANIMA_ROTATION ? 1 : 0;
    anima_status status = commit_or_roll_back(
        avatar, count, fits ? admit(avatar, like, err) : anima_no_memory(err), err);
    const anima_channel *channel = channel_with(avatar, added.key);
    if (status != ANIMA_OK || !channel) {
        free_keys(&added);
        return status;
    }
    if (old < channels->added.count)
        drop_added(channels, old);
    added.curve.id = track->id = channel->name;
    channels->added.items[channels->added.count++] = added;
    return ANIMA_OK;
}

static anima_status define(anima_avatar *avatar, anima_added_channel added, anima_error *err)
{
    if (added.playlist->entries->blend)
        return anima_fail(err, ANIMA_BAD_VALUE, "\"%s\" is a blend; add the channel to its motions",
                          added.playlist->name);
    if (added.curve.key_count + added.track.key_count > ANIMA_MAX_CHANNEL_KEYS)
        return anima_fail(err, ANIMA_LIMIT, "too many keys: the limit is %d",
                          ANIMA_MAX_CHANNEL_KEYS);
    added.key = anima_name_hash(added.curve.id);
    added.stamp = anima_new_stamp(avatar);
    added.curve.target = ANIMA_TARGET_CHANNEL;
    const anima_channel *channel = channel_with(avatar, added.key);
    if (channel && channel->width != width_of(&added))
        return anima_fail(err, ANIMA_EXISTS, "channel \"%s\" exists already, as a %s",
                          channel->name, channel->width == 1 ? "number" : "vector of another size");
    ANIMA_TRY(anima_check_curves(avatar, NULL, 1, err));
    ANIMA_TRY(put_added(avatar, added, err));
    anima_count_curves(avatar);
    anima_triggers_invalidate(avatar);
    anima_mark_dirty(avatar);
    return ANIMA_OK;
}

anima_status anima_channel_define(anima_avatar *avatar, const anima_playlist *playlist,
                                  const char *name, const anima_key *keys, uint32_t key_count,
                                  anima_error *err)
{
    anima_curve curve = {.id = name, .keys = (anima_key *)keys, .key_count = key_count};
    return define(avatar, (anima_added_channel){playlist, curve}, err);
}

anima_status anima_channel_define_track(anima_avatar *avatar, const anima_playlist *playlist,
                                        const anima_track *track, anima_error *err)
{
    return define(avatar, (anima_added_channel){playlist, {.id = track->id}, *track}, err);
}

void anima_channels_forget(anima_avatar *avatar, const anima_playlist *playlist)
{
    for (uint32_t i = avatar->channels.added.count; i-- > 0;)
        if (avatar->channels.added.items[i].playlist == playlist)
            drop_added(&avatar->channels, i);
}

static anima_status start(anima_avatar *avatar, const anima_spawn *spawn, anima_error *err)
{
    (void)spawn;
    for (uint32_t i = 0; avatar->model->any_channels && i < avatar->model->clip_count; i++)
        ANIMA_TRY(admit_all(avatar, &avatar->model->motions[i], err));
    return ANIMA_OK;
}

/* Channels that the new model lacks stay, with their watches, in case they come back. */
static anima_status rebind_state(const anima_rebind *rebind, anima_error *err)
{
    const anima_channels *from = &rebind->from->channels;
    ANIMA_TRY(start(rebind->to, NULL, err));
    for (uint32_t i = 0; i < from->all.count; i++) {
        const anima_channel *old = &from->all.items[i];
        ANIMA_TRY(admit(rebind->to, *old, err));
        anima_channel *channel = channel_with(rebind->to, old->key);
        if (channel && channel->width == old->width) {
            channel->watched = old->watched;
            channel->trigger = old->trigger;
            memcpy(channel->value, old->value, sizeof channel->value);
        }
    }
    for (uint32_t i = 0; i < from->added.count; i++) {
        anima_added_channel added = from->added.items[i];
        ANIMA_TRY(anima_playlist_rebind(rebind, added.playlist, &added.playlist, err));
        if (added.playlist)
            ANIMA_TRY(put_added(rebind->to, added, err));
    }
    return ANIMA_OK;
}

ANIMA_ASSERT_SERIALIZED(anima_channel, 72);
static void serialize_channel(anima_archive *archive, anima_channel *channel)
{
    anima_archive_own_text(archive, &channel->name, false);
    ANIMA_ARCHIVE(archive, channel->key);
    ANIMA_ARCHIVE_BELOW(archive, channel->width, ANIMA_COUNT(channel->value) + 1);
    ANIMA_ARCHIVE(archive, channel->boolean);
    ANIMA_ARCHIVE(archive, channel->watched);
    ANIMA_ARCHIVE(archive, channel->value);
}

ANIMA_ASSERT_SERIALIZED(anima_curve, 56); /* a channel's curve has no alias */
ANIMA_ASSERT_SERIALIZED(anima_key, 56);
static void serialize_curve(anima_archive *archive, anima_curve *curve)
{
    ANIMA_ARCHIVE(archive, curve->target);
    ANIMA_ARCHIVE_ARRAY(archive, curve->keys, curve->key_count);
    for (uint32_t i = 0; i < curve->key_count; i++) {
        anima_key *key = &curve->keys[i];
        ANIMA_ARCHIVE(archive, key->time);
        ANIMA_ARCHIVE(archive, key->value);
        ANIMA_ARCHIVE(archive, key->handle_time);
        ANIMA_ARCHIVE(archive, key->handle_value);
        ANIMA_ARCHIVE_BELOW(archive, key->kind, ANIMA_INVERSE_STEPPED + 1);
    }
}

ANIMA_ASSERT_SERIALIZED(anima_track, 48);
static void serialize_track(anima_archive *archive, anima_track *track)
{
    uint32_t size = track->key_count * track->width;
    ANIMA_ARCHIVE(archive, track->target);
    ANIMA_ARCHIVE_BELOW(archive, track->path, ANIMA_VECTOR + 1);
    ANIMA_ARCHIVE_BELOW(archive, track->interpolation, ANIMA_TRACK_LINEAR + 1);
    ANIMA_ARCHIVE(archive, track->width);
    ANIMA_ARCHIVE_ARRAY(archive, track->times, track->key_count);
    anima_archive_bytes(archive, (float *)track->times, track->key_count * sizeof(float));
    ANIMA_ARCHIVE_ARRAY(archive, track->values, size);
    anima_archive_bytes(archive, (float *)track->values, size * sizeof(float));
    anima_archive_check(archive, size == (uint64_t)track->key_count * track->width &&
                                     (track->path != ANIMA_ROTATION || track->width == 4));
}

ANIMA_ASSERT_SERIALIZED(anima_added_channel, 128);
static void serialize_added(anima_archive *archive, anima_avatar *avatar,
                            anima_added_channel *added)
{
    anima_archive_playlist(archive, avatar, &added->playlist, false);
    ANIMA_ARCHIVE(archive, added->key);
    if (archive->reading)
        added->stamp = anima_new_stamp(avatar);
    serialize_curve(archive, &added->curve);
    serialize_track(archive, &added->track);
    const anima_channel *channel = channel_with(avatar, added->key);
    if (anima_archive_loaded(archive) &&
        anima_archive_check(archive, channel && !added->playlist->entries->blend))
        added->curve.id = added->track.id = channel->name;
}

static void serialize(anima_archive *archive, anima_avatar *avatar)
{
    anima_channels *channels = &avatar->channels;
    if (archive->reading) /* reading the definitions added some, in another order */
        anima_channels_roll_back(avatar, 0);
    ANIMA_ARCHIVE_LIST(archive, &channels->all);
    for (uint32_t i = 0; i < channels->all.count; i++)
        serialize_channel(archive, &channels->all.items[i]);
    ANIMA_ARCHIVE_LIST(archive, &channels->added);
    for (uint32_t i = 0; i < channels->added.count; i++)
        serialize_added(archive, avatar, &channels->added.items[i]);
    for (uint32_t i = 0; i < channels->all.count; i++)
        anima_trigger_serialize(archive, avatar, &channels->all.items[i].trigger);
}

static void skip(anima_avatar *avatar, anima_tick from)
{
    (void)from;
    anima_triggers_invalidate(avatar);
}

static void release(anima_avatar *avatar)
{
    anima_channels_roll_back(avatar, 0);
    for (uint32_t i = 0; i < avatar->channels.added.count; i++)
        free_keys(&avatar->channels.added.items[i]);
    free(avatar->channels.added.items);
    free(avatar->channels.all.items);
}

static bool is_special(const anima_avatar *avatar)
{
    return avatar->channels.all.count > 0;
}

const anima_stage anima_channels_stage = {.name = "channels",
                                          .run = run,
                                          .is_special = is_special,
                                          .start = start,
                                          .rebind = rebind_state,
                                          .serialize = serialize,
                                          .skip = skip,
                                          .release = release};
