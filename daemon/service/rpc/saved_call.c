#include "daemon/service/rpc/saved_call.h"

#include <stdlib.h>
#include <string.h>

bool anima_saved_call_fill(anima_saved_call *saved, const char *params, const char *avatar)
{
    size_t params_size = strlen(params) + 1, avatar_size = strlen(avatar) + 1;
    saved->params = malloc(params_size + avatar_size);
    if (!saved->params)
        return false;
    memcpy(saved->params, params, params_size);
    saved->avatar = memcpy(saved->params + params_size, avatar, avatar_size);
    return true;
}

anima_status anima_save_call(const anima_call *call, anima_saved_call *saved)
{
    anima_out text = {0};
    if (call->args.json)
        anima_out_value(&text, NULL, call->args.json);
    else
        anima_out_json(&text, NULL, "{}");
    *saved = (anima_saved_call){call->method, call->connection, call->play};
    bool filled =
        !text.failed && anima_saved_call_fill(saved, text.bytes, anima_call_avatar_name(call));
    anima_out_free(&text);
    if (call->token)
        memcpy(saved->token, call->token->id, sizeof saved->token);
    return filled ? ANIMA_OK : anima_no_memory(call->err);
}
