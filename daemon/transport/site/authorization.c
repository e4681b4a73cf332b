/* Checks tokens for what the site serves outside the method table: files and metrics. */
#include "daemon/transport/site/internal.h"

#include "daemon/service/access.h"

static anima_status check_access(anima_connection *connection, const char *avatar, anima_error *err)
{
    anima_token *token;
    const anima_http_session *session = anima_connection_session(connection);
    ANIMA_TRY(anima_authenticate(anima_http_of(connection)->engine->service, session->token,
                                 session->needs_token, &token, err));
    if (!token)
        return ANIMA_OK;
    if (!avatar && !anima_grant_sees_all(&token->grant))
        return anima_fail(err, ANIMA_FORBIDDEN, "this needs a token for all avatars");
    if (avatar && !token->grant.files)
        return anima_fail(err, ANIMA_FORBIDDEN, "this token gets no files");
    return avatar ? anima_grant_check_avatar(&token->grant, avatar, err) : ANIMA_OK;
}

bool anima_http_authorize(anima_connection *connection, const char *avatar)
{
    anima_error err;
    anima_status status = check_access(connection, avatar, &err);
    if (status == ANIMA_UNAUTHORIZED)
        anima_respond_error(connection, 401, "WWW-Authenticate: Bearer\r\n", &err);
    else if (status != ANIMA_OK)
        anima_respond_error(connection, 403, NULL, &err);
    return status == ANIMA_OK;
}
