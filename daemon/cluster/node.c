/* Makes a node's modules, passes news from the lower ones to the higher, and runs their turns. */
#include "daemon/cluster/internal.h"
#include "daemon/cluster/membership/directory.h"

#include <stdlib.h>

/* A leaving node stops waiting for its avatars once none has moved for this long. */
#define LEAVING_TIMEOUT (2 * ANIMA_SECOND)

/* The modules' hooks -------------------------------------------------------------------------- */

static void on_active(void *context, const char *failure)
{
    const anima_cluster *cluster = context;
    if (cluster->member.active) {
        anima_commits_retry_now(cluster->commits);
        anima_orphans_search(cluster->ownership);
        anima_sweep_request(cluster->ownership);
    } else if (failure) {
        anima_commits_fail(cluster->commits, failure);
    }
    anima_router_wake_all(cluster->router);
}

static void on_link(void *context, bool connected)
{
    const anima_cluster *cluster = context;
    if (connected)
        anima_router_on_connect(cluster->router);
    else
        anima_router_on_node_gone(cluster->router, ANIMA_EVERY_NODE);
}

static void on_node(void *context, anima_node_id node, bool present)
{
    const anima_cluster *cluster = context;
    if (!present) {
        anima_router_on_node_gone(cluster->router, node);
        anima_sweep_request(cluster->ownership);
    }
    if (cluster->relay)
        anima_relay_on_node(cluster->relay, node, present);
}

static void on_nodes_changed(void *context)
{
    const anima_cluster *cluster = context;
    anima_orphans_search(cluster->ownership);
    anima_router_wake_all(cluster->router);
}

static void on_listing(void *context, const char *name)
{
    const anima_cluster *cluster = context;
    if (cluster->relay)
        anima_relay_on_listing(cluster->relay, name);
}

static void wake_requests(void *context, const char *name)
{
    const anima_cluster *cluster = context;
    anima_router_wake(cluster->router, name);
}

static void flush_relay(void *context)
{
    const anima_cluster *cluster = context;
    if (cluster->relay)
        anima_relay_flush(cluster->relay);
}

/* Joining ------------------------------------------------------------------------------------- */

anima_cluster *anima_node_new(const anima_cluster_host *host, const anima_clock *clock,
                              anima_node_id id)
{
    anima_cluster *cluster = malloc(sizeof *cluster);
    anima_member_hooks hooks = {cluster, on_active, on_link, on_node, on_nodes_changed};
    if (cluster)
        *cluster =
            (anima_cluster){*host, {host->config, host->service, *clock, hooks, {.self = id}}};
    return cluster;
}

anima_status anima_node_open(anima_cluster *cluster, anima_error *err)
{
    const anima_cluster_host *host = &cluster->host;
    anima_member *member = &cluster->member;
    anima_ownership_hooks hooks = {cluster, on_listing, wake_requests, flush_relay};
    anima_local_devices devices = {host->context, host->visit_wanted, host->let_go};
    ANIMA_TRY(anima_member_open(member, err));
    cluster->commits = anima_commits_new(member, flush_relay, cluster);
    if (cluster->commits)
        cluster->ownership = anima_ownership_new(member, cluster->commits, &hooks, &devices);
    if (cluster->ownership)
        cluster->router = anima_router_new(member, cluster->commits, cluster->ownership,
                                           &host->ticker->deadlines, flush_relay, cluster);
    return cluster->router ? ANIMA_OK : anima_no_memory(err);
}

anima_nats_connection *anima_node_connection(anima_cluster *cluster)
{
    return &cluster->member.nats;
}

anima_status anima_node_poll_join(anima_cluster *cluster, bool *joined, anima_error *err)
{
    anima_member *member = &cluster->member;
    ANIMA_TRY(anima_member_poll_join(member, err));
    *joined = member->joined;
    if (!*joined)
        return ANIMA_OK;
    anima_cluster_interface interface = anima_map_interface(&member->map, member->epoch);
    interface.context = cluster->router;
    interface.route = anima_router_route;
    interface.on_batch = anima_router_on_batch;
    interface.on_presence = anima_router_on_presence;
    interface.on_disconnect = anima_router_on_disconnect;
    anima_service_join(member->service, interface);
    anima_shared_load_records(member);
    anima_router_listen(cluster->router);
    anima_moves_listen(cluster->ownership);
    return anima_relay_start(cluster->host.loop, member->service, &member->map, member->bus,
                             &cluster->relay, err);
}

/* Keeps the ticker in step with the cluster's clock. */
static void follow_timeline(anima_cluster *cluster, uint64_t now)
{
    anima_ticker_follow(cluster->host.ticker, anima_member_elapsed(&cluster->member, now), now);
}

void anima_node_start(anima_cluster *cluster)
{
    follow_timeline(cluster, anima_now(&cluster->member));
    cluster->member.started = true;
    anima_lease_refresh(&cluster->member);
}

/* Running ------------------------------------------------------------------------------------- */

void anima_node_turn(anima_cluster *cluster)
{
    anima_member *member = &cluster->member;
    uint64_t now = anima_now(member);
    anima_member_turn(member, now);
    if (member->started && member->active)
        anima_orphans_turn(cluster->ownership, now);
    anima_sweep_turn(cluster->ownership, now);
    anima_router_turn(cluster->router, now);
    anima_commits_turn(cluster->commits, now);
    anima_answer_drains(cluster);
}

void anima_node_upkeep(anima_cluster *cluster)
{
    anima_member *member = &cluster->member;
    uint64_t now = anima_now(member);
    anima_member_upkeep(member, now);
    if (member->started) {
        follow_timeline(cluster, now);
        anima_router_report_connections(cluster->router, now);
    }
    anima_router_wake_all(cluster->router);
    anima_request_turn(member);
}

bool anima_node_is_settled(const anima_cluster *cluster)
{
    const anima_member *member = &cluster->member;
    return !member->active ||
           (anima_commits_are_idle(cluster->commits) && anima_router_is_idle(cluster->router) &&
            anima_ownership_count(cluster->ownership).claims == 0 &&
            anima_lease_is_up_to_date(member) && anima_models_are_up_to_date(member));
}

void anima_cluster_after_ticks(anima_cluster *cluster)
{
    if (!cluster)
        return;
    anima_relay_after_ticks(cluster->relay);
    anima_moves_after_ticks(cluster->ownership, anima_now(&cluster->member));
    anima_router_after_ticks(cluster->router);
}

void anima_cluster_after_decode(anima_cluster *cluster)
{
    if (cluster)
        anima_router_wake_all(cluster->router);
}

void anima_cluster_after_reload(anima_cluster *cluster)
{
    if (!cluster)
        return;
    anima_lease_list_models(&cluster->member);
    anima_lease_refresh(&cluster->member);
}

anima_status anima_cluster_check_fatal(const anima_cluster *cluster, anima_error *err)
{
    if (!cluster || cluster->member.fatal.code == ANIMA_OK)
        return ANIMA_OK;
    *err = cluster->member.fatal;
    return err->code;
}

/* Leaving ------------------------------------------------------------------------------------- */

static bool is_handing_over(anima_cluster *cluster, uint64_t now)
{
    size_t names = anima_ownership_count(cluster->ownership).names;
    if (now >= cluster->leaving_until && names < cluster->names_left) {
        cluster->names_left = names;
        cluster->leaving_until = now + LEAVING_TIMEOUT;
    }
    return now < cluster->leaving_until && cluster->member.started && cluster->member.active &&
           !(anima_moves_have_drained(cluster->ownership) &&
             anima_commits_are_idle(cluster->commits));
}

bool anima_node_poll_leave(anima_cluster *cluster)
{
    anima_member *member = &cluster->member;
    uint64_t now = anima_now(member);
    if (!cluster->leaving_until) {
        bool has_opened = cluster->router != NULL;
        if (!has_opened || !anima_lease_is_held(member))
            return true;
        anima_moves_drain(cluster->ownership, true);
        cluster->names_left = SIZE_MAX;
    }
    if (!member->leaving) {
        if (is_handing_over(cluster, now))
            return false;
        anima_lease_end(member);
        cluster->leaving_until = now + LEAVING_TIMEOUT / 2;
    }
    return now >= cluster->leaving_until || !member->nats.connected ||
           anima_lease_has_ended(member);
}

void anima_node_close(anima_cluster *cluster)
{
    if (cluster->router)
        anima_router_close(cluster->router);
    anima_member_close(&cluster->member);
    anima_relay_stop(cluster->relay);
    cluster->relay = NULL;
}

void anima_node_free(anima_cluster *cluster)
{
    anima_router_free(cluster->router);
    anima_ownership_free(cluster->ownership);
    anima_commits_free(cluster->commits);
    anima_member_free(&cluster->member);
    free(cluster->drains.items);
    free(cluster);
}
