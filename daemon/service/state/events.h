/* Encodes events as JSON, and sends them to the streams and to the host. An event that nobody is
 * listening to is never encoded. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_EVENTS_H
#define ANIMA_DAEMON_SERVICE_STATE_EVENTS_H

#include "daemon/service/rpc/schedule.h"

typedef struct anima_events anima_events;

/* Returns NULL when memory runs out. */
anima_events *anima_events_new(const anima_service_env *env, const anima_directory *directory,
                               anima_play_ids *play_ids, const anima_schedule *schedule,
                               anima_streams *streams);
void anima_events_free(anima_events *events);

/* Sends an event from the world. */
void anima_send_event(anima_events *events, const anima_event *event);

/* Sends an event from outside the world, and gives it the coming tick and that tick's time. */
void anima_announce(anima_events *events, anima_event event);

/* Sends `command.failed` for a scheduled call, with the error in call->err. */
void anima_send_failure(const anima_call *call);

/* Writes the avatar's newest frame, as one JSON object. */
void anima_write_newest_frame(const anima_events *events, const anima_avatar *avatar,
                              anima_out *out);

#endif
