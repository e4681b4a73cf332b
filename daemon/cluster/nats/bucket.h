/* A JetStream key-value bucket, through JetStream's own API. libnats's functions for buckets each
 * wait for their answer, and a node needs hundreds under way at once. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_BUCKET_H
#define ANIMA_DAEMON_CLUSTER_NATS_BUCKET_H

#include "core/base/json_fields.h"
#include "daemon/cluster/nats/connection.h"
#include "daemon/cluster/nats/keys.h"

#define ANIMA_ANY_REVISION UINT64_MAX

/* A line of text beside the value, which a watch can get without it. */
#define ANIMA_NOTE_HEADER "Anima-Note"
#define ANIMA_OPERATION_HEADER "KV-Operation"

/* A key and its value. It lasts only for the call that delivers it. */
typedef struct {
    const char *key;
    uint64_t revision; /* rises with each write to the bucket; 0 if the key has never been used */
    bool exists;       /* false once the key is deleted */
    const char *note;  /* or NULL */
    const char *bytes; /* ends in a NUL */
    size_t size;
    int64_t stamp;    /* from a watch: when the server stored it, in nanoseconds since 1970 */
    uint64_t arrived; /* from a watch: when it arrived, on the node's clock */
} anima_kv_entry;

typedef enum {
    ANIMA_KV_DONE,
    ANIMA_KV_CONFLICT, /* not done: the key is past the expected revision, or about to be */
    ANIMA_KV_UNKNOWN,  /* it may or may not have been done */
} anima_kv_outcome;

typedef struct {
    anima_kv_outcome outcome;
    const char *failure;  /* NULL if the outcome is ANIMA_KV_DONE */
    anima_kv_entry entry; /* of a write, only the revision */
    const cJSON *json;    /* JetStream's answer, or NULL */
    bool full;            /* the failure is that NATS's store is full */
} anima_kv_result;

/* Called exactly once for each operation, and from inside the call that starts the operation if
 * there is no connection. May be NULL. */
typedef void anima_kv_done(void *context, const anima_kv_result *result);

typedef struct anima_kv_job anima_kv_job;

/* Fill in the first members, and zero the rest. */
typedef struct {
    anima_nats_connection *nats;
    char name[ANIMA_INBOX_BYTES];
    int replicas;

    unsigned under_way;
    anima_kv_job *waiting, *last_waiting; /* a queue, while too many are under way */
} anima_bucket;

/* Creates the bucket if need be. The result's `json` describes the bucket's stream. */
void anima_bucket_open(anima_bucket *bucket, anima_kv_done *done, void *context);

/* The most that a value should hold, in bytes. */
size_t anima_bucket_room(const anima_bucket *bucket);

typedef struct {
    const char *key;
    uint64_t expected; /* the key's revision, or ANIMA_ANY_REVISION */
    const char *note;
    const void *bytes; /* NULL deletes the key, which leaves a marker */
    size_t size;
} anima_kv_change;

void anima_kv_write(anima_bucket *bucket, const anima_kv_change *change, anima_kv_done *done,
                    void *context);

/* These ask the stream's leader, so they are never out of date. */
void anima_kv_read(anima_bucket *bucket, const char *key, anima_kv_done *done, void *context);
void anima_kv_read_revision(anima_bucket *bucket, uint64_t revision, anima_kv_done *done,
                            void *context);

/* Removes one revision without a trace, if it is still there. No watch is told. */
void anima_kv_erase(anima_bucket *bucket, uint64_t revision, anima_kv_done *done, void *context);

/* Calls JetStream's API on this bucket's stream, with a verb such as "STREAM.INFO". */
void anima_bucket_call(anima_bucket *bucket, const char *verb, const char *json,
                       anima_kv_done *done, void *context);

/* Returns a member that is a positive number as an integer, and otherwise 0. */
uint64_t anima_json_count(const cJSON *object, const char *name);

#endif
