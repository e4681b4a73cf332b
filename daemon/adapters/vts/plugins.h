/* Which plugins may connect. A plugin asks for a token, and the user approves it through the
 * `vts.*` methods. Only a hash of each token is stored. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_PLUGINS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_PLUGINS_H

#include "daemon/adapters/vts/internal.h"

/* Adds the methods and loads the approved plugins into vts->plugins. Free them in any case. */
anima_status anima_vts_open_plugins(anima_vts *vts, anima_error *err);
void anima_vts_free_plugins(struct vts_plugins *plugins);

uint32_t anima_vts_approved_count(const anima_vts *vts);

vts_handler anima_vts_ask_token, anima_vts_authenticate;

#endif
