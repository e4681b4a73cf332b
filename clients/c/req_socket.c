/* Speaks NNG's REQ protocol over a byte stream, with one read and one write under way at a time. */
#include "clients/c/req_socket.h"

#include "core/base/bytes.h"
#include "protocol/json_out.h"

#include <nng/supplemental/util/platform.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_REPLY_BYTES = 256 << 20,
    FIRST_REDIAL_MS = 50,
    LAST_REDIAL_MS = 400,
    GREETING_MS = 10000,
};

/* Each side greets with its protocol. Then a message is its size, the number of its request, and
 * its body. Over IPC a mark comes first. */
enum { GREETING_BYTES = 8, SIZE_BYTES = 8, REQUEST_BYTES = 4, IPC_MARK = 1 };
static const char REQ_GREETING[GREETING_BYTES] = {0, 'S', 'P', 0, 0, 0x30, 0, 0};
static const char REP_GREETING[GREETING_BYTES] = {0, 'S', 'P', 0, 0, 0x31, 0, 0};

/* What the inward operation is doing. Once ENDING, neither operation begins anything more. */
typedef enum { RESTING, DIALLING, GREETING, READING_HEAD, READING_BODY, ENDING } phase;

struct anima_req_socket {
    anima_req_callbacks user;
    nng_stream_dialer *dialer;
    size_t mark_bytes;
    nng_aio *inward, *outward;

    nng_mtx *lock; /* guards all that follows */
    phase phase;
    nng_stream *stream;
    bool reading, writing; /* on the stream, which must outlive both */
    bool closing, distrusts;
    nng_duration redial_ms;

    uint8_t head[1 + SIZE_BYTES + REQUEST_BYTES]; /* or the greeting */
    nng_msg *body;
    nng_iov unread; /* the part of `head` or `body` that is still to be read */

    anima_out leaving, queued;
    size_t written; /* bytes of `leaving` */
    unsigned queued_count;
};

/* Connections ---------------------------------------------------------------------------------- */

static bool is_admitted(const anima_req_socket *sock)
{
    return sock->phase == READING_HEAD || sock->phase == READING_BODY;
}

static void dial(anima_req_socket *sock)
{
    sock->phase = DIALLING;
    nng_stream_dialer_dial(sock->dialer, sock->inward);
}

/* Waits a random time before redialling, so that a daemon's clients do not all return at once. */
static void rest(anima_req_socket *sock)
{
    sock->phase = RESTING;
    if (sock->closing)
        return;
    nng_aio_set_timeout(sock->inward, NNG_DURATION_INFINITE);
    nng_sleep_aio((nng_duration)(nng_random() % (uint32_t)sock->redial_ms), sock->inward);
    sock->redial_ms = 2 * sock->redial_ms < LAST_REDIAL_MS ? 2 * sock->redial_ms : LAST_REDIAL_MS;
}

/* Closing the stream completes what is under way on it. Each such completion calls this again. */
static void end_connection(anima_req_socket *sock)
{
    if (!sock->stream)
        return;
    if (is_admitted(sock))
        sock->user.on_end(sock->user.context);
    if (sock->phase != ENDING)
        nng_stream_close(sock->stream);
    sock->phase = ENDING;
    if (sock->reading || sock->writing)
        return;
    nng_stream_free(sock->stream);
    nng_msg_free(sock->body);
    anima_out_free(&sock->leaving);
    anima_out_free(&sock->queued);
    sock->stream = NULL;
    sock->body = NULL;
    sock->written = sock->queued_count = 0;
    rest(sock);
}

/* The bytes that a transfer has moved, or 0 if the connection is over. */
static size_t bytes_moved(anima_req_socket *sock, nng_aio *transfer)
{
    int failure = nng_aio_result(transfer);
    sock->distrusts |= failure == NNG_EPEERAUTH || failure == NNG_ECRYPTO;
    return failure || sock->phase == ENDING ? 0 : nng_aio_count(transfer);
}

/* Writing -------------------------------------------------------------------------------------- */

static void write_more(anima_req_socket *sock)
{
    if (sock->written == sock->leaving.size) {
        anima_out_free(&sock->leaving);
        sock->leaving = sock->queued;
        sock->queued = (anima_out){0};
        sock->written = sock->queued_count = 0;
    }
    sock->writing = sock->written < sock->leaving.size;
    if (!sock->writing)
        return;
    nng_iov unwritten = {sock->leaving.bytes + sock->written, sock->leaving.size - sock->written};
    nng_aio_set_iov(sock->outward, 1, &unwritten);
    nng_stream_send(sock->stream, sock->outward);
}

static void on_outward(void *context)
{
    anima_req_socket *sock = context;
    nng_mtx_lock(sock->lock);
    size_t moved = bytes_moved(sock, sock->outward);
    sock->writing = false;
    sock->written += moved;
    if (moved > 0)
        write_more(sock);
    else
        end_connection(sock);
    nng_mtx_unlock(sock->lock);
}

static void append_big_endian(anima_out *out, uint64_t number, size_t bytes)
{
    char text[sizeof number];
    for (size_t i = bytes; i > 0; number >>= 8)
        text[--i] = (char)number;
    anima_out_raw(out, text, bytes);
}

static bool enqueue(anima_req_socket *sock, uint32_t request, const char *bytes, size_t size)
{
    if (sock->queued_count == ANIMA_QUEUED_MESSAGES)
        return false;
    append_big_endian(&sock->queued, IPC_MARK, sock->mark_bytes);
    append_big_endian(&sock->queued, REQUEST_BYTES + size, SIZE_BYTES);
    append_big_endian(&sock->queued, request, REQUEST_BYTES);
    anima_out_raw(&sock->queued, bytes, size);
    if (sock->queued.failed) {
        end_connection(sock);
        return false;
    }
    sock->queued_count++;
    if (!sock->writing)
        write_more(sock);
    return true;
}

bool anima_req_socket_send(anima_req_socket *sock, uint32_t request, const char *bytes, size_t size)
{
    nng_mtx_lock(sock->lock);
    bool taken = !is_admitted(sock) || enqueue(sock, request, bytes, size);
    nng_mtx_unlock(sock->lock);
    return taken;
}

/* Reading. Each step returns false to end the connection --------------------------------------- */

static void expect_head(anima_req_socket *sock)
{
    sock->phase = READING_HEAD;
    sock->unread = (nng_iov){sock->head, sock->mark_bytes + SIZE_BYTES + REQUEST_BYTES};
}

static bool take_greeting(anima_req_socket *sock)
{
    if (memcmp(sock->head, REP_GREETING, GREETING_BYTES) != 0 ||
        !sock->user.admit(sock->user.context, sock))
        return false;
    sock->redial_ms = FIRST_REDIAL_MS;
    nng_aio_set_timeout(sock->inward, NNG_DURATION_INFINITE);
    expect_head(sock);
    return true;
}

static bool take_head(anima_req_socket *sock)
{
    uint64_t size = anima_big_endian(sock->head + sock->mark_bytes, SIZE_BYTES);
    if ((sock->mark_bytes && sock->head[0] != IPC_MARK) || size < REQUEST_BYTES ||
        size > MAX_REPLY_BYTES || nng_msg_alloc(&sock->body, (size_t)size - REQUEST_BYTES) != 0)
        return false;
    sock->phase = READING_BODY;
    sock->unread = (nng_iov){nng_msg_body(sock->body), nng_msg_len(sock->body)};
    return true;
}

static void take_body(anima_req_socket *sock)
{
    uint64_t request = anima_big_endian(sock->head + sock->mark_bytes + SIZE_BYTES, REQUEST_BYTES);
    sock->user.on_reply(sock->user.context, (uint32_t)request, sock->body);
    sock->body = NULL;
    expect_head(sock);
}

static bool take_piece(anima_req_socket *sock)
{
    size_t moved = bytes_moved(sock, sock->inward);
    if (moved == 0)
        return false;
    sock->unread = (nng_iov){(char *)sock->unread.iov_buf + moved, sock->unread.iov_len - moved};
    while (sock->unread.iov_len == 0) {
        if (sock->phase == READING_BODY)
            take_body(sock);
        else if (!(sock->phase == GREETING ? take_greeting(sock) : take_head(sock)))
            return false;
    }
    return true;
}

static bool greet(anima_req_socket *sock)
{
    sock->stream = nng_aio_get_output(sock->inward, 0);
    sock->phase = GREETING;
    anima_out_raw(&sock->queued, REQ_GREETING, GREETING_BYTES);
    if (sock->closing || sock->queued.failed)
        return false;
    write_more(sock);
    sock->unread = (nng_iov){sock->head, GREETING_BYTES};
    nng_aio_set_timeout(sock->inward, GREETING_MS);
    return true;
}

static void on_inward(void *context)
{
    anima_req_socket *sock = context;
    nng_mtx_lock(sock->lock);
    sock->reading = false;
    if (sock->phase == RESTING) {
        if (!sock->closing)
            dial(sock);
    } else if (sock->phase == DIALLING && nng_aio_result(sock->inward) != 0) {
        rest(sock);
    } else if (sock->phase == DIALLING ? greet(sock) : take_piece(sock)) {
        sock->reading = true;
        nng_aio_set_iov(sock->inward, 1, &sock->unread);
        nng_stream_recv(sock->stream, sock->inward);
    } else {
        end_connection(sock);
    }
    nng_mtx_unlock(sock->lock);
}

/* Opening and closing -------------------------------------------------------------------------- */

static int make_dialer(anima_req_socket *sock, const nng_url *url)
{
    const char *scheme = url->u_scheme;
    if (!strstr(scheme, "tcp")) {
        sock->mark_bytes = 1;
        bool is_websocket = strncmp(scheme, "ws", strlen("ws")) == 0;
        return is_websocket ? NNG_ENOTSUP : nng_stream_dialer_alloc_url(&sock->dialer, url);
    }
    if ((*url->u_path && strcmp(url->u_path, "/") != 0) || url->u_userinfo || url->u_query ||
        url->u_fragment)
        return NNG_EADDRINVAL;
    int failed = nng_stream_dialer_alloc_url(&sock->dialer, url);
    return failed ? failed : nng_stream_dialer_set_bool(sock->dialer, NNG_OPT_TCP_NODELAY, true);
}

int anima_req_socket_open(const char *address, const anima_req_callbacks *user,
                          anima_req_socket **sock)
{
    anima_req_socket *made = *sock = calloc(1, sizeof *made);
    if (!made)
        return NNG_ENOMEM;
    made->user = *user;
    made->redial_ms = FIRST_REDIAL_MS;
    nng_url *url = NULL;
    int failed = nng_mtx_alloc(&made->lock);
    failed = failed ? failed : nng_aio_alloc(&made->inward, on_inward, made);
    failed = failed ? failed : nng_aio_alloc(&made->outward, on_outward, made);
    failed = failed ? failed : nng_url_parse(&url, address);
    failed = failed ? failed : make_dialer(made, url);
    if (url)
        nng_url_free(url);
    return failed;
}

nng_stream_dialer *anima_req_socket_dialer(const anima_req_socket *sock)
{
    return sock->dialer;
}

void anima_req_socket_start(anima_req_socket *sock)
{
    nng_mtx_lock(sock->lock);
    dial(sock);
    nng_mtx_unlock(sock->lock);
}

/* A dialer's lock is destroyed by whichever thread lets go of it last. NNG orders that by an atomic
 * count, which ThreadSanitizer cannot see inside a library that was built without it. */
static void release_dialer(void (*step)(nng_stream_dialer *), nng_stream_dialer *dialer)
{
#ifdef __SANITIZE_THREAD__
    void AnnotateIgnoreReadsBegin(const char *file, int line);
    void AnnotateIgnoreReadsEnd(const char *file, int line);
    AnnotateIgnoreReadsBegin(__FILE__, __LINE__);
    step(dialer);
    AnnotateIgnoreReadsEnd(__FILE__, __LINE__);
#else
    step(dialer);
#endif
}

static void stop(anima_req_socket *sock)
{
    nng_mtx_lock(sock->lock);
    sock->closing = true;
    if (sock->phase == RESTING)
        nng_aio_cancel(sock->inward);
    release_dialer(nng_stream_dialer_close, sock->dialer);
    end_connection(sock);
    nng_mtx_unlock(sock->lock);
    nng_aio_wait(sock->inward);
    nng_aio_wait(sock->outward);
}

void anima_req_socket_close(anima_req_socket *sock)
{
    if (!sock)
        return;
    if (sock->dialer)
        stop(sock);
    nng_aio_free(sock->inward);
    nng_aio_free(sock->outward);
    release_dialer(nng_stream_dialer_free, sock->dialer);
    if (sock->lock)
        nng_mtx_free(sock->lock);
    free(sock);
}

void anima_req_socket_hang_up(anima_req_socket *sock)
{
    nng_mtx_lock(sock->lock);
    end_connection(sock);
    nng_mtx_unlock(sock->lock);
}

bool anima_req_socket_distrusts(anima_req_socket *sock)
{
    nng_mtx_lock(sock->lock);
    bool distrusts = sock->distrusts;
    nng_mtx_unlock(sock->lock);
    return distrusts;
}
