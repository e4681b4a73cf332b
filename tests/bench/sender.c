/* Usage: sender bare SOCKETS BYTES RATE
 *        sender nats SUBJECTS BYTES RATE PORT
 *
 * Sends messages of BYTES, RATE times a second, until it is ended or its peer leaves.
 * With `bare` it is the least that any server could do: it prints a port, accepts SOCKETS
 * connections there, and calls send() once for each, with a WebSocket frame made beforehand.
 * With `nats` it publishes to the subjects 0 to SUBJECTS - 1 of the NATS server at PORT. */
#include "tests/bench/loopback.h"

#include <string.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS = 1000000000, FRAME_HEAD_BYTES = 4, PUB_LINE_BYTES = 64 };

_Noreturn static void send_at_rate(const int *sockets, long count, const void *bytes, size_t size,
                                   long rate)
{
    struct timespec due;
    clock_gettime(CLOCK_MONOTONIC, &due);
    for (;;) {
        for (long i = 0; i < count; i++)
            send_whole(sockets[i], bytes, size);
        due.tv_nsec += NANOSECONDS / rate;
        due.tv_sec += due.tv_nsec / NANOSECONDS;
        due.tv_nsec %= NANOSECONDS;
        clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &due, NULL);
    }
}

static int listen_and_print_port(void)
{
    struct sockaddr_in address = loopback_address(0);
    socklen_t size = sizeof address;
    int listener = socket(AF_INET, SOCK_STREAM, 0);
    require(listener >= 0 && bind(listener, (struct sockaddr *)&address, size) == 0 &&
                listen(listener, SOMAXCONN) == 0 &&
                getsockname(listener, (struct sockaddr *)&address, &size) == 0,
            "cannot listen");
    printf("port=%d\n", ntohs(address.sin_port));
    fflush(stdout);
    return listener;
}

_Noreturn static void send_bare(long count, size_t size, long rate)
{
    int *sockets = calloc((size_t)count, sizeof *sockets);
    uint8_t *frame = calloc(FRAME_HEAD_BYTES + size, 1);
    require(sockets && frame && size <= UINT16_MAX, "the messages are too many or too large");
    bool brief = size < 126;
    const uint8_t head[] = {0x82, brief ? (uint8_t)size : 126, (uint8_t)(size >> 8), (uint8_t)size};
    memcpy(frame, head, sizeof head);

    int listener = listen_and_print_port();
    for (long i = 0; i < count; i++)
        sockets[i] = without_delay(accept(listener, NULL, NULL));
    send_at_rate(sockets, count, frame, (brief ? 2 : FRAME_HEAD_BYTES) + size, rate);
}

_Noreturn static void publish(long subjects, size_t size, long rate, long port)
{
    char *all = calloc((size_t)subjects, PUB_LINE_BYTES + size), *end = all;
    require(all, "out of memory");
    for (long i = 0; i < subjects; i++) {
        end += snprintf(end, PUB_LINE_BYTES, "PUB %ld %zu\r\n", i, size) + (long)size;
        *end++ = '\r';
        *end++ = '\n';
    }
    int server = dial(port);
    send_whole(server, NATS_GREETING, strlen(NATS_GREETING));
    send_at_rate(&server, 1, all, (size_t)(end - all), rate);
}

int main(int argc, char **argv)
{
    bool bare = argc == 5 && strcmp(argv[1], "bare") == 0;
    require(bare || (argc == 6 && strcmp(argv[1], "nats") == 0),
            "usage: sender bare SOCKETS BYTES RATE, or sender nats SUBJECTS BYTES RATE PORT");
    long count = count_from(argv[2]), size = count_from(argv[3]), rate = count_from(argv[4]);
    allow_many_sockets();
    if (bare)
        send_bare(count, (size_t)size, rate);
    publish(count, (size_t)size, rate, count_from(argv[5]));
}
