/* Chooses which of a channel's addresses to dial. While there is no connection, one more address is
 * dialled every quarter of a second, so that a silent machine delays the next but a slow machine
 * can still win. Once connected, only that address is kept, and it is the first to be tried again.
 *
 * Call every function from the thread that owns the channel. */
#ifndef ANIMA_CLIENT_DIALERS_H
#define ANIMA_CLIENT_DIALERS_H

#include "clients/c/endpoint.h"
#include "clients/c/req_socket.h"

typedef struct {
    anima_req_callbacks user;
    const anima_endpoint *to;
    anima_req_socket *each[ANIMA_MAX_ADDRESSES]; /* NULL while an address is not being dialled */
    size_t newest;  /* the index of the address that was dialled last, or is connected */
    double next_at; /* when to dial one more; infinite if connected, or there is no other */
} anima_dialers;

/* Checks every address, and dials the first. `to` must outlive the dialers. Stop them even if this
 * fails. */
bool anima_dialers_start(anima_dialers *dialers, const anima_req_callbacks *user,
                         const anima_endpoint *to, anima_client_error *err);
void anima_dialers_stop(anima_dialers *dialers);

/* Dials one more address if that is due, or stops the others once a socket has connected.
 * `connected` is that socket, or NULL. */
void anima_dialers_tend(anima_dialers *dialers, const anima_req_socket *connected, double now);

/* The seconds from the first dial until every address is being dialled. */
double anima_dialers_round(const anima_endpoint *to);

/* Whether any socket has refused a daemon's certificate. */
bool anima_dialers_distrust(const anima_dialers *dialers);

#endif
