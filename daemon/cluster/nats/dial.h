/* One attempt to connect to NATS, as the settings say. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_DIAL_H
#define ANIMA_DAEMON_CLUSTER_NATS_DIAL_H

#include "daemon/config/config.h"

#include <nats/nats.h>

/* Waits for the network. Secrets are read afresh each time, so they can be changed under a running
 * node. Fails with ANIMA_UNAVAILABLE if nobody answered, and with another code if the settings are
 * at fault. The connection never reconnects by itself: `on_closed` is called when it ends. */
anima_status anima_nats_dial(const anima_config *config, natsConnectionHandler on_closed,
                             void *context, natsConnection **connection, anima_error *err);

#endif
