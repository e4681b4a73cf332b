/* Writes the service's journal to a file, on a thread of its own. If the file cannot keep up or
 * cannot be written, the recording ends there and the daemon goes on. */
#ifndef ANIMA_DAEMON_STORE_RECORDER_H
#define ANIMA_DAEMON_STORE_RECORDER_H

#include "daemon/platform/job_thread.h"
#include "daemon/service/service.h"

#include <stdio.h>
#include <uv.h>

enum { ANIMA_MAX_UNRECORDED_BYTES = 256 << 20 };

/* Its members are private to recorder.c. A zeroed recorder may be closed. */
typedef struct {
    anima_journal *journal;
    const char *path;
    FILE *file;
    anima_out filling, writing; /* the journal fills one buffer while a thread writes the other */
    uv_prepare_t before_wait;
    anima_job_thread writer; /* uses `file`, `writing` and `failure` while it is busy */
    bool ended;
    int failure; /* the errno of the last write, or 0 */
} anima_recorder;

/* Starts the journal, which stays in memory until the file is opened. */
void anima_recorder_begin(anima_recorder *recorder, uv_loop_t *loop, anima_service *service,
                          const char *path);

/* Call last when starting, so that a daemon which cannot start leaves the file alone. A file that
 * is there already is first moved to the first free name of PATH.1, PATH.2 and so on. */
anima_status anima_recorder_open(anima_recorder *recorder, anima_error *err);

/* Writes what is left. Call it before the service is freed. */
void anima_recorder_close(anima_recorder *recorder);

#endif
