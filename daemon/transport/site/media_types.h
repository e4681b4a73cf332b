#ifndef ANIMA_DAEMON_TRANSPORT_SITE_MEDIA_TYPES_H
#define ANIMA_DAEMON_TRANSPORT_SITE_MEDIA_TYPES_H

#include <stdbool.h>

/* By the path's ending. A file that is not our own never gets a type that a browser would run. */
const char *anima_media_type(const char *path, bool is_our_own);

#endif
