/* Replies under construction. A message's reply is written as its requests run. A request whose
 * outcome comes later leaves a gap, and the reply is sent when its last gap has been filled.
 *
 * An "outcome" is the text of a response's `result` or `error` member, including the key. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_REPLIES_H
#define ANIMA_DAEMON_SERVICE_RPC_REPLIES_H

#include "daemon/service/rpc/deferred.h"
#include "daemon/service/rpc/jobs.h"
#include "daemon/service/rpc/keys.h"
#include "daemon/service/rpc/saved_call.h"
#include "daemon/streams/sender/sender.h"

#define ANIMA_NO_MEMORY_OUTCOME                                                                    \
    "\"error\":{\"code\":-32603,\"message\":\"out of memory\",\"data\":{\"code\":\"no_memory\"}}"
#define ANIMA_NO_MEMORY_RESPONSE "{\"jsonrpc\":\"2.0\",\"id\":null," ANIMA_NO_MEMORY_OUTCOME "}"

/* The reply to one message. Only anima_reply_open makes these, since they have a private part. */
typedef struct {
    anima_caller caller;
    anima_out text;
} anima_rpc_reply;

/* One request of a message, while it runs. */
typedef struct anima_rpc_request {
    anima_rpc_reply *reply;
    bool answered;        /* false for a notification */
    size_t offset;        /* where its outcome starts in the reply's text */
    bool deferred;        /* a pending call will give the outcome */
    anima_known_key *key; /* its open key, or NULL */
    const cJSON *id;      /* or NULL */
    bool batched;
    /* A query may do this much work, and must then pause if `may_pause`, or else fail. */
    size_t most_work;
    bool may_pause, paused;
    void *progress; /* what anima_call_pause has saved, for the message to free; or NULL */
} anima_rpc_request;

/* A reference to a gap. It keeps the reply from being sent until anima_gap_close is called. */
typedef struct {
    anima_rpc_reply *reply;
    uint32_t index;
} anima_gap;

typedef struct anima_replies anima_replies;

/* A deferred call's outcome is remembered in `keys`. Returns NULL when memory runs out. Release the
 * result with free(), once every reply has been sent. */
anima_replies *anima_replies_new(const anima_service_env *env, anima_keys *keys, anima_jobs *jobs);

/* Fails every deferred call with this error. */
void anima_replies_fail_all(anima_replies *replies, const anima_error *err);

/* Gives the connection's open replies an empty answer now, in place of the real one later. */
void anima_replies_abandon(anima_replies *replies, uint64_t connection);

/* Replies ------------------------------------------------------------------------------------- */

/* Returns a reply with one reference. When memory runs out, tells the client and returns NULL. */
anima_rpc_reply *anima_reply_open(anima_replies *replies, const anima_caller *caller);

/* Drops a reference. Dropping the last sends the reply and frees it. */
void anima_reply_release(anima_rpc_reply *reply);

/* Makes room for one more gap, so that anima_gap_open cannot fail. False when memory runs out. */
bool anima_reply_reserve_gap(anima_rpc_reply *reply);

/* Opens a gap at the request's outcome, over the `length` bytes that it has written already. */
anima_gap anima_gap_open(const anima_rpc_request *request, size_t length);

/* Puts a copy of `outcome` in the gap. With NULL, the bytes that are there already are sent. */
void anima_gap_close(anima_gap gap, const anima_out *outcome);

/* Deferred calls ------------------------------------------------------------------------------ */

/* Makes a request that repeats a key wait for the outcome of the first request with that key. */
anima_status anima_pending_join(anima_pending *pending, anima_rpc_request *request,
                                anima_error *err);

/* Gives the outcome to every request that waits for it, and frees the call. */
void anima_pending_end(anima_pending *pending, const anima_out *outcome, bool succeeded);

/* Defers a call until the world has made its next step. */
anima_status anima_call_await_step(anima_call *call);

/* Returns the oldest call that waits for a step, or NULL. If `avatar` is not NULL, only calls on
 * that avatar count. */
anima_pending *anima_replies_awaiting_step(const anima_replies *replies, const char *avatar);

/* Returns what such a call is to run, and sets *tick to the tick at which it was made. */
const anima_saved_call *anima_pending_call(const anima_pending *pending, anima_tick *tick);

/* Writing outcomes ---------------------------------------------------------------------------- */

/* Writes a response up to where its outcome goes. `id` may be NULL. */
void anima_begin_response(anima_out *out, const cJSON *id);

/* Writes the member `error`. */
void anima_write_error(anima_out *out, const anima_error *err);

/* Adds `tick` and `epoch` to an open result, and closes it. */
void anima_end_result(const anima_service_env *env, anima_out *out, anima_tick tick);

/* The bytes that answer a pull. A refusal is written after the pull's `response`. */
const anima_out *anima_pull_answer_text(anima_pull *pull, const anima_pull_answer *answer);

/* Sends the text at once, or an out-of-memory error if writing the text failed. */
void anima_answer_caller(const anima_caller *caller, const anima_out *text);

#endif
