/* A sender's own state, private to this folder. Members belong to the sender's thread, unless they
 * are atomic or say otherwise. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_INTERNAL_H
#define ANIMA_DAEMON_STREAMS_SENDER_INTERNAL_H

#include "daemon/streams/base/rates.h"
#include "daemon/streams/sender/backlog.h"
#include "daemon/streams/sender/outbox.h"
#include "daemon/streams/sender/sampler.h"
#include "daemon/streams/sender/turns.h"

#include <math.h>
#include <uv.h>

/* A change on its way from the world's thread, as the first member of what it brings. */
typedef struct anima_update {
    void (*apply)(struct anima_update *update);
    STAILQ_ENTRY(anima_update) link;
} anima_update;

typedef STAILQ_HEAD(, anima_update) anima_updates;

/* One of a feed's events. Each retains the next, so a follower holds all that it has yet to read
 * with one reference, and an event costs the same however many streams are behind. */
typedef struct anima_feed_event {
    anima_update update;
    anima_feed *feed;
    anima_blob *blob;
    struct anima_feed_event *next;
    uint32_t references;
    uint64_t order;        /* among all of the sender's events */
    uint64_t bytes_before; /* of the feed's earlier events */
} anima_feed_event;

struct anima_feed {
    anima_sender *sender;
    anima_blob *avatar;
    _Atomic anima_tick first_needed, last_needed;

    uint32_t followers;
    anima_feed_pose pose; /* the newest */
    anima_tick tick;      /* of that pose */
    anima_sampler *samplers;
    LIST_HEAD(, anima_follower) up_to_date; /* the followers that have read every event */
    anima_feed_event *newest_event;         /* NULL once every follower has read it */
    uint64_t event_bytes;                   /* of all its events so far */
};

struct anima_follower {
    anima_update added, ended;
    anima_delivery *delivery;
    anima_feed *feed;
    TAILQ_ENTRY(anima_follower) in_delivery; /* in order of handle */
    uint64_t handle;
    _Atomic double rate;
    anima_sampler *sampler; /* NULL until a message needs it */
    anima_tick due;

    anima_feed_event *unread; /* the oldest such event, retained; or NULL */
    /* In the delivery's `with_events` if it has such an event, else in the feed's `up_to_date`. */
    LIST_ENTRY(anima_follower) by_events;

    /* What the renderer was last sent. A seq of 0 means never. */
    uint64_t form, version;
    uint64_t described_seq; /* the first message with that description */
    uint64_t changed_seq;   /* the first message with that pose */
    uint64_t written_seq;   /* the last message with that pose */
    unsigned depth;         /* poses in the renderer's history, if it applied that last message */
    anima_tick sent_tick;
    anima_tick still_tick; /* the last tick at which that pose was known to be unchanged */
};

#define ANIMA_EACH_FOLLOWER(follower, delivery)                                                    \
    TAILQ_FOREACH(follower, &(delivery)->followers, in_delivery)

typedef struct anima_message_writer anima_message_writer;

enum { ANIMA_DELIVERY_NAME_BYTES = 17 };

struct anima_delivery {
    anima_update opened, ended;
    anima_sender *sender;
    anima_delivery_config config;
    TAILQ_ENTRY(anima_delivery) among_all;
    char name[ANIMA_DELIVERY_NAME_BYTES]; /* its id, as text */

    /* The world's thread sets these at any time. */
    atomic_bool stopped, overfull, probed, lost_events;
    _Atomic anima_tick restart;
    _Atomic uint64_t origins;
    bool revoked; /* set before `stopped` */

    anima_turn turn;
    STAILQ_HEAD(, anima_pull) pulls;
    uint32_t credit;      /* of all those pulls */
    anima_tick restarted; /* the last `restart` that has come */
    anima_tick due;       /* the next rate step of any follower */
    anima_tick rested;    /* when the work of the last message has been paid for */
    anima_tick last_seen; /* when a pull last came or waited */
    anima_tick patience;  /* until when it waits for the poses that it has asked for */
    bool asked;           /* it gave up its last turn to ask for those */
    bool idle, expired;   /* as the world has been told */
    bool behind;          /* at the last attempt, a pose that was due had yet to arrive */

    TAILQ_HEAD(, anima_follower) followers;
    uint64_t last_handle; /* of any follower that it has had */
    LIST_HEAD(, anima_follower) with_events;
    anima_message_writer *writer; /* while a long message is partly written; else NULL */
    uint64_t seq, acknowledged;
    uint64_t oldest_base; /* no message can build on one before this */
    /* `unsorted` holds events that have yet to get their numbers, each with its `order`. */
    anima_backlog events, unsorted, gone;
    uint64_t last_event;
    bool reset; /* the backlog was dropped, and the renderer has yet to be told */
};

typedef ANIMA_LIST(uint64_t) anima_connection_numbers;

struct anima_sender {
    anima_sender_host host;
    anima_updates outbox; /* on the world's thread */

    uv_mutex_t lock;
    struct {
        anima_updates updates;
        anima_sender_state state;
        anima_sender_reports reports;
    } shared; /* under the lock */
    atomic_bool has_mail;
    atomic_bool lost_events; /* there was no memory to post one */
    struct {
        _Atomic uint64_t pulls, direct_pulls, messages, bytes, encodings, resets;
    } counts;

    anima_sender_state world;
    bool has_news; /* a pose or an event has come that may let a stream send between ticks */
    anima_connection_numbers closed;         /* connections whose pulls have yet to be ended */
    TAILQ_HEAD(, anima_delivery) deliveries; /* in the order of their last turns */
    anima_names by_name;
    anima_turns turns;
    uint64_t event_count;

    anima_sampler_context sampling;
    anima_message_writer *spare_writer;
    anima_out message;
};

/* Only the sender's thread writes a count, so it needs no locked instruction. */
static inline void anima_count_up(_Atomic uint64_t *count, int64_t change)
{
    atomic_store_explicit(count,
                          atomic_load_explicit(count, memory_order_relaxed) + (uint64_t)change,
                          memory_order_relaxed);
}

static inline double anima_work_for_tick(const anima_sender *sender)
{
    return sender->world.limits.work / sender->world.tick_rate;
}

/* sender.c */

/* On the world's thread. The second passes the update on at once, ahead of the outbox. */
void anima_sender_post(anima_sender *sender, anima_update *update);
void anima_sender_post_now(anima_sender *sender, anima_update *update);

/* False when memory runs out. */
bool anima_sender_report_on(const anima_delivery *delivery, int kind);

/* delivery.c */

void anima_error_closed_stream(anima_error *err, uint64_t stream);
anima_delivery *anima_delivery_find(const anima_sender *sender, uint64_t stream);

/* Drops the stream's backlog. Its next message starts afresh. */
void anima_delivery_reset(anima_delivery *delivery);

/* pulls.c */

void anima_pulls_take(anima_delivery *delivery, anima_pull *pull);
void anima_pulls_refuse(anima_delivery *delivery, const anima_error *refusal);

int anima_compare_connections(const void *a, const void *b); /* for qsort */

/* Gives an empty answer to the pulls of these connections, which are sorted. */
void anima_pulls_abandon(anima_delivery *delivery, const anima_connection_numbers *closed);

/* Call on each tick. Notices a renderer that is away, or that has come back. */
void anima_pulls_check_renderer(anima_delivery *delivery);

/* Makes the stream wait for a turn, if the time for its oldest pull has come. */
void anima_pulls_queue(anima_delivery *delivery, bool first);
void anima_pulls_serve(anima_delivery *delivery);

/* feeds.c */

/* Adds the feed's newest pose to one of its samplers. False when memory runs out. */
bool anima_feed_sample(anima_feed *feed, anima_sampler *sampler);

/* events.c */

/* Adds an event, or an avatar that left, to one of the stream's backlogs. If the blob is NULL or
 * there is no room for it, resets the stream instead. */
void anima_events_keep(anima_delivery *delivery, anima_backlog *backlog, anima_blob *blob,
                       uint64_t number);

/* Moves a follower's unread events to its stream, or drops them if the stream has no use for any.
 */
void anima_events_read(anima_follower *follower);

/* Reads the events of all the stream's followers, and numbers them in the order of their coming. */
void anima_events_collect(anima_delivery *delivery);

/* Resets a stream that holds too many unread events, and drops those of one that has been reset. */
void anima_events_limit(anima_delivery *delivery);

/* message.c */

/* Whether the message needs a pose of this tick that the world has not posted. */
bool anima_message_lacks_poses(const anima_delivery *delivery, const anima_pull *pull);

typedef enum {
    ANIMA_MESSAGE_EMPTY,      /* there is nothing new for this pull */
    ANIMA_MESSAGE_UNFINISHED, /* call again with the same pull, or abandon the message */
    ANIMA_MESSAGE_WRITTEN,
} anima_message_progress;

/* Samples what is due, writes the stream's next message to the sender's `message`, and sets when
 * the stream is next due and rested. If that buffer has `failed`, the message counts as sent and
 * lost. */
anima_message_progress anima_message_write(anima_delivery *delivery, const anima_pull *pull,
                                           bool even_if_empty);

/* Makes an unfinished message, if there is one, count as sent and lost. */
void anima_message_abandon(anima_delivery *delivery);

/* Call before a follower leaves its stream. */
void anima_message_skip(const anima_follower *follower);

void anima_message_writer_free(anima_message_writer *writer); /* NULL is allowed */

#endif
