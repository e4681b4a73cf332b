/* The VTube Studio plugin API: an adapter that reads the world, and changes it only by commands. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_VTS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_VTS_H

#include "daemon/adapters/inputs/inputs.h"
#include "daemon/transport/io/threads.h"

typedef struct anima_vts anima_vts;

/* Loads the approved plugins, adds the `vts.*` methods, and listens if the config says so. Close
 * and free *made even if this fails. The config must outlive it. */
anima_status anima_vts_open(uv_loop_t *loop, anima_io *io, anima_service *service,
                            anima_ticker *ticker, const anima_config *config, anima_vts **made,
                            anima_error *err);

/* Call when the config has been reloaded. */
void anima_vts_reconfigure(anima_vts *vts);

/* Mixes injected values into a tracked face. Its context is the adapter. */
anima_face_editor anima_vts_edit_face;

/* The functions below accept NULL for the adapter. */
const char *anima_vts_url(const anima_vts *vts); /* NULL unless it listens */

/* The avatar that plugins act on, but only while a plugin claims to see a face; otherwise NULL. */
const char *anima_vts_avatar_with_face(const anima_vts *vts);
const char *anima_vts_bound(const anima_vts *vts); /* the avatar that plugins act on, or NULL */

/* Releases the plugins' drives on an avatar that is leaving this node. */
void anima_vts_release(anima_vts *vts, const char *avatar);

void anima_vts_on_event(anima_vts *vts, const anima_event *event);
void anima_vts_before_tick(anima_vts *vts);
void anima_vts_after_ticks(anima_vts *vts);

/* Close the adapter after the service is freed, and free it once the loop has ended. */
void anima_vts_close(anima_vts *vts);
void anima_vts_free(anima_vts *vts);

#endif
