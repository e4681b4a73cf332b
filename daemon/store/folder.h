/* Creates and locks the state folder, which the config's `state` names. */
#ifndef ANIMA_DAEMON_STORE_FOLDER_H
#define ANIMA_DAEMON_STORE_FOLDER_H

#include "core/base/error.h"

/* Creates the folder and any missing parents, so that only this user can read them. */
anima_status anima_make_state_folder(const char *path, anima_error *err);

#endif
