/* Decides whether a token may make a call. Every call is judged here, wherever it came from. */
#ifndef ANIMA_DAEMON_SERVICE_DISPATCH_AUTHORIZE_H
#define ANIMA_DAEMON_SERVICE_DISPATCH_AUTHORIZE_H

#include "daemon/service/table/method.h"

/* Checks the token's role against the method's, and its grant against the avatar in `params`. */
anima_status anima_authorize(const anima_call *call, const cJSON *params);

#endif
