/* Requests and replies to one address, which is dialled again whenever there is no connection.
 *
 * It frames messages as NNG's REQ socket does, but itself, over NNG's byte streams. In NNG 1.5, a
 * socket whose connection closes between two pieces of a message never completes the next piece.
 * The process's only thread for clearing up then waits for ever, nothing is redialled, and
 * nng_close never returns. Here no piece is begun once its connection has been closed, and nothing
 * waits for that thread. */
#ifndef ANIMA_CLIENTS_C_REQ_SOCKET_H
#define ANIMA_CLIENTS_C_REQ_SOCKET_H

#include <nng/nng.h>

enum { ANIMA_QUEUED_MESSAGES = 256 }; /* each way; more than anyone keeps in flight */

typedef struct anima_req_socket anima_req_socket;

/* These come from any thread, under the sock's lock, so they must not call the sock. */
typedef struct {
    void *context;
    bool (*admit)(void *context, anima_req_socket *sock); /* false hangs up on the new connection */
    void (*on_end)(void *context);                        /* of a connection that was admitted */
    void (*on_reply)(void *context, uint32_t request, nng_msg *body); /* which it must free */
} anima_req_callbacks;

/* Does not dial yet. Returns NNG's error number. Close *sock whatever the outcome. */
int anima_req_socket_open(const char *address, const anima_req_callbacks *user,
                          anima_req_socket **sock);

/* For setting options before the start. */
nng_stream_dialer *anima_req_socket_dialer(const anima_req_socket *sock);
void anima_req_socket_start(anima_req_socket *sock);

/* Never waits for the peer. What has not been sent is dropped. NULL is allowed. */
void anima_req_socket_close(anima_req_socket *sock);

/* False if it could not be queued. With no connection it is dropped, as if that had just broken. */
bool anima_req_socket_send(anima_req_socket *sock, uint32_t request, const char *bytes,
                           size_t size);

void anima_req_socket_hang_up(anima_req_socket *sock);

/* Whether it has ever refused the peer's certificate. */
bool anima_req_socket_distrusts(anima_req_socket *sock);

#endif
