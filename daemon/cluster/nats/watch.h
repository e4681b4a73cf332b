/* A watch follows a bucket: it delivers every key's newest entry, which is called a round, and then
 * each change, in order of revision. It creates the bucket if need be, and resumes by itself after
 * any break. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_WATCH_H
#define ANIMA_DAEMON_CLUSTER_NATS_WATCH_H

#include "daemon/cluster/nats/bucket.h"

/* The marker of a deleted key, and when to erase it. */
typedef struct {
    uint64_t revision, due;
} anima_kv_marker;

/* Fill in the first group of members, and zero the rest. The second group may be read, and the
 * third is private. */
typedef struct {
    anima_bucket *bucket;
    bool notes_only; /* entries come without their values */
    void *context;
    /* Every key will be delivered again, as part of a new `round`. If the bucket has `lost` what it
     * held, its revisions start over. */
    void (*on_round)(void *context, bool lost);
    void (*on_entry)(void *context, const anima_kv_entry *entry);
    /* The watch has caught up. After a round, a key that was not delivered in it is gone. */
    void (*on_current)(void *context, bool after_round);
    const char *prefix; /* only the keys that start with this, which ends in a dot; NULL for all */

    bool current; /* it has caught up, and has had no break since */
    uint32_t round;
    uint64_t seen;                   /* every revision up to this has been delivered */
    char failure[ANIMA_ERROR_BYTES]; /* why the watch last failed to start */

    bool requesting, in_round;
    uint64_t subscription, deliveries, target;
    uint64_t heard, followed; /* when a message last came, and last came while current */
    uint64_t reached, retry;  /* when `seen` reached `target`, and when to try starting again */
    uint64_t identity;        /* of the bucket */
    ANIMA_LIST(anima_kv_marker) markers; /* to be erased, soonest first */
} anima_kv_watch;

/* Call often: starts the watch, and restarts it if the server has fallen silent. */
void anima_kv_watch_poll(anima_kv_watch *watch, uint64_t now);

/* Ends the subscription. The watch is not current until it has resumed and caught up. */
void anima_kv_watch_restart(anima_kv_watch *watch);

/* Has the marker of a deleted key erased, once every watch must have seen it. */
void anima_kv_watch_erase_later(anima_kv_watch *watch, uint64_t revision);

/* Like anima_kv_watch_restart, for a watch that has been deaf since `since`. If that is long ago,
 * or 0, the watch resumes with a new round. */
void anima_kv_watch_rewind(anima_kv_watch *watch, uint64_t since);

/* Close the connection first. */
void anima_kv_watch_free(anima_kv_watch *watch);

#endif
