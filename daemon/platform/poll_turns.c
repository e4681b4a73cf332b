/* The dynamic linker gives libwebsockets the uv_poll_start below, which wraps its callback. Once a
 * turn's time is spent, the wrapper skips the other sockets. Polling is level-triggered, so the
 * next turn is told of them again.
 *
 * The system lists ready sockets in the same order each time, so fairness needs rounds: each socket
 * is served once in a round, which lasts for as many turns as that takes. A socket that is only
 * read, often and cheaply, as a renderer's is, need not wait for its place in a round. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include "daemon/platform/poll_turns.h"

#include "daemon/platform/descriptors.h"

#include <stdatomic.h>
#include <stdbool.h>

static _Thread_local struct {
    bool enabled;
    uint64_t round;
    uint64_t spent_in_order, spent_out_of_order; /* in this turn, in nanoseconds */
    unsigned events;
    bool round_goes_on;
} turn;

void anima_poll_turns_next(void)
{
    turn.enabled = true;
    if (turn.events == 0)
        return;
    turn.round += !turn.round_goes_on;
    turn.spent_in_order = turn.spent_out_of_order = 0;
    turn.events = 0;
    turn.round_goes_on = false;
}

void anima_poll_turns_stop(void)
{
    turn.enabled = false;
}

#ifdef __linux__

#include <dlfcn.h>

/* A turn has TURN_NS for sockets in their order, and as much again for those out of it. */
enum { TURN_NS = 1500000, CHEAP_NS = 150000, ACTIVE_WITHIN_NS = 500000000 };

/* A socket earns a point for each cheap read, and needs some to overtake. Any other call only
 * halves them, since a thread may have been descheduled during it. */
enum { POINTS_TO_OVERTAKE = 6, MOST_POINTS = 24 };

/* When libuv gets this many events, it polls again at once, up to 48 times. Each of those polls
 * gets a turn's time, or the loop would do little but skip sockets. Only the first few get
 * time for sockets in their order, since the ones that close are all freed after the last poll. */
enum { EVENTS_A_POLL = 1024, POLLS_IN_ORDER = 8 };

/* By descriptor. The members are atomic because a number passes from thread to thread. */
typedef struct {
    _Atomic uv_poll_cb callback;
    _Atomic uint64_t round, served_at, points;
} polled_socket;

static polled_socket sockets[ANIMA_WANTED_DESCRIPTORS];

static union {
    void *address;
    int (*start)(uv_poll_t *handle, int events, uv_poll_cb callback);
} real;

__attribute__((constructor)) static void find_real_function(void)
{
    real.address = dlsym(RTLD_NEXT, "uv_poll_start");
}

static polled_socket *socket_of(const uv_poll_t *handle)
{
    uv_os_fd_t descriptor;
    bool is_known = uv_fileno((const uv_handle_t *)handle, &descriptor) == 0 &&
                    descriptor < ANIMA_WANTED_DESCRIPTORS;
    return is_known ? &sockets[descriptor] : NULL;
}

/* Returns the time that a call for this socket counts against, or NULL if it must wait. */
static uint64_t *find_time(const polled_socket *socket, int events, uint64_t now)
{
    if (++turn.events % EVENTS_A_POLL == 0) {
        turn.spent_in_order = turn.events / EVENTS_A_POLL < POLLS_IN_ORDER ? 0 : TURN_NS;
        turn.spent_out_of_order = 0;
    }
    if (socket->round != turn.round) {
        if (turn.spent_in_order < TURN_NS)
            return &turn.spent_in_order;
        turn.round_goes_on = true;
    }
    bool may_overtake = events == UV_READABLE && socket->points >= POINTS_TO_OVERTAKE &&
                        now - socket->served_at < ACTIVE_WITHIN_NS;
    return may_overtake && turn.spent_out_of_order < TURN_NS ? &turn.spent_out_of_order : NULL;
}

static void store(_Atomic uint64_t *member, uint64_t value)
{
    atomic_store_explicit(member, value, memory_order_relaxed);
}

static uint64_t points_after(uint64_t points, int events, uint64_t cost)
{
    return events == UV_READABLE && cost < CHEAP_NS ? points + (points < MOST_POINTS) : points / 2;
}

/* libuv reports a failure only once, so that is never skipped. */
static void on_event(uv_poll_t *handle, int failure, int events)
{
    polled_socket *socket = socket_of(handle);
    uint64_t now = uv_hrtime();
    uint64_t *spent =
        turn.enabled && !failure ? find_time(socket, events, now) : &turn.spent_in_order;
    if (!spent)
        return;
    uv_poll_cb callback = socket->callback;
    callback(handle, failure, events);
    uint64_t cost = uv_hrtime() - now;
    *spent += cost;
    store(&socket->round, turn.round);
    store(&socket->served_at, now);
    store(&socket->points, points_after(socket->points, events, cost));
}

int uv_poll_start(uv_poll_t *handle, int events, uv_poll_cb cb)
{
    polled_socket *socket = turn.enabled ? socket_of(handle) : NULL;
    if (socket)
        socket->callback = cb;
    return real.start(handle, events, socket ? on_event : cb);
}

#endif
