/* The control socket: NNG REP. Each connection belongs to one I/O thread, where a session takes its
 * requests in order. Replies may come later and in any order, and many may be in flight on one
 * connection. Call these functions on the world's thread. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_H
#define ANIMA_DAEMON_TRANSPORT_NNG_CONTROL_H

#include "daemon/transport/io/threads.h"

typedef struct anima_control anima_control;

/* Close and free *control whatever the outcome. */
anima_status anima_control_open(anima_io *io, const anima_config *config, anima_control **control,
                                anima_error *err);

/* Close it after the service is freed, so that the last replies get out. Free it when the I/O
 * threads have stopped. Both accept NULL. */
void anima_control_close(anima_control *control);
void anima_control_free(anima_control *control);

/* Applies the limits in the config again, after a reload. NULL is allowed. */
void anima_control_apply_limits(anima_control *control);

const char *anima_control_url(const anima_control *control);
size_t anima_control_connections(const anima_control *control);

#endif
