#include "clients/c/link.h"

#include "clients/c/dialers.h"
#include "clients/c/failure.h"

#include <math.h>
#include <nng/nng.h>
#include <nng/supplemental/util/platform.h>
#include <stdlib.h>
#include <time.h>

enum { LONGEST_WAIT_MS = 60000 };

/* The REQ protocol marks the end of a message's route by the top bit of the request's number. */
#define LAST_HOP UINT32_C(0x80000000)

typedef struct {
    uint32_t request;
    nng_msg *message;
    double time;
} arrival;

struct anima_link {
    anima_endpoint to;
    anima_dialers dialers;
    nng_msg *taken;
    uint32_t requests;

    nng_mtx *lock; /* guards all that follows */
    nng_cv *changed;
    anima_archive *wire;  /* that has the connection, or NULL. Only the owner's thread frees one */
    uint32_t connections; /* so far */
    arrival inbox[ANIMA_QUEUED_MESSAGES];
    size_t oldest, count;
};

double anima_link_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Several addresses may answer at once, and requests must all go to one. */
static bool admit(void *context, anima_archive *wire)
{
    anima_link *link = context;
    nng_mtx_lock(link->lock);
    bool welcome = !link->wire;
    if (welcome) {
        link->wire = wire;
        link->connections = link->connections % UINT32_MAX + 1;
        nng_cv_wake(link->changed);
    }
    nng_mtx_unlock(link->lock);
    return welcome;
}

static void on_end(void *context)
{
    anima_link *link = context;
    nng_mtx_lock(link->lock);
    link->wire = NULL;
    nng_cv_wake(link->changed);
    nng_mtx_unlock(link->lock);
}

static void on_reply(void *context, uint32_t request, nng_msg *body)
{
    anima_link *link = context;
    arrival arrived = {request, body, anima_link_now()};
    nng_mtx_lock(link->lock);
    if (link->count < ANIMA_QUEUED_MESSAGES)
        link->inbox[(link->oldest + link->count++) % ANIMA_QUEUED_MESSAGES] = arrived;
    else
        nng_msg_free(body); /* nobody asked for so many */
    nng_cv_wake(link->changed);
    nng_mtx_unlock(link->lock);
}

anima_link *anima_link_open(const anima_endpoint *to, anima_client_error *err)
{
    anima_link *link = calloc(1, sizeof *link);
    anima_wire_user user = {link, admit, on_end, on_reply};
    if (!link || nng_mtx_alloc(&link->lock) != 0 || nng_cv_alloc(&link->changed, link->lock) != 0)
        (void)anima_failure_no_memory(err);
    else if (anima_endpoint_read(&link->to, to->url, to->token, to->ca_file, err) &&
             anima_dialers_start(&link->dialers, &user, &link->to, err))
        return link;
    anima_link_close(link);
    return NULL;
}

void anima_link_close(anima_link *link)
{
    if (!link)
        return;
    anima_dialers_stop(&link->dialers);
    for (size_t i = 0; i < link->count; i++)
        nng_msg_free(link->inbox[(link->oldest + i) % ANIMA_QUEUED_MESSAGES].message);
    if (link->taken)
        nng_msg_free(link->taken);
    if (link->changed)
        nng_cv_free(link->changed);
    if (link->lock)
        nng_mtx_free(link->lock);
    anima_arena_free(&link->to.arena);
    free(link);
}

const anima_endpoint *anima_link_endpoint(const anima_link *link)
{
    return &link->to;
}

bool anima_link_distrusts(const anima_link *link)
{
    return anima_dialers_distrust(&link->dialers);
}

static uint32_t connection_while_locked(const anima_link *link)
{
    return link->wire ? link->connections : 0;
}

uint32_t anima_link_connection(anima_link *link)
{
    nng_mtx_lock(link->lock);
    uint32_t connection = connection_while_locked(link);
    const anima_archive *wire = link->wire;
    nng_mtx_unlock(link->lock);
    anima_dialers_tend(&link->dialers, wire, anima_link_now());
    return connection;
}

static anima_archive *connected_wire(anima_link *link)
{
    nng_mtx_lock(link->lock);
    anima_archive *wire = link->wire;
    nng_mtx_unlock(link->lock);
    return wire;
}

void anima_link_hang_up(anima_link *link)
{
    anima_archive *wire = connected_wire(link);
    if (wire)
        anima_wire_hang_up(wire);
}

/* If the connection has just broken, the owner is about to hear of that. */
uint32_t anima_link_send(anima_link *link, const char *bytes, size_t size)
{
    uint32_t request = ++link->requests | LAST_HOP;
    anima_archive *wire = connected_wire(link);
    return !wire || anima_wire_send(wire, request, bytes, size) ? request : 0;
}

bool anima_link_take(anima_link *link, anima_reply *reply)
{
    if (link->taken)
        nng_msg_free(link->taken);
    arrival next = {0};
    nng_mtx_lock(link->lock);
    if (link->count > 0) {
        next = link->inbox[link->oldest];
        link->oldest = (link->oldest + 1) % ANIMA_QUEUED_MESSAGES;
        link->count--;
    }
    nng_mtx_unlock(link->lock);
    link->taken = next.message;
    if (!next.message)
        return false;
    *reply = (anima_reply){.request = next.request,
                           .bytes = nng_msg_body(next.message),
                           .size = nng_msg_len(next.message),
                           .arrival = next.time};
    return true;
}

void anima_link_wait(anima_link *link, uint32_t connection, double deadline)
{
    deadline = fmin(deadline, link->dialers.next_at);
    double wait_ms = fmin(ceil((deadline - anima_link_now()) * 1000), LONGEST_WAIT_MS);
    if (wait_ms <= 0)
        return;
    nng_time until = nng_clock() + (nng_time)wait_ms;
    nng_mtx_lock(link->lock);
    while (link->count == 0 && connection_while_locked(link) == connection)
        if (nng_cv_until(link->changed, until) != 0)
            break;
    nng_mtx_unlock(link->lock);
}
