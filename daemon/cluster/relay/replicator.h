/* Joins one service's streams to those of the other nodes, by letters that may be lost but keep
 * their order. It knows no sockets and no clock. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_REPLICATOR_H
#define ANIMA_DAEMON_CLUSTER_RELAY_REPLICATOR_H

#include "daemon/service/service.h"

typedef struct anima_exchange anima_exchange;

typedef enum { ANIMA_TO_OWNER, ANIMA_TO_RELAY } anima_direction;

typedef struct {
    void *context;
    /* Must not call the service or the exchange. */
    void (*send)(void *context, anima_node_id to, anima_direction direction, const char *bytes,
                 size_t size);
} anima_courier;

/* Call after anima_service_join, and before any stream is opened. NULL when memory runs out. */
anima_exchange *anima_exchange_new(anima_service *service, const anima_courier *courier);

/* Closes the service's streams. Call it before the service is freed. NULL is allowed. */
void anima_exchange_free(anima_exchange *exchange);

/* A damaged letter gives an error, and is made up for like a lost one. */
anima_status anima_exchange_receive(anima_exchange *exchange, anima_node_id from,
                                    anima_direction direction, const char *bytes, size_t size,
                                    anima_error *err);

/* Call these after the map has changed. */
void anima_exchange_on_node(anima_exchange *exchange, anima_node_id node, bool present);
void anima_exchange_on_listing(anima_exchange *exchange, const char *name);

/* Sends what is owed. Call it before the host sleeps; it answers no request. */
void anima_exchange_flush(anima_exchange *exchange);

/* After a step, streams wait for the other nodes' letters of that tick. While any is missing, give
 * them a few milliseconds and then stop the wait. */
bool anima_exchange_is_waiting(const anima_exchange *exchange);
void anima_exchange_stop_waiting(anima_exchange *exchange);

/* Gets each frame and event of other nodes' avatars, as JSON. It must not call the service. */
typedef struct {
    void *context;
    void (*on_frame)(void *context, const char *avatar, const char *json, size_t size);
    void (*on_event)(void *context, const char *avatar, const char *json, size_t size);
} anima_tap;

/* Watches the avatars that match these patterns, in place of those before; with none, it stops.
 * Does nothing for a service with no exchange. False when memory runs out. */
bool anima_service_tap(anima_service *service, const anima_tap *tap, const char *const *patterns,
                       size_t count);

/* If some owner has yet to learn of this stream's avatars, gives a place for a call, which is
 * finished with `open_result` (an object that lacks its last brace) once they have. Else NULL. */
anima_pending **anima_exchange_hold(anima_streams *streams, uint64_t stream,
                                    const char *open_result);

typedef struct {
    uint32_t mirrored, exported; /* avatars now; one that goes to two nodes counts twice */
    uint64_t letters_sent, letters_received, bytes_sent, bytes_received;
    uint64_t poses_sent, poses_received;
    uint64_t restarts; /* of links, after a letter was lost or an owner fell silent */
} anima_exchange_counts;

anima_exchange_counts anima_exchange_count(const anima_exchange *exchange);

#endif
