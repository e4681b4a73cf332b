/* Reloads models off the loop's thread. Loads run one at a time and in the order asked for, so that
 * an older version of a file never replaces a newer one. */
#ifndef ANIMA_DAEMON_MODELS_RELOADER_H
#define ANIMA_DAEMON_MODELS_RELOADER_H

#include "daemon/models/library.h"
#include "daemon/service/service.h"

#include <uv.h>

enum { ANIMA_MAX_WAITING_RELOADS = 1024 };

typedef struct {
    char *name;          /* the model, or NULL for all */
    anima_pending *call; /* NULL if nobody waits for the answer */
    bool under_way;      /* the running load began after this request, and so will answer it */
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
    bool moves_avatars; /* the load has ended, and its answer waits for the avatars to move */
    anima_out result;
    anima_error error;
} anima_reloader;

/* Asks for a reload of one model, or of all if `name` is NULL. `call` is finished once every
 * avatar has the new version; if it is NULL, the outcome is logged. */
void anima_reloader_ask(anima_reloader *reloader, const char *name, anima_pending *call);

/* Whether a load of all models has been asked for, and has yet to begin. */
bool anima_reloader_has_more_for_all(const anima_reloader *reloader);

/* Refuses every request, and runs the loop until the load under way has ended. */
void anima_reloader_stop(anima_reloader *reloader);

#endif
