/* What the rest of the library knows of a client. */
#ifndef ANIMA_CLIENT_CLIENT_H
#define ANIMA_CLIENT_CLIENT_H

#include "clients/c/link.h"

struct anima_client {
    anima_link *link;
    double timeout; /* seconds */
    anima_endpoint to;
};

#endif
