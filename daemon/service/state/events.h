/* Encodes events as JSON, and sends them to the streams and to the host. An event that nobody is
 * listening to is never encoded. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_EVENTS_H
#define ANIMA_DAEMON_SERVICE_STATE_EVENTS_H

#include "daemon/service/table/method.h"

/* Sends an event from the world. */
void anima_send_event(const anima_modules *modules, const anima_event *event);

/* Sends an event from outside the world, and gives it the coming tick and that tick's time. */
void anima_announce(const anima_modules *modules, anima_event event);

/* Sends `command.failed` for a scheduled call, with the error in call->err. */
void anima_send_failure(const anima_call *call);

/* Writes the avatar's newest frame, as one JSON object. */
void anima_write_newest_frame(const anima_modules *modules, const anima_avatar *avatar,
                              anima_out *out);

#endif
