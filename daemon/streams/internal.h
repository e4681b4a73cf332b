/* The streams' own state, private to this folder. A watch ties one stream to one avatar. */
#ifndef ANIMA_DAEMON_STREAMS_INTERNAL_H
#define ANIMA_DAEMON_STREAMS_INTERNAL_H

#include "daemon/streams/backlog.h"
#include "daemon/streams/sampler.h"
#include "daemon/streams/streams.h"
#include "protocol/codec/encoder.h"

#include <sys/queue.h>

typedef struct anima_watch anima_watch;

struct anima_watched {
    anima_streams *streams;
    anima_blob *name;
    anima_source *source;
    bool source_is_new;               /* the source has yet to give a description */
    anima_shared_description *shared; /* the newest description, retained */
    uint64_t form;                    /* counts the descriptions that renderers must be sent */
    anima_sampler *samplers;
    LIST_HEAD(, anima_watch) watches;
    anima_watch *broadcast;   /* the broadcast's watch among those, or NULL */
    const anima_stream *mark; /* set only while that stream changes its selection */
};

struct anima_watch {
    anima_stream *stream;
    anima_watched *watched;
    TAILQ_ENTRY(anima_watch) in_stream; /* in order of handle */
    LIST_ENTRY(anima_watch) in_watched;
    uint64_t handle; /* stands for the avatar in binary messages */
    double rate;
    anima_sampler *sampler; /* NULL until a message needs it */
    anima_tick due;

    /* What the renderer was last sent. A seq of 0 means never. */
    uint64_t form, version;
    uint64_t described_seq; /* the first message with that description */
    uint64_t changed_seq;   /* the first message with that pose */
    uint64_t written_seq;   /* the last message with that pose */
    unsigned depth;         /* poses in the renderer's history, if it applied that last message */
    anima_tick sent_tick;
    anima_tick still_tick; /* the last tick at which that pose was known to be unchanged */
};

#define ANIMA_EACH_WATCH(watch, stream) TAILQ_FOREACH(watch, &(stream)->watches, in_stream)
#define ANIMA_EACH_WATCHER(watch, watched) LIST_FOREACH(watch, &(watched)->watches, in_watched)

typedef struct {
    anima_pull pull;
    anima_tick since;
} anima_waiting_pull;

struct anima_stream {
    anima_streams *streams;
    uint64_t id;
    const void *owner;
    bool binary;
    double rate;
    anima_selection selection;
    TAILQ_HEAD(anima_watch_list, anima_watch) watches;
    uint32_t watch_count;
    uint64_t last_handle;
    bool overfull; /* there was no room for an avatar that the selection has */
    bool marked;   /* set only while an avatar is offered, if the stream already watches it */

    uint64_t seq, acknowledged;
    uint64_t oldest_base; /* no message can build on one before this */
    anima_backlog events, gone;
    uint64_t last_event;
    bool reset; /* the backlog was dropped, and the renderer has yet to be told */

    ANIMA_LIST(anima_waiting_pull) pulls;
    anima_tick due;       /* the next rate step of any watch */
    anima_tick rested;    /* when the work of the last message has been paid for */
    anima_tick last_seen; /* when a pull last came or waited */

    /* These matter only where poses take time to arrive. */
    uint64_t origins;    /* see anima_watched_add_origin */
    anima_tick patience; /* until when the next message waits for poses that are expected */
    bool idle;           /* the renderer is not pulling, so no source need fetch poses for it */
    bool behind;         /* at the last attempt, a pose that was due had yet to arrive */
};

struct anima_streams {
    anima_streams_config config;
    ANIMA_LIST(anima_stream *) all; /* in order of id */
    uint64_t first_id, next_id;
    anima_names watched;
    anima_stream_counts counts;
    uint32_t turn; /* the index of the stream that the next step serves first */

    /* The broadcast watches its avatars through a stream that is not in `all` and has no limits. */
    anima_broadcast broadcast;
    anima_stream broadcast_stream;
    bool broadcasting; /* that stream watches its selection, and not nothing */

    anima_sampler_context sampling;
    anima_encoder encoder;
    anima_out message, held, scratch;
};

/* The tick of the newest frame. */
static inline anima_tick anima_streams_now(const anima_streams *streams)
{
    return streams->config.clock.tick(streams->config.clock.context);
}

/* watches.c */

/* Makes the stream watch what the selection chooses. On failure nothing has changed. */
anima_status anima_watches_choose(anima_stream *stream, const anima_selection *selection,
                                  double rate, anima_error *err);
void anima_watches_clear(anima_stream *stream);

/* Drops the stream's backlog. Its next message starts afresh. */
void anima_stream_reset(anima_stream *stream);

/* watched.c */

/* Finds an avatar's entry, or adds it and opens its source. NULL when memory runs out. */
anima_watched *anima_watched_open(anima_streams *streams, const char *name);
void anima_watched_close(anima_watched *watched); /* once it has no watches */

/* Refreshes the source, and takes up any new description. False when memory runs out. */
bool anima_watched_refresh(anima_watched *watched);

/* Adds the source's newest pose to one of the avatar's samplers. False when memory runs out. */
bool anima_watched_sample(anima_watched *watched, anima_sampler *sampler);

void anima_watched_on_demand(const anima_watched *watched, bool new_watcher);

/* broadcast.c */

/* Pushes a pose that the avatar's source has just been sent. */
void anima_broadcast_on_pose(anima_watch *watch);

/* message.c */

/* Samples what is due, and sets when the stream is next due. If there is anything new for this
 * pull, or if `even_if_empty`, writes the next message to the streams' `message` and returns true.
 * If that buffer has `failed`, the message counts as sent and lost. */
bool anima_stream_write_message(anima_stream *stream, const anima_pull *pull, anima_tick now,
                                bool even_if_empty);

#endif
