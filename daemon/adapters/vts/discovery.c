/* Sends the discovery broadcast every two seconds. */
#include "daemon/adapters/vts/discovery.h"
#include "daemon/platform/log.h"
#include "daemon/platform/udp.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

#define MESSAGE_TYPE "VTubeStudioAPIStateBroadcast"
#define WHOLE_NETWORK "255.255.255.255"
#ifdef __linux__
#define THIS_MACHINE "127.255.255.255" /* reaches every plugin that shares the port */
#else
#define THIS_MACHINE "127.0.0.1"
#endif

enum { DISCOVERY_PORT = 47779, INTERVAL_MS = 2000 };

typedef struct vts_discovery {
    uv_timer_t timer;
    uv_udp_t *socket;
    anima_socket_address to;
    unsigned api_port;
    char instance_id[VTS_ID_BYTES];
    bool failing; /* the last send failed, and that has been logged */
} vts_discovery;

static void announce(uv_timer_t *timer)
{
    vts_discovery *discovery = timer->data;
    anima_out data = {0}, message = {0};
    anima_out_object(&data, NULL);
    anima_out_bool(&data, "active", true);
    anima_out_integer(&data, "port", discovery->api_port);
    anima_out_text(&data, "instanceID", discovery->instance_id);
    anima_out_text(&data, "windowTitle", "Anima");
    int failure =
        anima_vts_write_message(&message, MESSAGE_TYPE, MESSAGE_TYPE, "", &data)
            ? anima_udp_send(discovery->socket, &discovery->to, message.bytes, message.size)
            : UV_ENOMEM;
    if (failure && !discovery->failing) {
        char to[ANIMA_URL_BYTES];
        anima_udp_format(&discovery->to, to);
        anima_log(ANIMA_LOG_WARNING, "vts: discovery cannot send to %s: %s", to,
                  uv_strerror(failure));
    }
    discovery->failing = failure != 0;
    anima_out_free(&data);
    anima_out_free(&message);
}

anima_status anima_vts_start_discovery(anima_vts *vts, uv_loop_t *loop, anima_error *err)
{
    vts_discovery *discovery = vts->discovery = calloc(1, sizeof *discovery);
    if (!discovery)
        return anima_no_memory(err);
    uv_timer_init(loop, &discovery->timer);
    discovery->timer.data = discovery;
    anima_socket_address from = anima_listener_address(vts->listener);
    discovery->api_port = anima_socket_port(&from);

    const char *to = vts->config->vts_discovery;
    if (strcmp(to, "on") == 0)
        to = anima_udp_is_loopback(&from) ? THIS_MACHINE : WHOLE_NETWORK;
    ANIMA_TRY(anima_udp_parse_target(to, DISCOVERY_PORT, &discovery->to, err));
    if (from.any.sa_family != discovery->to.any.sa_family)
        from = (anima_socket_address){.any.sa_family = discovery->to.any.sa_family};
    *(from.any.sa_family == AF_INET ? &from.ipv4.sin_port : &from.ipv6.sin6_port) = 0;
    ANIMA_TRY(anima_udp_open(loop, &from, &discovery->socket, err));
    uv_udp_set_broadcast(discovery->socket, true); /* if this fails, sending says why */

    unsigned char random[VTS_ID_BYTES / 2];
    randombytes_buf(random, sizeof random);
    sodium_bin2hex(discovery->instance_id, VTS_ID_BYTES, random, sizeof random);
    uv_timer_start(&discovery->timer, announce, 0, INTERVAL_MS);
    return ANIMA_OK;
}

void anima_vts_stop_discovery(vts_discovery *discovery)
{
    if (!discovery)
        return;
    anima_udp_close(discovery->socket);
    uv_close((uv_handle_t *)&discovery->timer, NULL);
}
