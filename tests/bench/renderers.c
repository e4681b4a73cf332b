/* Usage: renderers credit|ws|nng|nats|bare PORT RENDERERS AVATARS EACH RATE
 *
 * Plays many renderers, each on a connection of its own, and each following EACH of the avatars a0
 * to a<AVATARS - 1> in a binary stream at RATE. It speaks the wire formats itself and decodes only
 * the heads of messages, to leave the machine to the server.
 *
 *   credit   Over WebSocket, granting credit as the JavaScript client does.
 *   ws, nng  With one pull for each message.
 *   nats     Subscribes to the subject that stands for its avatars; see sender.c.
 *   bare     Only reads WebSocket frames; see sender.c.
 *
 * It prints a line once all are connected. Then each line of input makes it print figures about the
 * time since the line before, and the end of the input ends it. */
#include "protocol/codec/decoder.h"
#include "tests/bench/loopback.h"

#include <inttypes.h>
#include <string.h>
#include <sys/epoll.h>
#include <time.h>
#include <unistd.h>

enum { NNG_LENGTH_BYTES = 8, NNG_HEAD_BYTES = 12, WS_PING = 0x89, WS_PONG = 0x8A };
enum { REQUEST_BYTES = 4096, MOST_EACH = 100, INBOX_BYTES = 1 << 20, READY_AT_ONCE = 1024 };
enum { PULLS_IN_FLIGHT = 2, SPARE_CREDIT_MS = 250 };

typedef enum { CREDIT, WS, NNG, NATS, BARE, MODE_COUNT } mode;
static const char *const MODE_NAMES[MODE_COUNT] = {"credit", "ws", "nng", "nats", "bare"};

typedef struct {
    int socket;
    uint32_t messages; /* since the last report */
    uint32_t used;     /* messages that came since the last pull */
    uint64_t stream;
    uint8_t *rest; /* the start of a message whose end has not come */
    size_t rest_size;
} renderer;

typedef struct {
    mode mode;
    long port, count, avatars, each, rate;
    uint32_t renewal; /* how many messages a pull asks for, after the first */
    renderer *all;
    uint64_t bytes; /* of messages without their framing, since the last report */
    double reported;
    uint8_t inbox[INBOX_BYTES]; /* one for all, so that it stays in the cache */
} load;

/* Where a message lies in the bytes that were read. */
typedef struct {
    size_t size; /* with its framing; 0 until that says how much it is */
    size_t body, body_size;
    bool control; /* it belongs to the transport, as a ping does */
} extent;

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static size_t big_endian(const uint8_t *bytes, size_t size)
{
    size_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << 8 | bytes[i];
    return value;
}

static extent nng_extent(const uint8_t *bytes, size_t held)
{
    if (held < NNG_HEAD_BYTES)
        return (extent){0};
    size_t size = NNG_LENGTH_BYTES + big_endian(bytes, NNG_LENGTH_BYTES);
    return (extent){size, NNG_HEAD_BYTES, size - NNG_HEAD_BYTES, false};
}

static extent websocket_extent(const uint8_t *bytes, size_t held)
{
    size_t head = held < 2 || bytes[1] < 126 ? 2 : (bytes[1] == 126 ? 4 : 10);
    if (held < head)
        return (extent){0};
    size_t size = head == 2 ? bytes[1] : big_endian(bytes + 2, head - 2);
    return (extent){head + size, head, size, bytes[0] == WS_PING};
}

/* A line, and after "MSG SUBJECT ID SIZE" a body and another line end. */
static extent nats_extent(const uint8_t *bytes, size_t held)
{
    const uint8_t *end = memchr(bytes, '\n', held);
    if (!end)
        return (extent){0};
    size_t line = (size_t)(end + 1 - bytes);
    if (bytes[0] != 'M')
        return (extent){line, .control = true};
    while (*end != ' ')
        end--;
    size_t size = strtoul((const char *)end, NULL, 10);
    return (extent){line + size + 2, line, size, false};
}

static extent extent_of(const load *l, const uint8_t *bytes, size_t held)
{
    if (l->mode == NATS)
        return nats_extent(bytes, held);
    return l->mode == NNG ? nng_extent(bytes, held) : websocket_extent(bytes, held);
}

static void send_request(const load *l, const renderer *r, const char *json, size_t size)
{
    uint8_t message[NNG_HEAD_BYTES + REQUEST_BYTES];
    const uint32_t nng[] = {0, htonl((uint32_t)(NNG_HEAD_BYTES - NNG_LENGTH_BYTES + size)),
                            htonl(0x80000001)};
    /* Text, masked with zeros. */
    const uint8_t brief[6] = {0x81, (uint8_t)(0x80 | size)};
    const uint8_t lengthy[8] = {0x81, 0xFE, (uint8_t)(size >> 8), (uint8_t)size};
    size_t head = l->mode == NNG ? sizeof nng : (size < 126 ? sizeof brief : sizeof lengthy);
    memcpy(message, l->mode == NNG ? (const void *)nng : (size < 126 ? brief : lengthy), head);
    memcpy(message + head, json, size);
    send_whole(r->socket, message, head + size);
}

static void pull(const load *l, const renderer *r, uint64_t after, uint32_t messages)
{
    char json[REQUEST_BYTES], credit[32] = "";
    if (l->mode == CREDIT)
        snprintf(credit, sizeof credit, ",\"credit\":%" PRIu32, messages);
    int size = snprintf(json, sizeof json,
                        "{\"id\":1,\"method\":\"stream.next\",\"params\":{\"stream\":%" PRIu64
                        ",\"after\":%" PRIu64 ",\"chain\":true%s}}",
                        r->stream, after, credit);
    send_request(l, r, json, (size_t)size);
}

/* Adds to the `held` bytes of the inbox, ends them with a NUL, and returns how many they are. */
static size_t receive(load *l, const renderer *r, size_t held)
{
    ssize_t got = recv(r->socket, l->inbox + held, INBOX_BYTES - 1 - held, 0);
    require(got > 0, "a connection closed, or a message is too large");
    held += (size_t)got;
    l->inbox[held] = 0;
    return held;
}

static void exchange_greetings(load *l, const renderer *r, const char *greeting, const char *end)
{
    send_whole(r->socket, greeting, strlen(greeting));
    size_t held = 0;
    do
        held = receive(l, r, held);
    while (!strstr((const char *)l->inbox, end));
}

static void greet(load *l, const renderer *r, long index)
{
    char text[REQUEST_BYTES];
    if (l->mode == NNG) {
        const uint8_t greeting[8] = {0, 'S', 'P', 0, 0, 0x30};
        send_whole(r->socket, greeting, sizeof greeting);
        for (size_t held = 0; held < sizeof greeting;)
            held = receive(l, r, held);
    } else if (l->mode == NATS) {
        snprintf(text, sizeof text, NATS_GREETING "SUB %ld 1\r\nPING\r\n",
                 index * l->each % l->avatars / l->each);
        exchange_greetings(l, r, text, "PONG\r\n");
    } else if (l->mode != BARE) {
        snprintf(text, sizeof text,
                 "GET /ws HTTP/1.1\r\nHost: 127.0.0.1:%ld\r\nUpgrade: websocket\r\n"
                 "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                 "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
                 l->port);
        exchange_greetings(l, r, text, "\r\n\r\n");
    }
}

static bool has_streams(const load *l)
{
    return l->mode != NATS && l->mode != BARE;
}

static void ask_for_stream(const load *l, const renderer *r, long index)
{
    char json[REQUEST_BYTES];
    int size = snprintf(json, sizeof json,
                        "{\"id\":1,\"method\":\"stream.open\","
                        "\"params\":{\"format\":\"binary\",\"rate\":%ld,\"avatars\":",
                        l->rate);
    for (long i = 0; i < l->each; i++)
        size += snprintf(json + size, sizeof json - (size_t)size, "%c\"a%ld\"%s", i ? ',' : '[',
                         (index * l->each + i) % l->avatars, i + 1 == l->each ? "]}}" : "");
    send_request(l, r, json, (size_t)size);
}

static void await_stream(load *l, renderer *r)
{
    extent message = {0};
    for (size_t held = 0; message.size == 0 || held < message.size;) {
        held = receive(l, r, held);
        message = extent_of(l, l->inbox, held);
    }
    const char *reply = (const char *)l->inbox + message.body;
    const char *id = strstr(reply, "\"stream\":");
    require(id, reply);
    require(l->mode != CREDIT || strstr(reply, "\"credit\":"), "the daemon offers no credit");
    r->stream = strtoull(strchr(id, ':') + 1, NULL, 10);
}

static void start_pulling(load *l)
{
    uint32_t spare = l->mode == CREDIT ? (uint32_t)(l->rate * SPARE_CREDIT_MS / 1000) : 0;
    l->renewal = spare > 0 ? (spare + 1) / 2 : 1;
    for (long i = 0; i < l->count; i++)
        ask_for_stream(l, &l->all[i], i);
    for (long i = 0; i < l->count; i++)
        await_stream(l, &l->all[i]);
    for (long i = 0; i < l->count; i++) {
        /* Real renderers start at different times, and so do not all renew in one tick. */
        uint32_t used = l->all[i].used = (uint32_t)i % l->renewal;
        for (int pulls = l->mode == CREDIT ? 1 : PULLS_IN_FLIGHT; pulls > 0; pulls--)
            pull(l, &l->all[i], 0, PULLS_IN_FLIGHT + spare - used);
    }
}

static void answer_ping(const renderer *r, const uint8_t *body, size_t size)
{
    uint8_t pong[6 + 125] = {WS_PONG, (uint8_t)(0x80 | size)};
    require(size <= 125, "a ping is too long");
    memcpy(pong + 6, body, size);
    send_whole(r->socket, pong, 6 + size);
}

static void take_message(load *l, renderer *r, const uint8_t *body, size_t size)
{
    r->messages++;
    l->bytes += size;
    if (!has_streams(l))
        return;
    anima_message_head head;
    anima_error err;
    require(anima_decode_head(body, size, &head, &err) == ANIMA_OK, (const char *)body);
    if (++r->used < l->renewal)
        return;
    pull(l, r, head.seq, r->used);
    r->used = 0;
}

static void keep_rest(renderer *r, const uint8_t *bytes, size_t size)
{
    free(r->rest);
    r->rest = NULL;
    r->rest_size = size;
    if (size == 0)
        return;
    r->rest = malloc(size);
    require(r->rest, "out of memory");
    memcpy(r->rest, bytes, size);
}

static void read_messages(load *l, renderer *r)
{
    if (r->rest)
        memcpy(l->inbox, r->rest, r->rest_size);
    size_t held = receive(l, r, r->rest_size);
    const uint8_t *next = l->inbox;
    for (;;) {
        extent message = extent_of(l, next, held);
        if (message.size == 0 || message.size > held)
            break;
        if (!message.control)
            take_message(l, r, next + message.body, message.body_size);
        else if (l->mode != NATS) /* which waits minutes for its pongs */
            answer_ping(r, next + message.body, message.body_size);
        next += message.size;
        held -= message.size;
    }
    keep_rest(r, next, held);
}

/* Rates are the messages a second of one renderer. */
static void report(load *l)
{
    double now = seconds_now(), seconds = now - l->reported, total = 0;
    uint32_t fewest = UINT32_MAX, most = 0;
    for (renderer *r = l->all; r < l->all + l->count; r++) {
        total += r->messages;
        fewest = r->messages < fewest ? r->messages : fewest;
        most = r->messages > most ? r->messages : most;
        r->messages = 0;
    }
    printf("rate=%f slowest=%f fastest=%f bytes=%f\n", total / (double)l->count / seconds,
           fewest / seconds, most / seconds, total > 0 ? (double)l->bytes / total : 0);
    fflush(stdout);
    l->bytes = 0;
    l->reported = now;
}

static void watch(int poller, int descriptor, renderer *r)
{
    struct epoll_event readable = {.events = EPOLLIN, .data.ptr = r};
    require(epoll_ctl(poller, EPOLL_CTL_ADD, descriptor, &readable) == 0, "cannot poll");
}

static void run_until_input_ends(load *l)
{
    int poller = epoll_create1(0);
    watch(poller, STDIN_FILENO, NULL);
    for (renderer *r = l->all; r < l->all + l->count; r++)
        watch(poller, r->socket, r);
    report(l);
    for (struct epoll_event ready[READY_AT_ONCE];;) {
        int count = epoll_wait(poller, ready, READY_AT_ONCE, -1);
        for (int i = 0; i < count; i++) {
            if (ready[i].data.ptr)
                read_messages(l, ready[i].data.ptr);
            else if (read(STDIN_FILENO, l->inbox, INBOX_BYTES) > 0)
                report(l);
            else
                return;
        }
    }
}

static mode mode_named(const char *name)
{
    mode found = 0;
    while (found < MODE_COUNT && strcmp(name, MODE_NAMES[found]) != 0)
        found++;
    require(found < MODE_COUNT, "there is no such mode");
    return found;
}

int main(int argc, char **argv)
{
    require(argc == 7, "usage: renderers credit|ws|nng|nats|bare PORT RENDERERS AVATARS EACH RATE");
    static load l;
    l.mode = mode_named(argv[1]);
    l.port = count_from(argv[2]);
    l.count = count_from(argv[3]);
    l.avatars = count_from(argv[4]);
    l.each = count_from(argv[5]);
    l.rate = count_from(argv[6]);
    l.all = calloc((size_t)l.count, sizeof *l.all);
    require(l.all && l.each <= MOST_EACH, "a count is too large");

    allow_many_sockets();
    for (long i = 0; i < l.count; i++) {
        l.all[i].socket = dial(l.port);
        greet(&l, &l.all[i], i);
    }
    if (has_streams(&l))
        start_pulling(&l);
    run_until_input_ends(&l);
    return 0;
}
