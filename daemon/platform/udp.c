/* Parses, compares and opens UDP addresses. */
#include "daemon/platform/udp.h"

#include "core/base/digest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

anima_status anima_udp_parse(const char *text, unsigned usual_port, anima_socket_address *address,
                             anima_error *err)
{
    char whole[ANIMA_URL_BYTES];
    const char *colon = strrchr(text, ':');
    if (!colon || strchr(colon, ']')) {
        snprintf(whole, sizeof whole, "%s:%u", text, usual_port);
        text = whole;
    }
    anima_address parsed;
    ANIMA_TRY(anima_address_parse(text, &parsed, err));
    if (anima_address_to_ip(&parsed, address) != 0)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "\"%s\" must start with an IP address, such as 192.168.1.20", text);
    return ANIMA_OK;
}

anima_status anima_udp_parse_target(const char *text, unsigned usual_port,
                                    anima_socket_address *address, anima_error *err)
{
    ANIMA_TRY(anima_udp_parse(text, usual_port, address, err));
    bool anywhere = address->any.sa_family == AF_INET
                        ? address->ipv4.sin_addr.s_addr == INADDR_ANY
                        : IN6_IS_ADDR_UNSPECIFIED(&address->ipv6.sin6_addr);
    if (anywhere || anima_socket_port(address) == 0)
        return anima_fail(err, ANIMA_BAD_VALUE, "\"%s\" must be one host, and a port above 0",
                          text);
    return ANIMA_OK;
}

void anima_udp_format(const anima_socket_address *address, char text[ANIMA_URL_BYTES])
{
    char host[INET6_ADDRSTRLEN] = "";
    bool is_ipv4 = address->any.sa_family == AF_INET;
    uv_ip_name(&address->any, host, sizeof host);
    snprintf(text, ANIMA_URL_BYTES, "%s%s%s:%u", is_ipv4 ? "" : "[", host, is_ipv4 ? "" : "]",
             anima_socket_port(address));
}

bool anima_udp_is_loopback(const anima_socket_address *address)
{
    return address->any.sa_family == AF_INET
               ? ntohl(address->ipv4.sin_addr.s_addr) >> 24 == INADDR_LOOPBACK >> 24
               : IN6_IS_ADDR_LOOPBACK(&address->ipv6.sin6_addr);
}

bool anima_udp_same_host(const anima_socket_address *address, const struct sockaddr *other)
{
    if (address->any.sa_family != other->sa_family)
        return false;
    if (other->sa_family == AF_INET)
        return address->ipv4.sin_addr.s_addr ==
               ((const struct sockaddr_in *)other)->sin_addr.s_addr;
    return memcmp(&address->ipv6.sin6_addr, &((const struct sockaddr_in6 *)other)->sin6_addr,
                  sizeof(struct in6_addr)) == 0;
}

static void on_closed(uv_handle_t *socket)
{
    free(socket);
}

void anima_udp_close(uv_udp_t *socket)
{
    if (socket)
        uv_close((uv_handle_t *)socket, on_closed);
}

uint64_t anima_udp_digest(const struct sockaddr *address)
{
    const anima_socket_address *known = (const anima_socket_address *)address;
    unsigned port = anima_socket_port(known);
    if (address->sa_family == AF_INET6)
        return anima_digest(port, &known->ipv6.sin6_addr, sizeof known->ipv6.sin6_addr);
    return anima_digest(port, &known->ipv4.sin_addr, sizeof known->ipv4.sin_addr);
}

anima_status anima_udp_open(uv_loop_t *loop, anima_socket_address *address, uv_udp_t **socket,
                            anima_error *err)
{
    uv_udp_t *made = malloc(sizeof *made);
    if (!made || uv_udp_init(loop, made) != 0) {
        free(made);
        return anima_no_memory(err);
    }
    int size = sizeof *address, failure = uv_udp_bind(made, &address->any, 0);
    if (!failure)
        failure = uv_udp_getsockname(made, &address->any, &size);
    if (!failure) {
        *socket = made;
        return ANIMA_OK;
    }
    anima_udp_close(made);
    char text[ANIMA_URL_BYTES];
    anima_udp_format(address, text);
    return anima_fail(err, ANIMA_IO, "cannot listen on UDP %s: %s", text, uv_strerror(failure));
}

int anima_udp_send(uv_udp_t *socket, const anima_socket_address *to, const void *bytes, size_t size)
{
    uv_buf_t buffer = uv_buf_init((char *)bytes, (unsigned)size);
    int sent = uv_udp_try_send(socket, &buffer, 1, &to->any);
    return sent < 0 ? sent : 0;
}
