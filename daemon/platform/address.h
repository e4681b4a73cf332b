/* Network addresses: as users write them, and as sockets take them. */
#ifndef ANIMA_DAEMON_PLATFORM_ADDRESS_H
#define ANIMA_DAEMON_PLATFORM_ADDRESS_H

#include "core/base/error.h"

#include <stdbool.h>
#include <uv.h>

enum { ANIMA_HOST_BYTES = 256, ANIMA_URL_BYTES = ANIMA_HOST_BYTES + 32 };

/* The characters of HOST:PORT in lower case. */
#define ANIMA_AUTHORITY_BYTES "abcdefghijklmnopqrstuvwxyz0123456789.-_[]:"

typedef struct {
    char host[ANIMA_HOST_BYTES]; /* as written, so an IPv6 address keeps its brackets */
    unsigned port;               /* 0 lets the system pick */
    bool tls;
} anima_address;

/* Parses HOST:PORT. */
anima_status anima_address_parse(const char *text, anima_address *address, anima_error *err);

/* Parses tcp://HOST:PORT or tls+tcp://HOST:PORT. */
anima_status anima_address_parse_url(const char *url, anima_address *address, anima_error *err);

/* Whether only this machine can reach the address. No name but "localhost" counts as loopback. */
bool anima_address_is_loopback(const anima_address *address);

/* An IP address and a port. When zeroed, it stands for no address. */
typedef union {
    struct sockaddr any;
    struct sockaddr_in ipv4;
    struct sockaddr_in6 ipv6;
} anima_socket_address;

/* Converts a host that is an IP address, `localhost` or `*`, and never looks up a name. Returns 0
 * or libuv's error. */
int anima_address_to_ip(const anima_address *address, anima_socket_address *ip);

unsigned anima_socket_port(const anima_socket_address *address);

#endif
