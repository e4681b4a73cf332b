/* /renderers/: the bundles that `make web` builds, and the user's own copy of Live2D's Core. */
#ifndef ANIMA_DAEMON_TRANSPORT_SITE_RENDERERS_H
#define ANIMA_DAEMON_TRANSPORT_SITE_RENDERERS_H

#include "daemon/config/config.h"
#include "daemon/transport/http/connection.h"

#include <limits.h>

/* Paths with links followed. Each is empty if there is none. */
typedef struct {
    char folder[PATH_MAX];
    char core[PATH_MAX], core_folder[PATH_MAX];
} anima_renderers;

/* Looks at the disk once, so that no request has to on the loop. A setting that leads nowhere is
 * only a warning, since the pages can still draw their puppet. */
void anima_renderers_find(anima_renderers *renderers, const anima_config *config);

void anima_serve_renderer(anima_connection *connection);

#endif
