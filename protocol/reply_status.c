/* Finds the error, if any, in a JSON-RPC reply. */
#include "protocol/reply_status.h"

#include "core/base/json_fields.h"

anima_status anima_reply_status(const char *reply, size_t size, anima_error *err)
{
    cJSON *parsed = cJSON_ParseWithLength(reply, size);
    const char *message = anima_json_text(anima_json_get(parsed, "error"), "message", NULL);
    if (!parsed)
        anima_error_set(err, ANIMA_NO_MEMORY, "out of memory");
    else if (message)
        anima_error_set(err, ANIMA_BAD_REQUEST, "%s", message);
    else
        err->code = ANIMA_OK;
    cJSON_Delete(parsed);
    return err->code;
}
