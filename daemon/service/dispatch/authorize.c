#include "daemon/service/dispatch/authorize.h"

#include <string.h>

static const anima_field *avatar_field(const anima_method *method)
{
    for (const anima_field *field = method->fields; field && field->name; field++)
        if (strcmp(field->name, "avatar") == 0)
            return field;
    return NULL;
}

anima_status anima_authorize(const anima_call *call, const cJSON *params)
{
    const anima_grant *grant = anima_grant_of(call);
    const anima_method *method = call->method;
    if (grant && grant->role < method->role)
        return anima_fail(call->err, ANIMA_FORBIDDEN, "%s needs the role %s, and this token has %s",
                          method->name, anima_role_word(method->role),
                          anima_role_word(grant->role));
    if (anima_grant_sees_all(grant))
        return ANIMA_OK;

    const anima_field *field = avatar_field(method);
    bool named = field && field->required; /* if it is missing, the field check refuses the call */
    for (const cJSON *item = params ? params->child : NULL; item; item = item->next) {
        if (!item->string || strcmp(item->string, "avatar") != 0 || !cJSON_IsString(item))
            continue;
        ANIMA_TRY(anima_grant_check_avatar(grant, item->valuestring, call->err));
        named = field != NULL;
    }
    /* Queries hide what the token may not see. A command for no avatar could affect them all. */
    if (!named && method->role != ANIMA_ROLE_VIEW)
        return anima_fail(call->err, ANIMA_FORBIDDEN,
                          "%s names no avatar, so it needs a token for all of them", method->name);
    return ANIMA_OK;
}
