/* A feed samples one avatar at one rate, in one format, for every stream that wants just that, and
 * writes each pose once. It does nothing unless a message asks. */
#ifndef ANIMA_DAEMON_STREAMS_SAMPLER_H
#define ANIMA_DAEMON_STREAMS_SAMPLER_H

#include "daemon/streams/mirror.h"
#include "daemon/streams/streams.h"
#include "protocol/codec/history.h"

/* For each number of a row, in units of one number looked at. */
#define ANIMA_WORK_TO_ENCODE 5.0
#define ANIMA_WORK_TO_DESCRIBE 16.0

/* What all feeds share. */
typedef struct {
    const anima_streams_config *config;
    ANIMA_LIST(float) values;
    ANIMA_LIST(int64_t) row;
    double work; /* done and not yet paid for by a tick */
    uint64_t encodings;
} anima_feed_tools;

typedef struct {
    anima_out bytes;
    bool current;
} anima_text_encoding;

typedef struct anima_feed {
    struct anima_feed *next; /* of the same avatar */
    uint32_t users;
    double rate;
    bool binary;

    uint64_t form;     /* the avatar's, when the rows were laid out; 0 before that */
    uint64_t version;  /* counts poses that differ from the one before */
    anima_tick tick;   /* of the newest sample */
    uint64_t revision; /* likewise; 0 outside a cluster */
    uint32_t width;
    float *values, *steps;
    anima_history history;
    /* The newest pose: in binary for each depth of history, or in JSON as the first. */
    anima_text_encoding encodings[1 + ANIMA_HISTORY_DEPTH];
} anima_feed;

/* The first tick after `tick` at which floor(tick * rate / tick_rate) rises. */
static inline anima_tick anima_next_step(anima_tick tick, double rate, double tick_rate)
{
    double step = floor((double)tick * rate / tick_rate);
    anima_tick next = (anima_tick)ceil((step + 1) * tick_rate / rate);
    return next > tick ? next : tick + 1;
}

/* Finds or adds a feed in an avatar's list. NULL when memory runs out. */
anima_feed *anima_feed_join(anima_feed **list, double rate, bool binary);
void anima_feed_leave(anima_feed **list, anima_feed *feed); /* NULL is allowed */

/* Takes the avatar's newest frame. `form` is above 0, and changes whenever its description does.
 * False when memory runs out. */
bool anima_feed_sample(anima_feed *feed, const anima_avatar *avatar, uint64_t form, anima_tick tick,
                       anima_feed_tools *tools);

/* Likewise, for another node's avatar. */
bool anima_feed_sample_mirror(anima_feed *feed, const anima_mirror *mirror, uint64_t form,
                              anima_feed_tools *tools);

/* The newest pose, for a renderer that holds `depth` poses before it. */
const anima_out *anima_feed_numbers(anima_feed *feed, unsigned depth, anima_feed_tools *tools);

/* The newest pose as a JSON frame. Give the avatar only if it was sampled in this very tick: the
 * frame then has this tick, even if an earlier one with the same values was written. */
const anima_out *anima_feed_frame(anima_feed *feed, const anima_avatar *avatar,
                                  anima_feed_tools *tools);

/* Likewise, from the sample alone and the description that it was laid out by. */
const anima_out *anima_feed_mirrored_frame(anima_feed *feed, const anima_description *description,
                                           anima_feed_tools *tools);

#endif
