/* The messages between a relay, which watches avatars, and their owner. They are made of the parts
 * of docs/binary-format.md: uint, f64, text, a span (a length and bytes) and a list (a count and
 * items). Each starts with ANIMA_RELAY_VERSION, its session, and its seq in that session, from 1.
 *
 *     to the owner:  seq of the last message applied, bytes applied, list of subscribe requests
 *       request:     name, handle; then, unless the handle is 0, which unsubscribes:
 *                    revision, anima_event_cursor's kind and value, list of f64 rates
 *
 *     to the relay:  seq of the last message applied, 1 if this follows a step or else 0, tick,
 *                    serial of the newest event, list of events, list of reports
 *       event:       handle, anima_event_effect; unless ANIMA_EFFECT_LOST: serial, tick, JSON text
 *       report:      handle << ANIMA_REPORT_FLAG_BITS | flags, then what the flags name, in order
 *
 * A message that follows a step covers every avatar whose rate step has come. If it has no pose for
 * such an avatar, the pose is unchanged. Poses build on earlier poses, so at any gap in the seqs
 * the relay starts a new session, and says where each avatar's events left off. An owner asks for a
 * new session with an empty message whose seq is 0. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_MESSAGES_H
#define ANIMA_DAEMON_CLUSTER_RELAY_MESSAGES_H

#include "daemon/streams/source.h"

enum { ANIMA_RELAY_VERSION = 1 };

/* Which of an avatar's events a relay wants. */
typedef struct {
    enum {
        ANIMA_START_BY_TICK, /* those from when the request arrives, or from this tick if earlier */
        ANIMA_START_AT_ARRIVAL, /* all since the avatar was spawned on, or moved to, this owner */
        ANIMA_START_AFTER,      /* those after this serial */
    } kind;
    uint64_t value;
} anima_event_cursor;

/* Where an avatar is, according to the owner that a relay has subscribed at. */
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

/* A float's ordinal is its rank among all floats. Close floats have close ordinals, so the codec
 * can predict them, and no bit is lost. */
void anima_to_ordinals(const float *values, uint32_t width, int64_t *row);
void anima_from_ordinals(const int64_t *row, uint32_t width, float *values);

#endif
