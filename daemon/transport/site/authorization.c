#include "daemon/transport/site/authorization.h"

#include "core/import/path.h"
#include "daemon/service/access.h"
#include "daemon/transport/site/site.h"

#include <string.h>

static const char *bearer_in(char *header)
{
    char *rest = header + strcspn(header, " \t");
    if (*rest)
        *rest++ = '\0';
    return anima_same_but_case(header, "Bearer") ? rest + strspn(rest, " \t") : NULL;
}

void anima_read_request_token(anima_connection *connection)
{
    char text[ANIMA_MAX_HEADER_BYTES];
    const char *token = NULL;
    if (anima_request_header(connection, WSI_TOKEN_HTTP_AUTHORIZATION, text, sizeof text))
        token = bearer_in(text);
    if (!token)
        token = lws_get_urlarg_by_name(connection->wsi, "token=", text, sizeof text);
    connection->has_token = token != NULL;
    /* One that is too long stays too long, and so wrong. */
    snprintf(connection->token, sizeof connection->token, "%.*s", (int)sizeof connection->token - 1,
             token ? token : "");
}

const char *anima_connection_token(const anima_connection *connection)
{
    return connection->has_token ? connection->token : NULL;
}

/* With NULL for `avatar`, it asks about them all. */
static anima_status judge(anima_connection *connection, const char *avatar, anima_error *err)
{
    anima_token *token;
    anima_read_request_token(connection);
    ANIMA_TRY(anima_authenticate(anima_http_of(connection)->engine->service,
                                 anima_connection_token(connection),
                                 connection->listener->needs_token, &token, err));
    if (!token)
        return ANIMA_OK;
    if (!avatar && !anima_grant_sees_all(&token->grant))
        return anima_fail(err, ANIMA_FORBIDDEN, "this needs a token for all avatars");
    if (avatar && !token->grant.files)
        return anima_fail(err, ANIMA_FORBIDDEN, "this token gets no files");
    return avatar ? anima_grant_check_avatar(&token->grant, avatar, err) : ANIMA_OK;
}

bool anima_authorize_files(anima_connection *connection, const char *avatar)
{
    anima_error err;
    anima_status status = judge(connection, avatar, &err);
    if (status == ANIMA_UNAUTHORIZED)
        anima_respond_error(connection, 401, "WWW-Authenticate: Bearer\r\n", &err);
    else if (status != ANIMA_OK)
        anima_respond_error(connection, 403, NULL, &err);
    return status == ANIMA_OK;
}

bool anima_authorize_metrics(anima_connection *connection)
{
    return anima_authorize_files(connection, NULL);
}
