/* Writes JSON-RPC requests and reads their replies. */
#include "clients/c/rpc.h"

#include "clients/c/failure.h"

void anima_rpc_begin_request(anima_out *out, const char *method, const char *token)
{
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "method", method);
    if (token)
        anima_out_text(out, "token", token);
}

cJSON *anima_rpc_read_result(const char *bytes, size_t size, anima_client_error *err)
{
    cJSON *reply = cJSON_ParseWithLength(bytes, size);
    cJSON *result = cJSON_DetachItemFromObjectCaseSensitive(reply, "result");
    const cJSON *error = anima_json_get(reply, "error");
    const cJSON *data = anima_json_get(error, "data");
    if (!result)
        anima_failure_set(err, anima_json_text(data, "code", "bad_reply"), "%s",
                          anima_json_text(error, "message", "the reply is not JSON-RPC"));
    cJSON_Delete(reply);
    return result;
}

double anima_rpc_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *member = anima_json_get(object, key);
    return cJSON_IsNumber(member) ? member->valuedouble : fallback;
}

uint32_t anima_rpc_ping(anima_rpc_channel *channel)
{
    anima_out out = {0};
    anima_rpc_begin_request(&out, "server.ping", anima_rpc_channel_endpoint(channel)->token);
    anima_out_end_object(&out);
    uint32_t request = out.failed ? 0 : anima_rpc_channel_send(channel, out.bytes, out.size);
    anima_out_free(&out);
    return request;
}
