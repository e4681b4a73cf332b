/* Keeps other sites' pages out. A browser lets any page send requests to this machine, but says
 * truthfully where the page came from (Origin) and which name it asked for (Host). */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_ORIGIN_POLICY_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_ORIGIN_POLICY_H

#include "daemon/config/config.h"
#include "daemon/platform/address.h"

typedef struct {
    const char *scheme;         /* "http" or "https" */
    anima_address address;      /* the listener's, with its real port */
    anima_texts hosts, origins; /* patterns for what is allowed besides that address */
} anima_origin_policy;

/* Pass NULL for a header that the request lacks. That is allowed, since a browser always sends both
 * on a request that another site could misuse. */
anima_status anima_origin_policy_check(const anima_origin_policy *policy, const char *host,
                                       const char *origin, anima_error *err);

#endif
