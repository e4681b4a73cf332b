/* The event log holds the recent events of all this node's avatars. Relays get them from here, so a
 * relay that asks late, or asks again, misses nothing. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_EVENT_LOG_H
#define ANIMA_DAEMON_CLUSTER_RELAY_EVENT_LOG_H

#include "daemon/cluster/relay/messages.h"

#include <sys/queue.h>

typedef struct anima_logged_event {
    TAILQ_ENTRY(anima_logged_event) in_log;
    uint64_t serial;
    uint64_t avatar_id; /* as in anima_event_head */
    uint64_t revision;  /* at which this node took the avatar, as far as its map knew */
    anima_event_effect effect;
    anima_blob *blob;
    char avatar[];
} anima_logged_event;

typedef struct {
    TAILQ_HEAD(anima_event_log_queue, anima_logged_event) events;
    anima_names arrivals; /* each avatar's first event since it last entered the world */
    uint64_t newest;      /* serials count from 1 */
    uint64_t forgotten;   /* the newest serial that is not kept */
    size_t bytes;
} anima_event_log;

void anima_event_log_init(anima_event_log *log);
void anima_event_log_free(anima_event_log *log);

/* Retains the blob. If that is NULL, or memory runs out, every event so far counts as forgotten. */
void anima_event_log_add(anima_event_log *log, const anima_event_head *head, uint64_t revision,
                         anima_blob *blob);

/* Forgets the events before a tick, and then the oldest until the rest fit in `bytes`. */
void anima_event_log_trim(anima_event_log *log, anima_tick oldest, size_t bytes);

/* Whether the log shows that this node has had the avatar under this revision, or a later one. */
bool anima_event_log_has_seen(const anima_event_log *log, const char *avatar, uint64_t revision);

/* Turns a cursor into the serial after which the wanted events come. `arrived` is false if the
 * avatar has yet to reach this node. */
uint64_t anima_event_log_find(const anima_event_log *log, const char *avatar,
                              anima_event_cursor start, bool arrived);

/* The first kept event after a serial, or NULL. Go on with TAILQ_NEXT. */
const anima_logged_event *anima_event_log_after(const anima_event_log *log, uint64_t serial);

#endif
