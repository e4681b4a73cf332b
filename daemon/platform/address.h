/* Addresses to listen on. */
#ifndef ANIMA_DAEMON_PLATFORM_ADDRESS_H
#define ANIMA_DAEMON_PLATFORM_ADDRESS_H

#include "core/base/error.h"

#include <stdbool.h>

enum { ANIMA_HOST_BYTES = 256, ANIMA_URL_BYTES = ANIMA_HOST_BYTES + 32 };

typedef struct {
    char host[ANIMA_HOST_BYTES]; /* as written, so an IPv6 address keeps its brackets */
    unsigned port;               /* 0 lets the system pick */
    bool tls;
} anima_address;

/* HOST:PORT */
anima_status anima_address_parse(const char *text, anima_address *address, anima_error *err);

/* tcp://HOST:PORT or tls+tcp://HOST:PORT */
anima_status anima_address_parse_url(const char *url, anima_address *address, anima_error *err);

/* Whether only this machine can reach it. Names other than "localhost" are not looked up. */
bool anima_address_is_loopback(const anima_address *address);

#endif
