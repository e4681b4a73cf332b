/* The daemon's transport for a NATS connection: it passes messages between the libuv loop and the
 * thread that talks to libnats. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_DRIVER_H
#define ANIMA_DAEMON_CLUSTER_NATS_DRIVER_H

#include "daemon/cluster/nats/connection.h"
#include "daemon/cluster/nats/thread.h"

/* The real `now` and `random` of an anima_clock. They ignore the context. */
uint64_t anima_system_now(void *context);
uint32_t anima_system_random(void *context);

/* Starts zeroed. Its members are private. */
typedef struct {
    anima_nats_connection *nats; /* NULL until the driver is open */
    anima_nats_thread *thread;
    uv_async_t wake;
    uint64_t paused_at; /* when the loop last left events unread, or 0 */
} anima_nats_driver;

/* Starts to connect. Close the driver whatever the outcome, after its connection. Its memory must
 * then stay until the loop has run once. */
anima_status anima_nats_driver_open(anima_nats_driver *driver, anima_nats_connection *nats,
                                    uv_loop_t *loop, const anima_config *config, anima_error *err);
void anima_nats_driver_close(anima_nats_driver *driver);

#endif
