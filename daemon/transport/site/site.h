/* What the daemon serves over HTTP: JSON-RPC, the pages, metrics and models' files. The table in
 * site.c lists the paths. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_SITE_H
#define ANIMA_DAEMON_TRANSPORT_SITE_SITE_H

#include "daemon/engine/engine.h"
#include "daemon/transport/http/listener.h"

#include <limits.h>

/* The context of the site's handlers. Its members are private to this folder. */
typedef struct {
    const anima_engine *engine; /* only for the world's thread */
    /* Real paths, with symbolic links resolved. Each is empty if nothing was found. */
    char renderers_folder[PATH_MAX], live2d_core[PATH_MAX], live2d_core_folder[PATH_MAX];
} anima_http;

/* Fills in `http`, which must outlive the listener. Close and free *listener whatever the outcome,
 * and only after the engine has stopped, so that the last replies get out. */
anima_status anima_http_open(anima_http *http, anima_io *io, const anima_engine *engine,
                             const anima_config *config, anima_listener **listener,
                             anima_error *err);

#endif
