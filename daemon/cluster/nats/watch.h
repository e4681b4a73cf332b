/* Follows a bucket: every key's newest entry, and then each change, in order of revision. It makes
 * the bucket if need be, and starts again by itself after any break. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_WATCH_H
#define ANIMA_DAEMON_CLUSTER_NATS_WATCH_H

#include "daemon/cluster/nats/bucket.h"

typedef struct {
    uint64_t revision, due;
} anima_kv_marker;

/* Fill in the first members, and zero the rest. */
typedef struct {
    anima_bucket *bucket;
    bool notes_only;
    void *context;
    /* Every key will be delivered again, as part of a new `round`. If the bucket has `lost` what it
     * held, its revisions start over. */
    void (*on_round)(void *context, bool lost);
    void (*on_entry)(void *context, const anima_kv_entry *entry);
    /* It has caught up. After a round, a key that was not delivered in it is gone. */
    void (*on_current)(void *context, bool after_round);

    bool current;
    uint32_t round;
    uint64_t seen;                   /* it has delivered all up to this revision */
    char failure[ANIMA_ERROR_BYTES]; /* why it last could not start */

    bool asking, in_round;
    uint64_t subscription, attempts, deliveries, target;
    uint64_t heard, followed, reached, retry; /* times, on uv_hrtime's clock */
    uint64_t identity;                        /* of the bucket */
    ANIMA_LIST(anima_kv_marker) markers;      /* to be erased, soonest first */
} anima_kv_watch;

/* Call often: starts it, and notices when it has fallen silent. */
void anima_kv_watch_poll(anima_kv_watch *watch, uint64_t now);

/* It is no longer current, and must catch up anew. */
void anima_kv_watch_restart(anima_kv_watch *watch);

/* Has the marker of a deleted key erased, once every watch must have seen it. */
void anima_kv_watch_erase_later(anima_kv_watch *watch, uint64_t revision);

/* Close the nats first. */
void anima_kv_watch_free(anima_kv_watch *watch);

#endif
