/* A connection to one of its addresses, which redials by itself and carries any number of requests.
 * NNG's threads only note what arrives, and when; the owner takes it from there on its own thread.
 * Nothing is ever resent here: after a new connection, that is the owner's choice. */
#ifndef ANIMA_CLIENTS_C_CHANNEL_H
#define ANIMA_CLIENTS_C_CHANNEL_H

#include "clients/c/endpoint.h"

typedef struct anima_rpc_channel anima_rpc_channel;

/* With several addresses, owners ping this often, and hang up after such a silence. Seconds. */
enum { ANIMA_NODE_CHECK_EVERY = 1, ANIMA_NODE_SILENCE = 2 };

typedef struct {
    uint32_t request;
    const char *bytes; /* until the next take */
    size_t size;
    double arrival; /* on anima_monotonic_seconds's clock */
} anima_rpc_response;

/* Seconds on a clock that never goes back. */
double anima_monotonic_seconds(void);

/* Copies what it needs. */
anima_rpc_channel *anima_rpc_channel_open(const anima_endpoint *to, anima_client_error *err);
void anima_rpc_channel_close(anima_rpc_channel *channel);

const anima_endpoint *anima_rpc_channel_endpoint(const anima_rpc_channel *channel);

/* Whether it has refused the daemon's certificate. */
bool anima_rpc_channel_distrusts(const anima_rpc_channel *channel);

/* A number that is new for each connection, or 0 while there is none. Asking is also what turns it
 * to its other addresses. */
uint32_t anima_rpc_channel_connection(anima_rpc_channel *channel);

/* Drops a connection that seems dead, so that a new one is dialled. */
void anima_rpc_channel_hang_up(anima_rpc_channel *channel);

/* Never blocks. Returns the number that the reply will carry, or 0 if it could not be queued. */
uint32_t anima_rpc_channel_send(anima_rpc_channel *channel, const char *bytes, size_t size);

/* The oldest reply not yet taken, if any. */
bool anima_rpc_channel_take(anima_rpc_channel *channel, anima_rpc_response *reply);

/* Sleeps until there is a reply to take, the connection is no longer this one, another address is
 * due, or the deadline. */
void anima_rpc_channel_wait(anima_rpc_channel *channel, uint32_t connection, double deadline);

#endif
