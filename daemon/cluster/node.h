/* A cluster node apart from any event loop. It makes the modules of the folders below, connects
 * them, and runs them in turns. cluster.c drives it from libuv; a test can drive it on any clock.
 *
 * The modules, lowest first: nats (messages and buckets), membership (leases, and the map of nodes
 * and avatars), storage (group commit), migration (the handover message), ownership (claims, writes
 * and moves), routing (requests) and relay (poses and events). */
#ifndef ANIMA_DAEMON_CLUSTER_NODE_H
#define ANIMA_DAEMON_CLUSTER_NODE_H

#include "daemon/cluster/cluster.h"
#include "daemon/cluster/membership/membership.h"

enum { ANIMA_UPKEEP_MS = 25 };

/* `id` is random, and has some bit set above its lowest ANIMA_CONNECTION_BITS. NULL when memory
 * runs out. */
anima_cluster *anima_node_new(const anima_cluster_host *host, const anima_clock *clock,
                              anima_node_id id);

/* Makes the modules. Close and free the node whatever the outcome. */
anima_status anima_node_open(anima_cluster *cluster, anima_error *err);
void anima_node_close(anima_cluster *cluster);
void anima_node_free(anima_cluster *cluster);

/* Once the node is open, give this connection a transport. */
anima_nats_connection *anima_node_connection(anima_cluster *cluster);

/* Call soon after each `request_turn` of the clock. */
void anima_node_turn(anima_cluster *cluster);

/* Call every ANIMA_UPKEEP_MS. */
void anima_node_upkeep(anima_cluster *cluster);

/* Call after each event until it sets `*joined` or fails. */
anima_status anima_node_poll_join(anima_cluster *cluster, bool *joined, anima_error *err);

/* Call once the node has joined and its ticker has started. From then on it takes avatars. */
void anima_node_start(anima_cluster *cluster);

/* True if every change so far is stored and known to the other nodes. It is also true while the
 * node is not active, since waiting would then achieve nothing. */
bool anima_node_is_settled(const anima_cluster *cluster);

/* Hands over each avatar that another node can take, and then ends the lease. Call it after each
 * event until it returns true. The node need not have opened or joined successfully. */
bool anima_node_poll_leave(anima_cluster *cluster);

#endif
