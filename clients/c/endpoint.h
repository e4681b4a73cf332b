/* Where a client connects, and as whom. */
#ifndef ANIMA_CLIENT_ENDPOINT_H
#define ANIMA_CLIENT_ENDPOINT_H

#include "clients/c/anima_client.h"
#include "core/base/arena.h"

enum { ANIMA_MAX_ADDRESSES = 16 };

typedef struct {
    const char *addresses[ANIMA_MAX_ADDRESSES]; /* nodes of one cluster, each with its scheme */
    size_t address_count;
    const char *url;             /* all the addresses with commas between, for error messages */
    const char *token, *ca_file; /* each may be NULL */
    anima_arena arena;           /* owns the strings; free it when done */
} anima_endpoint;

/* Fills a zeroed endpoint with copies of the texts. `url` has commas between its addresses, and
 * NULL stands for the default. */
bool anima_endpoint_read(anima_endpoint *to, const char *url, const char *token,
                         const char *ca_file, anima_client_error *err);

bool anima_url_has_tls(const char *url);

#endif
