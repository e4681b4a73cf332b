/* The relay carries poses and events between this node's streams and the other nodes'. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_RELAY_H
#define ANIMA_DAEMON_CLUSTER_RELAY_RELAY_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/bus.h"
#include "daemon/service/service.h"

#include <uv.h>

typedef struct anima_relay anima_relay;

/* Call after anima_service_join. The map must outlive the relay. */
anima_status anima_relay_start(uv_loop_t *loop, anima_service *service, const anima_map *map,
                               anima_bus *bus, anima_relay **relay, anima_error *err);

/* Call before the service is freed. The memory goes once the loop has run. NULL is allowed. */
void anima_relay_stop(anima_relay *relay);

/* Call these after the map has changed: a node came or went, or a name has another owner or model,
 * or none. */
void anima_relay_on_node(anima_relay *relay, anima_node_id node, bool present);
void anima_relay_on_listing(anima_relay *relay, const char *name);

/* Starts the short wait for the other nodes' poses of the newest tick. */
void anima_relay_after_ticks(anima_relay *relay);

/* Sends the messages that are waiting, so that they arrive before any command or migrating avatar
 * that is sent next. */
void anima_relay_flush(anima_relay *relay);

/* The members of `relay` in cluster.status. */
void anima_relay_write_status(const anima_relay *relay, anima_out *out);

#endif
