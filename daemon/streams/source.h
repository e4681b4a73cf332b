/* The interface between the streams and whatever makes snapshots for them. In a lone daemon that is
 * the service's capturer. In a cluster it is the relay, which adds the other nodes' avatars. The
 * streams treat every avatar alike, wherever it lives. */
#ifndef ANIMA_DAEMON_STREAMS_SOURCE_H
#define ANIMA_DAEMON_STREAMS_SOURCE_H

#include "daemon/streams/base/rates.h"
#include "daemon/streams/base/snapshot.h"
#include "daemon/streams/selection.h"

struct anima_pending;
typedef struct anima_streams anima_streams;
typedef struct anima_watched anima_watched; /* an avatar that at least one stream watches */
typedef struct anima_source_ops anima_source_ops;

/* Gives one avatar's snapshots. An implementation has this as the first member of its own state. */
typedef struct anima_source {
    const anima_source_ops *ops;
    /* The description and the tick of the newest pose, or NULL while there is no pose. Read them
     * after `refresh`. */
    anima_shared_description *shared;
    anima_tick tick;
    /* This world's source, while the avatar has arrived here but its streams still wait for the
     * former owner's last events; otherwise NULL. The broadcast reads it, and so never waits. */
    struct anima_source *arrived;
} anima_source;

struct anima_source_ops {
    /* Returns the newest pose, which is valid until the source's next call unless it is retained.
     * Call it only if there is a pose. NULL when memory runs out. */
    anima_snapshot *(*take)(anima_source *source);
    void (*close)(anima_source *source);

    /* The rest may be NULL. */
    /* Brings `shared` and `tick` up to date without copying a pose. False when memory runs out. A
     * source without this calls anima_watched_on_pose instead. */
    bool (*refresh)(anima_source *source);
    /* The avatar's watchers need other rates, or one of them is new and needs a pose soon. */
    void (*on_demand)(anima_source *source, bool new_watcher);
    /* Whether a newer pose, or the first, should arrive in a moment. */
    bool (*is_expected)(const anima_source *source);
};

static inline bool anima_source_refresh(anima_source *source)
{
    return !source->ops->refresh || source->ops->refresh(source);
}

/* What the streams need to know about an event, beside its JSON. */
typedef struct {
    const char *avatar;
    uint64_t avatar_id; /* new each time that an avatar enters the world; 0 if there is none */
    anima_tick tick;
    anima_event_effect effect;
} anima_event_head;

typedef ANIMA_LIST(const char *) anima_avatar_names;

/* The world's clock, as the streams see it. */
typedef struct {
    void *context;
    /* The tick of the newest frame, or -1 before the first. */
    anima_tick (*tick)(void *context);
    /* False from when an avatar comes, goes or is reloaded until the next step gives it a frame. */
    bool (*is_stepped)(void *context);
} anima_frame_clock;

/* Knows which avatars exist, and opens their sources. Every function is given `context`. */
typedef struct {
    void *context;
    bool (*has_avatar)(void *context, const char *name);
    /* Appends the selection's avatars, oldest first. False when memory runs out. */
    bool (*list)(void *context, const anima_selection *selection, anima_avatar_names *names);
    /* NULL when memory runs out. */
    anima_source *(*open)(void *context, const char *name, anima_watched *watched);

    /* The rest are NULL unless some poses come from elsewhere. */
    /* Sees each of this world's events; `json` is NULL if memory ran out. Returns false to hold the
     * event back, and then delivers it later with anima_streams_deliver. */
    bool (*on_event)(void *context, const anima_event_head *head, anima_blob *json);
    void (*step)(void *context); /* after each tick, before any stream is served */
    bool (*needs_steps)(void *context);
    /* A bit for each origin (see anima_watched_add_origin) whose poses for this tick are worth
     * waiting for. */
    uint64_t (*awaited)(void *context);
    /* As anima_streams_hold_reply. */
    struct anima_pending **(*hold_reply)(void *context, uint64_t stream, const char *open_result);
} anima_provider;

/* What a provider may call --------------------------------------------------------------------- */

/* Closes every stream and the broadcast, which belong to the former provider. */
void anima_streams_set_provider(anima_streams *streams, const anima_provider *provider);

/* Whether any stream is open, or the broadcast is sending frames. */
bool anima_streams_have_readers(const anima_streams *streams);

/* Passes the poses and events that have come to the senders. */
void anima_streams_serve(anima_streams *streams);

/* Makes every stream whose selection has this avatar watch it, if it does not already. When
 * very many come at once, that may take some ticks, and no event is lost meanwhile. */
void anima_streams_offer(anima_streams *streams, const char *name);

/* Gives an event to the streams that watch its avatar. A spawn first offers the avatar, and a
 * removal then drops it. A NULL `json` stands for lost events, and resets those streams. */
void anima_streams_deliver(anima_streams *streams, const char *name, anima_event_effect effect,
                           anima_blob *json);

/* Takes an avatar out of every stream, with no event. */
void anima_streams_drop(anima_streams *streams, const char *name);

/* Gives an event to the broadcast, if that has listeners and chooses the avatar. */
void anima_streams_broadcast_event(const anima_streams *streams, const char *name, const char *json,
                                   size_t size);

/* Whether the test holds for the source of any avatar of a stream. False for an unknown stream. */
bool anima_streams_any_source(const anima_streams *streams, uint64_t stream,
                              bool (*test)(const anima_source *source));

/* The watched avatars, as a table from name to anima_watched. */
const anima_names *anima_streams_watched(const anima_streams *streams);

/* Closes the avatar's source and uses this one. Renderers are sent its description only if that
 * differs. Returns the tick of the newest pose that any stream has been given, or -1. */
anima_tick anima_watched_set_source(anima_watched *watched, anima_source *source);

/* Tells the streams that the avatar's source has a new pose, which they did not ask for. */
void anima_watched_on_pose(anima_watched *watched);

/* The rates of the watchers whose renderers are pulling. */
anima_rates anima_watched_rates(const anima_watched *watched);

/* Notes that the avatar's streams get poses from the origin that this bit stands for. */
void anima_watched_add_origin(anima_watched *watched, uint64_t bit);

#endif
