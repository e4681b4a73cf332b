/* Work is an estimate of how long requests hold the service's thread. One unit is about a
 * microsecond on a desktop. It is counted and never timed, so the same requests are always sliced
 * and refused alike, whatever else the machine is doing. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_WORK_H
#define ANIMA_DAEMON_SERVICE_RPC_WORK_H

#include "daemon/service/table/method.h"

enum {
    ANIMA_TURN_WORK = 2000, /* after this much, whatever can wait lets the ticks run */
    ANIMA_USUAL_WORK = 2,   /* of a method whose row gives none */
    ANIMA_KEEPING_WORK = 2, /* more for a command that has a key, or that is scheduled */
    ANIMA_VALUES_PER_WORK = 16,
    ANIMA_MATCHES_PER_WORK = 16, /* of a name against a pattern */
    ANIMA_BYTES_PER_WORK = 128,  /* of JSON that is read or written */
};

/* The work of a call whose params hold this many JSON values. `method` may be NULL. */
static inline size_t anima_call_work(const anima_method *method, size_t values)
{
    return (method && method->work ? method->work : ANIMA_USUAL_WORK) +
           values / ANIMA_VALUES_PER_WORK;
}

/* A query whose work grows with the world does it in parts. Once call->work has reached this, it
 * returns anima_call_pause. */
size_t anima_call_most_work(const anima_call *call);

/* Saves a copy of `progress`, and has the handler called again in a later turn, with what it has
 * written so far left as it is. Fails if the call must end in this tick. */
anima_status anima_call_pause(anima_call *call, const void *progress, size_t size);

/* What the call saved when it paused, or NULL in its first part. */
const void *anima_call_progress(const anima_call *call);

#endif
