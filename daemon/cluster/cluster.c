/* A node's life in the cluster: its turns, its standing, and its end. */
#include "daemon/cluster/state.h"

#include <stdlib.h>
#include <string.h>

enum { UPKEEP_MS = 25 };

/* After a freeze, commands wait this long for the node to learn where it stands. */
#define DOUBT (2 * ANIMA_SECOND)

/* In leaving, it gives up once nothing has moved for this long. */
#define LEAVING_PATIENCE (2 * ANIMA_SECOND)

/* Standing ------------------------------------------------------------------------------------ */

static void stand(anima_cluster *cluster, uint64_t now)
{
    if (cluster->started)
        anima_log(ANIMA_LOG_INFO, "this node is in the cluster again");
    anima_leases_forgive(cluster, now);
    cluster->commits.retry = 0;
    anima_error_set(&cluster->trouble, ANIMA_UNAVAILABLE, "it did not answer in time");
    anima_orphans_search(cluster);
}

anima_status anima_fail_for_nats(const anima_cluster *cluster, anima_error *err)
{
    if (cluster->trouble.code == ANIMA_LIMIT)
        return anima_fail(err, ANIMA_UNAVAILABLE, "%s", cluster->trouble.message);
    return anima_fail(err, ANIMA_UNAVAILABLE, "NATS is unreachable: %s", cluster->trouble.message);
}

static void fall(anima_cluster *cluster)
{
    if (!cluster->joined || cluster->leases.ends)
        return;
    anima_error cause;
    (void)anima_fail_for_nats(cluster, &cause);
    anima_log(ANIMA_LOG_ERROR, "%s; this node's avatars go on, but lasting commands are refused",
              cause.message);
    anima_commits_fail(cluster, cause.message);
}

/* What the watches have yet to deliver may lack deletions whose markers have been erased since. */
static void notice_freeze(anima_cluster *cluster, uint64_t now)
{
    uint64_t last = cluster->kept_up;
    cluster->kept_up = now;
    if (!cluster->standing || now < cluster->leases.fresh_until ||
        now - last < anima_nanoseconds(cluster->config->lease) / 2)
        return;
    cluster->doubt_until = now + DOUBT;
    anima_error_set(&cluster->trouble, ANIMA_UNAVAILABLE, "this node stood still for %.1f s",
                    (double)(now - last) / (double)ANIMA_SECOND);
    anima_kv_watch *const watches[] = {&cluster->shared_watch, &cluster->avatar_watch};
    for (size_t i = 0; i < ANIMA_COUNT(watches); i++) {
        anima_kv_watch_break(watches[i]);
        watches[i]->followed = last;
    }
}

void anima_cluster_check_standing(anima_cluster *cluster, uint64_t now)
{
    notice_freeze(cluster, now);
    bool standing = cluster->link.connected && cluster->shared_watch.current &&
                    cluster->avatar_watch.current && now < cluster->leases.fresh_until &&
                    anima_own_peer(cluster);
    if (standing == cluster->standing)
        return;
    cluster->standing = standing;
    if (standing)
        stand(cluster, now);
    else
        fall(cluster);
    anima_router_wake_all(cluster);
}

bool anima_cluster_is_in_doubt(const anima_cluster *cluster, bool for_visitor)
{
    uint64_t now = uv_hrtime();
    if (cluster->standing && now >= cluster->leases.fresh_until) /* it has yet to notice */
        return true;
    return (now < cluster->doubt_until || (for_visitor && now < cluster->connected_at + DOUBT)) &&
           (!cluster->standing || cluster->commits.failing);
}

void anima_cluster_give_up(anima_cluster *cluster, const anima_error *cause)
{
    if (cluster->verdict.code == ANIMA_OK)
        cluster->verdict = *cause;
    if (cluster->started)
        uv_stop(cluster->host.loop);
}

anima_status anima_cluster_verdict(const anima_cluster *cluster, anima_error *err)
{
    if (!cluster || cluster->verdict.code == ANIMA_OK)
        return ANIMA_OK;
    *err = cluster->verdict;
    return err->code;
}

/* Turns --------------------------------------------------------------------------------------- */

static void on_turn(uv_idle_t *handle)
{
    anima_cluster *cluster = handle->data;
    uint64_t now = uv_hrtime();
    uv_idle_stop(handle);
    anima_cluster_check_standing(cluster, now);
    anima_kv_watch_keep_up(&cluster->shared_watch, now);
    anima_kv_watch_keep_up(&cluster->avatar_watch, now);
    anima_lease_keep_up(cluster, now);
    if (cluster->started && cluster->standing)
        anima_orphans_go_on(cluster, now);
    anima_router_go_on(cluster, now);
    anima_commits_go_on(cluster, now);
    anima_answer_drains(cluster);
}

void anima_cluster_stir(anima_cluster *cluster)
{
    if (!cluster->closing)
        uv_idle_start(&cluster->turn, on_turn);
}

static void follow_timeline(anima_cluster *cluster, uint64_t now)
{
    int64_t elapsed =
        anima_timeline_steer(&cluster->timeline, now) - (int64_t)cluster->epoch * 1000;
    anima_ticker_follow(cluster->host.ticker, elapsed, now);
}

static void on_upkeep(uv_timer_t *timer)
{
    anima_cluster *cluster = timer->data;
    uint64_t now = uv_hrtime();
    anima_cluster_check_standing(cluster, now);
    anima_nats_expire(&cluster->link, now);
    if (cluster->standing)
        anima_leases_judge(cluster, now);
    if (cluster->started) {
        follow_timeline(cluster, now);
        anima_holders_keep_up(cluster, now);
    }
    if (cluster->leases.compares && cluster->joined)
        anima_report_differing(cluster);
    anima_router_wake_all(cluster);
    anima_cluster_stir(cluster);
}

void anima_cluster_open_handles(anima_cluster *cluster)
{
    uv_idle_init(cluster->host.loop, &cluster->turn);
    uv_timer_init(cluster->host.loop, &cluster->upkeep);
    cluster->turn.data = cluster->upkeep.data = cluster;
    uv_timer_start(&cluster->upkeep, on_upkeep, UPKEEP_MS, UPKEEP_MS);
}

bool anima_cluster_run_until(anima_cluster *cluster, bool (*is_done)(const anima_cluster *),
                             uint64_t deadline)
{
    while (!is_done(cluster) && !*cluster->host.interrupted && uv_hrtime() < deadline &&
           cluster->verdict.code == ANIMA_OK)
        uv_run(cluster->host.loop, UV_RUN_ONCE);
    return is_done(cluster);
}

/* What the daemon calls ----------------------------------------------------------------------- */

void anima_cluster_start(anima_cluster *cluster)
{
    if (!cluster)
        return;
    follow_timeline(cluster, uv_hrtime());
    cluster->started = true;
    anima_lease_refresh(cluster);
    anima_cluster_settle(cluster);
}

static bool is_settled(const anima_cluster *cluster)
{
    return !cluster->standing ||
           (anima_commits_are_idle(cluster) && cluster->router.bytes == 0 &&
            cluster->holdings.claims == 0 && anima_lease_is_up_to_date(cluster) &&
            anima_models_are_up_to_date(cluster));
}

void anima_cluster_settle(anima_cluster *cluster)
{
    if (!cluster)
        return;
    uint64_t deadline = uv_hrtime() + anima_nanoseconds(cluster->config->join_timeout);
    anima_cluster_run_until(cluster, is_settled, deadline);
}

/* A listener on every address goes by the machine's name. */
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
    write_address(cluster->leases.control, control);
    write_address(cluster->leases.http, http);
    anima_lease_refresh(cluster);
    anima_cluster_settle(cluster);
}

void anima_cluster_after_ticks(anima_cluster *cluster)
{
    if (!cluster)
        return;
    anima_relay_after_ticks(cluster->relay);
    anima_moves_after_ticks(cluster, uv_hrtime());
    if (cluster->router.waits_for_tick)
        anima_router_wake_all(cluster);
    cluster->router.waits_for_tick = false;
}

void anima_cluster_after_decode(anima_cluster *cluster)
{
    if (cluster)
        anima_router_wake_all(cluster);
}

void anima_cluster_after_reload(anima_cluster *cluster)
{
    if (!cluster)
        return;
    anima_lease_list_models(cluster);
    anima_lease_refresh(cluster);
}

void anima_cluster_write_status(const anima_cluster *cluster, anima_out *out)
{
    anima_out_text(out, "node", cluster->config->node);
    anima_out_object(out, "state");
    anima_out_text(out, "status", cluster->commits.failing ? "failing" : "ok");
    anima_out_integer(out, "commits", (int64_t)cluster->commits.done);
    anima_out_integer(out, "failures", (int64_t)cluster->commits.failed);
    anima_out_end_object(out);
}

/* Leaving ------------------------------------------------------------------------------------- */

static bool has_handed_over(const anima_cluster *cluster)
{
    const anima_ownership *holdings = &cluster->holdings;
    anima_peer *heir;
    anima_error alone;
    bool has_tried_all = holdings->by_name.count == 0 ||
                         holdings->fruitless_looks > 2 * holdings->by_name.count ||
                         anima_place_avatar(cluster, (anima_placement){"", .elsewhere = true},
                                            &heir, &alone) != ANIMA_OK;
    return !cluster->standing ||
           (has_tried_all && holdings->moves == 0 && holdings->claims == 0 &&
            TAILQ_EMPTY(&holdings->urgent) && anima_commits_are_idle(cluster));
}

static bool has_no_lease(const anima_cluster *cluster)
{
    return !cluster->link.connected || (!cluster->leases.writing && cluster->leases.revision == 0);
}

void anima_cluster_leave(anima_cluster *cluster)
{
    if (!cluster || !cluster->leases.fresh_until)
        return;
    anima_moves_drain(cluster, true);
    for (size_t left = SIZE_MAX; cluster->started && cluster->holdings.by_name.count < left;) {
        left = cluster->holdings.by_name.count;
        if (anima_cluster_run_until(cluster, has_handed_over, uv_hrtime() + LEAVING_PATIENCE))
            break;
    }
    anima_lease_end(cluster);
    anima_cluster_run_until(cluster, has_no_lease, uv_hrtime() + LEAVING_PATIENCE / 2);
}

void anima_cluster_close(anima_cluster *cluster)
{
    if (!cluster)
        return;
    cluster->closing = true;
    cluster->standing = false;
    anima_router_close(cluster);
    anima_nats_close(&cluster->link);
    anima_relay_stop(cluster->relay);
    cluster->relay = NULL;
    uv_close((uv_handle_t *)&cluster->turn, NULL);
    uv_close((uv_handle_t *)&cluster->upkeep, NULL);
}

void anima_cluster_free(anima_cluster *cluster)
{
    if (!cluster)
        return;
    anima_router_free(&cluster->router);
    anima_ownership_free(cluster);
    anima_commits_free(&cluster->commits);
    anima_leases_free(&cluster->leases);
    anima_shared_free(&cluster->shared);
    anima_kv_watch_free(&cluster->shared_watch);
    anima_kv_watch_free(&cluster->avatar_watch);
    free(cluster->drains.items);
    anima_post_free(cluster->post);
    anima_map_free(&cluster->map);
    free(cluster);
}
