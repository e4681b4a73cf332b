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
    const cJSON *error = cJSON_GetObjectItemCaseSensitive(reply, "error");
    const cJSON *data = cJSON_GetObjectItemCaseSensitive(error, "data");
    if (!result)
        anima_failure_set(err, anima_reply_text(data, "code", "bad_reply"), "%s",
                          anima_reply_text(error, "message", "the reply is not JSON-RPC"));
    cJSON_Delete(reply);
    return result;
}

void anima_write_parsed(anima_out *out, const char *key, const cJSON *value)
{
    if (cJSON_IsObject(value)) {
        anima_out_object(out, key);
        for (const cJSON *member = value->child; member; member = member->next)
            anima_write_parsed(out, member->string, member);
        anima_out_end_object(out);
    } else if (cJSON_IsArray(value)) {
        anima_out_array(out, key);
        for (const cJSON *item = value->child; item; item = item->next)
            anima_write_parsed(out, NULL, item);
        anima_out_end_array(out);
    } else if (cJSON_IsNumber(value)) {
        anima_out_double(out, key, value->valuedouble);
    } else if (cJSON_IsBool(value)) {
        anima_out_bool(out, key, cJSON_IsTrue(value));
    } else {
        anima_out_text(out, key, cJSON_GetStringValue(value));
    }
}

const char *anima_reply_text(const cJSON *object, const char *key, const char *fallback)
{
    const char *text = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(object, key));
    return text ? text : fallback;
}

double anima_reply_number(const cJSON *object, const char *key, double fallback)
{
    const cJSON *member = cJSON_GetObjectItemCaseSensitive(object, key);
    return cJSON_IsNumber(member) ? member->valuedouble : fallback;
}
