#include "daemon/service/cluster.h"

#include "daemon/service/access.h"
#include "daemon/service/internal.h"

#include <string.h>

void anima_service_join(anima_service *service, const anima_cluster_interface *membership)
{
    service->cluster = *membership;
    service->epoch = membership->epoch;
    /* So that a play has one id in every world that it passes through. */
    anima_world_set_play_count(service->world, service->play_base);
    service->play_base = 0;
    service->newest_connection = membership->map->self >> ANIMA_CONNECTION_BITS
                                                              << ANIMA_CONNECTION_BITS;
    anima_streams_join(service->streams, membership->map, membership->epoch);
}

const anima_map *anima_service_map(const anima_service *service)
{
    return service->cluster.map;
}

void anima_write_routed_request(const anima_call *call, const anima_routing_info *passage,
                                anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "method", call->method->name);
    if (call->args.json)
        anima_out_value(out, "params", call->args.json);
    if (passage->at)
        anima_out_integer(out, "at", *passage->at);
    if (passage->key)
        anima_out_text(out, "key", passage->key);
    anima_out_end_object(out);
}

/* Of the reply to a routed request, up to its outcome. */
static const char head[] = "{\"jsonrpc\":\"2.0\",\"id\":null,";

void anima_write_routed_refusal(const anima_error *err, anima_out *out)
{
    anima_out_raw(out, head, strlen(head));
    anima_write_error(out, err);
    anima_out_end_object(out);
}

void anima_service_relay(anima_pending *call, const char *reply, size_t size)
{
    size_t skipped = strlen(head);
    if (size <= skipped || memcmp(reply, head, skipped) != 0) {
        anima_service_finish(call, NULL,
                             &(anima_error){ANIMA_UNAVAILABLE, "its connection has closed"});
        return;
    }
    anima_out outcome = {0};
    anima_out_raw(&outcome, reply + skipped, size - skipped - strlen("}"));
    anima_pending_end(call, &outcome, true);
    anima_out_free(&outcome);
}

anima_status anima_service_follow_token(anima_service *service, const anima_record *record,
                                        anima_error *err)
{
    anima_token *known = anima_names_find(&service->tokens.by_id, record->name);
    if (known && !record->json)
        anima_revoke_token(service, known);
    if (known || !record->json)
        return ANIMA_OK;
    return anima_tokens_add_record(&service->tokens, record->name, record->json, err);
}
