/* Reloads models off the loop thread, one load at a time and in order of asking, so that an older
 * reading of a file never replaces a newer one. */
#ifndef ANIMA_DAEMON_MODELS_RELOADER_H
#define ANIMA_DAEMON_MODELS_RELOADER_H

#include "daemon/models/library.h"
#include "daemon/service/service.h"

#include <uv.h>

enum { ANIMA_MAX_WAITING_RELOADS = 1024 };

typedef struct {
    char *name;          /* NULL for all */
    anima_pending *call; /* NULL if nobody waits for the answer */
    bool under_way;      /* the load that is running began after it was asked for */
} anima_reload_request;

/* Start with the first four members set, and the rest zero. */
typedef struct {
    uv_loop_t *loop;
    anima_library *library;
    void (*after_load)(void *context);
    void *context;

    ANIMA_LIST(anima_reload_request) requests;
    bool busy, stopping;
    uv_work_t work;
    anima_load load;
} anima_reloader;

void anima_reloader_ask(anima_reloader *reloader, const char *name, anima_pending *call);

/* Whether a load of all models has been asked for, and has yet to begin. */
bool anima_reloader_has_more_for_all(const anima_reloader *reloader);

/* Refuses every request, and runs the loop until no thread reads for it any more. */
void anima_reloader_stop(anima_reloader *reloader);

#endif
