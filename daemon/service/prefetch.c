/* Finds the audio in requests that have yet to run, and has it decoded ahead of them. */
#include "core/base/json_fields.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "daemon/service/speech/decodes.h"

#include <limits.h>
#include <string.h>

static bool takes_audio(const char *method)
{
    return strcmp(method, "speech.play") == 0 || strcmp(method, "speech.append") == 0;
}

/* Audio for an avatar that may be on another node is left until the request has been routed. */
static bool add_call(anima_service *service, anima_call *call, const char *method,
                     const cJSON *params, bool admitted, uint64_t ticket)
{
    return anima_table_find(call->modules->table, method, &call->method, call->err) == ANIMA_OK &&
           anima_check_call(call, params) == ANIMA_OK &&
           (admitted || !service->cluster.route ||
            anima_world_find(call->world, anima_call_avatar_name(call))) &&
           anima_decodes_add(call, admitted, ticket);
}

/* A request that fails a check is skipped here, and is told why when it runs. */
static bool add_request(anima_service *service, const anima_caller *caller, const cJSON *json,
                        uint64_t ticket)
{
    const char *method = anima_json_text(json, "method", "");
    if (!takes_audio(method))
        return false;
    anima_arena arena = {0};
    anima_error err;
    anima_call call = anima_new_call(&service->modules, &arena, &(anima_out){.failed = true}, &err);
    call.connection = caller->connection;
    double at = cJSON_GetNumberValue(anima_json_get(json, "at"));
    if (at > (double)call.tick && at <= ANIMA_MAX_INTEGER)
        call.tick = (anima_tick)at;
    bool added =
        anima_identify(service, &call, caller, anima_json_text(json, "token", NULL)) == ANIMA_OK &&
        add_call(service, &call, method, anima_json_get(json, "params"), caller->admitted, ticket);
    anima_arena_free(&arena);
    return added;
}

uint64_t anima_decode_ahead(anima_service *service, const anima_caller *caller,
                            const cJSON *message)
{
    uint64_t ticket = service->newest_ticket + 1;
    bool added = add_request(service, caller, message, ticket);
    for (const cJSON *item = cJSON_IsArray(message) ? message->child : NULL; item;
         item = item->next)
        added |= add_request(service, caller, item, ticket);
    if (!added)
        return 0;
    service->newest_ticket = ticket;
    anima_decodes_start(service->modules.decodes);
    return ticket;
}

uint64_t anima_service_decode_routed(anima_service *service, const anima_caller *caller,
                                     const char *request)
{
    static const char head[] = "{\"method\":\"speech."; /* see anima_write_routed_request */
    anima_arena arena = {0};
    anima_error err;
    const cJSON *json;
    bool read =
        strncmp(request, head, strlen(head)) == 0 &&
        anima_read_json(request, strlen(request), UINT_MAX, &arena, &json, &err) == ANIMA_OK;
    uint64_t ticket = read ? anima_decode_ahead(service, caller, json) : 0;
    anima_arena_free(&arena);
    return ticket;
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
    if (is_ahead && takes_audio(method) &&
        anima_read_json(params, strlen(params), UINT_MAX, &arena, &json, &err) == ANIMA_OK &&
        add_call(service, &call, method, json, false, 0))
        anima_decodes_start(service->modules.decodes);
    anima_arena_free(&arena);
}
