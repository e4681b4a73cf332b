/* Who is calling, and whether they may. Every request of every listener is judged here. */
#ifndef ANIMA_DAEMON_SERVICE_ACCESS_H
#define ANIMA_DAEMON_SERVICE_ACCESS_H

#include "daemon/service/table/method.h"

/* The token that has this text. With no text it is NULL, unless one is `needed`. */
anima_status anima_authenticate(const anima_service *service, const char *text, bool needed,
                                anima_token **token, anima_error *err);

/* Sets the call's token: the one beside its method if `text` is not NULL, else the caller's. */
anima_status anima_identify(anima_call *call, const anima_caller *caller, const char *text);

/* Counts a call against the rate of its token, or if it has none, of its connection. */
anima_status anima_meter(anima_call *call, const anima_caller *caller);

/* Whether the call's token may run its method on the avatar that its params name. */
anima_status anima_authorize(const anima_call *call, const cJSON *params);

/* For the host, at start ----------------------------------------------------------------------- */

anima_status anima_restore_tokens(anima_service *service, anima_error *err);

/* Makes the admin token that the host keeps in a file, and revokes the one made before under this
 * name. */
anima_status anima_renew_first_token(anima_service *service, const char *name,
                                     char text[ANIMA_TOKEN_BYTES], anima_error *err);

/* For the methods ------------------------------------------------------------------------------ */

/* Ends its streams and frees it. Its scheduled commands will fail. Its record is the caller's. */
void anima_revoke_token(anima_service *service, anima_token *token);

#endif
