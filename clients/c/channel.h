/* A channel is a connection to one of an endpoint's addresses. It redials by itself, and carries
 * any number of requests at once.
 *
 * NNG's threads only queue each reply with its time of arrival. The owner takes replies on its own
 * thread. The channel never resends a request: the owner may, after a reconnection. */
#ifndef ANIMA_CLIENTS_C_CHANNEL_H
#define ANIMA_CLIENTS_C_CHANNEL_H

#include "clients/c/endpoint.h"

typedef struct anima_rpc_channel anima_rpc_channel;

/* In seconds. With several addresses, an owner pings this often, and hangs up if a ping goes
 * unanswered for this long. */
enum { ANIMA_NODE_CHECK_EVERY = 1, ANIMA_NODE_SILENCE = 2 };

typedef struct {
    uint32_t request;
    const char *bytes; /* valid until the next anima_rpc_channel_take */
    size_t size;
    double arrival; /* on anima_monotonic_seconds's clock */
} anima_rpc_response;

/* Seconds on a clock that never goes back. */
double anima_monotonic_seconds(void);

/* Copies the endpoint, and connects in the background. Returns NULL on failure. */
anima_rpc_channel *anima_rpc_channel_open(const anima_endpoint *to, anima_client_error *err);
void anima_rpc_channel_close(anima_rpc_channel *channel);

const anima_endpoint *anima_rpc_channel_endpoint(const anima_rpc_channel *channel);

/* Whether the channel has refused a daemon's certificate. */
bool anima_rpc_channel_distrusts(const anima_rpc_channel *channel);

/* Returns a number that is new for each connection, or 0 while there is none. Call it regularly,
 * since it also dials the further addresses. */
uint32_t anima_rpc_channel_connection(anima_rpc_channel *channel);

/* Drops a connection that seems dead, so that a new one is dialled. */
void anima_rpc_channel_hang_up(anima_rpc_channel *channel);

/* Never blocks. Returns the number that the reply will carry, or 0 if it could not be queued. */
uint32_t anima_rpc_channel_send(anima_rpc_channel *channel, const char *bytes, size_t size);

/* Takes the oldest waiting reply. Returns false if there is none. */
bool anima_rpc_channel_take(anima_rpc_channel *channel, anima_rpc_response *reply);

/* Sleeps until a reply waits, the connection's number is no longer `connection`, another address is
 * due to be dialled, or the deadline passes. */
void anima_rpc_channel_wait(anima_rpc_channel *channel, uint32_t connection, double deadline);

#endif
