#include "clients/c/link.h"

#include "clients/c/dialers.h"
#include "clients/c/failure.h"

#include <math.h>
#include <nng/nng.h>
#include <nng/protocol/reqrep0/req.h>
#include <nng/supplemental/util/platform.h>
#include <stdlib.h>
#include <time.h>

enum {
    QUEUED_MESSAGES = 256, /* each way; more than anyone keeps in flight */
    MAX_REPLY_BYTES = 256 << 20,
    FIRST_REDIAL_MS = 50,
    LAST_REDIAL_MS = 400,
    LONGEST_WAIT_MS = 60000,
};

/* The REQ protocol marks the end of a message's route by the top bit of the request's number. */
#define LAST_HOP UINT32_C(0x80000000)

typedef struct {
    nng_msg *message;
    double time;
} arrival;

struct anima_link {
    nng_socket socket;
    anima_endpoint to;
    anima_dialers dialers;
    nng_aio *receiver;
    nng_msg *taken;
    uint32_t requests;

    nng_mtx *lock; /* guards all that follows */
    nng_cv *changed;
    uint32_t connection;
    nng_pipe pipe;
    int admitted_pipe, admitted_dialer; /* ids; 0 while any address may connect */
    arrival inbox[QUEUED_MESSAGES];
    size_t oldest, count;
};

double anima_link_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec * 1e-9;
}

/* Several addresses may answer at once, and requests must all go to one. */
static void admit(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    (void)event;
    anima_link *link = context;
    int dialer = nng_dialer_id(nng_pipe_dialer(pipe));
    nng_mtx_lock(link->lock);
    bool welcome = !link->admitted_pipe || link->admitted_dialer == dialer;
    if (welcome) {
        link->admitted_pipe = nng_pipe_id(pipe);
        link->admitted_dialer = dialer;
    }
    nng_mtx_unlock(link->lock);
    if (!welcome)
        nng_pipe_close(pipe);
}

static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *context)
{
    anima_link *link = context;
    uint32_t connection = (uint32_t)nng_pipe_id(pipe);
    nng_mtx_lock(link->lock);
    bool admitted = link->admitted_pipe == nng_pipe_id(pipe);
    if (event == NNG_PIPE_EV_ADD_POST && admitted) {
        link->connection = connection;
        link->pipe = pipe;
    } else if (event == NNG_PIPE_EV_REM_POST) {
        if (admitted)
            link->admitted_pipe = link->admitted_dialer = 0;
        if (link->connection == connection)
            link->connection = 0;
    }
    nng_cv_wake(link->changed);
    nng_mtx_unlock(link->lock);
}

static void on_message(void *context)
{
    anima_link *link = context;
    if (nng_aio_result(link->receiver) != 0)
        return; /* the socket is closing */
    arrival arrived = {nng_aio_get_msg(link->receiver), anima_link_now()};
    nng_mtx_lock(link->lock);
    if (link->count < QUEUED_MESSAGES)
        link->inbox[(link->oldest + link->count++) % QUEUED_MESSAGES] = arrived;
    else
        nng_msg_free(arrived.message); /* nobody asked for so many */
    nng_cv_wake(link->changed);
    nng_mtx_unlock(link->lock);
    nng_recv_aio(link->socket, link->receiver);
}

/* Returns NNG's error number. */
static int prepare(anima_link *link)
{
    int failed = nng_mtx_alloc(&link->lock);
    failed = failed ? failed : nng_cv_alloc(&link->changed, link->lock);
    failed = failed ? failed : nng_aio_alloc(&link->receiver, on_message, link);
    failed = failed ? failed : nng_req0_open_raw(&link->socket);
    nng_socket socket = link->socket;
    failed = failed ? failed : nng_socket_set_int(socket, NNG_OPT_SENDBUF, QUEUED_MESSAGES);
    failed = failed ? failed : nng_socket_set_size(socket, NNG_OPT_RECVMAXSZ, MAX_REPLY_BYTES);
    failed = failed ? failed : nng_socket_set_ms(socket, NNG_OPT_RECONNMINT, FIRST_REDIAL_MS);
    failed = failed ? failed : nng_socket_set_ms(socket, NNG_OPT_RECONNMAXT, LAST_REDIAL_MS);
    failed = failed ? failed : nng_pipe_notify(socket, NNG_PIPE_EV_ADD_PRE, admit, link);
    failed = failed ? failed : nng_pipe_notify(socket, NNG_PIPE_EV_ADD_POST, on_pipe, link);
    return failed ? failed : nng_pipe_notify(socket, NNG_PIPE_EV_REM_POST, on_pipe, link);
}

anima_link *anima_link_open(const anima_endpoint *to, anima_client_error *err)
{
    anima_link *link = calloc(1, sizeof *link);
    if (!link || prepare(link) != 0) {
        (void)anima_failure_no_memory(err);
    } else if (anima_endpoint_read(&link->to, to->url, to->token, to->ca_file, err) &&
               anima_dialers_start(&link->dialers, link->socket, &link->to, err)) {
        nng_recv_aio(link->socket, link->receiver);
        return link;
    }
    anima_link_close(link);
    return NULL;
}

void anima_link_close(anima_link *link)
{
    if (!link)
        return;
    if (link->receiver)
        nng_aio_stop(link->receiver);
    if (nng_socket_id(link->socket) > 0)
        nng_close(link->socket);
    if (link->receiver)
        nng_aio_free(link->receiver);
    for (size_t i = 0; i < link->count; i++)
        nng_msg_free(link->inbox[(link->oldest + i) % QUEUED_MESSAGES].message);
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

uint32_t anima_link_connection(anima_link *link)
{
    nng_mtx_lock(link->lock);
    uint32_t connection = link->connection;
    int dialer = connection ? link->admitted_dialer : 0;
    nng_mtx_unlock(link->lock);
    anima_dialers_tend(&link->dialers, dialer, anima_link_now());
    return connection;
}

void anima_link_hang_up(anima_link *link)
{
    nng_mtx_lock(link->lock);
    nng_pipe pipe = link->pipe;
    link->connection = 0;
    nng_mtx_unlock(link->lock);
    nng_pipe_close(pipe);
}

uint32_t anima_link_send(anima_link *link, const char *bytes, size_t size)
{
    uint32_t request = ++link->requests | LAST_HOP;
    nng_msg *message;
    if (nng_msg_alloc(&message, 0) != 0)
        return 0;
    if (nng_msg_header_append_u32(message, request) == 0 &&
        nng_msg_append(message, bytes, size) == 0 &&
        nng_sendmsg(link->socket, message, NNG_FLAG_NONBLOCK) == 0)
        return request;
    nng_msg_free(message);
    return 0;
}

bool anima_link_take(anima_link *link, anima_reply *reply)
{
    if (link->taken)
        nng_msg_free(link->taken);
    arrival next = {0};
    nng_mtx_lock(link->lock);
    if (link->count > 0) {
        next = link->inbox[link->oldest];
        link->oldest = (link->oldest + 1) % QUEUED_MESSAGES;
        link->count--;
    }
    nng_mtx_unlock(link->lock);
    link->taken = next.message;
    if (!next.message)
        return false;
    *reply = (anima_reply){.bytes = nng_msg_body(next.message),
                           .size = nng_msg_len(next.message),
                           .arrival = next.time};
    nng_msg_header_chop_u32(next.message, &reply->request);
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
    while (link->count == 0 && link->connection == connection)
        if (nng_cv_until(link->changed, until) != 0)
            break;
    nng_mtx_unlock(link->lock);
}
