/* Takes each request to the node that owns its avatar, in order, through every change of owner.
 *
 * A request that cannot run at once is queued under its avatar's name. At each turn, a queue's
 * requests are taken in order, and each runs here, is forwarded to the owner, waits, or is refused.
 * The node where a request arrived keeps it queued until it is answered, and alone keeps the order:
 * a node that gets a request for an avatar that it does not own sends the request back, and never
 * on to a third node.
 *
 * Messages between nodes may be lost. A request whose message was lost, or whose node has gone, may
 * or may not have been applied. It is sent again if it is a query or has an idempotency key, and
 * otherwise is refused with an error that says so. */
#ifndef ANIMA_DAEMON_CLUSTER_ROUTING_ROUTER_H
#define ANIMA_DAEMON_CLUSTER_ROUTING_ROUTER_H

#include "daemon/clock/deadlines.h"
#include "daemon/cluster/ownership/ownership.h"
#include "daemon/service/cluster.h"

typedef struct anima_router anima_router;

/* The arguments must outlive the router. `flush_relay` is called before messages go to other nodes,
 * so that earlier poses and events arrive first. Its `context` must also be that of the cluster.*
 * methods, which is how the router knows them. NULL when memory runs out. */
anima_router *anima_router_new(anima_member *member, const anima_commits *commits,
                               anima_ownership *ownership, const anima_deadlines *deadlines,
                               void (*flush_relay)(void *context), void *context);

/* Starts to read other nodes' messages. Call once this node has joined. */
void anima_router_listen(anima_router *router);

/* Sends other nodes' requests back, drops those of this node's clients, and refuses any that
 * follow. Call it before the service is freed. */
void anima_router_close(anima_router *router);
void anima_router_free(anima_router *router); /* NULL is allowed */

/* The service's hooks, whose context is the router: see anima_cluster_interface. */
anima_status anima_router_route(void *context, anima_call *call, const anima_routing_info *info);
void anima_router_on_batch(void *context, const cJSON *batch);
void anima_router_on_presence(void *context, const char *avatar);
void anima_router_on_disconnect(void *context, uint64_t connection);

/* Call at each turn: moves the woken queues on, and sends the messages that result. */
void anima_router_turn(anima_router *router, uint64_t now);

/* These make the next turn look again at the queues of one name, or at all queues. */
void anima_router_wake(anima_router *router, const char *name);
void anima_router_wake_all(anima_router *router);

/* Call after ticks have run, to wake the requests that waited for a tick. */
void anima_router_after_ticks(anima_router *router);

/* Call often: tells the other nodes which `until_disconnect` connections are still open. */
void anima_router_report_connections(anima_router *router, uint64_t now);

/* Call each time that the connection to NATS has been made. */
void anima_router_on_connect(anima_router *router);

/* Stops waiting for answers from `node`, or with ANIMA_EVERY_NODE from any node. */
void anima_router_on_node_gone(anima_router *router, anima_node_id node);

/* True if no request is queued or running. */
bool anima_router_is_idle(const anima_router *router);

/* How many requests have been sent to other nodes. */
uint64_t anima_router_forwarded(const anima_router *router);

#endif
