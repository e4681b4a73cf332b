/* Parses addresses and converts them for sockets. */
#include "daemon/platform/address.h"

#include "core/import/path.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum { MAX_PORT = 65535, LOOPBACK_NETWORK = 127 };

static size_t host_length(const char *text)
{
    if (*text != '[')
        return *text == '*' ? 1 : strspn(text, DIGITS LETTERS ".-_");
    size_t inside = strspn(text + 1, DIGITS LETTERS ".:%");
    return text[1 + inside] == ']' ? inside + 2 : 0;
}

anima_status anima_address_parse(const char *text, anima_address *address, anima_error *err)
{
    size_t length = host_length(text);
    if (length == 0 || length >= ANIMA_HOST_BYTES || text[length] != ':')
        return anima_fail(err, ANIMA_BAD_VALUE, "\"%s\" is not HOST:PORT, such as 127.0.0.1:7770",
                          text);
    const char *port = text + length + 1;
    unsigned long number = strtoul(port, NULL, 10);
    if (!*port || port[strspn(port, DIGITS)] || number > MAX_PORT)
        return anima_fail(err, ANIMA_BAD_VALUE, "the port \"%s\" is not a number from 0 to %d",
                          port, MAX_PORT);
    snprintf(address->host, sizeof address->host, "%.*s", (int)length, text);
    address->port = (unsigned)number;
    address->tls = false;
    return ANIMA_OK;
}

anima_status anima_address_parse_url(const char *url, anima_address *address, anima_error *err)
{
    static const char tcp[] = "tcp://", tls[] = "tls+tcp://", ipc[] = "ipc://";
    if (strncmp(url, tcp, sizeof tcp - 1) == 0)
        return anima_address_parse(url + sizeof tcp - 1, address, err);
    if (strncmp(url, tls, sizeof tls - 1) == 0) {
        ANIMA_TRY(anima_address_parse(url + sizeof tls - 1, address, err));
        address->tls = true;
        return ANIMA_OK;
    }
    if (strncmp(url, ipc, sizeof ipc - 1) == 0)
        return anima_fail(
            err, ANIMA_BAD_VALUE,
            "ipc:// is not offered, because in NNG 1.5 a client that hangs up at once "
            "stops such a listener for good; use tcp://127.0.0.1:PORT");
    return anima_fail(err, ANIMA_BAD_VALUE,
                      "\"%s\" is not a TCP URL, such as tcp://127.0.0.1:7770, or off", url);
}

bool anima_address_is_loopback(const anima_address *address)
{
    unsigned char ipv4[4];
    return anima_same_but_case(address->host, "localhost") || strcmp(address->host, "[::1]") == 0 ||
           (uv_inet_pton(AF_INET, address->host, ipv4) == 0 && ipv4[0] == LOOPBACK_NETWORK);
}

int anima_address_to_ip(const anima_address *address, anima_socket_address *ip)
{
    const char *host = address->host;
    *ip = (anima_socket_address){0};
    if (*host == '[') {
        char bare[ANIMA_HOST_BYTES];
        snprintf(bare, sizeof bare, "%.*s", (int)strlen(host) - 2, host + 1);
        return uv_ip6_addr(bare, (int)address->port, &ip->ipv6);
    }
    const char *digits = anima_same_but_case(host, "localhost") ? "127.0.0.1"
                         : *host == '*'                         ? "0.0.0.0"
                                                                : host;
    return uv_ip4_addr(digits, (int)address->port, &ip->ipv4);
}

unsigned anima_socket_port(const anima_socket_address *address)
{
    return ntohs(address->any.sa_family == AF_INET ? address->ipv4.sin_port
                                                   : address->ipv6.sin6_port);
}
