/* Keeps a second daemon out of a state folder. */
#ifndef ANIMA_DAEMON_PLATFORM_FOLDER_LOCK_H
#define ANIMA_DAEMON_PLATFORM_FOLDER_LOCK_H

#include "core/base/error.h"

/* Fails if another process holds the folder. The system releases a dead process's lock. */
anima_status anima_lock_state_folder(const char *path, int *lock, anima_error *err);
void anima_unlock_state_folder(int lock);

#endif
