/* Locks the state folder itself with flock, so there is no lock file to go stale. */
#include "daemon/platform/folder_lock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>
#include <uv.h>

/* A daemon that was just killed may need a moment to be gone. */
enum { TRIES = 50, PAUSE_MS = 10 };

static int take(int lock)
{
    int failure = EWOULDBLOCK;
    for (int i = 0; i < TRIES && failure == EWOULDBLOCK; i++) {
        if (i > 0)
            uv_sleep(PAUSE_MS);
        failure = flock(lock, LOCK_EX | LOCK_NB) == 0 ? 0 : errno;
    }
    return failure;
}

anima_status anima_lock_state_folder(const char *path, int *lock, anima_error *err)
{
    *lock = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    int failure = *lock < 0 ? errno : take(*lock);
    if (!failure)
        return ANIMA_OK;
    if (*lock >= 0)
        close(*lock);
    if (failure == EWOULDBLOCK)
        return anima_fail(err, ANIMA_UNAVAILABLE,
                          "%s is in use by another animad; stop that one, or give this one another "
                          "folder with --state",
                          path);
    return anima_fail(err, ANIMA_IO, "cannot lock %s: %s", path,
                      uv_strerror(uv_translate_sys_error(failure)));
}

void anima_unlock_state_folder(int lock)
{
    close(lock);
}
