/* The JSON-RPC 2.0 envelope: splits a message into requests, and joins their outcomes. */
#include "core/base/json_fields.h"
#include "daemon/platform/activity.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "daemon/service/message.h"
#include "daemon/service/state/stored_commands.h"

#include <stdlib.h>
#include <string.h>

void anima_count_request(anima_service *service, bool refused)
{
    service->counts.requests++;
    service->counts.refused += refused;
}

static bool is_id(const cJSON *id, const anima_service_limits *limits)
{
    return id && id->valuestring && strlen(id->valuestring) <= limits->name_bytes;
}

static anima_status check_id(anima_call *call, anima_arg *arg)
{
    if (!is_id(arg->json, call->limits))
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "must be a number or a string, of at most %u bytes",
                          call->limits->name_bytes);
    return ANIMA_OK;
}

/* An array makes a well-formed request, though no method takes one. */
static anima_status check_params(anima_call *call, anima_arg *arg)
{
    return cJSON_IsArray(arg->json) ? ANIMA_OK : anima_object_type.check(call, arg);
}

static const anima_type id_type = {.check = check_id}, params_type = {.check = check_params};

static const anima_field envelope_fields[] = {
    {"method", &anima_text_type, .required = true},
    {"params", &params_type, .nullable = true},
    {"jsonrpc", &anima_choice_type, .choices = (const char *const[]){"2.0", NULL}},
    {"at", &anima_integer_type, ANIMA_RANGE(0, ANIMA_MAX_INTEGER)},
    {"key", &anima_name_type},
    {"token", &anima_text_type},
    {"id", &id_type, .nullable = true},
    {0},
};

static anima_status read_envelope(anima_call *call, const cJSON *json, anima_args *envelope)
{
    anima_status status = anima_check_args(call, envelope_fields, json, envelope);
    if (status == ANIMA_OK || status == ANIMA_NO_MEMORY || status == ANIMA_LIMIT)
        return status;
    call->err->code = ANIMA_BAD_REQUEST;
    return anima_error_within(call->err, "request");
}

/* Sets *params to NULL if there are none. */
static anima_status read_params(anima_call *call, const anima_args *envelope, const cJSON **params)
{
    const anima_arg *given = anima_given(envelope, "params");
    *params = given && given->json->child ? given->json : NULL;
    if (cJSON_IsArray(*params))
        return anima_fail(call->err, ANIMA_BAD_VALUE, "params: must be named, in an object");
    return ANIMA_OK;
}

/* Answers a request whose key is known, without running it again. */
static anima_status repeat_outcome(anima_call *call, const anima_known_key *key, uint64_t command)
{
    if (key->command != command)
        return anima_fail(call->err, ANIMA_KEY_REUSED,
                          "key \"%s\" was already used, with another method or other params",
                          key->name + (call->token ? ANIMA_TOKEN_ID_DIGITS + 1 : 0));
    if (key->pending)
        return anima_pending_join(key->pending, call->request, call->err);
    if (!key->reply)
        return anima_no_memory(call->err);
    if (!anima_commit_queue_has_committed(call->modules->commits, key->group))
        ANIMA_TRY(anima_commit_queue_require(call));
    anima_out_json(call->out, NULL, key->reply);
    return ANIMA_OK;
}

static anima_status dispatch_once(anima_keys *keys, anima_call *call, const char *name,
                                  const cJSON *params, const anima_tick *at)
{
    anima_rpc_request *request = call->request;
    uint64_t command = anima_name_hash(call->method->name);
    if (params)
        command ^= call->prepared ? anima_prepared_hash(call->prepared) : anima_json_hash(params);
    const anima_known_key *known = anima_keys_find(keys, name);
    if (known) { /* if the call had paused, another with its key has ended meanwhile */
        anima_out_rewind(call->out, request->offset, false);
        return repeat_outcome(call, known, command);
    }

    bool is_hosts = anima_table_context(call->modules->table, call->method) != NULL;
    request->key = anima_key_open(keys, name, command, is_hosts ? NULL : anima_avatar_in(params));
    if (!request->key)
        return anima_no_memory(call->err);
    request->key->tick = call->tick;
    anima_status status = anima_dispatch(call, params, at);
    if (!request->key) /* the call was deferred, and took the key with it */
        return status;
    if (status != ANIMA_OK || request->paused) {
        anima_key_forget(keys, request->key);
        return status;
    }
    anima_key_remember(keys, request->key,
                       call->out->failed ? NULL : call->out->bytes + request->offset);
    anima_store_key(call, request->key);
    return ANIMA_OK;
}

/* Offers a request to the cluster. The host's own commands are never offered: they are for local
 * avatars, and expect their answers at once. */
static anima_status route(const anima_cluster_interface *cluster, anima_call *call,
                          const cJSON *params, anima_routing_info routing)
{
    if (!cluster->route || call->request->reply->caller.admitted || call->connection == 0)
        return ANIMA_OK;
    ANIMA_TRY(anima_check_call(call, params));
    routing.avatar = anima_call_avatar_name(call);
    return cluster->route(cluster->context, call, &routing);
}

static anima_status run_request(anima_service *service, anima_call *call,
                                const anima_args *envelope)
{
    if (call->request->offset > call->limits->reply_bytes)
        return anima_fail(call->err, ANIMA_LIMIT, "the reply has passed the limit of %u bytes",
                          call->limits->reply_bytes);
    const anima_caller *caller = &call->request->reply->caller;
    ANIMA_TRY(anima_identify(service, call, caller, anima_text(envelope, "token")));
    const cJSON *params;
    ANIMA_TRY(anima_table_find(call->modules->table, anima_text(envelope, "method"), &call->method,
                               call->err));
    ANIMA_ACTIVITY(call->request->batched ? "a batch of" : "a request for", call->method->name,
                   call->connection);
    anima_activity_set_token(call->token ? call->token->id : "");
    ANIMA_TRY(read_params(call, envelope, &params));
    if (call->prepared)
        params = anima_prepared_params(call->prepared);
    if (!call->request->progress)
        ANIMA_TRY(anima_meter(call, caller));
    anima_tick tick = (anima_tick)anima_number(envelope, "at");
    const anima_tick *at = anima_given(envelope, "at") ? &tick : NULL;
    const char *key = anima_text(envelope, "key");
    ANIMA_TRY(route(&service->cluster, call, params, (anima_routing_info){at, key}));
    if (call->request->deferred)
        return ANIMA_OK;
    /* Each token has keys of its own. */
    if (key && call->token &&
        !(key = anima_arena_format(call->arena, "%s:%s", call->token->id, key)))
        return anima_no_memory(call->err);
    return key ? dispatch_once(service->keys, call, key, params, at)
               : anima_dispatch(call, params, at);
}

/* Runs the message's next request and writes its response. If the request pauses, it stays the
 * next. Returns the work that it took beyond what anima_call_work foresees. */
static size_t respond(anima_message *message, anima_rpc_reply *reply, const anima_error *refusal,
                      size_t most_work, bool may_pause)
{
    anima_service *service = message->service;
    const anima_parsed_request *parsed = &message->requests[message->next++];
    const cJSON *json = parsed->json, *id = anima_json_get(json, "id");
    anima_out *out = &reply->text;
    if (!message->progress) {
        message->response_start = out->size;
        anima_begin_response(out, is_id(id, &service->env.limits) ? id : NULL);
        message->outcome_start = out->size;
        if (out->failed)
            return 0;
    }
    size_t size_before = out->size;

    anima_arena arena = {0};
    anima_error err;
    anima_rpc_request request = {reply,
                                 id || reply->caller.always_answer,
                                 message->outcome_start,
                                 .id = id,
                                 .batched = cJSON_IsArray(message->json),
                                 .most_work = most_work,
                                 .may_pause = may_pause,
                                 .progress = message->progress};
    anima_call call = anima_new_call(&service->modules, &arena, out, &err);
    call.connection = reply->caller.connection;
    call.request = &request;
    call.prepared = parsed->prepared;
    anima_args envelope;
    anima_status status = read_envelope(&call, json, &envelope);
    if (status != ANIMA_OK)
        request.answered = true; /* only a well-formed request can be a notification */
    else if (refusal)
        status = anima_fail(&err, refusal->code, "%s", refusal->message);
    else
        status = run_request(service, &call, &envelope);
    if (status == ANIMA_OK)
        anima_commit_queue_delay_reply(&call);
    anima_arena_free(&arena);

    size_t work =
        call.work + (out->size > size_before ? out->size - size_before : 0) / ANIMA_BYTES_PER_WORK;
    message->progress = request.paused ? request.progress : NULL;
    if (request.paused) {
        message->next--;
        return work;
    }
    free(request.progress);
    anima_count_request(service, status != ANIMA_OK);
    if (status != ANIMA_OK || request.deferred)
        anima_out_rewind(out, request.offset, false);
    if (status != ANIMA_OK)
        anima_write_error(out, &err);
    anima_out_end_object(out);
    if (!request.answered) /* all that can come before the first response is "[" */
        anima_out_rewind(out, message->response_start, message->response_start > 1);
    return work;
}

/* Batches -------------------------------------------------------------------------------------- */

static size_t work_of(const anima_parsed_request *request)
{
    return anima_call_work(request->method, request->values) +
           (request->is_kept ? ANIMA_KEEPING_WORK : 0);
}

static bool is_query(const anima_parsed_request *request)
{
    return request->method && request->method->immediate && !request->method->lasting;
}

size_t anima_message_change_work(const anima_message *message)
{
    size_t work = 0;
    for (uint32_t i = message->first_change; i < message->end_of_changes; i++)
        work += is_query(&message->requests[i]) ? 0 : work_of(&message->requests[i]);
    return work;
}

static anima_error too_much_work(const char *what, uint32_t limit)
{
    anima_error err;
    anima_error_set(&err, ANIMA_LIMIT,
                    "%s pass the limit of %u units of work in one tick (limits.tick_work); send "
                    "smaller batches",
                    what, limit);
    return err;
}

/* Runs the requests that must land in one tick. If their changes are too much work, none runs. What
 * cannot be foreseen is counted as it comes: the queries among them get the work that the changes
 * leave, and the changes themselves get the limit once more. Returns all the work. */
static size_t run_changes(anima_message *message, anima_rpc_reply *reply)
{
    anima_service *service = message->service;
    const anima_parsed_request *first = &message->requests[message->first_change];
    const anima_parsed_request *end = &message->requests[message->end_of_changes];
    uint32_t limit = service->env.limits.tick_work;
    size_t foreseen = anima_message_change_work(message), queried = 0, unforeseen = 0;
    if (foreseen > limit) {
        message->err = too_much_work("the batch's changes", limit);
        return 0;
    }
    const anima_error no_queries = too_much_work("the queries between the batch's changes", limit);
    const anima_error no_changes = too_much_work("the batch's changes so far", limit);
    const anima_cluster_interface *cluster = &service->cluster;
    if (cluster->on_batch)
        cluster->on_batch(cluster->context, message->json);
    for (const anima_parsed_request *request = first; request < end; request++) {
        size_t room = foreseen + queried < limit ? limit - foreseen - queried : 0;
        if (is_query(request))
            queried +=
                work_of(request) + respond(message, reply, room ? NULL : &no_queries, room, false);
        else
            unforeseen +=
                respond(message, reply, unforeseen > limit ? &no_changes : NULL, 0, false);
    }
    if (cluster->on_batch)
        cluster->on_batch(cluster->context, NULL);
    return foreseen + queried + unforeseen;
}

/* Returns false if the turn is over before the last request is. A host that gives no turns, as when
 * it replays a recording, may send a lone request of any size. */
static bool run_requests(anima_message *message, anima_rpc_reply *reply, const anima_error *refusal,
                         size_t *work, size_t most)
{
    bool is_batch = cJSON_IsArray(message->json);
    uint32_t limit = message->service->env.limits.tick_work;
    if (is_batch && reply->text.size == 0)
        anima_out_array(&reply->text, NULL);
    while (message->next < message->count) {
        if (*work >= most)
            return false;
        if (message->err.code != ANIMA_OK && !refusal)
            refusal = &message->err;
        if (is_batch && !refusal && message->end_of_changes > 0 &&
            message->next == message->first_change) {
            *work += run_changes(message, reply);
        } else {
            size_t foreseen = work_of(&message->requests[message->next]);
            if (foreseen > limit && !refusal && most != SIZE_MAX) {
                const anima_error too_long = too_much_work("the request's values", limit);
                *work += respond(message, reply, &too_long, most, true);
                continue;
            }
            *work += foreseen;
            *work += respond(message, reply, refusal, most, true);
        }
    }
    if (is_batch && (reply->text.needs_comma || reply->text.failed))
        anima_out_end_array(&reply->text);
    else if (is_batch)
        anima_out_clear(&reply->text); /* all were notifications */
    return true;
}

anima_progress anima_message_run(anima_message *message, anima_rpc_reply *reply,
                                 const anima_error *refusal, size_t *work, size_t most)
{
    anima_service *service = message->service;
    if (message->count == 0) {
        anima_count_request(service, true);
        anima_begin_response(&reply->text, NULL);
        anima_write_error(&reply->text, &message->err);
        anima_out_end_object(&reply->text);
        return ANIMA_MESSAGE_DONE;
    }
    if (message->next == 0)
        anima_refill_suggestions(service);
    return run_requests(message, reply, refusal, work, most) ? ANIMA_MESSAGE_DONE
                                                             : ANIMA_MESSAGE_PAUSED;
}
