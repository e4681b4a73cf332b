/* Messages between nodes, of any size. Messages from one node to another arrive in order, and at
 * most once. They may be silently lost while NATS is unreachable or a node has stalled. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_BUS_H
#define ANIMA_DAEMON_CLUSTER_NATS_BUS_H

#include "daemon/cluster/nats/connection.h"

typedef struct anima_bus anima_bus;

/* Identifies a node's process. It is random, never 0, and new at each start. */
typedef uint64_t anima_node_id;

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
    ANIMA_BUS_TO_RELAY = 9, /* from the avatars' owner to such a node */
    ANIMA_BUS_GAP = 10,
    ANIMA_BUS_KINDS
} anima_bus_kind;

#define ANIMA_EVERY_NODE ((anima_node_id)0) /* every node but the sender */

/* Called on the loop. The bytes last only for the call. */
typedef void anima_bus_handler(void *context, anima_node_id from, const char *bytes, size_t size);

/* NULL when memory runs out. The subjects start with `prefix`, which is borrowed. */
anima_bus *anima_bus_new(anima_nats_connection *nats, const char *prefix, anima_node_id self);
void anima_bus_free(anima_bus *bus);

/* Call after each new connection to NATS. */
void anima_bus_open(anima_bus *bus);

/* Drops any partly received message from a node that has gone. */
void anima_bus_forget(anima_bus *bus, anima_node_id node);

/* Each kind has one handler. With NULL, messages of that kind are dropped. */
void anima_bus_listen(anima_bus *bus, anima_bus_kind kind, anima_bus_handler *handle,
                      void *context);

/* Copies the bytes, and never waits or calls a handler. False if the message certainly was not
 * sent. */
bool anima_bus_send(anima_bus *bus, anima_node_id to, anima_bus_kind kind, const void *bytes,
                    size_t size);

/* Sends a message that holds only numbers, as packing.h writes them. */
void anima_bus_send_numbers(anima_bus *bus, anima_node_id to, anima_bus_kind kind,
                            const uint64_t *numbers, size_t count);

/* If a message has a tag above 0 and no node receives it, the return handler gets that tag. */
typedef void anima_bus_return_handler(void *context, uint64_t tag);
void anima_bus_listen_for_returns(anima_bus *bus, anima_bus_return_handler *handle, void *context);
bool anima_bus_send_tagged(anima_bus *bus, anima_node_id to, anima_bus_kind kind, const void *bytes,
                           size_t size, uint64_t tag);

#endif
