/* Letters between nodes, of any size. Those from one node to another arrive in order, at most once.
 * They are lost when NATS is away or a node has stalled, and nobody is told. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_BUS_H
#define ANIMA_DAEMON_CLUSTER_NATS_BUS_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/connection.h"

typedef struct anima_bus anima_bus;

/* These numbers go over the wire, between nodes that may run different releases. */
typedef enum {
    ANIMA_BUS_CALLS = 1,
    ANIMA_BUS_ANSWERS = 2,
    ANIMA_BUS_CONNECTIONS = 3,
    ANIMA_BUS_CATCH_UP = 4,
    ANIMA_BUS_CAUGHT_UP = 5,
    ANIMA_BUS_HANDOVER = 6,
    ANIMA_BUS_WANT = 7,
    ANIMA_BUS_TO_OWNER = 8, /* from a node that watches avatars */
    ANIMA_BUS_TO_RELAY = 9, /* and back */
    ANIMA_BUS_GAP = 10,
    ANIMA_BUS_KINDS
} anima_bus_kind;

#define ANIMA_EVERY_NODE ((anima_node_id)0) /* but this one */

/* Called on the loop. The bytes last only for the call. */
typedef void anima_bus_handler(void *context, anima_node_id from, const char *bytes, size_t size);

/* NULL when memory runs out. The subjects start with `prefix`, which is borrowed. */
anima_bus *anima_bus_new(anima_nats_connection *nats, const char *prefix, anima_node_id self);
void anima_bus_free(anima_bus *bus);

/* Call each time that the nats has connected. */
void anima_bus_open(anima_bus *bus);

/* Drops what has come of a message from a node that has gone. */
void anima_bus_forget(anima_bus *bus, anima_node_id node);

/* Each kind has one reader. NULL drops them. */
void anima_bus_listen(anima_bus *bus, anima_bus_kind kind, anima_bus_handler *read, void *context);

/* Copies the bytes, and never waits or calls a reader. False if it surely did not leave. */
bool anima_bus_send(anima_bus *bus, anima_node_id to, anima_bus_kind kind, const void *bytes,
                    size_t size);

/* A message of nothing but numbers. */
void anima_bus_send_numbers(anima_bus *bus, anima_node_id to, anima_bus_kind kind,
                            const uint64_t *numbers, size_t count);

/* A message sent with a tag above 0 comes back, as that tag, if nobody was there to take it. */
typedef void anima_bus_return_handler(void *context, uint64_t tag);
void anima_bus_listen_for_returns(anima_bus *bus, anima_bus_return_handler *read, void *context);
bool anima_bus_send_tagged(anima_bus *bus, anima_node_id to, anima_bus_kind kind, const void *bytes,
                           size_t size, uint64_t tag);

#endif
