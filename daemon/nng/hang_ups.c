#include "daemon/nng/hang_ups.h"

#include <nng/nng.h>
#include <stdatomic.h>

static atomic_bool guarding;

void anima_nng_survive_hang_ups(void)
{
    guarding = true;
}

#if defined __linux__ && NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION < 6

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The dynamic linker gives NNG this in place of the C library's. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent < 0 && errno == EPIPE && guarding)
        errno = ECONNRESET;
    return sent;
}

#endif
