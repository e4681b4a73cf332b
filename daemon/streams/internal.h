/* The state that this folder's files share. A watch ties one stream to one avatar, its subject. */
#ifndef ANIMA_DAEMON_STREAMS_INTERNAL_H
#define ANIMA_DAEMON_STREAMS_INTERNAL_H

#include "daemon/streams/backlog.h"
#include "daemon/streams/figure.h"
#include "daemon/streams/sampler.h"
#include "daemon/streams/selection.h"
#include "protocol/codec/encoder.h"

typedef struct anima_watch anima_watch;
typedef struct anima_exchange anima_exchange;

/* An avatar that some stream watches. */
typedef struct {
    anima_notice *name;
    anima_sitter sitter;
    anima_mirror *mirror;    /* what stands in for it while it is not this node's; else NULL */
    uint64_t form;           /* counts its descriptions */
    anima_notice *described; /* the newest, encoded; kept only in a cluster */
    anima_feed *feeds;
    anima_watch *watches;
    const anima_stream *mark; /* set only while that stream chooses anew */
} anima_subject;

struct anima_watch {
    anima_stream *stream;
    anima_subject *subject;
    anima_watch *previous, *next;           /* of the stream, in order of handle */
    anima_watch *previous_peer, *next_peer; /* of the subject */
    uint64_t handle;
    double rate;
    anima_feed *feed; /* NULL until a message needs it */
    anima_tick due;

    /* What the renderer was last sent. A seq of 0 means never. */
    uint64_t form, version;
    uint64_t described_seq; /* the first message with that description */
    uint64_t changed_seq;   /* the first with that pose */
    uint64_t written_seq;   /* the last with that pose */
    unsigned depth;         /* of the history that it holds, if it has the last */
    anima_tick sent_tick, still_tick;
};

typedef struct {
    anima_pull pull;
    anima_tick since;
} anima_waiting_pull;

struct anima_stream {
    anima_streams *streams;
    uint64_t id;
    const anima_grant *owner;
    bool binary;
    double rate;
    anima_selection selection;
    anima_watch *first_watch, *last_watch;
    uint32_t watch_count;
    uint64_t last_handle;
    bool overfull; /* an avatar that it chose could not join */

    uint64_t seq, acknowledged;
    uint64_t oldest_base; /* what changed before this message is forgotten */
    anima_backlog events, gone;
    uint64_t last_event;
    bool reset; /* it keeps no backlog, and owes its renderer word of that */

    ANIMA_LIST(anima_waiting_pull) pulls;
    anima_tick due;       /* of its next rate step */
    anima_tick rested;    /* when it has paid for its last message */
    anima_tick last_seen; /* when a pull last came or waited */

    /* In a cluster: */
    uint64_t sources;    /* a bit for each link that has brought it avatars */
    anima_tick patience; /* until when its next message waits for those to be whole */
    bool idle;           /* its renderer is not pulling, so no pose need cross for it */
    bool behind;         /* at its last look, a pose that was due had yet to arrive */
    bool marked;         /* set only while an avatar is offered */
};

struct anima_streams {
    anima_streams_config config;
    double tick_rate;
    ANIMA_LIST(anima_stream *) all; /* in order of id */
    uint64_t first_id, next_id;
    anima_names subjects;
    anima_stream_counts counts;
    anima_exchange *exchange; /* NULL outside a cluster */
    anima_stream *tap;        /* watches what the host publishes; it is not in `all`, or is NULL */

    uint64_t revision; /* the world's, at the last step */
    uint32_t turn;     /* the index of the stream that the next step serves first */
    anima_feed_tools tools;
    anima_encoder encoder;
    anima_out message, held, event;
};

/* The tick of the newest frame. */
static inline anima_tick anima_streams_now(const anima_streams *streams)
{
    return anima_world_tick(streams->config.world) - 1;
}

/* Whether they are part of a cluster that has this avatar. */
static inline bool anima_streams_have_listed(const anima_streams *streams, const char *name)
{
    return streams->exchange && anima_map_avatar(streams->config.map, name);
}

/* streams.c */

anima_stream *anima_streams_find(const anima_streams *streams, uint64_t id); /* or NULL */

/* Answers the pulls whose time has come, as far as this tick's work allows. */
void anima_streams_serve(anima_streams *streams);

/* watches.c */

/* Makes the stream watch what the selection chooses. On failure nothing has changed. */
anima_status anima_watches_choose(anima_stream *stream, const anima_selection *selection,
                                  double rate, anima_error *err);
void anima_watches_clear(anima_stream *stream);

/* Brings the avatar and form of a subject that is in the world up to date. */
void anima_subject_refresh(anima_subject *subject, anima_streams *streams);

/* Lets each stream that chooses this avatar, and does not have it yet, watch it. */
void anima_watches_offer(anima_streams *streams, const char *name);

/* Gives an event to the streams that watch its avatar. NULL resets them. */
void anima_watches_tell(anima_streams *streams, const char *name, anima_notice *event);

void anima_watches_end(anima_streams *streams, const char *name);

/* Forgets the backlog. The next message starts afresh. */
void anima_stream_reset(anima_stream *stream);

/* message.c */

/* Looks at what is due, and plans the next look. If there is anything new for this pull, or if
 * `even_if_empty`, writes the next message to the streams' `message` and returns true. Should that
 * have `failed`, the message counts as lost. */
bool anima_stream_write_message(anima_stream *stream, const anima_pull *pull, bool even_if_empty);

/* remote/, for the streams of a cluster */

/* Gives a new subject its mirror, if it needs one. False when memory runs out. */
bool anima_exchange_add_subject(anima_exchange *exchange, anima_subject *subject);

/* Call these when a mirrored subject gains a watch, when its watches need other rates, and before
 * it is freed. */
void anima_mirror_on_new_watch(anima_mirror *mirror);
void anima_mirror_on_change(anima_mirror *mirror);
void anima_mirror_on_unwatched(anima_mirror *mirror);

/* Whether a newer pose than the one that it holds, if any, should be here in a moment. */
bool anima_mirror_is_expected(const anima_mirror *mirror);

/* The `sources` whose letter for this tick is worth waiting for. */
uint64_t anima_exchange_awaited(const anima_exchange *exchange);

/* Keeps one of the world's events for other nodes. False if the streams must not have it yet, since
 * its avatar's former owner has more to tell; they then get it from the exchange. */
bool anima_exchange_on_event(anima_exchange *exchange, const anima_event *event,
                             anima_notice *notice);

void anima_exchange_step(anima_exchange *exchange);
bool anima_exchange_needs_steps(const anima_exchange *exchange);

#endif
