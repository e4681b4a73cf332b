/* The bucket that every node holds whole: the timeline, leases, tokens, and each node's devices. */
#ifndef ANIMA_DAEMON_CLUSTER_MEMBERSHIP_SHARED_BUCKET_H
#define ANIMA_DAEMON_CLUSTER_MEMBERSHIP_SHARED_BUCKET_H

#include "daemon/cluster/membership/leases.h"
#include "daemon/cluster/nats/bucket.h"
#include "daemon/service/store.h"

#define ANIMA_TIMELINE_KEY "timeline"
#define ANIMA_LEASE_PREFIX "lease."
#define ANIMA_MODELS_PREFIX "models."

typedef struct {
    uint64_t revision;
    uint32_t round;
    char *json;
    char key[];
} anima_shared_value;

typedef struct {
    anima_names values; /* by key */
    bool rewrites;      /* NATS has lost them, so this node's copies go back */
} anima_shared;

/* Sets up the watch. */
void anima_shared_init(anima_member *member);
void anima_shared_free(anima_shared *shared);

/* NULL if there is none. */
const anima_shared_value *anima_shared_find(const anima_member *member, const char *key);

/* Gives the service the tokens and keys that have been seen so far. Later ones follow unasked. */
void anima_shared_load_records(anima_member *member);

/* The `read` of an anima_store: this node's own records. */
anima_status anima_shared_read(const anima_member *member, const char *kind,
                               anima_record_reader *read, void *context, anima_error *err);

/* Writes a change that belongs to no avatar. One that does not fit never will. */
bool anima_shared_fits(const anima_member *member, const anima_record *change);
void anima_shared_write(anima_member *member, const anima_record *change, anima_kv_done *done,
                        void *context);

#endif
