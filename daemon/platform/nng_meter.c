/* The dynamic linker gives NNG this file's accept, epoll_ctl and readv in place of the C library's.
 * They pass straight on every call that is not about a metered listener or its connections.
 *
 * NNG adds each socket to its epoll set as soon as it has it, and removes it before it closes it,
 * so those two calls bound a meter's life. It makes one call at a time about each socket. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include "daemon/platform/nng_meter.h"

#ifdef __linux__

#include "core/base/list.h"
#include "core/base/names.h"

#include <dlfcn.h>
#include <errno.h>
#include <netinet/in.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/queue.h>
#include <sys/uio.h>

enum {
    MOST_DESCRIPTORS = 1 << 18, /* well above three listeners at the highest limits.connections */
    MOST_HANDSHAKES = 4096,     /* past this, the oldest is ended */
    /* NNG reads a message's length and its body separately. Reading this far ahead of it gets both
     * of a short message with one system call. */
    AHEAD_BYTES = 512,
    KEY_BYTES = 2 * (32 + 4) + 1, /* two addresses with their ports, in hexadecimal */
};

struct anima_meter {
    int descriptor, poller;
    char key[KEY_BYTES];
    TAILQ_ENTRY(anima_meter) by_age; /* while it is unclaimed */
    atomic_uint references;          /* one while NNG has the socket, and one while it is claimed */

    /* Only NNG's calls use these. */
    bool drained; /* the last read left nothing in the socket */
    size_t ahead_start, ahead_end;
    char ahead[AHEAD_BYTES];

    pthread_mutex_t lock; /* guards the members below */
    anima_meter_reading reading;
    anima_meter_setting setting;
    struct epoll_event withheld; /* NNG's request for input while it is stopped, else no events */
    void (*notify)(void *context);
    void *context;
};

static anima_meter *_Atomic by_descriptor[MOST_DESCRIPTORS];

/* The meters of connections that are still in their handshakes, by key. */
static anima_names unclaimed;
static TAILQ_HEAD(, anima_meter) unclaimed_by_age = TAILQ_HEAD_INITIALIZER(unclaimed_by_age);
static pthread_mutex_t unclaimed_lock = PTHREAD_MUTEX_INITIALIZER;

/* These tell epoll_ctl which of the sockets that this thread adds are metered. */
static _Thread_local bool starting_listener;
static _Thread_local int just_accepted = -1, just_listening = -1;

static union {
    void *address;
    int (*accept)(int socket, __SOCKADDR_ARG address, socklen_t *size);
    int (*epoll_ctl)(int poller, int operation, int socket, struct epoll_event *event);
    ssize_t (*readv)(int socket, const struct iovec *buffers, int count);
} real_accept, real_epoll_ctl, real_readv;

__attribute__((constructor)) static void find_real_functions(void)
{
    real_accept.address = dlsym(RTLD_NEXT, "accept");
    real_epoll_ctl.address = dlsym(RTLD_NEXT, "epoll_ctl");
    real_readv.address = dlsym(RTLD_NEXT, "readv");
}

static anima_meter *meter_of(int descriptor)
{
    return descriptor >= 0 && descriptor < MOST_DESCRIPTORS ? by_descriptor[descriptor] : NULL;
}

/* Keys ----------------------------------------------------------------------------------------- */

/* NNG does not say which socket a pipe has, so the two are matched by the addresses of their ends.
 * The port is in network order. */
static void append_end(char key[KEY_BYTES], const void *address, size_t size, uint16_t port)
{
    key += strlen(key);
    for (size_t i = 0; i < size; i++, key += 2)
        snprintf(key, sizeof "ff", "%02x", ((const uint8_t *)address)[i]);
    snprintf(key, sizeof "ffff", "%04x", port);
}

static bool append_socket_end(char key[KEY_BYTES], int socket, bool remote)
{
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    } end = {0};
    socklen_t size = sizeof end;
    if ((remote ? getpeername(socket, &end.any, &size) : getsockname(socket, &end.any, &size)) != 0)
        return false;
    if (end.any.sa_family == AF_INET)
        append_end(key, &end.v4.sin_addr, sizeof end.v4.sin_addr, end.v4.sin_port);
    else
        append_end(key, &end.v6.sin6_addr, sizeof end.v6.sin6_addr, end.v6.sin6_port);
    return true;
}

static bool append_pipe_end(char key[KEY_BYTES], nng_pipe pipe, const char *option)
{
    nng_sockaddr end;
    if (nng_pipe_get_addr(pipe, option, &end) != 0)
        return false;
    if (end.s_family == NNG_AF_INET)
        append_end(key, &end.s_in.sa_addr, sizeof end.s_in.sa_addr, end.s_in.sa_port);
    else
        append_end(key, end.s_in6.sa_addr, sizeof end.s_in6.sa_addr, end.s_in6.sa_port);
    return true;
}

/* A meter's life ------------------------------------------------------------------------------- */

static void drop_reference(anima_meter *meter)
{
    if (--meter->references > 0)
        return;
    pthread_mutex_destroy(&meter->lock);
    free(meter);
}

static void unlist_while_locked(anima_meter *meter)
{
    anima_names_remove(&unclaimed, meter->key);
    TAILQ_REMOVE(&unclaimed_by_age, meter, by_age);
}

static void remove_meter(anima_meter *meter)
{
    by_descriptor[meter->descriptor] = NULL;
    pthread_mutex_lock(&unclaimed_lock);
    if (anima_names_find(&unclaimed, meter->key) == meter)
        unlist_while_locked(meter);
    pthread_mutex_unlock(&unclaimed_lock);
    pthread_mutex_lock(&meter->lock);
    meter->withheld.events = 0;
    pthread_mutex_unlock(&meter->lock);
    /* NNG may yet read from the socket, which it has shut down. It must not find the bytes that
     * follow those that are lost here. */
    if (meter->ahead_start < meter->ahead_end)
        while (recv(meter->descriptor, NULL, INT32_MAX, MSG_TRUNC | MSG_DONTWAIT) > 0)
            ;
    drop_reference(meter);
}

/* A connection that has been reset already has no address, and is never claimed. */
static bool await_claim(anima_meter *meter)
{
    if (!append_socket_end(meter->key, meter->descriptor, true) ||
        !append_socket_end(meter->key, meter->descriptor, false))
        return true;
    pthread_mutex_lock(&unclaimed_lock);
    anima_meter *ended = anima_names_find(&unclaimed, meter->key); /* if so, it was reset */
    if (!ended && unclaimed.count == MOST_HANDSHAKES)
        ended = TAILQ_FIRST(&unclaimed_by_age);
    if (ended) {
        unlist_while_locked(ended);
        shutdown(ended->descriptor, SHUT_RDWR);
    }
    bool added = anima_names_put(&unclaimed, meter->key, meter);
    if (added)
        TAILQ_INSERT_TAIL(&unclaimed_by_age, meter, by_age);
    pthread_mutex_unlock(&unclaimed_lock);
    return added;
}

/* Fails as epoll_ctl does, and NNG then closes the socket. */
static int add_meter(int poller, int descriptor, struct epoll_event *event, bool is_listener)
{
    anima_meter *meter = descriptor < MOST_DESCRIPTORS ? malloc(sizeof *meter) : NULL;
    if (meter) {
        *meter =
            (anima_meter){descriptor, poller, .references = 1, .lock = PTHREAD_MUTEX_INITIALIZER,
                          .setting = {ANIMA_METER_FIRST_BYTES}};
        by_descriptor[descriptor] = meter;
        if ((is_listener || await_claim(meter)) &&
            real_epoll_ctl.epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, event) == 0)
            return 0;
        remove_meter(meter);
    }
    errno = ENOMEM;
    return -1;
}

int anima_meter_start_listener(nng_listener listener)
{
    starting_listener = true;
    int failure = nng_listener_start(listener, 0);
    starting_listener = false;
    /* NNG lets only 128 connections wait to be accepted. Any more would retry a second later. */
    if (!failure)
        listen(just_listening, SOMAXCONN);
    return failure;
}

anima_meter *anima_meter_claim(nng_pipe pipe, void (*notify)(void *context), void *context)
{
    char key[KEY_BYTES] = "";
    if (!append_pipe_end(key, pipe, NNG_OPT_REMADDR) ||
        !append_pipe_end(key, pipe, NNG_OPT_LOCADDR))
        return NULL;
    pthread_mutex_lock(&unclaimed_lock);
    anima_meter *meter = anima_names_find(&unclaimed, key);
    if (meter) {
        unlist_while_locked(meter);
        meter->references++;
    }
    pthread_mutex_unlock(&unclaimed_lock);
    if (!meter)
        return NULL;
    pthread_mutex_lock(&meter->lock);
    meter->notify = notify;
    meter->context = context;
    pthread_mutex_unlock(&meter->lock);
    return meter;
}

void anima_meter_release(anima_meter *meter)
{
    if (!meter)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->notify = NULL;
    pthread_mutex_unlock(&meter->lock);
    drop_reference(meter);
}

/* Counts and limits ---------------------------------------------------------------------------- */

anima_meter_reading anima_meter_read(anima_meter *meter)
{
    if (!meter)
        return (anima_meter_reading){0};
    pthread_mutex_lock(&meter->lock);
    anima_meter_reading reading = meter->reading;
    pthread_mutex_unlock(&meter->lock);
    return reading;
}

static void check_mark_while_locked(const anima_meter *meter, uint64_t count, uint64_t *mark)
{
    if (*mark == 0 || count < *mark)
        return;
    *mark = 0;
    if (meter->notify)
        meter->notify(meter->context);
}

void anima_meter_set(anima_meter *meter, anima_meter_setting setting)
{
    if (!meter)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->setting = setting;
    if (meter->reading.received < setting.limit) {
        if (meter->withheld.events)
            real_epoll_ctl.epoll_ctl(meter->poller, EPOLL_CTL_MOD, meter->descriptor,
                                     &meter->withheld);
        meter->withheld.events = 0;
        meter->reading.wanted = 0;
    }
    check_mark_while_locked(meter, meter->reading.received, &meter->setting.received_mark);
    check_mark_while_locked(meter, meter->reading.sent, &meter->setting.sent_mark);
    pthread_mutex_unlock(&meter->lock);
}

static void add_to_counts(anima_meter *meter, size_t received, size_t sent)
{
    pthread_mutex_lock(&meter->lock);
    meter->reading.socket_full &= sent == 0;
    check_mark_while_locked(meter, meter->reading.received += received,
                            &meter->setting.received_mark);
    check_mark_while_locked(meter, meter->reading.sent += sent, &meter->setting.sent_mark);
    pthread_mutex_unlock(&meter->lock);
}

void anima_meter_count_sent(int descriptor, size_t bytes)
{
    anima_meter *meter = meter_of(descriptor);
    if (meter)
        add_to_counts(meter, 0, bytes);
}

/* Reading -------------------------------------------------------------------------------------- */

static size_t smaller(uint64_t a, size_t b)
{
    return a < b ? (size_t)a : b;
}

/* Returns the bytes that NNG may still read. */
static uint64_t ask_for_room(anima_meter *meter, size_t wanted)
{
    pthread_mutex_lock(&meter->lock);
    uint64_t received = meter->reading.received, limit = meter->setting.limit;
    bool stops = received >= limit && meter->reading.wanted == 0;
    if (stops)
        meter->reading.wanted = wanted;
    if (stops && meter->notify)
        meter->notify(meter->context);
    pthread_mutex_unlock(&meter->lock);
    return received < limit ? limit - received : 0;
}

/* After EAGAIN, NNG waits for epoll, which reports whatever has arrived meanwhile. So a read that
 * would most likely find nothing need not be made. */
static ssize_t read_socket(anima_meter *meter, struct iovec wanted)
{
    uint64_t room = meter->drained ? 0 : ask_for_room(meter, wanted.iov_len);
    meter->drained = false;
    if (room == 0) {
        errno = EAGAIN;
        return -1;
    }
    wanted.iov_len = smaller(room, wanted.iov_len);
    const struct iovec buffers[] = {wanted,
                                    {meter->ahead, smaller(room - wanted.iov_len, AHEAD_BYTES)}};
    ssize_t got = real_readv.readv(meter->descriptor, buffers, ANIMA_COUNT(buffers));
    if (got <= 0)
        return got;
    add_to_counts(meter, (size_t)got, 0);
    size_t given = smaller((size_t)got, wanted.iov_len);
    meter->ahead_start = 0;
    meter->ahead_end = (size_t)got - given;
    meter->drained = (size_t)got < wanted.iov_len + buffers[1].iov_len;
    return (ssize_t)given;
}

static ssize_t read_ahead(anima_meter *meter, struct iovec wanted)
{
    size_t given = smaller(meter->ahead_end - meter->ahead_start, wanted.iov_len);
    memcpy(wanted.iov_base, meter->ahead + meter->ahead_start, given);
    meter->ahead_start += given;
    return (ssize_t)given;
}

/* While reading is stopped, epoll must not report input, or NNG would spin. */
static int wait_for(anima_meter *meter, struct epoll_event event)
{
    pthread_mutex_lock(&meter->lock);
    bool was_full = meter->reading.socket_full;
    meter->reading.socket_full = event.events & EPOLLOUT;
    if (meter->reading.socket_full && !was_full && meter->notify)
        meter->notify(meter->context);
    meter->withheld.events = 0;
    if (meter->reading.wanted > 0 && (event.events & EPOLLIN)) {
        meter->withheld = event;
        event.events &= ~(uint32_t)EPOLLIN;
    }
    int result = real_epoll_ctl.epoll_ctl(meter->poller, EPOLL_CTL_MOD, meter->descriptor, &event);
    pthread_mutex_unlock(&meter->lock);
    return result;
}

/* The replacements ----------------------------------------------------------------------------- */

int accept(int fd, __SOCKADDR_ARG addr, socklen_t *restrict addr_len)
{
    int accepted = real_accept.accept(fd, addr, addr_len);
    if (meter_of(fd))
        just_accepted = accepted;
    return accepted;
}

int epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
    if (op == EPOLL_CTL_ADD && (starting_listener || fd == just_accepted)) {
        bool is_listener = starting_listener;
        starting_listener = false;
        just_accepted = -1;
        if (is_listener)
            just_listening = fd;
        return add_meter(epfd, fd, event, is_listener);
    }
    anima_meter *meter = meter_of(fd);
    if (meter && op == EPOLL_CTL_MOD)
        return wait_for(meter, *event);
    if (meter && op == EPOLL_CTL_DEL)
        remove_meter(meter);
    return real_epoll_ctl.epoll_ctl(epfd, op, fd, event);
}

/* A short read is always allowed, so only the first buffer is filled. */
ssize_t readv(int fd, const struct iovec *iovec, int count)
{
    anima_meter *meter = meter_of(fd);
    if (!meter || count < 1)
        return real_readv.readv(fd, iovec, count);
    return meter->ahead_start < meter->ahead_end ? read_ahead(meter, *iovec)
                                                 : read_socket(meter, *iovec);
}

#else

int anima_meter_start_listener(nng_listener listener)
{
    return nng_listener_start(listener, 0);
}

anima_meter *anima_meter_claim(nng_pipe pipe, void (*notify)(void *context), void *context)
{
    (void)pipe, (void)notify, (void)context;
    return NULL;
}

void anima_meter_release(anima_meter *meter)
{
    (void)meter;
}

anima_meter_reading anima_meter_read(anima_meter *meter)
{
    (void)meter;
    return (anima_meter_reading){0};
}

void anima_meter_set(anima_meter *meter, anima_meter_setting setting)
{
    (void)meter, (void)setting;
}

#endif
