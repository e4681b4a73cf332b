/* Dials a channel's addresses. While there is no connection, one more address joins in at each
 * interval, so that a silent machine delays the next but a slow one can still win. Once there is
 * one, only its own address is kept, which is then the first to be tried again.
 * Call everything from the channel's owner's thread. */
#ifndef ANIMA_CLIENT_DIALERS_H
#define ANIMA_CLIENT_DIALERS_H

#include "clients/c/endpoint.h"
#include "clients/c/req_socket.h"

typedef struct {
    anima_req_callbacks user;
    const anima_endpoint *to;
    anima_req_socket *each[ANIMA_MAX_ADDRESSES]; /* NULL while an address is not being dialled */
    size_t newest;  /* the address that joined last, or that is connected */
    double next_at; /* when the next one joins; infinite if there is a connection or no other */
} anima_dialers;

/* Checks every address, and dials the first. `to` must outlive them. Stop them whatever the
 * outcome. */
bool anima_dialers_start(anima_dialers *dialers, const anima_req_callbacks *user,
                         const anima_endpoint *to, anima_client_error *err);
void anima_dialers_stop(anima_dialers *dialers);

/* `connected` is the sock that has the connection, or NULL. */
void anima_dialers_tend(anima_dialers *dialers, const anima_req_socket *connected, double now);

/* Seconds that it takes for every address to have joined. */
double anima_dialers_round(const anima_endpoint *to);

/* Whether one has refused a daemon's certificate. */
bool anima_dialers_distrust(const anima_dialers *dialers);

#endif
