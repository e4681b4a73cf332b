/* Tokens, as listeners and start-up see them. */
#ifndef ANIMA_DAEMON_SERVICE_ACCESS_H
#define ANIMA_DAEMON_SERVICE_ACCESS_H

#include "daemon/service/service.h"

/* Finds the token that has this text. With no text, *token is NULL, which is an error if a token is
 * `needed`. */
anima_status anima_authenticate(const anima_service *service, const char *text, bool needed,
                                anima_token **token, anima_error *err);

/* Makes the admin token that the host keeps in a file, and revokes any earlier one of this name. */
anima_status anima_renew_first_token(anima_service *service, const char *name,
                                     char text[ANIMA_TOKEN_BYTES], anima_error *err);

#endif
