/* The letters between a relay, which watches avatars, and their owner. They are made of the parts
 * of docs/binary-format.md: uint, f64, text, a span (a length and bytes) and a list (a count and
 * items). Each starts with ANIMA_LETTER_VERSION, its session, and its seq within that, from 1.
 *
 *     to the owner:  seq of the last letter applied, bytes applied, list of wishes
 *       wish:        name, handle; unless that is 0, which withdraws it:
 *                    revision, anima_start's kind and value, list of f64 rates
 *
 *     to the relay:  seq of the last letter applied, 1 if it follows a step or else 0, tick,
 *                    serial of the newest event, list of events, list of reports
 *       event:       handle, anima_news; unless ANIMA_NEWS_LOST: serial, tick, JSON as text
 *       report:      handle << ANIMA_REPORT_FLAG_BITS | flags, then what the flags name, in order
 *
 * A letter that follows a step stands for every avatar whose rate step has come: one with no pose
 * in it is as it was. Poses build on those before, so at any gap the relay starts a new session and
 * says where each avatar's events left off. An owner asks for that with a bare letter of seq 0. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_MESSAGES_H
#define ANIMA_DAEMON_CLUSTER_RELAY_MESSAGES_H

#include "core/anima.h"

enum { ANIMA_LETTER_VERSION = 1 };

/* Which of an avatar's events a relay wants. */
typedef struct {
    enum {
        ANIMA_START_BY_TICK,    /* from when the wish arrives, or from this tick if that is over */
        ANIMA_START_AT_ARRIVAL, /* all since it was spawned on, or came to, this owner */
        ANIMA_START_AFTER,      /* those after this serial */
    } kind;
    uint64_t value;
} anima_start;

typedef enum {
    ANIMA_NEWS_OTHER,
    ANIMA_NEWS_SPAWNED,
    ANIMA_NEWS_REMOVED,
    ANIMA_NEWS_LOST, /* the owner no longer has all the events that were asked for */
} anima_news;

typedef enum {
    ANIMA_PRESENT,
    ANIMA_AWAY, /* not in its owner's world, though the owner's map has nobody else for it */
    ANIMA_LEFT, /* removed or handed on, and all its events have been sent */
} anima_presence;

enum {
    ANIMA_REPORT_PRESENCE = 1,    /* uint */
    ANIMA_REPORT_REVISION = 2,    /* uint */
    ANIMA_REPORT_DESCRIPTION = 4, /* span */
    ANIMA_REPORT_POSE = 8,        /* span: the numbers of a pose, each float as its ordinal */
    ANIMA_REPORT_FLAG_BITS = 4,
};

/* The rates at which a relay's streams watch one avatar. With none, only events cross. */
enum { ANIMA_MAX_RATES = 8 };
typedef struct {
    double items[ANIMA_MAX_RATES];
    uint32_t count;
} anima_rates;

/* The tick rate stands in for all others, and for more than there is room for. */
void anima_rates_add(anima_rates *rates, double rate, double tick_rate);
bool anima_rates_equal(const anima_rates *a, const anima_rates *b);

/* The first step of any of them after `tick`; INT64_MAX with none. */
anima_tick anima_rates_next(const anima_rates *rates, anima_tick tick, double tick_rate);

/* Numbers the floats in order, so that near ones have near ordinals and none is rounded. */
void anima_to_ordinals(const float *values, uint32_t width, int64_t *row);
void anima_from_ordinals(const int64_t *row, uint32_t width, float *values);

#endif
