/* The client's members, which streams and animactl read for its addresses and token. */
#ifndef ANIMA_CLIENT_CLIENT_H
#define ANIMA_CLIENT_CLIENT_H

#include "clients/c/channel.h"

struct anima_client {
    anima_rpc_channel *channel;
    double timeout; /* seconds */
    anima_endpoint to;
};

#endif
