/* The state folder, whose path is the config's `state`: NULL while the state is off. */
#ifndef ANIMA_DAEMON_STORE_FOLDER_H
#define ANIMA_DAEMON_STORE_FOLDER_H

#include "core/base/error.h"

/* Makes the folder and any missing parents, for this user alone. The server does so at start,
 * before anything is read from it. */
anima_status anima_make_state_folder(const char *path, anima_error *err);

#endif
