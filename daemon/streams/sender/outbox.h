/* The world's side of a sender. Call these functions on the world's thread.
 *
 * A sender has a *delivery* for each of its streams, a *feed* for each avatar that they watch, and
 * a *follower* that ties one delivery to one feed. The world's thread makes them and the sender
 * frees them. Changes wait in an outbox, and a flush passes them on together and in order. Ending
 * something never fails, and its pointer must not be used again. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_OUTBOX_H
#define ANIMA_DAEMON_STREAMS_SENDER_OUTBOX_H

#include "daemon/streams/base/limits.h"
#include "daemon/streams/base/snapshot.h"
#include "daemon/streams/sender/sender.h"

typedef struct anima_delivery anima_delivery;
typedef struct anima_feed anima_feed;
typedef struct anima_follower anima_follower;

/* The longest that a stream's message waits for poses that are on their way. */
#define ANIMA_PATIENCE_SECONDS 0.5

/* The world, as of a flush. */
typedef struct {
    anima_tick tick;  /* of the newest frame */
    uint64_t awaited; /* a bit for each origin whose poses for this tick are worth waiting for */
    double tick_rate;
    uint64_t epoch;
    anima_stream_limits limits;
} anima_sender_state;

void anima_sender_flush(anima_sender *sender, const anima_sender_state *state);

/* Gives the pulls that came over this connection an empty answer. */
void anima_sender_disconnect(anima_sender *sender, uint64_t connection);

/* Adds what the sender has counted. */
void anima_sender_count(const anima_sender *sender, anima_stream_counts *counts);

/* Deliveries ----------------------------------------------------------------------------------- */

typedef struct {
    uint64_t stream;
    uint64_t token, connection; /* of its opener, whose streams share their turns */
    bool binary;
    anima_tick now;
} anima_delivery_config;

/* The delivery takes pulls at once, with no flush. NULL when memory runs out. */
anima_delivery *anima_delivery_open(anima_sender *sender, const anima_delivery_config *config);

/* Nothing is sent from now on. End the delivery's followers after this, and then the delivery. Its
 * pulls are refused with ANIMA_UNAUTHORIZED if `revoked`. */
void anima_delivery_stop(anima_delivery *delivery, bool revoked);
void anima_delivery_end(anima_delivery *delivery);

/* The stream's followers have changed, so it is due at `tick`, and later pulls wait for that. */
void anima_delivery_restart(anima_delivery *delivery, anima_tick tick);

/* While a stream has no room for an avatar that it chose, its pulls are refused. */
void anima_delivery_set_overfull(anima_delivery *delivery, bool overfull);

/* The stream has missed events, and is reset before its next message. */
void anima_delivery_lose_events(anima_delivery *delivery);

/* The stream gets poses from the origin that this bit stands for. */
void anima_delivery_add_origin(anima_delivery *delivery, uint64_t bit);

/* Asks for ANIMA_REPORT_WANTS as soon as the stream has a pull. */
void anima_delivery_probe(anima_delivery *delivery);

/* Answers ANIMA_REPORT_WANTS, after the poses have been posted. */
void anima_delivery_resume(anima_delivery *delivery);

/* Followers and feeds -------------------------------------------------------------------------- */

typedef struct {
    anima_blob *avatar; /* its name */
    uint64_t handle;    /* stands for the avatar in binary messages */
    double rate;
    anima_tick due; /* when its first pose is */
} anima_follower_config;

/* Makes *feed if that is NULL. A feed ends with its last follower. NULL when memory runs out. */
anima_follower *anima_follower_add(anima_delivery *delivery, anima_feed **feed,
                                   const anima_follower_config *config);
void anima_follower_set_rate(anima_follower *follower, double rate);
void anima_follower_end(anima_follower *follower);

typedef struct {
    anima_snapshot *snapshot; /* NULL if the avatar has no pose yet */
    uint64_t form;            /* counts the descriptions that renderers must be sent */
    bool pushed;              /* the avatar's poses come by themselves, so asking brings no more */
} anima_feed_pose;

/* Both retain what they are given. A NULL event stands for lost events, and resets the streams. */
void anima_feed_post_pose(anima_feed *feed, const anima_feed_pose *pose);
void anima_feed_post_event(anima_feed *feed, anima_blob *event);

/* The ticks of the first and the last pose that the feed's readers will next need. */
typedef struct {
    anima_tick first, last;
} anima_feed_demand;

anima_feed_demand anima_feed_demand_of(const anima_feed *feed);

/* Reports -------------------------------------------------------------------------------------- */

typedef struct {
    uint64_t stream;
    enum {
        ANIMA_REPORT_WANTS,   /* it has a pull, and waits for fresh poses */
        ANIMA_REPORT_IDLE,    /* its renderer has stopped pulling */
        ANIMA_REPORT_EXPIRED, /* and has stayed away until the stream should close */
    } kind;
} anima_sender_report;

typedef ANIMA_LIST(anima_sender_report) anima_sender_reports;

/* Swaps an empty list for the reports that the sender has made, oldest first. */
void anima_sender_take_reports(anima_sender *sender, anima_sender_reports *reports);

#endif
