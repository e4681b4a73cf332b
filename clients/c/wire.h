/* Requests and replies to one address, which is dialled again whenever there is no connection.
 *
 * It frames messages as NNG's REQ socket does, but itself, over NNG's byte streams. In NNG 1.5, a
 * socket whose connection closes between two pieces of a message never completes the next piece.
 * The process's only thread for clearing up then waits for ever, nothing is redialled, and
 * nng_close never returns. Here no piece is begun once its connection has been closed, and nothing
 * waits for that thread. */
#ifndef ANIMA_CLIENT_WIRE_H
#define ANIMA_CLIENT_WIRE_H

#include <nng/nng.h>

enum { ANIMA_QUEUED_MESSAGES = 256 }; /* each way; more than anyone keeps in flight */

typedef struct anima_archive anima_archive;

/* These come from any thread, under the wire's lock, so they must not call the wire. */
typedef struct {
    void *context;
    bool (*admit)(void *context, anima_archive *wire); /* false hangs up on the new connection */
    void (*on_end)(void *context);                     /* of a connection that was admitted */
    void (*on_reply)(void *context, uint32_t request, nng_msg *body); /* which it must free */
} anima_wire_user;

/* Does not dial yet. Returns NNG's error number. Close *wire whatever the outcome. */
int anima_wire_open(const char *address, const anima_wire_user *user, anima_archive **wire);

/* For setting options before the start. */
nng_stream_dialer *anima_wire_dialer(const anima_archive *wire);
void anima_wire_start(anima_archive *wire);

/* Never waits for the peer. What has not been sent is dropped. NULL is allowed. */
void anima_wire_close(anima_archive *wire);

/* False if it could not be queued. With no connection it is dropped, as if that had just broken. */
bool anima_wire_send(anima_archive *wire, uint32_t request, const char *bytes, size_t size);

void anima_wire_hang_up(anima_archive *wire);

/* Whether it has ever refused the peer's certificate. */
bool anima_wire_distrusts(anima_archive *wire);

#endif
