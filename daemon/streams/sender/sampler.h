/* A sampler follows one avatar at one rate and in one format. Every stream that wants that rate and
 * format shares it, so each pose is encoded once. It does no work until a message needs it. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_SAMPLER_H
#define ANIMA_DAEMON_STREAMS_SENDER_SAMPLER_H

#include "daemon/streams/base/snapshot.h"
#include "protocol/codec/history.h"
#include "protocol/json_out.h"

/* The work for each number of a row, in the units of anima_stream_limits. */
#define ANIMA_WORK_TO_ENCODE 5.0
#define ANIMA_WORK_TO_DESCRIBE 16.0

#define ANIMA_WORK_FOR_EVENT 32.0

/* What all samplers share. */
typedef struct {
    ANIMA_LIST(int64_t) row; /* scratch space */
    double work;             /* done, and not yet paid for by a tick's budget */
    uint64_t encodings;
} anima_sampler_context;

typedef struct anima_sampler {
    struct anima_sampler *next; /* of the same avatar */
    uint32_t users;
    double rate;
    bool binary;

    anima_snapshot *snapshot; /* the newest sample, retained; NULL before the first */
    anima_tick tick;          /* of that sample */
    anima_tick next_step;     /* of its rate, after that tick */
    uint64_t form;            /* which of the avatar's descriptions it has, from 1; 0 for none */
    uint64_t version;         /* counts the samples that differ from the one before */
    float *steps;             /* the binary format's resolution for each number */
    anima_history history;
    /* The newest sample in binary, for each depth of history; or in JSON, as the first item. */
    anima_out encodings[1 + ANIMA_HISTORY_DEPTH];
    unsigned current; /* a bit for each of those that is up to date */
} anima_sampler;

/* Finds or adds a sampler in an avatar's list. NULL when memory runs out. */
anima_sampler *anima_sampler_join(anima_sampler **list, double rate, bool binary);
void anima_sampler_leave(anima_sampler **list, anima_sampler *sampler); /* NULL is allowed */

/* Makes the snapshot the newest sample. `form` changes whenever the avatar's description does.
 * False if the snapshot is NULL or memory runs out. */
bool anima_sampler_add(anima_sampler *sampler, anima_snapshot *snapshot, uint64_t form,
                       anima_sampler_context *context);

/* The newest sample in the sampler's format. A binary pose is for a renderer that holds `depth`
 * poses before it. For a JSON frame `depth` is 0, and only a JSON frame uses `epoch`. */
const anima_out *anima_sampler_encode(anima_sampler *sampler, unsigned depth, uint64_t epoch,
                                      anima_sampler_context *context);

#endif
