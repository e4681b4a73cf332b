/* User channels: values that clips carry for the application, and their edges, which are the
 * moments when they cross a threshold. The newest play that animates a channel owns it. A channel
 * with no owner keeps its value. */
#ifndef ANIMA_RUNTIME_CHANNELS_H
#define ANIMA_RUNTIME_CHANNELS_H

#include "core/runtime/types.h"

enum { ANIMA_MAX_CHANNEL_KEYS = 10000 };

/* Follows whether a channel is above a threshold. */
typedef struct {
    double threshold;
    uint64_t owner;        /* the play that it last followed, or 0 */
    const anima_key *keys; /* of the curve that it last followed; only ever compared */
    bool on;
    bool just_handed_over; /* a change of owner made its last edge */
} anima_trigger;

typedef struct {
    char *name;
    uint64_t key;   /* as in anima_bound_channel */
    uint32_t width; /* 1 for a number or a boolean */
    bool boolean;   /* then its value is 0 or 1 */
    bool watched;
    float value[4]; /* in the newest frame */
    anima_trigger trigger;
} anima_channel;

/* A channel that a command added to one motion, for this avatar alone. */
typedef struct {
    const anima_playlist *playlist; /* as the command named the motion */
    anima_curve curve;              /* owns its keys; its id is the channel's name */
    anima_track track; /* owns its keys; if it has any, it is used instead of the curve */
    uint64_t key;
    uint64_t stamp; /* unique in the world, and new whenever the channel is defined */
} anima_added_channel;

typedef struct {
    ANIMA_LIST(anima_channel) all; /* the channels of the model's clips and the avatar's */
    ANIMA_LIST(anima_added_channel) added;
} anima_channels;

/* Fails with the nearest known name. The pointer lasts until the next command. */
anima_status anima_channel_find(const anima_avatar *avatar, const char *name,
                                const anima_channel **channel, anima_error *err);

/* Makes a number channel that no clip carries yet, unless the name is taken. */
anima_status anima_channel_declare(anima_avatar *avatar, const char *name, anima_error *err);

/* Sends channel.rise and channel.fall from now on. Only numbers and booleans can be watched. */
anima_status anima_channel_watch(anima_avatar *avatar, const char *name, double threshold,
                                 anima_error *err);
anima_status anima_channel_unwatch(anima_avatar *avatar, const char *name, anima_error *err);

/* Adds a channel to every motion of the playlist, or replaces it there. Each key's `kind` is that
 * of the segment before it. The keys must not go back in time, and there may be none. */
anima_status anima_channel_define(anima_avatar *avatar, const anima_playlist *playlist,
                                  const char *name, const anima_key *keys, uint32_t key_count,
                                  anima_error *err);

/* As anima_channel_define, for a vector or a rotation. The track is linear, and its id is the
 * channel's name. */
anima_status anima_channel_define_track(anima_avatar *avatar, const anima_playlist *playlist,
                                        const anima_track *track, anima_error *err);

#endif
