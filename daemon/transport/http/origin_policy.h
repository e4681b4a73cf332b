/* Keeps other sites' pages out. A browser lets any page send requests to this machine, but says
 * truthfully where the page came from (Origin) and which name it asked for (Host). */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_ORIGIN_POLICY_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_ORIGIN_POLICY_H

#include "daemon/config/config.h"
#include "daemon/platform/address.h"

typedef struct {
    const char *scheme;
    anima_address address;              /* that is listened on, with its real port */
    const anima_texts *hosts, *origins; /* patterns for those that are allowed as well */
    bool any_host; /* off loopback it may go by any name, and tokens keep other sites out */
} anima_origin_policy;

/* A header that the request lacks is NULL, and passes: no browser leaves it out where it counts. */
anima_status anima_origin_policy_check(const anima_origin_policy *guard, const char *host,
                                       const char *origin, anima_error *err);

/* Checks of the settings, which hold words with spaces between. */
anima_status anima_check_host_patterns(const char *words, anima_error *err);
anima_status anima_check_origin_patterns(const char *words, anima_error *err);

#endif
