/* A connection to one of its addresses, which redials by itself and carries any number of requests.
 * NNG's threads only note what arrives, and when; the owner takes it from there on its own thread.
 * Nothing is ever resent here: after a new connection, that is the owner's choice. */
#ifndef ANIMA_CLIENT_LINK_H
#define ANIMA_CLIENT_LINK_H

#include "clients/c/endpoint.h"

typedef struct anima_link anima_link;

/* With several addresses, owners ping this often, and hang up after such a silence. Seconds. */
enum { ANIMA_NODE_CHECK_EVERY = 1, ANIMA_NODE_SILENCE = 2 };

typedef struct {
    uint32_t request;
    const char *bytes; /* until the next take */
    size_t size;
    double arrival; /* on anima_link_now's clock */
} anima_reply;

/* Seconds on a clock that never goes back. */
double anima_link_now(void);

/* Copies what it needs. */
anima_link *anima_link_open(const anima_endpoint *to, anima_client_error *err);
void anima_link_close(anima_link *link);

const anima_endpoint *anima_link_endpoint(const anima_link *link);

/* Whether it has refused the daemon's certificate. */
bool anima_link_distrusts(const anima_link *link);

/* A number that is new for each connection, or 0 while there is none. Asking is also what turns it
 * to its other addresses. */
uint32_t anima_link_connection(anima_link *link);

/* Drops a connection that seems dead, so that a new one is dialled. */
void anima_link_hang_up(anima_link *link);

/* Never blocks. Returns the number that the reply will carry, or 0 if it could not be queued. */
uint32_t anima_link_send(anima_link *link, const char *bytes, size_t size);

/* The oldest reply not yet taken, if any. */
bool anima_link_take(anima_link *link, anima_reply *reply);

/* Sleeps until there is a reply to take, the connection is no longer this one, another address is
 * due, or the deadline. */
void anima_link_wait(anima_link *link, uint32_t connection, double deadline);

#endif
