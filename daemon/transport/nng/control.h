/* The control socket: NNG REP. It hands each request to the service on the loop thread, in order of
 * arrival. Replies may come later and in any order, and many may be in flight on one connection. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_H
#define ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_H

#include "daemon/clock/ticker.h"

typedef struct anima_control anima_control;

/* Close *control whatever the outcome. */
anima_status anima_control_open(uv_loop_t *loop, anima_service *service, anima_ticker *ticker,
                                const anima_config *config, anima_control **control,
                                anima_error *err);

/* Call after the service is freed, so that the last replies get out, and before the loop runs
 * again. The socket's memory is freed when the loop next runs. NULL is allowed. */
void anima_control_close(anima_control *control);

/* Applies the limits in the config again, after a reload. NULL is allowed. */
void anima_control_apply_limits(anima_control *control);

const char *anima_control_url(const anima_control *control);
size_t anima_control_connections(anima_control *control);

#endif
