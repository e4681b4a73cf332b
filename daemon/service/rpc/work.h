/* Work is an estimate of how long requests hold the service's thread. One unit is about a
 * microsecond on a desktop. It is counted and never timed, so the same requests are always sliced
 * and refused alike, whatever else the machine is doing. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_WORK_H
#define ANIMA_DAEMON_SERVICE_RPC_WORK_H

#include "daemon/service/table/method.h"

enum {
    ANIMA_TURN_WORK = 2000, /* after this much, whatever can wait lets the ticks run */
    ANIMA_USUAL_WORK = 2,   /* of a method whose row gives none */
    ANIMA_VALUES_PER_WORK = 16,
    ANIMA_BYTES_PER_WORK = 128, /* of JSON that is read or written */
};

/* The work of a call whose params hold this many JSON values. `method` may be NULL. */
static inline size_t anima_call_work(const anima_method *method, size_t values)
{
    return (method && method->work ? method->work : ANIMA_USUAL_WORK) +
           values / ANIMA_VALUES_PER_WORK;
}

#endif
