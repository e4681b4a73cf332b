/* Runs the service's audio decodes on libuv's threads, so that no tick waits for one. */
#ifndef ANIMA_DAEMON_AUDIO_DECODE_POOL_H
#define ANIMA_DAEMON_AUDIO_DECODE_POOL_H

#include "daemon/service/service.h"

#include <uv.h>

/* Set the first four members, and leave the rest zeroed. */
typedef struct {
    uv_loop_t *loop;
    /* Called on the loop, before and after the service runs what waited for a decode. */
    void (*before_resuming)(void *context);
    void (*after_resuming)(void *context);
    void *context;

    unsigned running;
    atomic_bool stopping;
} anima_decode_pool;

/* Starts a decode, for the host's `start_decode`. Returns false if it was run on this thread
 * instead. */
bool anima_decode_pool_start(anima_decode_pool *pool, anima_decode *decode);

/* Cancels the running decodes, and runs the loop until they have ended. A zeroed pool may be
 * stopped. */
void anima_decode_pool_stop(anima_decode_pool *pool);

#endif
