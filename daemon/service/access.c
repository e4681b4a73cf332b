#include "daemon/service/access.h"

#include "daemon/service/internal.h"

#include <string.h>

anima_status anima_authenticate(const anima_service *service, const char *text, bool needed,
                                anima_token **token, anima_error *err)
{
    *token = text ? anima_tokens_verify(&service->tokens, text) : NULL;
    if (text && !*token)
        return anima_fail(err, ANIMA_UNAUTHORIZED, "the token is wrong, or has been revoked");
    if (!text && needed)
        return anima_fail(err, ANIMA_UNAUTHORIZED, "a token is needed here");
    return ANIMA_OK;
}

anima_status anima_identify(anima_call *call, const anima_caller *caller, const char *text)
{
    if (caller->routed && caller->token) {
        call->token = anima_names_find(&call->service->tokens.by_id, caller->token);
        return call->token
                   ? ANIMA_OK
                   : anima_fail(call->err, ANIMA_UNAUTHORIZED, "the token has been revoked");
    }
    if (text && caller->token) /* it is outranked, but a wrong one never passes */
        ANIMA_TRY(anima_authenticate(call->service, caller->token, true, &call->token, call->err));
    return anima_authenticate(call->service, text ? text : caller->token, caller->needs_token,
                              &call->token, call->err);
}

anima_status anima_meter(anima_call *call, const anima_caller *caller)
{
    anima_rate_limiter *allowance = call->token ? &call->token->allowance : caller->allowance;
    if (!allowance || call->method->unmetered || caller->routed)
        return ANIMA_OK;
    return anima_rate_limiter_take(allowance, call->world, call->limits->request_rate, call->err);
}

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
    bool named = field && field->required; /* or it will be refused for that */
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

void anima_revoke_token(anima_service *service, anima_token *token)
{
    anima_streams_revoke(service->streams, &token->grant);
    anima_tokens_remove(&service->tokens, token);
}

static anima_status restore_token(void *tokens, const anima_record *record, anima_error *err)
{
    return anima_tokens_add_record(tokens, record->name, record->json, err);
}

anima_status anima_restore_tokens(anima_service *service, anima_error *err)
{
    return anima_records_read(service, ANIMA_TOKEN_RECORD, restore_token, &service->tokens, err);
}

static anima_status revoke_first_tokens(anima_service *service, const char *name, anima_error *err)
{
    for (uint32_t i = service->tokens.all.count; i-- > 0;) {
        anima_token *old = service->tokens.all.items[i];
        if (!old->is_first || strcmp(old->name, name) != 0)
            continue;
        anima_record gone = {ANIMA_TOKEN_RECORD, old->id, NULL};
        ANIMA_TRY(anima_records_change(service, &gone, err));
        anima_revoke_token(service, old);
    }
    return ANIMA_OK;
}

anima_status anima_renew_first_token(anima_service *service, const char *name,
                                     char text[ANIMA_TOKEN_BYTES], anima_error *err)
{
    static const char *const everyone[] = {"*"};
    anima_token token = {
        .name = name, .grant = {ANIMA_ROLE_ADMIN, true, everyone, 1}, .is_first = true};
    ANIMA_TRY(revoke_first_tokens(service, name, err));
    ANIMA_TRY(anima_token_mint(&service->tokens, &token, text, err));
    anima_out json = {0};
    anima_token_write_record(&token, &json);
    anima_record record = {ANIMA_TOKEN_RECORD, token.id, json.bytes};
    anima_status status = !json.failed && anima_tokens_add(&service->tokens, &token)
                              ? anima_records_change(service, &record, err)
                              : anima_no_memory(err);
    anima_out_free(&json);
    return status;
}
