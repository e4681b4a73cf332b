/* What nng_meter.c, nng_handshakes.c and nng_turns.c share, on Linux. */
#ifndef ANIMA_DAEMON_PLATFORM_NNG_METER_INTERNAL_H
#define ANIMA_DAEMON_PLATFORM_NNG_METER_INTERNAL_H

#include "daemon/platform/nng_meter.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/epoll.h>
#include <sys/queue.h>

typedef enum { ANIMA_TURN_HANDSHAKE, ANIMA_TURN_CLOSE } anima_turn_kind;

struct anima_meter {
    int descriptor, poller;
    atomic_bool in_tls_handshake; /* of a listener: its connections begin with one */
    atomic_uint references;       /* one while NNG has the socket, and one while it is claimed */

    /* Only NNG's calls use these. It reads a message's length and its body separately, and reading
     * ahead of it gets both of a short message with one system call. */
    bool drained; /* the last read left nothing in the socket */
    size_t ahead_start, ahead_end;
    char ahead[512];

    /* Under the handshakes' lock. */
    char key[2 * (32 + 4) + 1]; /* two addresses with their ports, in hexadecimal */
    TAILQ_ENTRY(anima_meter) by_age;

    /* Under the turns' lock, which comes before the meter's own. */
    TAILQ_ENTRY(anima_meter) in_turn;
    anima_turn_kind turn_kind;
    uint8_t turn_state;

    pthread_mutex_t lock; /* guards the members below */
    anima_meter_reading reading;
    anima_meter_setting setting;
    bool awaits_turn;
    struct epoll_event withheld; /* NNG's request for input while it is stopped, else no events */
    void (*notify)(void *context);
    void *context;
};

/* nng_meter.c */

void anima_meter_await_turn(anima_meter *meter, bool awaits);

/* nng_handshakes.c */

/* Returns false when memory runs out. */
bool anima_handshake_begin(anima_meter *meter);

/* Returns the pipe's meter, with a reference for the caller, or NULL. */
anima_meter *anima_handshake_finish(nng_pipe pipe);

/* The socket is closing. It need not be in a handshake. */
void anima_handshake_abandon(anima_meter *meter);

/* nng_turns.c */

/* Call when the socket has something to read. If this returns false, the meter stops NNG until its
 * turn has come, and the next call then returns true. */
bool anima_turn_take(anima_meter *meter, anima_turn_kind kind);

/* The first ends a turn that was taken. The second also gives up one that is awaited or has come.
 */
void anima_turn_end(anima_meter *meter);
void anima_turn_leave(anima_meter *meter);

#endif
