/* The streams' own state, private to this folder. A watch ties one stream to one avatar. */
#ifndef ANIMA_DAEMON_STREAMS_INTERNAL_H
#define ANIMA_DAEMON_STREAMS_INTERNAL_H

#include "daemon/streams/selection_index.h"
#include "daemon/streams/sender/outbox.h"
#include "daemon/streams/streams.h"

typedef struct anima_watch anima_watch;
typedef struct anima_newcomer anima_newcomer;

/* A watched avatar's feed in one sender. */
typedef struct {
    anima_watched *watched;
    anima_feed *feed; /* NULL while no stream of that sender watches the avatar */
    uint32_t watches;
    uint32_t index;    /* in the streams' `feeds` */
    anima_tick posted; /* the tick of the last pose that it was posted */
    anima_tick asked;  /* when a stream last asked for its poses */
} anima_feed_link;

struct anima_watched {
    anima_streams *streams;
    anima_blob *name;
    anima_source *source;
    bool source_is_new;               /* the source has yet to give a description */
    anima_shared_description *shared; /* the newest description, retained */
    uint64_t form;                    /* counts the descriptions that renderers must be sent */
    anima_tick posted;                /* the tick of the newest pose that any feed has, or -1 */
    LIST_HEAD(, anima_watch) watches;
    anima_watch *broadcast;   /* the broadcast's watch among those, or NULL */
    const anima_stream *mark; /* set only while that stream changes its selection */
    anima_newcomer *newcomer; /* while it waits to be offered to the streams; else NULL */
    anima_feed_link links[];  /* one for each sender */
};

struct anima_watch {
    anima_stream *stream;
    anima_watched *watched;
    TAILQ_ENTRY(anima_watch) in_stream;
    LIST_ENTRY(anima_watch) in_watched;
    double rate;
    anima_follower *follower; /* NULL for the broadcast */
    anima_tick due;           /* only for the broadcast */
};

#define ANIMA_EACH_WATCH(watch, stream) TAILQ_FOREACH(watch, &(stream)->watches, in_stream)
#define ANIMA_EACH_WATCHER(watch, watched) LIST_FOREACH(watch, &(watched)->watches, in_watched)

struct anima_stream {
    anima_streams *streams;
    uint64_t id;
    anima_stream_owner owner;
    anima_delivery *delivery; /* NULL for the broadcast */
    uint64_t avatars_held;    /* see anima_stream_charge_avatars */
    anima_charge for_itself, for_avatars;
    double rate;
    anima_selection selection;
    anima_index_entries indexed; /* that selection, in the streams' index */
    TAILQ_HEAD(anima_watch_list, anima_watch) watches;
    uint32_t watch_count;
    uint64_t last_handle;
    bool overfull;  /* there was no room for an avatar that the selection has */
    uint64_t offer; /* the last offer of an avatar that it has seen */

    bool abandoned; /* its renderer has stopped pulling, or its connection has closed */
    TAILQ_ENTRY(anima_stream) among_abandoned;

    /* These matter only where poses take time to arrive. */
    bool idle;           /* the renderer is not pulling, so no source need fetch poses for it */
    anima_tick patience; /* until when the next message waits for poses that are expected */
};

/* What a stream is searched by is copied here, so that a search reads no stream. */
typedef struct {
    uint64_t id, connection;
    const void *grant;
    anima_stream *stream;
} anima_stream_entry;

typedef struct {
    anima_tick due; /* before this, its sender needs no pose */
    anima_feed_link *link;
} anima_feed_entry;

typedef ANIMA_LIST(uint64_t) anima_stream_ids;

struct anima_streams {
    anima_streams_config config;
    ANIMA_LIST(anima_stream_entry) all; /* in order of id */
    uint64_t first_id, next_id;
    TAILQ_HEAD(, anima_stream) abandoned; /* in the order in which they were */
    anima_names watched;
    uint32_t watch_count;
    uint64_t avatars_held; /* by all streams */
    anima_selection_index index;
    uint64_t offers;
    uint32_t tries;                         /* of a stream for a new avatar, not yet paid for */
    TAILQ_HEAD(, anima_newcomer) newcomers; /* oldest first */
    size_t held_bytes;                      /* of their events */

    anima_sender *own_sender;
    anima_sender *const *senders;
    unsigned sender_count;
    ANIMA_LIST(anima_feed_entry) feeds;
    anima_stream_ids asking; /* the streams that wait for poses */
    anima_sender_reports reports;
    bool has_closed; /* a stream, since the last flush */

    /* The broadcast watches its avatars through a stream that is not in `all` and has no limits. */
    anima_broadcast broadcast;
    anima_stream broadcast_stream;
    bool broadcasting; /* that stream watches its selection, and not nothing */
};

/* The tick of the newest frame. */
static inline anima_tick anima_streams_now(const anima_streams *streams)
{
    return streams->config.clock.tick(streams->config.clock.context);
}

/* streams.c */

anima_stream *anima_stream_with_id(const anima_streams *streams, uint64_t id);
bool anima_stream_any_source(const anima_stream *stream, bool (*test)(const anima_source *source));
void anima_stream_set_idle(anima_stream *stream, bool idle);

/* Closes a stream, but tells no sender before the next flush. */
void anima_stream_remove(anima_stream *stream, bool revoked);

/* room.c */

void anima_stream_set_abandoned(anima_stream *stream, bool abandoned);

/* Whether there may be one more stream, or the stream may hold this many avatars. Each closes
 * abandoned streams if that makes the room. */
anima_status anima_streams_make_room(anima_streams *streams, anima_account *account,
                                     anima_error *err);
anima_status anima_stream_make_room(anima_stream *stream, size_t avatars, anima_error *err);

/* Charges for the avatars that the stream watches, or for those that it names if they are more. */
void anima_stream_charge_avatars(anima_stream *stream);

/* watches.c */

/* Makes the stream watch what the selection chooses. On failure nothing has changed. */
anima_status anima_watches_choose(anima_stream *stream, const anima_selection *selection,
                                  double rate, anima_error *err);
void anima_watches_clear(anima_stream *stream);

/* Makes the stream watch a new avatar, if it chooses that. With a NULL `watched`, it finds or opens
 * the avatar's entry. */
void anima_watches_offer(anima_stream *stream, const char *name, anima_watched *watched);
void anima_stream_set_overfull(anima_stream *stream);

/* Ends every watch of an avatar, which frees its entry unless it is a newcomer. */
void anima_watches_drop(anima_watched *watched);

/* newcomers.c */

/* Offers as many newcomers as one tick allows. */
void anima_newcomers_step(anima_streams *streams);
void anima_newcomers_clear(anima_streams *streams);

/* watched.c */

/* Finds an avatar's entry, or adds it and opens its source. NULL when memory runs out. */
anima_watched *anima_watched_open(anima_streams *streams, const char *name);
void anima_watched_close_if_unused(anima_watched *watched);

/* Closes the source, and frees the name for another avatar. The entry itself stays. */
void anima_watched_detach(anima_watched *watched);

/* Refreshes the source, and takes up any new description. False when memory runs out. */
bool anima_watched_refresh(anima_watched *watched);

void anima_watched_on_demand(const anima_watched *watched, bool new_watcher);

/* feeding.c */

/* Gives a watch its follower, and its avatar a feed if it needs one. False when memory runs out. */
bool anima_feeding_start(anima_watch *watch);
void anima_feeding_stop(anima_watch *watch);

/* These post to all of the avatar's feeds: its newest pose now, or with the next flush; an event.
 */
void anima_feeding_post_pose(anima_watched *watched);
void anima_feeding_post_pose_soon(anima_watched *watched);
void anima_feeding_post_event(const anima_watched *watched, anima_blob *event);

/* Passes all that has been posted to the senders. The first does nothing while some avatar has yet
 * to get its frame, since the next step flushes. */
void anima_feeding_flush(anima_streams *streams);
void anima_feeding_flush_now(anima_streams *streams);

/* broadcast.c */

/* Pushes a pose that the avatar's source has just been sent. */
void anima_broadcast_on_pose(anima_watch *watch);

#endif
