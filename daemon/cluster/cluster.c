/* Drives a node from the daemon's libuv loop: its clock, its turns, and the calls that wait. */
#include "daemon/cluster/internal.h"
#include "daemon/cluster/nats/driver.h"
#include "daemon/config/nats_urls.h"
#include "daemon/platform/activity.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

/* The context of the node's clock. */
typedef struct {
    uv_idle_t turn;
    uv_timer_t upkeep;
    anima_nats_driver nats;
} loop_handles;

static void on_turn(uv_idle_t *handle)
{
    ANIMA_ACTIVITY("the cluster's work");
    uv_idle_stop(handle);
    anima_node_turn(handle->data);
}

static void on_upkeep(uv_timer_t *timer)
{
    ANIMA_ACTIVITY("the cluster's upkeep");
    anima_node_upkeep(timer->data);
}

static void request_turn(void *context)
{
    loop_handles *handles = context;
    if (!uv_is_closing((uv_handle_t *)&handles->turn))
        uv_idle_start(&handles->turn, on_turn);
}

static void stop(void *context)
{
    const loop_handles *handles = context;
    uv_stop(handles->turn.loop);
}

static anima_status open_node(const anima_cluster_host *host, anima_cluster **cluster,
                              anima_error *err)
{
    anima_node_id id = 0;
    if (sodium_init() < 0)
        return anima_fail(err, ANIMA_IO, "libsodium would not start");
    while (id >> ANIMA_CONNECTION_BITS == 0)
        randombytes_buf(&id, sizeof id);
    loop_handles *handles = calloc(1, sizeof *handles);
    anima_clock clock = {handles, anima_system_now, request_turn, stop, anima_system_random};
    *cluster = handles ? anima_node_new(host, &clock, id) : NULL;
    if (!*cluster) {
        free(handles);
        return anima_no_memory(err);
    }
    uv_idle_init(host->loop, &handles->turn);
    uv_timer_init(host->loop, &handles->upkeep);
    handles->turn.data = handles->upkeep.data = *cluster;
    uv_timer_start(&handles->upkeep, on_upkeep, ANIMA_UPKEEP_MS, ANIMA_UPKEEP_MS);
    ANIMA_TRY(anima_node_open(*cluster, err));
    return anima_nats_driver_open(&handles->nats, anima_node_connection(*cluster), host->loop,
                                  host->config, err);
}

static anima_status join(const anima_cluster_host *host, anima_cluster **cluster, anima_error *err)
{
    ANIMA_TRY(open_node(host, cluster, err));
    for (bool joined = false; !joined;) {
        if (*host->interrupted)
            return anima_fail(err, ANIMA_UNAVAILABLE, "interrupted");
        uv_run(host->loop, UV_RUN_ONCE);
        ANIMA_TRY(anima_node_poll_join(*cluster, &joined, err));
    }
    return ANIMA_OK;
}

anima_status anima_cluster_join(const anima_cluster_host *host, anima_cluster **cluster,
                                anima_error *err)
{
    anima_nats_urls urls;
    ANIMA_TRY(anima_nats_urls_parse(host->config->cluster, &urls, err));
    if (join(host, cluster, err) != ANIMA_OK)
        return anima_error_within(err, "%s", urls.shown);
    anima_log(ANIMA_LOG_INFO, "joined cluster \"%s\" at %s as node \"%s\"",
              host->config->cluster_name, urls.shown, host->config->node);
    return ANIMA_OK;
}

static bool may_wait(const anima_cluster *cluster)
{
    return !*cluster->host.interrupted && cluster->member.fatal.code == ANIMA_OK;
}

void anima_cluster_settle(anima_cluster *cluster)
{
    if (!cluster)
        return;
    uint64_t deadline = uv_hrtime() + anima_nanoseconds(cluster->host.config->join_timeout);
    while (!anima_node_is_settled(cluster) && may_wait(cluster) && uv_hrtime() < deadline)
        uv_run(cluster->host.loop, UV_RUN_ONCE);
}

void anima_cluster_start(anima_cluster *cluster)
{
    anima_node_start(cluster);
    anima_cluster_settle(cluster);
}

/* A listener on every address is advertised under the machine's host name. */
static void write_address(char address[ANIMA_NODE_ADDRESS_BYTES], const char *url)
{
    static const char *const everywhere[] = {"://*:", "://0.0.0.0:", "://[::]:"};
    char host[UV_MAXHOSTNAMESIZE];
    snprintf(address, ANIMA_NODE_ADDRESS_BYTES, "%s", url ? url : "");
    for (size_t i = 0; url && i < ANIMA_COUNT(everywhere); i++) {
        const char *found = strstr(url, everywhere[i]);
        if (found && uv_os_gethostname(host, &(size_t){sizeof host}) == 0)
            snprintf(address, ANIMA_NODE_ADDRESS_BYTES, "%.*s://%s:%s", (int)(found - url), url,
                     host, found + strlen(everywhere[i]));
    }
}

void anima_cluster_advertise(anima_cluster *cluster, const char *control, const char *http)
{
    if (!cluster)
        return;
    write_address(cluster->member.control, control);
    write_address(cluster->member.http, http);
    anima_lease_refresh(&cluster->member);
    anima_cluster_settle(cluster);
}

void anima_cluster_leave(anima_cluster *cluster)
{
    while (cluster && !anima_node_poll_leave(cluster) && may_wait(cluster))
        uv_run(cluster->host.loop, UV_RUN_ONCE);
}

void anima_cluster_close(anima_cluster *cluster)
{
    if (!cluster)
        return;
    loop_handles *handles = cluster->member.clock.context;
    uv_close((uv_handle_t *)&handles->turn, NULL);
    uv_close((uv_handle_t *)&handles->upkeep, NULL);
    anima_node_close(cluster);
    anima_nats_driver_close(&handles->nats);
}

void anima_cluster_free(anima_cluster *cluster)
{
    if (!cluster)
        return;
    free(cluster->member.clock.context);
    anima_node_free(cluster);
}
