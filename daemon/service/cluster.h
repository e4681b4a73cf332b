/* The one interface between a service and a cluster. The service calls a cluster only through an
 * anima_cluster_interface. The functions here and in migration.h are for a cluster to call, and a
 * lone daemon uses none of them. */
#ifndef ANIMA_DAEMON_SERVICE_CLUSTER_H
#define ANIMA_DAEMON_SERVICE_CLUSTER_H

#include "daemon/service/store.h"

enum { ANIMA_CONNECTION_BITS = 36 };

/* The envelope of a request that has passed the checks of its token, role and fields. */
typedef struct {
    const anima_tick *at; /* or NULL */
    const char *key;      /* as the client gave it, or NULL */
    const char *avatar;   /* "" if the request names none */
} anima_routing_info;

typedef struct {
    uint64_t node;  /* this node's id */
    uint64_t epoch; /* the cluster's epoch, which replies and frames then carry */
    /* Replaces the local directory. Both must outlive the service. */
    const anima_directory_ops *directory;
    const void *directory_context;

    /* Any of these callbacks may be NULL. */
    void *context;
    /* Sees each client's request before it runs. To have the request run elsewhere or later, it
     * defers the call, and later ends it with anima_service_relay. */
    anima_status (*route)(void *context, anima_call *call, const anima_routing_info *routing);
    /* Called with a batch before its requests run, and with NULL after them. */
    void (*on_batch)(void *context, const cJSON *batch);
    /* Called while an avatar is being spawned or removed. It must not call the service. */
    void (*on_presence)(void *context, const char *avatar);
    void (*on_disconnect)(void *context, uint64_t connection);
} anima_cluster_interface;

/* Call before any command. */
void anima_service_join(anima_service *service, anima_cluster_interface cluster);

/* A connection's number starts with the high bits of its node's id, so no two nodes share one. */
static inline bool anima_is_connection_of(uint64_t connection, uint64_t node)
{
    return (connection ^ node) >> ANIMA_CONNECTION_BITS == 0;
}

/* Applies the record of a token, or of a key that names no avatar, which another node has written.
 * A token's record with no JSON revokes that token. */
anima_status anima_service_follow_record(anima_service *service, const anima_record *record,
                                         anima_error *err);

/* Routed requests ----------------------------------------------------------------------------- */

/* Writes a request for the node that will run it. That node receives it with `admitted` set. */
void anima_write_routed_request(const anima_call *call, const anima_routing_info *routing,
                                anima_out *out);

/* Writes the reply that a routed request gets if it is refused. */
void anima_write_routed_refusal(const anima_error *err, anima_out *out);

/* Ends a deferred call, given the whole reply to its routed request. */
void anima_service_relay(anima_pending *call, const char *reply, size_t size);

/* A routed request never waits for its audio or its motions in the inbox, since its avatar could
 * move meanwhile. Instead the router has it prepared, waits while anything of its connection is
 * being prepared, and frees it once it has run or gone elsewhere. The service frees what is left
 * when it stops. */
typedef struct anima_routed_message anima_routed_message;

/* Returns NULL if the request needs no preparing, or if memory runs out. */
anima_routed_message *anima_service_prepare_routed(anima_service *service,
                                                   const anima_caller *caller, const char *request);
bool anima_service_is_preparing(const anima_service *service, uint64_t connection);

/* Runs it in place of anima_service_receive. Returns false if it is NULL or not ready. */
bool anima_routed_message_run(anima_routed_message *routed, const anima_caller *caller);
void anima_routed_message_free(anima_routed_message *routed); /* NULL is allowed */

#endif
