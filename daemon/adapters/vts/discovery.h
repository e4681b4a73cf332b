/* Broadcasts the API's port over UDP, so that plugins can find it. They take the sender's address
 * for the host. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_DISCOVERY_H
#define ANIMA_DAEMON_ADAPTERS_VTS_DISCOVERY_H

#include "daemon/adapters/vts/internal.h"

/* Makes vts->discovery. Call it once the API listens, and stop it in any case. */
anima_status anima_vts_start_discovery(anima_vts *vts, uv_loop_t *loop, anima_error *err);

/* Closes its handles. Call free() on it once the loop has run. NULL is allowed. */
void anima_vts_stop_discovery(struct vts_discovery *discovery);

#endif
