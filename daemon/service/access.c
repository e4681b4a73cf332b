#include "daemon/service/access.h"

#include "daemon/service/internal.h"
#include "daemon/service/state/commit_queue.h"
#include "daemon/service/store.h"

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

anima_status anima_identify(anima_service *service, anima_call *call, const anima_caller *caller,
                            const char *text)
{
    if (caller->admitted && caller->token) {
        call->token = anima_tokens_find(&service->tokens, caller->token);
        return call->token
                   ? ANIMA_OK
                   : anima_fail(call->err, ANIMA_UNAUTHORIZED, "the token has been revoked");
    }
    if (text && caller->token) /* the caller's token is outranked, but must still be valid */
        ANIMA_TRY(anima_authenticate(service, caller->token, true, &call->token, call->err));
    ANIMA_TRY(anima_authenticate(service, text ? text : caller->token, caller->needs_token,
                                 &call->token, call->err));
    if (call->token && caller->account && caller->answer && !*caller->account)
        *caller->account = anima_account_retain(anima_account_of(call));
    return ANIMA_OK;
}

anima_status anima_meter(anima_call *call, const anima_caller *caller)
{
    anima_rate_limiter *limiter = call->token ? &call->token->rate_limiter : caller->rate_limiter;
    if (!limiter || call->method->unmetered || caller->admitted)
        return ANIMA_OK;
    return anima_rate_limiter_take(limiter, call->world, call->limits->request_rate, call->err);
}

static anima_status revoke_first_tokens(anima_service *service, const char *name, anima_error *err)
{
    for (uint32_t i = anima_tokens_count(&service->tokens); i-- > 0;) {
        anima_token *old = anima_tokens_at(&service->tokens, i);
        if (!old->is_first || strcmp(old->name, name) != 0)
            continue;
        anima_record gone = {ANIMA_TOKEN_RECORD, old->id, NULL};
        ANIMA_TRY(anima_commit_queue_add(service->modules.commits, &gone, err));
        anima_tokens_revoke(&service->tokens, old);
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
    if (!anima_tokens_add(&service->tokens, &token))
        return anima_no_memory(err);
    anima_out json = {0};
    anima_token_write_record(&token, &json);
    return anima_commit_queue_add_json(service->modules.commits,
                                       (anima_record){ANIMA_TOKEN_RECORD, token.id}, &json, err);
}
