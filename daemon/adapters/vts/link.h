/* A link joins a plugin's WebSocket, on an I/O thread, to its session on the world's thread. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_LINK_H
#define ANIMA_DAEMON_ADAPTERS_VTS_LINK_H

#include "daemon/adapters/vts/internal.h"

/* What the plugins' port serves. */
anima_site anima_vts_site(anima_vts *vts);

/* These are for the world's thread. Sending takes the memory of `text`. */
void anima_vts_link_send(vts_link *link, anima_out *text);
void anima_vts_link_drop(vts_link *link);

/* Links call these on the world's thread, and vts.c implements them. Opening returns NULL if there
 * is no room. After a session has ended, it must not use its link. */
vts_session *anima_vts_open_session(anima_vts *vts, vts_link *link, const char *origin);
void anima_vts_receive(vts_session *session, const char *bytes, size_t size);
void anima_vts_end_session(vts_session *session);

#endif
