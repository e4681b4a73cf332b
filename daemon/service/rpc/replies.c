#include "daemon/service/internal.h"

#include <stdlib.h>
#include <string.h>

#define NO_MEMORY_OUTCOME                                                                          \
    "\"error\":{\"code\":-32603,\"message\":\"out of memory\",\"data\":{\"code\":\"no_memory\"}}"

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

void anima_end_result(const anima_service *service, anima_out *out, anima_tick tick)
{
    anima_out_integer(out, "tick", tick);
    anima_out_integer(out, "epoch", (int64_t)service->epoch);
    anima_out_end_object(out);
}

void anima_replies_init(anima_replies *replies)
{
    TAILQ_INIT(&replies->open);
    TAILQ_INIT(&replies->for_host);
    TAILQ_INIT(&replies->for_step);
}

void anima_answer_caller(const anima_caller *caller, const anima_out *text)
{
    static const char no_memory[] = "{\"jsonrpc\":\"2.0\",\"id\":null," NO_MEMORY_OUTCOME "}";
    if (caller->answer && text->failed)
        caller->answer(caller->target, no_memory, sizeof no_memory - 1);
    else if (caller->answer)
        caller->answer(caller->target, text->bytes ? text->bytes : "", text->size);
}

anima_reply *anima_reply_open(anima_replies *replies, const anima_caller *caller)
{
    anima_reply *reply = malloc(sizeof *reply);
    if (!reply) {
        anima_answer_caller(caller, &(anima_out){.failed = true});
        return NULL;
    }
    *reply = (anima_reply){.caller = *caller, .references = 1};
    TAILQ_INSERT_TAIL(&replies->open, reply, link);
    return reply;
}

static void close_gaps(anima_reply *reply)
{
    anima_out whole = {.failed = reply->text.failed};
    size_t copied = 0;
    for (uint32_t i = 0; i < reply->gaps.count; i++) {
        const anima_gap *gap = &reply->gaps.items[i];
        if (gap->stands)
            continue;
        const char *outcome = gap->outcome ? gap->outcome : NO_MEMORY_OUTCOME;
        anima_out_raw(&whole, reply->text.bytes + copied, gap->offset - copied);
        anima_out_raw(&whole, outcome, strlen(outcome));
        copied = gap->offset + gap->length;
        free(gap->outcome);
    }
    anima_out_raw(&whole, reply->text.bytes + copied, reply->text.size - copied);
    anima_out_free(&reply->text);
    reply->text = whole;
}

void anima_reply_release(anima_replies *replies, anima_reply *reply)
{
    if (--reply->references > 0)
        return;
    TAILQ_REMOVE(&replies->open, reply, link);
    if (reply->gaps.count > 0)
        close_gaps(reply);
    anima_answer_caller(&reply->caller, &reply->text);
    anima_out_free(&reply->text);
    free(reply->gaps.items);
    free(reply);
}

void anima_replies_abandon(anima_replies *replies, uint64_t connection)
{
    for (anima_reply *reply = TAILQ_FIRST(&replies->open); reply; reply = TAILQ_NEXT(reply, link)) {
        if (reply->caller.connection == connection) {
            anima_caller caller = reply->caller;
            reply->caller.answer = NULL;
            anima_answer_caller(&caller, &(anima_out){0});
        }
    }
}

static anima_status check_waiting(const anima_service *service, anima_error *err)
{
    if (service->replies.waiting >= service->limits.waiting)
        return anima_fail(err, ANIMA_LIMIT, "the limit of %u waiting requests is reached",
                          service->limits.waiting);
    return ANIMA_OK;
}

anima_status anima_pending_join(anima_pending *pending, anima_request *request, anima_error *err)
{
    anima_reply *reply = request->reply;
    if (request->answered) {
        ANIMA_TRY(check_waiting(pending->service, err));
        if (!ANIMA_RESERVE(&pending->waiters, 1) || !ANIMA_RESERVE(&reply->gaps, 1))
            return anima_no_memory(err);
        pending->service->replies.waiting += pending->waiters.count > 0;
        pending->waiters.items[pending->waiters.count++] = (anima_waiter){reply, reply->gaps.count};
        reply->gaps.items[reply->gaps.count++] = (anima_gap){.offset = request->offset};
        reply->references++;
    }
    request->deferred = true;
    return ANIMA_OK;
}

static struct anima_pending_queue *queue_of(const anima_pending *pending)
{
    anima_replies *replies = &pending->service->replies;
    return pending->resume.method ? &replies->for_step : &replies->for_host;
}

static anima_status defer(anima_call *call, anima_saved_call resume, anima_pending **deferred)
{
    ANIMA_TRY(check_waiting(call->service, call->err));
    anima_pending *pending = malloc(sizeof *pending);
    if (!pending)
        return anima_no_memory(call->err);
    *pending = (anima_pending){.service = call->service, .resume = resume, .tick = call->tick};
    anima_request *request = call->request;
    anima_status status = request ? anima_pending_join(pending, request, call->err) : ANIMA_OK;
    if (status != ANIMA_OK) {
        free(pending->waiters.items);
        free(pending);
        return status;
    }
    if (request && request->key) {
        pending->key = request->key;
        pending->key->pending = pending;
        request->key = NULL;
    }
    call->service->replies.waiting++;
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
    ANIMA_TRY(anima_save_call(call, &resume));
    anima_status status = defer(call, resume, &pending);
    if (status != ANIMA_OK)
        free(resume.params);
    return status;
}

void anima_pending_end(anima_pending *pending, const anima_out *outcome, bool succeeded)
{
    anima_service *service = pending->service;
    const char *text = outcome->failed ? NULL : outcome->bytes;
    TAILQ_REMOVE(queue_of(pending), pending, link);
    service->replies.waiting -= pending->waiters.count > 0 ? pending->waiters.count : 1;
    if (pending->key && succeeded)
        anima_key_remember(&service->keys, pending->key, text, &service->limits);
    else if (pending->key)
        anima_key_forget(&service->keys, pending->key);

    for (uint32_t i = 0; i < pending->waiters.count; i++) {
        anima_waiter waiter = pending->waiters.items[i];
        waiter.reply->gaps.items[waiter.gap].outcome = text ? strdup(text) : NULL;
        anima_reply_release(&service->replies, waiter.reply);
    }
    free(pending->waiters.items);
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
        anima_end_result(call->service, &outcome, anima_world_tick(call->service->world));
    }
    anima_pending_end(call, &outcome, !err);
    anima_out_free(&outcome);
}
