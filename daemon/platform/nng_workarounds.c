/* The dynamic linker gives NNG the functions below in place of the C library's and its own. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include "daemon/platform/nng_workarounds.h"

#include <nng/nng.h>
#include <stdatomic.h>

#ifdef __GLIBC__
#include <malloc.h>
#endif

static atomic_bool enabled;

/* NNG callocs a whole message as soon as it has read the length. That costs nothing if the block is
 * freshly mapped. But once glibc has freed such a block, it takes others of that size from the heap
 * and clears them, so eight bytes from a stranger would make megabytes resident. */
static void always_map_long_blocks(void)
{
#ifdef __GLIBC__
    mallopt(M_MMAP_THRESHOLD, 128 << 10); /* where glibc starts */
    mallopt(M_TRIM_THRESHOLD, 4 << 20);   /* which no longer grows by itself either */
#endif
}

void anima_nng_enable_workarounds(void)
{
    if (!atomic_exchange(&enabled, true))
        always_map_long_blocks();
}

#ifdef __linux__

#include "daemon/platform/nng_meter.h"

#include <errno.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MISREADS_EPIPE = NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION < 6 };

/* When a client hangs up during the handshake, NNG takes EPIPE to mean that the listener itself was
 * closed, and stops accepting for good. It reads ECONNRESET correctly. */
ssize_t sendmsg(int fd, const struct msghdr *message, int flags)
{
    ssize_t sent = syscall(SYS_sendmsg, fd, message, flags);
    if (sent > 0)
        anima_meter_count_sent(fd, (size_t)sent);
    if (MISREADS_EPIPE && sent < 0 && errno == EPIPE && enabled)
        errno = ECONNRESET;
    return sent;
}

#endif

#if defined __linux__ && NNG_MAJOR_VERSION == 1 && NNG_MINOR_VERSION < 9

#include <dlfcn.h>

static union {
    void *address;
    void (*begin)(nng_stream *stream, nng_aio *operation);
} real_send, real_receive;

__attribute__((constructor)) static void find_real_functions(void)
{
    real_send.address = dlsym(RTLD_NEXT, "nng_stream_send");
    real_receive.address = dlsym(RTLD_NEXT, "nng_stream_recv");
}

/* NNG moves a message in pieces. If the connection is closed between two pieces, it marks the next
 * operation NNG_ECANCELED and never runs its callback. NNG's only clean-up thread then waits for
 * ever, so no later connection is freed and nng_close never returns.
 *
 * An operation that did begin cannot have that result yet, nor be freed: NNG's transports call this
 * under the lock that both cancellation and the callback take. */
static void complete_if_dropped(nng_aio *operation)
{
    if (enabled && nng_aio_result(operation) == NNG_ECANCELED)
        nng_aio_finish(operation, NNG_ECLOSED);
}

void nng_stream_send(nng_stream *stream, nng_aio *operation)
{
    real_send.begin(stream, operation);
    complete_if_dropped(operation);
}

void nng_stream_recv(nng_stream *stream, nng_aio *operation)
{
    real_receive.begin(stream, operation);
    complete_if_dropped(operation);
}

#endif
