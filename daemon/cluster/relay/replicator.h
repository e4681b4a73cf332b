/* The replicator gives this node's streams the avatars of other nodes, and sends other nodes the
 * avatars of this one. Its messages (see messages.h) may be lost, but must keep their order. It
 * knows no sockets and no clock; relay.h connects it to both. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_REPLICATOR_H
#define ANIMA_DAEMON_CLUSTER_RELAY_REPLICATOR_H

#include "daemon/cluster/membership/map.h"
#include "daemon/service/service.h"

typedef struct anima_replicator anima_replicator;

typedef enum { ANIMA_TO_OWNER, ANIMA_TO_RELAY } anima_direction;

typedef struct {
    void *context;
    /* Must not call the service or the replicator. */
    void (*send)(void *context, anima_node_id to, anima_direction direction, const char *bytes,
                 size_t size);
} anima_relay_sender;

/* Call after anima_service_join, and before any stream is opened. NULL when memory runs out. */
anima_replicator *anima_replicator_new(anima_service *service, const anima_map *map,
                                       const anima_relay_sender *sender);

/* Closes the service's streams. Call it before the service is freed. NULL is allowed. */
void anima_replicator_free(anima_replicator *replicator);

/* A damaged message gives an error, and is then treated as lost. */
anima_status anima_replicator_receive(anima_replicator *replicator, anima_node_id from,
                                      anima_direction direction, const char *bytes, size_t size,
                                      anima_error *err);

/* Call these after the map has changed. */
void anima_replicator_on_node(anima_replicator *replicator, anima_node_id node, bool present);
void anima_replicator_on_listing(anima_replicator *replicator, const char *name);

/* Sends the messages that are waiting. Call it before the host sleeps. It never answers a client's
 * request. */
void anima_replicator_flush(anima_replicator *replicator);

/* After a step, streams wait for the other nodes' messages of that tick. While any is missing,
 * allow a few milliseconds and then stop the wait. */
bool anima_replicator_is_waiting(const anima_replicator *replicator);
void anima_replicator_stop_waiting(anima_replicator *replicator);

typedef struct {
    uint32_t mirrored, exported; /* avatars received and sent; sending to two nodes counts twice */
    uint64_t messages_sent, messages_received, bytes_sent, bytes_received;
    uint64_t poses_sent, poses_received;
    size_t event_bytes; /* of the events that are kept for other nodes */
    uint64_t restarts;  /* of upstreams, after a message was lost or an owner fell silent */
} anima_replicator_counts;

anima_replicator_counts anima_replicator_count(const anima_replicator *replicator);

#endif
