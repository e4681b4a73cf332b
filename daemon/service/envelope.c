/* The JSON-RPC 2.0 envelope: splits a message into requests, and joins their outcomes. */
#include "core/base/json_fields.h"
#include "daemon/platform/activity.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "daemon/service/state/stored_commands.h"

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
    uint64_t command = anima_name_hash(call->method->name) ^ (params ? anima_json_hash(params) : 0);
    const anima_known_key *known = anima_keys_find(keys, name);
    if (known)
        return repeat_outcome(call, known, command);

    bool is_hosts = anima_table_context(call->modules->table, call->method) != NULL;
    request->key = anima_key_open(keys, name, command, is_hosts ? NULL : anima_avatar_in(params));
    if (!request->key)
        return anima_no_memory(call->err);
    request->key->tick = call->tick;
    anima_status status = anima_dispatch(call, params, at);
    if (!request->key) /* the call was deferred, and took the key with it */
        return status;
    if (status != ANIMA_OK) {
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

static void respond(anima_service *service, anima_rpc_reply *reply, const cJSON *json,
                    const anima_error *refusal)
{
    anima_out *out = &reply->text;
    const anima_out before = *out;
    const cJSON *id = anima_json_get(json, "id");
    anima_begin_response(out, is_id(id, &service->env.limits) ? id : NULL);
    if (out->failed)
        return;

    anima_arena arena = {0};
    anima_error err;
    anima_rpc_request request = {reply, id || reply->caller.always_answer, out->size, .id = id,
                                 .batched = before.size > 0};
    anima_call call = anima_new_call(&service->modules, &arena, out, &err);
    call.connection = reply->caller.connection;
    call.request = &request;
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

    anima_count_request(service, status != ANIMA_OK);
    if (status != ANIMA_OK || request.deferred)
        anima_out_rewind(out, request.offset, false);
    if (status != ANIMA_OK)
        anima_write_error(out, &err);
    anima_out_end_object(out);
    if (!request.answered)
        anima_out_rewind(out, before.size, before.needs_comma);
}

static void respond_to_batch(anima_service *service, anima_rpc_reply *reply, const cJSON *batch,
                             const anima_error *refusal)
{
    const anima_cluster_interface *cluster = &service->cluster;
    if (cluster->on_batch)
        cluster->on_batch(cluster->context, batch);
    anima_out_array(&reply->text, NULL);
    for (const cJSON *request = batch->child; request; request = request->next)
        respond(service, reply, request, refusal);
    if (cluster->on_batch)
        cluster->on_batch(cluster->context, NULL);
    if (reply->text.needs_comma || reply->text.failed)
        anima_out_end_array(&reply->text);
    else
        anima_out_clear(&reply->text); /* all were notifications */
}

static anima_status read_message(const anima_service_limits *limits, const char *bytes, size_t size,
                                 anima_arena *arena, const cJSON **message, anima_error *err)
{
    if (size > limits->message_bytes)
        return anima_fail(err, ANIMA_LIMIT, "the message is larger than the limit of %u bytes",
                          limits->message_bytes);
    ANIMA_TRY(anima_read_json(bytes, size, limits->nesting, arena, message, err));
    if (!cJSON_IsArray(*message))
        return ANIMA_OK;
    if (!(*message)->child)
        return anima_fail(err, ANIMA_BAD_REQUEST, "the batch is empty");
    if ((uint32_t)cJSON_GetArraySize(*message) > limits->batch)
        return anima_fail(err, ANIMA_LIMIT, "the batch is longer than the limit of %u requests",
                          limits->batch);
    return ANIMA_OK;
}

const cJSON *anima_read_message(anima_service *service, anima_rpc_reply *reply, const char *bytes,
                                size_t size, anima_arena *arena)
{
    anima_error err;
    const cJSON *message;
    anima_service_limits limits = service->env.limits;
    if (reply->caller.admitted) /* it passed the limit where it arrived, and may have grown since */
        limits.message_bytes = UINT32_MAX;
    if (read_message(&limits, bytes, size, arena, &message, &err) == ANIMA_OK)
        return message;
    anima_count_request(service, true);
    anima_begin_response(&reply->text, NULL);
    anima_write_error(&reply->text, &err);
    anima_out_end_object(&reply->text);
    return NULL;
}

void anima_run_message(anima_service *service, anima_rpc_reply *reply, const cJSON *message,
                       const anima_error *refusal)
{
    anima_refill_suggestions(service);
    if (cJSON_IsArray(message))
        respond_to_batch(service, reply, message, refusal);
    else
        respond(service, reply, message, refusal);
}
