#include "clients/c/wire.h"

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

struct anima_archive {
    anima_wire_user user;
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
    nng_iov unread; /* the part of one of those that is still to come */

    anima_out leaving, queued;
    size_t written; /* of what is leaving */
    unsigned queued_count;
};

/* Connections ---------------------------------------------------------------------------------- */

static bool is_admitted(const anima_archive *wire)
{
    return wire->phase == READING_HEAD || wire->phase == READING_BODY;
}

static void dial(anima_archive *wire)
{
    wire->phase = DIALLING;
    nng_stream_dialer_dial(wire->dialer, wire->inward);
}

/* For a random time, so that a daemon's clients do not all come back at once. */
static void rest(anima_archive *wire)
{
    wire->phase = RESTING;
    if (wire->closing)
        return;
    nng_aio_set_timeout(wire->inward, NNG_DURATION_INFINITE);
    nng_sleep_aio((nng_duration)(nng_random() % (uint32_t)wire->redial_ms), wire->inward);
    wire->redial_ms = 2 * wire->redial_ms < LAST_REDIAL_MS ? 2 * wire->redial_ms : LAST_REDIAL_MS;
}

/* Closing the stream completes what is under way on it. Each such completion calls this again. */
static void end_connection(anima_archive *wire)
{
    if (!wire->stream)
        return;
    if (is_admitted(wire))
        wire->user.on_end(wire->user.context);
    if (wire->phase != ENDING)
        nng_stream_close(wire->stream);
    wire->phase = ENDING;
    if (wire->reading || wire->writing)
        return;
    nng_stream_free(wire->stream);
    nng_msg_free(wire->body);
    anima_out_free(&wire->leaving);
    anima_out_free(&wire->queued);
    wire->stream = NULL;
    wire->body = NULL;
    wire->written = wire->queued_count = 0;
    rest(wire);
}

/* The bytes that a transfer has moved, or 0 if the connection is over. */
static size_t bytes_moved(anima_archive *wire, nng_aio *transfer)
{
    int failure = nng_aio_result(transfer);
    wire->distrusts |= failure == NNG_EPEERAUTH || failure == NNG_ECRYPTO;
    return failure || wire->phase == ENDING ? 0 : nng_aio_count(transfer);
}

/* Writing -------------------------------------------------------------------------------------- */

static void write_more(anima_archive *wire)
{
    if (wire->written == wire->leaving.size) {
        anima_out_free(&wire->leaving);
        wire->leaving = wire->queued;
        wire->queued = (anima_out){0};
        wire->written = wire->queued_count = 0;
    }
    wire->writing = wire->written < wire->leaving.size;
    if (!wire->writing)
        return;
    nng_iov unwritten = {wire->leaving.bytes + wire->written, wire->leaving.size - wire->written};
    nng_aio_set_iov(wire->outward, 1, &unwritten);
    nng_stream_send(wire->stream, wire->outward);
}

static void on_outward(void *context)
{
    anima_archive *wire = context;
    nng_mtx_lock(wire->lock);
    size_t moved = bytes_moved(wire, wire->outward);
    wire->writing = false;
    wire->written += moved;
    if (moved > 0)
        write_more(wire);
    else
        end_connection(wire);
    nng_mtx_unlock(wire->lock);
}

static void append_big_endian(anima_out *out, uint64_t number, size_t bytes)
{
    char text[sizeof number];
    for (size_t i = bytes; i > 0; number >>= 8)
        text[--i] = (char)number;
    anima_out_raw(out, text, bytes);
}

static bool enqueue(anima_archive *wire, uint32_t request, const char *bytes, size_t size)
{
    if (wire->queued_count == ANIMA_QUEUED_MESSAGES)
        return false;
    append_big_endian(&wire->queued, IPC_MARK, wire->mark_bytes);
    append_big_endian(&wire->queued, REQUEST_BYTES + size, SIZE_BYTES);
    append_big_endian(&wire->queued, request, REQUEST_BYTES);
    anima_out_raw(&wire->queued, bytes, size);
    if (wire->queued.failed) {
        end_connection(wire);
        return false;
    }
    wire->queued_count++;
    if (!wire->writing)
        write_more(wire);
    return true;
}

bool anima_wire_send(anima_archive *wire, uint32_t request, const char *bytes, size_t size)
{
    nng_mtx_lock(wire->lock);
    bool taken = !is_admitted(wire) || enqueue(wire, request, bytes, size);
    nng_mtx_unlock(wire->lock);
    return taken;
}

/* Reading. Each step returns false to end the connection ----------------------------------------
 */

static uint64_t big_endian(const uint8_t *at, size_t bytes)
{
    uint64_t number = 0;
    for (size_t i = 0; i < bytes; i++)
        number = number << 8 | at[i];
    return number;
}

static void expect_head(anima_archive *wire)
{
    wire->phase = READING_HEAD;
    wire->unread = (nng_iov){wire->head, wire->mark_bytes + SIZE_BYTES + REQUEST_BYTES};
}

static bool take_greeting(anima_archive *wire)
{
    if (memcmp(wire->head, REP_GREETING, GREETING_BYTES) != 0 ||
        !wire->user.admit(wire->user.context, wire))
        return false;
    wire->redial_ms = FIRST_REDIAL_MS;
    nng_aio_set_timeout(wire->inward, NNG_DURATION_INFINITE);
    expect_head(wire);
    return true;
}

static bool take_head(anima_archive *wire)
{
    uint64_t size = big_endian(wire->head + wire->mark_bytes, SIZE_BYTES);
    if ((wire->mark_bytes && wire->head[0] != IPC_MARK) || size < REQUEST_BYTES ||
        size > MAX_REPLY_BYTES || nng_msg_alloc(&wire->body, (size_t)size - REQUEST_BYTES) != 0)
        return false;
    wire->phase = READING_BODY;
    wire->unread = (nng_iov){nng_msg_body(wire->body), nng_msg_len(wire->body)};
    return true;
}

static void take_body(anima_archive *wire)
{
    uint64_t request = big_endian(wire->head + wire->mark_bytes + SIZE_BYTES, REQUEST_BYTES);
    wire->user.on_reply(wire->user.context, (uint32_t)request, wire->body);
    wire->body = NULL;
    expect_head(wire);
}

static bool take_piece(anima_archive *wire)
{
    size_t moved = bytes_moved(wire, wire->inward);
    if (moved == 0)
        return false;
    wire->unread = (nng_iov){(char *)wire->unread.iov_buf + moved, wire->unread.iov_len - moved};
    while (wire->unread.iov_len == 0) {
        if (wire->phase == READING_BODY)
            take_body(wire);
        else if (!(wire->phase == GREETING ? take_greeting(wire) : take_head(wire)))
            return false;
    }
    return true;
}

static bool greet(anima_archive *wire)
{
    wire->stream = nng_aio_get_output(wire->inward, 0);
    wire->phase = GREETING;
    anima_out_raw(&wire->queued, REQ_GREETING, GREETING_BYTES);
    if (wire->closing || wire->queued.failed)
        return false;
    write_more(wire);
    wire->unread = (nng_iov){wire->head, GREETING_BYTES};
    nng_aio_set_timeout(wire->inward, GREETING_MS);
    return true;
}

static void on_inward(void *context)
{
    anima_archive *wire = context;
    nng_mtx_lock(wire->lock);
    wire->reading = false;
    if (wire->phase == RESTING) {
        if (!wire->closing)
            dial(wire);
    } else if (wire->phase == DIALLING && nng_aio_result(wire->inward) != 0) {
        rest(wire);
    } else if (wire->phase == DIALLING ? greet(wire) : take_piece(wire)) {
        wire->reading = true;
        nng_aio_set_iov(wire->inward, 1, &wire->unread);
        nng_stream_recv(wire->stream, wire->inward);
    } else {
        end_connection(wire);
    }
    nng_mtx_unlock(wire->lock);
}

/* Opening and closing -------------------------------------------------------------------------- */

static int make_dialer(anima_archive *wire, const nng_url *url)
{
    const char *scheme = url->u_scheme;
    if (!strstr(scheme, "tcp")) {
        wire->mark_bytes = 1;
        bool is_websocket = strncmp(scheme, "ws", strlen("ws")) == 0;
        return is_websocket ? NNG_ENOTSUP : nng_stream_dialer_alloc_url(&wire->dialer, url);
    }
    if ((*url->u_path && strcmp(url->u_path, "/") != 0) || url->u_userinfo || url->u_query ||
        url->u_fragment)
        return NNG_EADDRINVAL;
    int failed = nng_stream_dialer_alloc_url(&wire->dialer, url);
    return failed ? failed : nng_stream_dialer_set_bool(wire->dialer, NNG_OPT_TCP_NODELAY, true);
}

int anima_wire_open(const char *address, const anima_wire_user *user, anima_archive **wire)
{
    anima_archive *made = *wire = calloc(1, sizeof *made);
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

nng_stream_dialer *anima_wire_dialer(const anima_archive *wire)
{
    return wire->dialer;
}

void anima_wire_start(anima_archive *wire)
{
    nng_mtx_lock(wire->lock);
    dial(wire);
    nng_mtx_unlock(wire->lock);
}

/* A dialer's lock is destroyed by whichever thread lets go of it last. NNG orders that by an atomic
 * count, which ThreadSanitizer cannot see inside a library that was built without it. */
static void let_go(void (*step)(nng_stream_dialer *), nng_stream_dialer *dialer)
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

static void stop(anima_archive *wire)
{
    nng_mtx_lock(wire->lock);
    wire->closing = true;
    if (wire->phase == RESTING)
        nng_aio_cancel(wire->inward);
    let_go(nng_stream_dialer_close, wire->dialer);
    end_connection(wire);
    nng_mtx_unlock(wire->lock);
    nng_aio_wait(wire->inward);
    nng_aio_wait(wire->outward);
}

void anima_wire_close(anima_archive *wire)
{
    if (!wire)
        return;
    if (wire->dialer)
        stop(wire);
    nng_aio_free(wire->inward);
    nng_aio_free(wire->outward);
    let_go(nng_stream_dialer_free, wire->dialer);
    if (wire->lock)
        nng_mtx_free(wire->lock);
    free(wire);
}

void anima_wire_hang_up(anima_archive *wire)
{
    nng_mtx_lock(wire->lock);
    end_connection(wire);
    nng_mtx_unlock(wire->lock);
}

bool anima_wire_distrusts(anima_archive *wire)
{
    nng_mtx_lock(wire->lock);
    bool distrusts = wire->distrusts;
    nng_mtx_unlock(wire->lock);
    return distrusts;
}
