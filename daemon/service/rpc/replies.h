/* Replies under construction. A message's reply is written as its requests run; one whose outcome
 * comes later leaves a gap, and the reply is sent when the last gap is filled.
 *
 * An "outcome" is the text of a response's `result` or `error` member, key and all. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_REPLIES_H
#define ANIMA_DAEMON_SERVICE_RPC_REPLIES_H

#include "daemon/service/rpc/keys.h"
#include "daemon/service/rpc/schedule.h"

#include <sys/queue.h>

typedef struct {
    size_t offset; /* in the reply's text */
    char *outcome; /* NULL until filled, or if memory ran out */
    size_t length; /* of an outcome that is in the text already, and waits for a commit */
    bool stands;   /* so that one is sent */
} anima_gap;

typedef struct anima_reply {
    anima_caller caller;
    anima_out text;
    ANIMA_LIST(anima_gap) gaps;
    uint32_t references; /* one for each open gap, and one while requests still run */
    TAILQ_ENTRY(anima_reply) link;
} anima_reply;

/* One request of a message, while it runs. */
typedef struct anima_request {
    anima_reply *reply;
    bool answered;        /* false for a notification */
    size_t offset;        /* where its outcome starts in the reply's text */
    bool deferred;        /* a pending call will give the outcome */
    anima_known_key *key; /* open, or NULL */
    const cJSON *id;      /* or NULL */
    bool batched;
} anima_request;

typedef struct {
    anima_reply *reply;
    uint32_t gap;
} anima_waiter;

struct anima_pending {
    anima_service *service;
    ANIMA_LIST(anima_waiter) waiters; /* the first request, and any that repeat its key */
    anima_known_key *key;             /* or NULL */
    anima_saved_call resume;          /* what to run after the next step; else zeroed */
    anima_tick tick;                  /* at which it was made */
    TAILQ_ENTRY(anima_pending) link;
};

typedef struct {
    TAILQ_HEAD(, anima_reply) open;
    TAILQ_HEAD(anima_pending_queue, anima_pending) for_host, for_step;
    uint32_t waiting; /* pending calls, and the repeats that wait on them */
} anima_replies;

void anima_replies_init(anima_replies *replies);

/* Sends the text, or if that has failed, an error. */
void anima_answer_caller(const anima_caller *caller, const anima_out *text);

/* NULL when memory runs out, which it has then told the caller. */
anima_reply *anima_reply_open(anima_replies *replies, const anima_caller *caller);

/* Drops a reference. The last sends the reply and frees it. */
void anima_reply_release(anima_replies *replies, anima_reply *reply);

/* Answers the connection's open replies with nothing. */
void anima_replies_abandon(anima_replies *replies, uint64_t connection);

/* Makes a request wait for a pending call's outcome. */
anima_status anima_pending_join(anima_pending *pending, anima_request *request, anima_error *err);

/* Like anima_call_defer, for a call that anima_service_step will resume. */
anima_status anima_call_await_step(anima_call *call);

/* Gives every waiter the outcome, and frees the call. */
void anima_pending_end(anima_pending *pending, const anima_out *outcome, bool succeeded);

void anima_write_error(anima_out *out, const anima_error *err);

/* Ends an open result with the members that every one has. */
void anima_end_result(const anima_service *service, anima_out *out, anima_tick tick);

#endif
