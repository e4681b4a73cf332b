#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include "daemon/platform/nng_workarounds.h"

#include <nng/nng.h>
#include <stdatomic.h>

static atomic_bool repairing;

void anima_nng_enable_workarounds(void)
{
    repairing = true;
}

/* The dynamic linker gives NNG the functions below in place of the C library's and its own. */
#if defined __linux__ && NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION < 6

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent < 0 && errno == EPIPE && repairing)
        errno = ECONNRESET;
    return sent;
}

typedef union {
    void *address;
    void (*begin)(nng_stream *stream, nng_aio *operation);
} transfer;

static transfer real_send, real_receive;

static void find_real_transfers(void)
{
    real_send.address = dlsym(RTLD_NEXT, "nng_stream_send");
    real_receive.address = dlsym(RTLD_NEXT, "nng_stream_recv");
}

/* An operation that was closed beforehand is left with NNG_ECANCELED, and its callback is not run.
 * One that did begin cannot have that result yet, nor be freed: NNG's transports call this under
 * the lock that both cancelling it and its callback take. */
static void begin_or_complete(const transfer *real, nng_stream *stream, nng_aio *operation)
{
    static pthread_once_t found = PTHREAD_ONCE_INIT;
    pthread_once(&found, find_real_transfers);
    real->begin(stream, operation);
    if (repairing && nng_aio_result(operation) == NNG_ECANCELED)
        nng_aio_finish(operation, NNG_ECLOSED);
}

void nng_stream_send(nng_stream *stream, nng_aio *operation)
{
    begin_or_complete(&real_send, stream, operation);
}

void nng_stream_recv(nng_stream *stream, nng_aio *operation)
{
    begin_or_complete(&real_receive, stream, operation);
}

#endif
