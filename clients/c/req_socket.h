/* A REQ socket to one address, which is dialled again whenever there is no connection.
 *
 * It frames messages as NNG's own REQ socket does, over NNG's byte streams. NNG 1.5's socket can
 * hang: if its connection closes between two pieces of a message, the next piece never completes.
 * NNG's only reaper thread then waits for ever, nothing is redialled, and nng_close never returns.
 * This socket begins no piece once its connection is closed, and never waits for that thread. */
#ifndef ANIMA_CLIENTS_C_REQ_SOCKET_H
#define ANIMA_CLIENTS_C_REQ_SOCKET_H

#include <nng/nng.h>

enum { ANIMA_QUEUED_MESSAGES = 256 }; /* each way; more than anyone keeps in flight */

typedef struct anima_req_socket anima_req_socket;

/* These are called on any thread, under the socket's lock, so they must not call the socket. */
typedef struct {
    void *context;
    bool (*admit)(void *context, anima_req_socket *sock); /* false hangs up on the new connection */
    void (*on_end)(void *context);                        /* an admitted connection has ended */
    void (*on_reply)(void *context, uint32_t request, nng_msg *body); /* must free `body` */
} anima_req_callbacks;

/* Does not dial yet. Returns 0 or NNG's error number. Close *sock even if this fails. */
int anima_req_socket_open(const char *address, const anima_req_callbacks *user,
                          anima_req_socket **sock);

/* The caller may set this dialer's options before starting the socket. */
nng_stream_dialer *anima_req_socket_dialer(const anima_req_socket *sock);
void anima_req_socket_start(anima_req_socket *sock);

/* Never waits for the peer. What has not been sent is dropped. NULL is allowed. */
void anima_req_socket_close(anima_req_socket *sock);

/* Returns false if the request could not be queued. With no connection the request is dropped, as
 * if the connection had just broken. */
bool anima_req_socket_send(anima_req_socket *sock, uint32_t request, const char *bytes,
                           size_t size);

void anima_req_socket_hang_up(anima_req_socket *sock);

/* Whether the socket has ever refused the peer's certificate. */
bool anima_req_socket_distrusts(anima_req_socket *sock);

#endif
