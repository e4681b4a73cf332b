/* Finds the audio and the motions in requests that have yet to run, and has them made ready. */
#include "core/base/json_fields.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "daemon/service/message.h"

#include <limits.h>
#include <string.h>

static bool takes_audio(const anima_method *method)
{
    return strcmp(method->name, "speech.play") == 0 || strcmp(method->name, "speech.append") == 0;
}

/* Audio for an avatar that may be on another node is left until the request has been routed. */
static void add_audio(const anima_service *service, const anima_call *call, bool admitted,
                      anima_ticket *ticket)
{
    if (admitted || !service->cluster.route ||
        anima_world_find(call->world, anima_call_avatar_name(call)))
        anima_decodes_add(call, admitted, ticket);
}

/* The model that a spawn or an import names, or "". */
static const char *model_in(const cJSON *params)
{
    return anima_json_text(params, "model",
                           anima_json_text(anima_json_get(params, "document"), "model", ""));
}

/* The model that a call's motions will most likely be bound to, or NULL. `created` may be NULL. */
static const anima_model *expected_model(const anima_call *call, const anima_names *created)
{
    const char *name = anima_call_avatar_name(call);
    const char *model = created ? anima_names_find(created, name) : NULL;
    if (call->method->creates == ANIMA_CREATES_AVATAR)
        model = model_in(call->args.json);
    if (model)
        return anima_world_find_model(call->world, model);
    const anima_avatar *avatar = anima_world_find(call->world, name);
    return avatar ? avatar->model : NULL;
}

static anima_prepared *begin_motions(anima_service *service, const anima_call *call,
                                     const anima_names *created)
{
    return anima_prepared_new(call->args.json, expected_model(call, created),
                              &service->prepared_bytes, call->limits->defined_bytes);
}

size_t anima_prefetch(anima_message *message, anima_parsed_request *request)
{
    anima_service *service = message->service;
    const anima_caller *caller = message->caller;
    const cJSON *json = request->json, *params = anima_json_get(json, "params");
    /* If there is no memory for this, only a guess is the worse for it. */
    if (request->method->creates == ANIMA_CREATES_AVATAR && message->count > 1)
        anima_names_put(&message->created, anima_avatar_in(params), model_in(params));
    bool has_motions =
        anima_jobs_are_on(&service->jobs) && anima_brings_motions(request->method, params);
    if (!has_motions && !takes_audio(request->method))
        return 0;

    anima_arena arena = {0};
    anima_error err;
    anima_call call = anima_new_call(&service->modules, &arena, &(anima_out){.failed = true}, &err);
    call.method = request->method;
    call.connection = caller->connection;
    double at = cJSON_GetNumberValue(anima_json_get(json, "at"));
    if (at > (double)call.tick && at <= ANIMA_MAX_INTEGER)
        call.tick = (anima_tick)at;
    bool allowed =
        anima_identify(service, &call, caller, anima_json_text(json, "token", NULL)) == ANIMA_OK &&
        anima_check_call(&call, params) == ANIMA_OK;
    if (allowed && has_motions)
        request->prepared = begin_motions(service, &call, &message->created);
    else if (allowed)
        add_audio(service, &call, caller->admitted, &message->audio);
    anima_arena_free(&arena);
    return anima_call_work(request->method, 0);
}

void anima_decode_scheduled(anima_service *service, const char *method, const char *params,
                            anima_tick tick)
{
    anima_arena arena = {0};
    anima_error err;
    anima_call call = anima_new_call(&service->modules, &arena, &(anima_out){.failed = true}, &err);
    const cJSON *json;
    bool is_ahead = tick > call.tick;
    call.tick = tick;
    if (is_ahead && anima_table_find(call.modules->table, method, &call.method, &err) == ANIMA_OK &&
        takes_audio(call.method) &&
        anima_read_json(params, strlen(params), UINT_MAX, &arena, &json, &err) == ANIMA_OK &&
        anima_check_call(&call, json) == ANIMA_OK)
        add_audio(service, &call, false, NULL);
    anima_arena_free(&arena);
}
