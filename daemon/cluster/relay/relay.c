/* Runs the replicator on the event loop, and sends its messages over the bus. */
#include "daemon/cluster/relay/relay.h"

#include "daemon/cluster/relay/replicator.h"
#include "daemon/platform/log.h"

#include <math.h>
#include <stdlib.h>

/* Streams wait for other nodes' poses for this long after a tick, or for half a tick if less. */
#define GRACE_MS 5.0

struct anima_relay {
    anima_replicator *replicator;
    anima_bus *bus;
    uv_prepare_t before_wait;
    uv_timer_t grace;
    uint64_t grace_ms;
    unsigned open_handles;
    bool warned;
};

static void send_message(void *context, anima_node_id to, anima_direction direction,
                         const char *bytes, size_t size)
{
    const anima_relay *relay = context;
    anima_bus_kind kind = direction == ANIMA_TO_OWNER ? ANIMA_BUS_TO_OWNER : ANIMA_BUS_TO_RELAY;
    /* the receiver notices a lost message */
    (void)anima_bus_send(relay->bus, to, kind, bytes, size);
}

static void receive(anima_relay *relay, anima_node_id from, anima_direction direction,
                    const char *bytes, size_t size)
{
    anima_error err;
    if (anima_replicator_receive(relay->replicator, from, direction, bytes, size, &err) !=
            ANIMA_OK &&
        !relay->warned) {
        relay->warned = true;
        anima_log(ANIMA_LOG_WARNING, "cannot relay another node's message: %s", err.message);
    }
    if (!anima_replicator_is_waiting(relay->replicator))
        uv_timer_stop(&relay->grace);
}

static void read_as_owner(void *relay, anima_node_id from, const char *bytes, size_t size)
{
    receive(relay, from, ANIMA_TO_OWNER, bytes, size);
}

static void read_as_relay(void *relay, anima_node_id from, const char *bytes, size_t size)
{
    receive(relay, from, ANIMA_TO_RELAY, bytes, size);
}

static void before_wait(uv_prepare_t *handle)
{
    anima_relay_flush(handle->data);
}

static void end_grace(uv_timer_t *timer)
{
    const anima_relay *relay = timer->data;
    anima_replicator_stop_waiting(relay->replicator);
}

anima_status anima_relay_start(uv_loop_t *loop, anima_service *service, const anima_map *map,
                               anima_bus *bus, anima_relay **relay, anima_error *err)
{
    anima_relay *made = calloc(1, sizeof *made);
    if (!made || !(made->replicator = anima_replicator_new(
                       service, map, &(anima_relay_sender){made, send_message}))) {
        free(made);
        return anima_no_memory(err);
    }
    double tick_ms = 1000 / anima_world_settings(anima_service_world(service))->rate;
    made->grace_ms = (uint64_t)ceil(fmin(GRACE_MS, tick_ms / 2));
    made->bus = bus;
    uv_prepare_init(loop, &made->before_wait);
    uv_timer_init(loop, &made->grace);
    made->before_wait.data = made->grace.data = made;
    made->open_handles = 2;
    uv_prepare_start(&made->before_wait, before_wait);
    anima_bus_listen(bus, ANIMA_BUS_TO_OWNER, read_as_owner, made);
    anima_bus_listen(bus, ANIMA_BUS_TO_RELAY, read_as_relay, made);
    *relay = made;
    return ANIMA_OK;
}

static void on_closed(uv_handle_t *handle)
{
    anima_relay *relay = handle->data;
    if (--relay->open_handles == 0)
        free(relay);
}

void anima_relay_stop(anima_relay *relay)
{
    if (!relay)
        return;
    anima_bus_listen(relay->bus, ANIMA_BUS_TO_OWNER, NULL, NULL);
    anima_bus_listen(relay->bus, ANIMA_BUS_TO_RELAY, NULL, NULL);
    anima_replicator_free(relay->replicator);
    uv_close((uv_handle_t *)&relay->before_wait, on_closed);
    uv_close((uv_handle_t *)&relay->grace, on_closed);
}

void anima_relay_on_node(anima_relay *relay, anima_node_id node, bool present)
{
    anima_replicator_on_node(relay->replicator, node, present);
}

void anima_relay_on_listing(anima_relay *relay, const char *name)
{
    anima_replicator_on_listing(relay->replicator, name);
}

void anima_relay_after_ticks(anima_relay *relay)
{
    if (!anima_replicator_is_waiting(relay->replicator))
        return;
    uv_update_time(relay->grace.loop);
    uv_timer_start(&relay->grace, end_grace, relay->grace_ms, 0);
}

void anima_relay_flush(anima_relay *relay)
{
    anima_replicator_flush(relay->replicator);
}

void anima_relay_write_status(const anima_relay *relay, anima_out *out)
{
    anima_replicator_counts counts = anima_replicator_count(relay->replicator);
    anima_out_integer(out, "mirrored", counts.mirrored);
    anima_out_integer(out, "exported", counts.exported);
    anima_out_integer(out, "poses_sent", (int64_t)counts.poses_sent);
    anima_out_integer(out, "poses_received", (int64_t)counts.poses_received);
    anima_out_integer(out, "letters_sent", (int64_t)counts.messages_sent);
    anima_out_integer(out, "letters_received", (int64_t)counts.messages_received);
    anima_out_integer(out, "bytes_sent", (int64_t)counts.bytes_sent);
    anima_out_integer(out, "bytes_received", (int64_t)counts.bytes_received);
    anima_out_integer(out, "event_bytes", (int64_t)counts.event_bytes);
    anima_out_integer(out, "restarts", (int64_t)counts.restarts);
}
