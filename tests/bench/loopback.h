/* What the programs that make load have in common. Any failure ends the program. */
#ifndef ANIMA_TESTS_BENCH_LOOPBACK_H
#define ANIMA_TESTS_BENCH_LOOPBACK_H

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>

#define NATS_GREETING "CONNECT {\"verbose\":false}\r\n"

static inline void require(bool holds, const char *what)
{
    if (holds)
        return;
    fprintf(stderr, "%s\n", what);
    exit(1);
}

static inline long count_from(const char *argument)
{
    long count = strtol(argument, NULL, 10);
    require(count > 0, "each number must be above 0");
    return count;
}

static inline void allow_many_sockets(void)
{
    struct rlimit files;
    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
}

static inline struct sockaddr_in loopback_address(long port)
{
    return (struct sockaddr_in){.sin_family = AF_INET,
                                .sin_port = htons((uint16_t)port),
                                .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
}

static inline int without_delay(int connection)
{
    require(setsockopt(connection, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int)) == 0,
            "cannot open a connection");
    return connection;
}

static inline int dial(long port)
{
    struct sockaddr_in address = loopback_address(port);
    int connection = without_delay(socket(AF_INET, SOCK_STREAM, 0));
    require(connect(connection, (struct sockaddr *)&address, sizeof address) == 0,
            "cannot connect");
    return connection;
}

static inline void send_whole(int connection, const void *bytes, size_t size)
{
    require(send(connection, bytes, size, MSG_NOSIGNAL) == (ssize_t)size, "cannot send");
}

#endif
