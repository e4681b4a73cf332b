/* The dynamic linker gives NNG this file's accept, epoll_ctl and readv in place of the C library's.
 * They pass straight on every call that is not about a metered listener or its connections.
 *
 * NNG adds each socket to its epoll set as soon as it has it, and removes it before it closes it,
 * so those two calls bound a meter's life. It makes one call at a time about each socket. */
#define _GNU_SOURCE /* NOLINT(bugprone-reserved-identifier): for RTLD_NEXT */

#include "daemon/platform/nng_meter.h"

#ifdef __linux__

#include "core/base/list.h"
#include "daemon/platform/nng_meter_internal.h"
#include "daemon/platform/scheduling.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/uio.h>

enum {
    MOST_DESCRIPTORS = 1 << 18, /* well above three listeners at the highest limits.connections */
    /* NNG passes each message between its threads several times. From this many sockets on, those
     * switches take most of the time, so its threads run as batch threads. With fewer, that would
     * gain little and would delay commands on a busy machine. */
    MANY_SOCKETS = 128,
};

static anima_meter *_Atomic by_descriptor[MOST_DESCRIPTORS];
static atomic_uint socket_count; /* of those that have meters */

typedef struct {
    bool is_metered, is_listener, tls;
    int descriptor; /* of a connection */
} new_socket;

/* The next socket that this thread adds to an epoll set, and the last listener that it added. */
static _Thread_local new_socket next_socket;
static _Thread_local int last_listener;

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

/* A meter's life ------------------------------------------------------------------------------- */

static void drop_reference(anima_meter *meter)
{
    if (--meter->references > 0)
        return;
    pthread_mutex_destroy(&meter->lock);
    free(meter);
}

static void remove_meter(anima_meter *meter)
{
    by_descriptor[meter->descriptor] = NULL;
    socket_count--;
    anima_handshake_abandon(meter);
    anima_turn_leave(meter);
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

/* Fails as epoll_ctl does, and NNG then closes the socket. */
static int add_meter(int poller, int descriptor, struct epoll_event *event, new_socket kind)
{
    anima_meter *meter = descriptor < MOST_DESCRIPTORS ? malloc(sizeof *meter) : NULL;
    if (meter) {
        *meter = (anima_meter){descriptor,
                               poller,
                               .in_tls_handshake = kind.tls,
                               .references = 1,
                               .lock = PTHREAD_MUTEX_INITIALIZER,
                               .setting = {ANIMA_METER_FIRST_BYTES}};
        by_descriptor[descriptor] = meter;
        socket_count++;
        if ((kind.is_listener || anima_handshake_begin(meter)) &&
            real_epoll_ctl.epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, event) == 0)
            return 0;
        remove_meter(meter);
    }
    errno = ENOMEM;
    return -1;
}

int anima_meter_start_listener(nng_listener listener, bool tls)
{
    next_socket = (new_socket){.is_metered = true, .is_listener = true, .tls = tls};
    int failure = nng_listener_start(listener, 0);
    next_socket.is_metered = false;
    /* NNG lets only 128 connections wait to be accepted. Any more would retry a second later. */
    if (!failure)
        listen(last_listener, SOMAXCONN);
    return failure;
}

anima_meter *anima_meter_claim(nng_pipe pipe, void (*notify)(void *context), void *context)
{
    anima_meter *meter = anima_handshake_finish(pipe);
    if (!meter)
        return NULL;
    meter->in_tls_handshake = false;
    anima_turn_leave(meter);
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

static bool is_stopped_while_locked(const anima_meter *meter)
{
    return meter->reading.wanted > 0 || meter->awaits_turn;
}

static void resume_while_locked(anima_meter *meter)
{
    if (!meter->withheld.events || is_stopped_while_locked(meter))
        return;
    real_epoll_ctl.epoll_ctl(meter->poller, EPOLL_CTL_MOD, meter->descriptor, &meter->withheld);
    meter->withheld.events = 0;
}

void anima_meter_await_turn(anima_meter *meter, bool awaits)
{
    pthread_mutex_lock(&meter->lock);
    meter->awaits_turn = awaits;
    resume_while_locked(meter);
    pthread_mutex_unlock(&meter->lock);
}

void anima_meter_set(anima_meter *meter, anima_meter_setting setting)
{
    if (!meter)
        return;
    pthread_mutex_lock(&meter->lock);
    meter->setting = setting;
    if (meter->reading.received < setting.limit)
        meter->reading.wanted = 0;
    resume_while_locked(meter);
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

static ssize_t try_again(void)
{
    errno = EAGAIN;
    return -1;
}

/* A handshake's turn lasts from one read until NNG asks for the next. Only a socket with input
 * takes one, so no client can keep it by falling silent. */
static bool may_handshake(anima_meter *meter, uint64_t room)
{
    if (!meter->in_tls_handshake)
        return true;
    anima_turn_end(meter);
    char byte;
    bool has_input = room > 0 && recv(meter->descriptor, &byte, 1, MSG_PEEK | MSG_DONTWAIT) > 0;
    bool may_read = !has_input || anima_turn_take(meter, ANIMA_TURN_HANDSHAKE);
    if (!meter->in_tls_handshake) /* another thread has claimed it meanwhile */
        anima_turn_leave(meter);
    return may_read;
}

static void note_end(anima_meter *meter)
{
    pthread_mutex_lock(&meter->lock);
    meter->reading.input_ended = true;
    pthread_mutex_unlock(&meter->lock);
}

/* After EAGAIN, NNG waits for epoll, which reports whatever has arrived meanwhile. So a read that
 * would most likely find nothing need not be made. */
static ssize_t read_socket(anima_meter *meter, struct iovec wanted)
{
    uint64_t room = meter->drained ? 0 : ask_for_room(meter, wanted.iov_len);
    meter->drained = false;
    if (!may_handshake(meter, room) || room == 0)
        return try_again();
    wanted.iov_len = smaller(room, wanted.iov_len);
    const struct iovec buffers[] = {
        wanted, {meter->ahead, smaller(room - wanted.iov_len, sizeof meter->ahead)}};
    ssize_t got = real_readv.readv(meter->descriptor, buffers, ANIMA_COUNT(buffers));
    if (got == 0 || (got < 0 && errno == ECONNRESET))
        note_end(meter);
    if (got == 0 && !anima_turn_take(meter, ANIMA_TURN_CLOSE))
        return try_again();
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
    if (is_stopped_while_locked(meter) && (event.events & EPOLLIN)) {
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
    const anima_meter *listener = meter_of(fd);
    if (listener && accepted >= 0)
        next_socket = (new_socket){
            .is_metered = true, .tls = listener->in_tls_handshake, .descriptor = accepted};
    return accepted;
}

int epoll_ctl(int epfd, int op, int fd, struct epoll_event *event)
{
    if (op == EPOLL_CTL_ADD && next_socket.is_metered &&
        (next_socket.is_listener || fd == next_socket.descriptor)) {
        next_socket.is_metered = false;
        if (next_socket.is_listener)
            last_listener = fd;
        return add_meter(epfd, fd, event, next_socket);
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
    anima_schedule_as_batch(socket_count >= MANY_SOCKETS); /* only NNG's threads get here */
    return meter->ahead_start < meter->ahead_end ? read_ahead(meter, *iovec)
                                                 : read_socket(meter, *iovec);
}

#else

int anima_meter_start_listener(nng_listener listener, bool tls)
{
    (void)tls;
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
