/* A service as one node of a cluster. */
#ifndef ANIMA_DAEMON_SERVICE_CLUSTER_H
#define ANIMA_DAEMON_SERVICE_CLUSTER_H

#include "daemon/cluster/membership/map.h"
#include "daemon/service/state/records.h"

enum { ANIMA_CONNECTION_BITS = 36 };

/* A request that has passed its checks of token, role and fields. */
typedef struct {
    const anima_tick *at; /* or NULL */
    const char *key;      /* as the client gave it, or NULL */
    const char *avatar;   /* "" if it names none */
} anima_routing_info;

typedef struct {
    const anima_map *map; /* must outlive the service */
    uint64_t epoch;       /* the cluster's, which replies and frames then carry */

    void *context;
    /* Sees each client's request before it runs. To have it run elsewhere or later it defers the
     * call, and ends that with anima_service_relay. The rest may be NULL if this is. */
    anima_status (*route)(void *context, anima_call *call, const anima_routing_info *passage);
    /* Before the requests of a batch, and with NULL after them. */
    void (*on_batch)(void *context, const cJSON *batch);
    /* An avatar is being spawned or removed. It must not call the service. */
    void (*on_presence)(void *context, const char *avatar);
    void (*on_disconnect)(void *context, uint64_t connection);
} anima_cluster_interface;

/* A connection's number starts with that of its node, so it means the same on every node. */
static inline bool anima_is_connection_of(uint64_t connection, anima_node_id node)
{
    return (connection ^ node) >> ANIMA_CONNECTION_BITS == 0;
}

/* Call before any command. Ids of streams and plays stay this start's own. */
void anima_service_join(anima_service *service, const anima_cluster_interface *membership);

/* NULL outside a cluster. */
const anima_map *anima_service_map(const anima_service *service);

/* Writes a request for the node that will run it, which gives it a caller that is `routed`. */
void anima_write_routed_request(const anima_call *call, const anima_routing_info *passage,
                                anima_out *out);

/* The reply that such a request gets if it is refused. */
void anima_write_routed_refusal(const anima_error *err, anima_out *out);

/* Ends a deferred call with the whole reply to that request. */
void anima_service_relay(anima_pending *call, const char *reply, size_t size);

/* Follow the tokens that other nodes make and revoke; a record with no JSON revokes. */
anima_status anima_service_follow_token(anima_service *service, const anima_record *record,
                                        anima_error *err);

#endif
