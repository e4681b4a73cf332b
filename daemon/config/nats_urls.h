/* The NATS servers of a cluster: URLs with commas between. */
#ifndef ANIMA_DAEMON_CONFIG_NATS_URLS_H
#define ANIMA_DAEMON_CONFIG_NATS_URLS_H

#include "core/base/error.h"

#include <stdbool.h>

enum { ANIMA_MAX_NATS_URLS = 16, ANIMA_NATS_URLS_BYTES = 4096 };

typedef struct {
    const char *each[ANIMA_MAX_NATS_URLS]; /* these point into `text` */
    size_t count;
    bool tls; /* some URL asks for TLS */
    char text[ANIMA_NATS_URLS_BYTES];
    char shown[ANIMA_NATS_URLS_BYTES]; /* the whole list, without users, passwords or tokens */
} anima_nats_urls;

/* Errors never repeat the text, which may hold a password. */
anima_status anima_nats_urls_parse(const char *text, anima_nats_urls *urls, anima_error *err);

#endif
