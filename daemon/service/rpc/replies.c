#include "daemon/service/rpc/replies.h"

#include "daemon/service/base/alloc.h"
#include "daemon/service/base/buckets.h"
#include "daemon/service/rpc/work.h"

#include <string.h>
#include <sys/queue.h>

/* Copying a reply of this many bytes may take a millisecond. */
enum { LARGE_REPLY = 1 << 20 };

typedef struct {
    size_t offset, length; /* the part of the reply's text that it covers */
    bool keeps_text;       /* that part is sent as it is */
    char *outcome;         /* else this replaces it; NULL if memory ran out */
} gap_contents;

typedef struct open_reply {
    anima_rpc_reply reply;
    anima_replies *replies;
    ANIMA_LIST(gap_contents) gaps;
    uint32_t references;  /* one for each open gap, and one while requests still run */
    size_t outcome_bytes; /* of all the gaps' outcomes; 0 if each gap keeps its text */
    anima_job splicing;
    LIST_ENTRY(open_reply) link;
} open_reply;

struct anima_pending {
    anima_replies *replies;
    anima_saved_call resume;    /* what to run after the next step; zeroed for the host's calls */
    anima_tick tick;            /* when the call was made */
    ANIMA_LIST(anima_gap) gaps; /* of the first request, and of any that repeat its key */
    anima_known_key *key;       /* or NULL */
    anima_charge charge;        /* for its part of `waiting` */
    TAILQ_ENTRY(anima_pending) link;
};

struct anima_replies {
    const anima_service_env *env;
    anima_keys *keys;
    anima_jobs *jobs;
    ANIMA_BUCKETS(open, open_reply);
    TAILQ_HEAD(pending_queue, anima_pending) for_host, for_step;
    uint32_t waiting; /* deferred calls, and the repeats that wait on them */
    size_t step_work; /* of the calls in `for_step` */
};

anima_replies *anima_replies_new(const anima_service_env *env, anima_keys *keys, anima_jobs *jobs)
{
    anima_replies *replies = ANIMA_ALLOC(anima_replies, env, keys, jobs);
    if (!replies)
        return NULL;
    TAILQ_INIT(&replies->for_host);
    TAILQ_INIT(&replies->for_step);
    return replies;
}

/* Writing outcomes ---------------------------------------------------------------------------- */

static int json_rpc_code(anima_status status)
{
    enum {
        PARSE_ERROR = -32700,
        INVALID_REQUEST = -32600,
        METHOD_NOT_FOUND = -32601,
        INVALID_PARAMS = -32602,
        INTERNAL_ERROR = -32603,
        SERVER_ERROR = -32000,
    };
    switch (status) {
    case ANIMA_BAD_JSON:
        return PARSE_ERROR;
    case ANIMA_BAD_REQUEST:
    case ANIMA_KEY_REUSED:
        return INVALID_REQUEST;
    case ANIMA_UNKNOWN_METHOD:
        return METHOD_NOT_FOUND;
    case ANIMA_NO_MEMORY:
        return INTERNAL_ERROR;
    default:
        return status == ANIMA_BAD_VALUE || strstr(anima_status_word(status), "unknown_")
                   ? INVALID_PARAMS
                   : SERVER_ERROR;
    }
}

void anima_begin_response(anima_out *out, const cJSON *id)
{
    anima_out_object(out, NULL);
    anima_out_json(out, "jsonrpc", "\"2.0\"");
    anima_out_value(out, "id", id);
    anima_out_raw(out, ",", 1);
    out->needs_comma = false;
}

void anima_write_error(anima_out *out, const anima_error *err)
{
    anima_out_object(out, "error");
    anima_out_integer(out, "code", json_rpc_code(err->code));
    anima_out_text(out, "message", err->message);
    anima_out_object(out, "data");
    anima_out_text(out, "code", anima_status_word(err->code));
    anima_out_end_object(out);
    anima_out_end_object(out);
}

void anima_end_result(const anima_service_env *env, anima_out *out, anima_tick tick)
{
    anima_out_integer(out, "tick", tick);
    anima_out_integer(out, "epoch", (int64_t)env->epoch);
    anima_out_end_object(out);
}

const anima_out *anima_pull_answer_text(anima_pull *pull, const anima_pull_answer *answer)
{
    static const anima_out nothing;
    if (!answer->refusal)
        return answer->message ? answer->message : &nothing;
    anima_write_error(&pull->response, answer->refusal);
    anima_out_end_object(&pull->response);
    return &pull->response;
}

void anima_answer_caller(const anima_caller *caller, const anima_out *text)
{
    static const char no_memory[] = ANIMA_NO_MEMORY_RESPONSE;
    if (caller->answer && text->failed)
        caller->answer(caller->target, no_memory, sizeof no_memory - 1);
    else if (caller->answer)
        caller->answer(caller->target, text->bytes ? text->bytes : "", text->size);
}

/* Replies ------------------------------------------------------------------------------------- */

anima_rpc_reply *anima_reply_open(anima_replies *replies, const anima_caller *caller)
{
    open_reply *open = ANIMA_ALLOC(open_reply, {*caller}, replies, .references = 1);
    if (!open) {
        anima_answer_caller(caller, &(anima_out){.failed = true});
        return NULL;
    }
    LIST_INSERT_HEAD(ANIMA_BUCKET(replies->open, caller->connection), open, link);
    return &open->reply;
}

static void splice_outcomes(anima_job *job, const atomic_bool *cancelled)
{
    (void)cancelled;
    open_reply *open = ANIMA_CONTAINER(job, open_reply, splicing);
    anima_out *text = &open->reply.text, whole = {.failed = text->failed};
    size_t copied = 0;
    for (uint32_t i = 0; i < open->gaps.count; i++) {
        const gap_contents *gap = &open->gaps.items[i];
        if (gap->keeps_text)
            continue;
        const char *outcome = gap->outcome ? gap->outcome : ANIMA_NO_MEMORY_OUTCOME;
        anima_out_raw(&whole, text->bytes + copied, gap->offset - copied);
        anima_out_raw(&whole, outcome, strlen(outcome));
        copied = gap->offset + gap->length;
        free(gap->outcome);
    }
    anima_out_raw(&whole, text->bytes + copied, text->size - copied);
    anima_out_free(text);
    *text = whole;
}

static void send_reply(anima_job *job)
{
    open_reply *open = ANIMA_CONTAINER(job, open_reply, splicing);
    const anima_caller *caller = &open->reply.caller;
    anima_out *text = &open->reply.text;
    LIST_REMOVE(open, link);
    if (caller->answer && caller->take_answer)
        caller->take_answer(caller->target, text);
    else
        anima_answer_caller(caller, text);
    anima_out_free(text);
    free(open->gaps.items);
    free(open);
}

void anima_reply_release(anima_rpc_reply *reply)
{
    open_reply *open = (open_reply *)reply;
    if (--open->references > 0)
        return;
    size_t copied = open->outcome_bytes > 0 ? open->outcome_bytes + reply->text.size : 0;
    if (copied >= LARGE_REPLY && anima_jobs_are_on(open->replies->jobs) &&
        !reply->caller.admitted) {
        open->splicing = (anima_job){splice_outcomes, send_reply};
        anima_jobs_add(open->replies->jobs, &open->splicing, copied);
        return;
    }
    if (copied > 0)
        splice_outcomes(&open->splicing, NULL);
    send_reply(&open->splicing);
}

void anima_replies_abandon(anima_replies *replies, uint64_t connection)
{
    for (open_reply *open = LIST_FIRST(ANIMA_BUCKET(replies->open, connection)); open;
         open = LIST_NEXT(open, link)) {
        if (open->reply.caller.connection == connection) {
            anima_caller caller = open->reply.caller;
            open->reply.caller.answer = NULL;
            anima_answer_caller(&caller, &(anima_out){0});
        }
    }
}

bool anima_reply_reserve_gap(anima_rpc_reply *reply)
{
    return ANIMA_RESERVE(&((open_reply *)reply)->gaps, 1);
}

anima_gap anima_gap_open(const anima_rpc_request *request, size_t length)
{
    open_reply *open = (open_reply *)request->reply;
    open->gaps.items[open->gaps.count] = (gap_contents){request->offset, length};
    open->references++;
    return (anima_gap){request->reply, open->gaps.count++};
}

void anima_gap_close(anima_gap gap, const anima_out *outcome)
{
    gap_contents *contents = &((open_reply *)gap.reply)->gaps.items[gap.index];
    contents->keeps_text = !outcome;
    contents->outcome = outcome && !outcome->failed ? strdup(outcome->bytes) : NULL;
    ((open_reply *)gap.reply)->outcome_bytes += outcome ? outcome->size + 1 : 0;
    anima_reply_release(gap.reply);
}

/* Deferred calls ------------------------------------------------------------------------------ */

static anima_status check_waiting(const anima_replies *replies, const anima_account *account,
                                  anima_error *err)
{
    uint32_t limit = replies->env->limits.waiting;
    if (replies->waiting >= limit)
        return anima_fail(err, ANIMA_LIMIT, "the limit of %u waiting requests is reached", limit);
    return anima_account_check(account, ANIMA_SHARED_WAITING, 1, limit, err);
}

anima_status anima_pending_join(anima_pending *pending, anima_rpc_request *request,
                                anima_error *err)
{
    if (request->answered) {
        anima_account *account = pending->charge.account; /* a key belongs to one token */
        ANIMA_TRY(check_waiting(pending->replies, account, err));
        if (!ANIMA_RESERVE(&pending->gaps, 1) || !anima_reply_reserve_gap(request->reply))
            return anima_no_memory(err);
        pending->replies->waiting += pending->gaps.count > 0;
        pending->gaps.items[pending->gaps.count++] = anima_gap_open(request, 0);
        anima_charge_set(&pending->charge, account, ANIMA_SHARED_WAITING, pending->gaps.count);
    }
    request->deferred = true;
    return ANIMA_OK;
}

static struct pending_queue *queue_of(const anima_pending *pending)
{
    return pending->resume.method ? &pending->replies->for_step : &pending->replies->for_host;
}

static anima_status defer(anima_call *call, anima_saved_call resume, anima_pending **deferred)
{
    anima_replies *replies = call->modules->replies;
    ANIMA_TRY(check_waiting(replies, anima_account_of(call), call->err));
    anima_pending *pending = ANIMA_ALLOC(anima_pending, replies, resume, call->tick);
    if (!pending)
        return anima_no_memory(call->err);
    anima_rpc_request *request = call->request;
    anima_status status = request ? anima_pending_join(pending, request, call->err) : ANIMA_OK;
    if (status != ANIMA_OK) {
        free(pending->gaps.items);
        free(pending);
        return status;
    }
    if (request && request->key) {
        pending->key = request->key;
        pending->key->pending = pending;
        request->key = NULL;
    }
    replies->waiting++;
    anima_charge_set(&pending->charge, anima_account_of(call), ANIMA_SHARED_WAITING, 1);
    TAILQ_INSERT_TAIL(queue_of(pending), pending, link);
    *deferred = pending;
    return ANIMA_OK;
}

anima_status anima_call_defer(anima_call *call, anima_pending **pending)
{
    return defer(call, (anima_saved_call){0}, pending);
}

anima_status anima_call_await_step(anima_call *call)
{
    anima_saved_call resume;
    anima_pending *pending;
    anima_replies *replies = call->modules->replies;
    size_t work = anima_call_work(call->method, 0);
    if (replies->step_work + work > call->limits->tick_work)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "the requests that wait for the next tick would pass the limit of %u "
                          "units of work in one tick (limits.tick_work)",
                          call->limits->tick_work);
    ANIMA_TRY(anima_save_call(call, &resume));
    anima_status status = defer(call, resume, &pending);
    if (status == ANIMA_OK)
        replies->step_work += work;
    else
        free(resume.params);
    return status;
}

anima_pending *anima_replies_awaiting_step(const anima_replies *replies, const char *avatar)
{
    anima_pending *pending = TAILQ_FIRST(&replies->for_step);
    while (pending && avatar && strcmp(pending->resume.avatar, avatar) != 0)
        pending = TAILQ_NEXT(pending, link);
    return pending;
}

const anima_saved_call *anima_pending_call(const anima_pending *pending, anima_tick *tick)
{
    *tick = pending->tick;
    return &pending->resume;
}

void anima_pending_end(anima_pending *pending, const anima_out *outcome, bool succeeded)
{
    anima_replies *replies = pending->replies;
    TAILQ_REMOVE(queue_of(pending), pending, link);
    replies->step_work -= pending->resume.method ? anima_call_work(pending->resume.method, 0) : 0;
    replies->waiting -= pending->gaps.count > 0 ? pending->gaps.count : 1;
    anima_charge_release(&pending->charge);
    if (pending->key && succeeded)
        anima_key_remember(replies->keys, pending->key, outcome->failed ? NULL : outcome->bytes);
    else if (pending->key)
        anima_key_forget(replies->keys, pending->key);

    for (uint32_t i = 0; i < pending->gaps.count; i++)
        anima_gap_close(pending->gaps.items[i], outcome);
    free(pending->gaps.items);
    free(pending->resume.params);
    free(pending);
}

void anima_service_finish(anima_pending *call, const char *result_json, const anima_error *err)
{
    anima_out outcome = {0};
    if (err) {
        anima_write_error(&outcome, err);
    } else {
        const char *first = result_json ? strchr(result_json, '"') : NULL;
        anima_out_object(&outcome, "result");
        if (first)
            anima_out_raw(&outcome, first, (size_t)(strrchr(first, '}') - first));
        outcome.needs_comma = first != NULL;
        anima_end_result(call->replies->env, &outcome, anima_world_tick(call->replies->env->world));
    }
    anima_pending_end(call, &outcome, !err);
    anima_out_free(&outcome);
}

void anima_replies_fail_all(anima_replies *replies, const anima_error *err)
{
    while (!TAILQ_EMPTY(&replies->for_step))
        anima_service_finish(TAILQ_FIRST(&replies->for_step), NULL, err);
    while (!TAILQ_EMPTY(&replies->for_host))
        anima_service_finish(TAILQ_FIRST(&replies->for_host), NULL, err);
}
