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

/* As the host's `start_decode`. */
bool anima_decode_pool_start(anima_decode_pool *pool, anima_decode *decode);

/* Cancels what is running, and runs the loop until that has ended. A zeroed one may be stopped. */
void anima_decode_pool_stop(anima_decode_pool *pool);

#endif
