/* UDP addresses and sockets. No name is ever looked up, since that could stall the loop. */
#ifndef ANIMA_DAEMON_PLATFORM_UDP_H
#define ANIMA_DAEMON_PLATFORM_UDP_H

#include "daemon/platform/address.h"

static inline bool anima_udp_is_set(const anima_socket_address *address)
{
    return address->any.sa_family != AF_UNSPEC;
}

/* Parses HOST:PORT, or HOST alone for `usual_port`. A host is an IP address, `localhost` or `*`. */
anima_status anima_udp_parse(const char *text, unsigned usual_port, anima_socket_address *address,
                             anima_error *err);

/* As anima_udp_parse, for an address to send to. The host must not be `*`, nor the port 0. */
anima_status anima_udp_parse_target(const char *text, unsigned usual_port,
                                    anima_socket_address *address, anima_error *err);

void anima_udp_format(const anima_socket_address *address, char text[ANIMA_URL_BYTES]);
bool anima_udp_is_loopback(const anima_socket_address *address);
bool anima_udp_same_host(const anima_socket_address *address, const struct sockaddr *other);

/* A hash of the host and port, to tell one sender from another. */
uint64_t anima_udp_digest(const struct sockaddr *address);

/* Binds a new socket, and puts its actual port in `address`. Errors name the address. */
anima_status anima_udp_open(uv_loop_t *loop, anima_socket_address *address, uv_udp_t **socket,
                            anima_error *err);

/* Releases the port at once, and frees the socket when the loop next runs. NULL is allowed. */
void anima_udp_close(uv_udp_t *socket);

/* Never waits or queues. Returns 0 or libuv's error. */
int anima_udp_send(uv_udp_t *socket, const anima_socket_address *to, const void *bytes,
                   size_t size);

#endif
