/* Usage: renderers nng|ws PORT RENDERERS AVATARS EACH SECONDS
 *
 * Plays many renderers, each on a connection of its own and each pulling a binary stream of EACH of
 * the avatars a0 to a<AVATARS - 1> at the tick rate. It speaks NNG's or WebSocket's wire format
 * itself and decodes only the heads of messages, to leave the machine to the daemon.
 * Prints one JSON object about the SECONDS that follow a warm-up. */
#include "protocol/codec/decoder.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

enum { LENGTH_BYTES = 8, REQUEST_ID_BYTES = 4, PULLS_IN_FLIGHT = 2, WARM_UP_SECONDS = 1 };
enum { REQUEST_BYTES = 4096, INBOX_BYTES = 1 << 18, READY_AT_ONCE = 1024 };

typedef struct {
    int socket;
    bool websocket;
    uint64_t stream;
    size_t held;
    uint8_t *inbox;
} renderer;

typedef struct {
    uint64_t messages, bytes;
    int64_t tick;
} totals;

static void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "renderers: %s\n", what);
    exit(1);
}

static double seconds_now(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static void send_request(const renderer *self, const char *json)
{
    uint8_t message[LENGTH_BYTES + REQUEST_ID_BYTES + REQUEST_BYTES];
    size_t size = strlen(json);
    const uint32_t nng[] = {0, htonl((uint32_t)(REQUEST_ID_BYTES + size)), htonl(0x80000001)};
    /* Text, masked with zeros. */
    const uint8_t brief[6] = {0x81, (uint8_t)(0x80 | size)};
    const uint8_t lengthy[8] = {0x81, 0xFE, (uint8_t)(size >> 8), (uint8_t)size};
    size_t head = !self->websocket ? sizeof nng : (size < 126 ? sizeof brief : sizeof lengthy);
    memcpy(message, !self->websocket ? (const void *)nng : (size < 126 ? brief : lengthy), head);
    memcpy(message + head, json, size + 1);
    require(write(self->socket, message, head + size) == (ssize_t)(head + size),
            "cannot send a request");
}

static void pull(const renderer *self, uint64_t after)
{
    char json[REQUEST_BYTES];
    snprintf(json, sizeof json,
             "{\"id\":1,\"method\":\"stream.next\",\"params\":{\"stream\":%" PRIu64
             ",\"after\":%" PRIu64 ",\"chain\":true}}",
             self->stream, after);
    send_request(self, json);
}

static void receive(renderer *self)
{
    ssize_t got = read(self->socket, self->inbox + self->held, INBOX_BYTES - 1 - self->held);
    require(got > 0, "a connection closed, or a message is too large");
    self->held += (size_t)got;
}

/* The bytes before the body of the first message in the inbox, once two of them are there. */
static size_t framing_of(const renderer *self)
{
    if (!self->websocket)
        return LENGTH_BYTES + REQUEST_ID_BYTES;
    return self->inbox[1] < 126 ? 2 : (self->inbox[1] == 126 ? 4 : 10);
}

/* The size, with its framing, of the first message in the inbox; 0 until all of it is there. */
static size_t whole_message(const renderer *self)
{
    if (self->held < 2 || self->held < framing_of(self))
        return 0;
    size_t end = self->websocket ? framing_of(self) : LENGTH_BYTES, size = 0;
    for (size_t i = !self->websocket ? 0 : (end == 2 ? 1 : 2); i < end; i++)
        size = size << 8 | self->inbox[i];
    return self->held >= end + size ? end + size : 0;
}

static void greet(renderer *self, long port)
{
    char greeting[REQUEST_BYTES] = {0, 'S', 'P', 0, 0, 0x30, 0, 0};
    ssize_t size = 8;
    if (self->websocket)
        size = snprintf(greeting, sizeof greeting,
                        "GET /ws HTTP/1.1\r\nHost: 127.0.0.1:%ld\r\nUpgrade: websocket\r\n"
                        "Connection: Upgrade\r\nSec-WebSocket-Version: 13\r\n"
                        "Sec-WebSocket-Key: AAAAAAAAAAAAAAAAAAAAAA==\r\n\r\n",
                        port);
    require(write(self->socket, greeting, (size_t)size) == size, "cannot greet");
    while (self->websocket ? !strstr((const char *)self->inbox, "\r\n\r\n") : self->held < 8)
        receive(self);
    memset(self->inbox, 0, self->held);
    self->held = 0;
}

static void dial(renderer *self, long port)
{
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)port),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};

    self->inbox = calloc(INBOX_BYTES, 1);
    self->socket = socket(AF_INET, SOCK_STREAM, 0);
    require(self->inbox && self->socket >= 0 &&
                connect(self->socket, (struct sockaddr *)&address, sizeof address) == 0 &&
                setsockopt(self->socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0,
            "cannot connect");
    greet(self, port);
}

static void open_stream(renderer *self, long first, long each, long avatars)
{
    char json[REQUEST_BYTES];
    int size = snprintf(
        json, sizeof json,
        "{\"id\":1,\"method\":\"stream.open\",\"params\":{\"format\":\"binary\",\"avatars\":");
    for (long i = 0; i < each; i++)
        size += snprintf(json + size, sizeof json - (size_t)size, "%c\"a%ld\"%s", i ? ',' : '[',
                         (first + i) % avatars, i + 1 == each ? "]}}" : "");
    send_request(self, json);
    while (!whole_message(self))
        receive(self);
    const char *reply = (const char *)self->inbox + framing_of(self);
    const char *id = strstr(reply, "\"stream\":");
    require(id, reply);
    self->stream = strtoull(strchr(id, ':') + 1, NULL, 10);
    self->held = 0;
}

static void take_messages(renderer *self, totals *total)
{
    receive(self);
    for (size_t size; (size = whole_message(self));) {
        size_t framing = framing_of(self);
        anima_message_head head;
        anima_error err;
        require(anima_decode_head(self->inbox + framing, size - framing, &head, &err) == ANIMA_OK,
                "a pull was refused");
        total->messages++;
        total->bytes += size;
        total->tick = head.tick > total->tick ? head.tick : total->tick;
        pull(self, head.seq);
        self->held -= size;
        memmove(self->inbox, self->inbox + size, self->held);
    }
}

static void run_for(double seconds, int poller, totals *total)
{
    struct epoll_event ready[READY_AT_ONCE];
    for (double end = seconds_now() + seconds; seconds_now() < end;) {
        int count = epoll_wait(poller, ready, READY_AT_ONCE, 100);
        for (int i = 0; i < count; i++)
            take_messages(ready[i].data.ptr, total);
    }
}

int main(int argc, char **argv)
{
    require(argc == 7, "usage: renderers nng|ws PORT RENDERERS AVATARS EACH SECONDS");
    bool websocket = strcmp(*++argv, "ws") == 0;
    long port = strtol(argv[1], NULL, 10), count = strtol(argv[2], NULL, 10);
    long avatars = strtol(argv[3], NULL, 10), each = strtol(argv[4], NULL, 10);
    double seconds = strtod(argv[5], NULL);
    require(count > 0 && avatars > 0 && each > 0 && each <= 100, "a count is out of range");
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});

    renderer *all = calloc((size_t)count, sizeof *all);
    int poller = epoll_create1(0);
    require(all && poller >= 0, "out of memory");
    for (long i = 0; i < count; i++) {
        all[i].websocket = websocket;
        dial(&all[i], port);
        open_stream(&all[i], i * each, each, avatars);
        struct epoll_event readable = {.events = EPOLLIN, .data.ptr = &all[i]};
        require(epoll_ctl(poller, EPOLL_CTL_ADD, all[i].socket, &readable) == 0, "cannot poll");
    }
    for (long i = 0; i < count * PULLS_IN_FLIGHT; i++)
        pull(&all[i % count], 0);

    totals total = {0};
    run_for(WARM_UP_SECONDS, poller, &total);
    totals before = total;
    run_for(seconds, poller, &total);
    printf("{\"messages\":%" PRIu64 ",\"bytes\":%" PRIu64 ",\"ticks\":%" PRId64 "}\n",
           total.messages - before.messages, total.bytes - before.bytes, total.tick - before.tick);
    for (long i = 0; i < count; i++)
        free(all[i].inbox);
    free(all);
    return 0;
}
