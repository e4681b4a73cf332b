/* Commands that an adapter gives to an avatar. They take the same path through the service as a
 * client's, so a recording holds them. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_COMMAND_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_COMMAND_H

#include "daemon/service/service.h"

/* Clears `out`, and begins a command in it. The params stay open, for the caller to add to. */
void anima_command_begin(anima_out *out, const char *method, const char *avatar);

/* Closes the command and runs it. Returns false, and runs nothing, if memory has run out. */
bool anima_command_send_as(anima_service *service, const anima_caller *caller, anima_out *out);

/* The same, for a command whose answer nobody waits for. */
#define anima_command_send(service, out)                                                           \
    ((void)anima_command_send_as((service), &(anima_caller){0}, (out)))

#endif
