/* Commands that the daemon gives itself on a performer's behalf. They take the same way as a
 * client's, so a recording holds them. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_COMMAND_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_COMMAND_H

#include "daemon/service/service.h"

/* Clears `out`, and leaves it inside the open params. */
void anima_command_begin(anima_out *out, const char *method, const char *avatar);

/* Nobody waits for the answer. */
void anima_command_send(anima_service *service, anima_out *out);

#endif
