/* The recent events of all this node's avatars. Relays are sent them from here, so one that asks
 * late, or asks again, misses nothing. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_EVENT_LOG_H
#define ANIMA_DAEMON_CLUSTER_RELAY_EVENT_LOG_H

#include "daemon/cluster/relay/messages.h"
#include "daemon/streams/backlog.h"

#include <sys/queue.h>

typedef struct anima_recent_event {
    TAILQ_ENTRY(anima_recent_event) link;
    uint64_t serial;
    uint64_t avatar_id; /* which is new each time that an avatar enters the world */
    uint64_t revision;  /* at which this node took the avatar, as far as its map knew */
    anima_news news;
    anima_notice *notice;
    char avatar[];
} anima_recent_event;

typedef struct {
    TAILQ_HEAD(anima_recent_queue, anima_recent_event) events;
    anima_names arrivals; /* of each avatar, the first event since it last entered the world */
    uint64_t newest;      /* serials count from 1 */
    uint64_t forgotten;   /* the newest serial that is not kept */
    size_t bytes;
} anima_recent;

void anima_recent_init(anima_recent *recent);
void anima_recent_free(anima_recent *recent);

/* Retains the notice. If that is NULL, or memory runs out, all up to here counts as forgotten. */
void anima_recent_add(anima_recent *recent, const anima_event *event, uint64_t revision,
                      anima_notice *notice);

/* Forgets the events before a tick, and the oldest of those that do not fit. */
void anima_recent_trim(anima_recent *recent, anima_tick oldest, size_t bytes);

/* Whether the avatar has been here under this revision, or a later one. */
bool anima_recent_has_seen(const anima_recent *recent, const char *avatar, uint64_t revision);

/* The serial after which the wanted events come. `arrived` is false for an avatar still to come. */
uint64_t anima_recent_find(const anima_recent *recent, const char *avatar, anima_start start,
                           bool arrived);

/* The first kept event after a serial, or NULL. Go on with TAILQ_NEXT. */
const anima_recent_event *anima_recent_after(const anima_recent *recent, uint64_t serial);

#endif
