#include "daemon/cluster/relay.h"

#include <stdlib.h>

struct anima_relay {
    anima_service *service;
};

anima_status anima_relay_start(uv_loop_t *loop, anima_service *service, anima_post *post,
                               anima_relay **relay, anima_error *err)
{
    (void)loop, (void)post;
    *relay = malloc(sizeof **relay);
    if (!*relay)
        return anima_no_memory(err);
    (*relay)->service = service;
    return ANIMA_OK;
}

void anima_relay_stop(anima_relay *relay)
{
    free(relay);
}

void anima_relay_on_node(anima_relay *relay, anima_node_id node, bool present)
{
    (void)relay, (void)node, (void)present;
}

void anima_relay_on_listing(anima_relay *relay, const char *name)
{
    (void)relay, (void)name;
}

void anima_relay_after_ticks(anima_relay *relay)
{
    (void)relay;
}

void anima_relay_flush(anima_relay *relay)
{
    (void)relay;
}

void anima_relay_write_status(const anima_relay *relay, anima_out *out)
{
    (void)relay, (void)out;
}
