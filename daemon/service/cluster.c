#include "daemon/service/cluster.h"

#include "daemon/service/internal.h"
#include "daemon/service/state/stored_commands.h"

#include <string.h>

void anima_service_join(anima_service *service, anima_cluster_interface cluster)
{
    service->cluster = cluster;
    service->env.epoch = cluster.epoch;
    service->env.shares_store = true;
    service->directory.ops = cluster.directory;
    service->directory.context = cluster.directory_context;
    service->newest_connection = cluster.node >> ANIMA_CONNECTION_BITS << ANIMA_CONNECTION_BITS;
    anima_play_ids_make_global(&service->play_ids, service->env.world);
    anima_streams_set_epoch(service->modules.streams, cluster.epoch);
}

void anima_write_routed_request(const anima_call *call, const anima_routing_info *routing,
                                anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "method", call->method->name);
    if (call->args.json)
        anima_out_value(out, "params", call->args.json);
    if (routing->at)
        anima_out_integer(out, "at", *routing->at);
    if (routing->key)
        anima_out_text(out, "key", routing->key);
    anima_out_end_object(out);
}

/* How every reply to a routed request starts. The outcome follows. */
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

anima_status anima_service_follow_record(anima_service *service, const anima_record *record,
                                         anima_error *err)
{
    if (strcmp(record->kind, ANIMA_TOKEN_RECORD) != 0)
        return record->json ? anima_restore_key(service->keys, record, err) : ANIMA_OK;
    anima_token *known = anima_tokens_find(&service->tokens, record->name);
    if (known && !record->json)
        anima_tokens_revoke(&service->tokens, known);
    if (known || !record->json)
        return ANIMA_OK;
    return anima_tokens_add_record(&service->tokens, record->name, record->json, err);
}
