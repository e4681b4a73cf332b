/* Finds the error, if any, in a JSON-RPC reply. */
#include "daemon/engine/reply_status.h"

#include <cjson/cJSON.h>

anima_status anima_reply_status(const char *reply, size_t size, anima_error *err)
{
    cJSON *parsed = cJSON_ParseWithLength(reply, size);
    const cJSON *error = cJSON_GetObjectItemCaseSensitive(parsed, "error");
    const char *message = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(error, "message"));
    if (!parsed)
        anima_error_set(err, ANIMA_NO_MEMORY, "out of memory");
    else if (message)
        anima_error_set(err, ANIMA_BAD_REQUEST, "%s", message);
    else
        err->code = ANIMA_OK;
    cJSON_Delete(parsed);
    return err->code;
}
