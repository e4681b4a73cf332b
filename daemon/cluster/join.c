/* Joining: connect, learn the cluster, take a lease, and agree on the timeline. */
#include "daemon/cluster/state.h"
#include "daemon/config/nats_urls.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

/* For JetStream's answer, unless a lease is longer. */
#define PATIENCE (2 * ANIMA_SECOND)

static void on_link_change(void *context, const anima_error *cause)
{
    anima_cluster *cluster = context;
    anima_cluster_stir(cluster);
    if (!cause) {
        cluster->connected_at = uv_hrtime();
        anima_post_open(cluster->post);
        anima_router_on_connect(cluster);
        anima_lease_refresh(cluster);
        return;
    }
    cluster->trouble = *cause;
    anima_kv_watch_break(&cluster->shared_watch);
    anima_kv_watch_break(&cluster->avatar_watch);
    anima_router_on_node_gone(cluster, ANIMA_EVERY_NODE);
    if (!cluster->joined && cause->code != ANIMA_UNAVAILABLE)
        anima_cluster_give_up(cluster, cause);
}

/* Its record is to say so, even if the avatar does not last. */
static void on_presence(void *cluster, const char *avatar)
{
    anima_owned *holding = anima_owned_find(cluster, avatar);
    if (!holding || holding->phase != ANIMA_HELD)
        return;
    holding->waiting_since = uv_hrtime();
    anima_owned_mark_dirty(holding);
}

static anima_status set_up(anima_cluster *cluster, anima_error *err)
{
    const anima_config *config = cluster->config;
    anima_nats_link *link = &cluster->link;
    anima_cluster_open_handles(cluster);
    anima_holdings_init(cluster);
    anima_router_init(cluster);
    anima_shared_init(cluster);
    anima_listings_init(cluster);
    if (sodium_init() < 0)
        return anima_fail(err, ANIMA_IO, "libsodium would not start");
    while (cluster->map.self >> ANIMA_CONNECTION_BITS == 0)
        randombytes_buf(&cluster->map.self, sizeof cluster->map.self);

    uint64_t lease = anima_nanoseconds(config->lease);
    *link = (anima_nats_link){.patience = lease > PATIENCE ? lease : PATIENCE,
                              .on_change = on_link_change,
                              .context = cluster};
    snprintf(link->inbox, sizeof link->inbox, "%s.inbox.%" PRIx64, config->cluster_name,
             cluster->map.self);
    cluster->shared_bucket = cluster->avatar_bucket =
        (anima_bucket){link, .replicas = (int)config->replicas};
    snprintf(cluster->shared_bucket.name, ANIMA_INBOX_BYTES, "%s-cluster", config->cluster_name);
    snprintf(cluster->avatar_bucket.name, ANIMA_INBOX_BYTES, "%s-avatars", config->cluster_name);
    cluster->post = anima_post_new(link, config->cluster_name, cluster->map.self);
    if (!cluster->post)
        return anima_no_memory(err);
    anima_commits_init(cluster);
    anima_lease_list_models(cluster);
    anima_error_set(&cluster->trouble, ANIMA_UNAVAILABLE, "it did not answer in time");
    return anima_nats_open(link, cluster->host.loop, config, err);
}

/* The time starts afresh while a long list of avatars is still coming in, and while the lease that
 * this node held before a crash runs out. */
static anima_status wait_for(anima_cluster *cluster, bool (*is_done)(const anima_cluster *),
                             anima_error *err)
{
    for (bool goes_on = true; goes_on;) {
        uint64_t began = uv_hrtime(), seen = cluster->avatar_watch.seen;
        if (anima_cluster_run_until(cluster, is_done,
                                    began + anima_nanoseconds(cluster->config->join_timeout)))
            return ANIMA_OK;
        const anima_peer *rival = anima_peer_of(cluster, cluster->leases.rival);
        goes_on = cluster->verdict.code == ANIMA_OK && !*cluster->host.interrupted &&
                  ((rival && rival->expires > began) ||
                   (cluster->avatar_watch.in_round && cluster->avatar_watch.seen > seen));
    }
    ANIMA_TRY(anima_cluster_verdict(cluster, err));
    if (*cluster->host.interrupted)
        return anima_fail(err, ANIMA_UNAVAILABLE, "interrupted");
    const anima_kv_watch *stuck =
        cluster->shared_watch.current ? &cluster->avatar_watch : &cluster->shared_watch;
    bool is_bucket = cluster->link.connected && !stuck->current && *stuck->failure;
    return anima_fail(err, ANIMA_UNAVAILABLE, "gave up after %g s: %s",
                      cluster->config->join_timeout,
                      is_bucket ? stuck->failure : cluster->trouble.message);
}

/* The timeline: {"version", "rate", "epoch"} ----------------------------------------------------
 */

static bool knows_the_time(const anima_cluster *cluster)
{
    return cluster->standing && cluster->timeline.count > 0 && anima_lease_is_up_to_date(cluster);
}

static bool has_seen_timeline(const anima_cluster *cluster)
{
    const anima_shared_value *value = anima_shared_find(cluster, ANIMA_TIMELINE_KEY);
    return value && value->revision > cluster->outdated_timeline;
}

static int64_t server_time(const anima_cluster *cluster)
{
    anima_timeline unsteered = cluster->timeline;
    return anima_timeline_steer(&unsteered, uv_hrtime());
}

/* Nodes that all died together have left their leases behind. */
static bool is_alone(const anima_cluster *cluster)
{
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++) {
        const anima_peer *peer = &cluster->leases.peers.items[i];
        if (peer->node->id != cluster->map.self &&
            server_time(cluster) < peer->stamp + (int64_t)peer->length)
            return false;
    }
    return true;
}

/* Of several nodes that try at once, one succeeds. */
static void write_timeline(anima_cluster *cluster, uint64_t epoch, uint64_t revision)
{
    char json[128];
    int size = snprintf(json, sizeof json, "{\"version\":%d,\"rate\":%.17g,\"epoch\":%" PRIu64 "}",
                        ANIMA_CLUSTER_VERSION, cluster->config->rate, epoch);
    anima_kv_write(&cluster->shared_bucket,
                   &(anima_kv_change){ANIMA_TIMELINE_KEY, revision, NULL, json, (size_t)size}, NULL,
                   NULL);
}

static void propose_timeline(anima_cluster *cluster, uint64_t revision)
{
    cluster->outdated_timeline = revision;
    write_timeline(cluster, (uint64_t)server_time(cluster) / 1000, revision);
}

static anima_status read_timeline(const anima_cluster *cluster, uint64_t *epoch, double *rate,
                                  anima_error *err)
{
    const anima_shared_value *value = anima_shared_find(cluster, ANIMA_TIMELINE_KEY);
    cJSON *json = value ? cJSON_Parse(value->json) : NULL;
    uint64_t version = anima_json_count(json, "version");
    *epoch = anima_json_count(json, "epoch");
    *rate = cJSON_GetNumberValue(cJSON_GetObjectItemCaseSensitive(json, "rate"));
    cJSON_Delete(json);
    if (version > ANIMA_CLUSTER_VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "its state has version %" PRIu64 ", from a newer Anima", version);
    if (version != ANIMA_CLUSTER_VERSION || !*epoch || *epoch >> 53)
        return anima_fail(err, ANIMA_BAD_FILE, "the key \"%s\" of bucket %s is damaged",
                          ANIMA_TIMELINE_KEY, cluster->shared_bucket.name);
    return ANIMA_OK;
}

/* A node that found NATS empty may have begun a timeline beside that of the running ones. The older
 * one wins, and a node cannot change over without a restart. */
void anima_on_timeline(anima_cluster *cluster, const anima_kv_entry *entry)
{
    uint64_t epoch;
    double rate;
    anima_error err;
    if (!cluster->joined || read_timeline(cluster, &epoch, &rate, &err) != ANIMA_OK ||
        epoch == cluster->epoch)
        return;
    if (epoch > cluster->epoch && rate == cluster->config->rate) {
        write_timeline(cluster, cluster->epoch, entry->revision);
        return;
    }
    anima_error_set(&err, ANIMA_UNAVAILABLE,
                    "the cluster counts its ticks from another start now; restart this node");
    anima_cluster_give_up(cluster, &err);
}

/* A node that is alone may change the rate, since stored times are in seconds. */
static anima_status agree_on_timeline(anima_cluster *cluster, anima_error *err)
{
    double rate;
    if (!has_seen_timeline(cluster))
        propose_timeline(cluster, 0);
    ANIMA_TRY(wait_for(cluster, has_seen_timeline, err));
    ANIMA_TRY(read_timeline(cluster, &cluster->epoch, &rate, err));
    if (rate != cluster->config->rate && is_alone(cluster)) {
        propose_timeline(cluster, anima_shared_find(cluster, ANIMA_TIMELINE_KEY)->revision);
        ANIMA_TRY(wait_for(cluster, has_seen_timeline, err));
        ANIMA_TRY(read_timeline(cluster, &cluster->epoch, &rate, err));
    }
    if (rate != cluster->config->rate)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "its nodes tick at %g Hz, and this one's rate is %g; to change the rate, "
                          "stop them all first",
                          rate, cluster->config->rate);
    return ANIMA_OK;
}

/* Joining ------------------------------------------------------------------------------------- */

static anima_status join(anima_cluster *cluster, anima_error *err)
{
    ANIMA_TRY(set_up(cluster, err));
    ANIMA_TRY(wait_for(cluster, knows_the_time, err));
    ANIMA_TRY(agree_on_timeline(cluster, err));

    anima_service_join(cluster->service,
                       &(anima_cluster_interface){&cluster->map, cluster->epoch, cluster,
                                                  anima_router_route, anima_router_on_batch,
                                                  on_presence, anima_holders_on_disconnect});
    cluster->joined = true;
    anima_shared_hand_over(cluster);
    anima_calls_init(cluster);
    anima_holders_init(cluster);
    anima_moves_init(cluster);
    return anima_relay_start(cluster->host.loop, cluster->service, cluster->post, &cluster->relay,
                             err);
}

anima_status anima_cluster_join(const anima_cluster_host *host, anima_cluster **cluster,
                                anima_error *err)
{
    anima_nats_urls urls;
    ANIMA_TRY(anima_nats_urls_parse(host->config->cluster, &urls, err));
    *cluster = malloc(sizeof **cluster);
    if (!*cluster)
        return anima_no_memory(err);
    **cluster = (anima_cluster){*host, host->config, host->service};
    if (join(*cluster, err) != ANIMA_OK)
        return anima_error_within(err, "%s", urls.shown);
    anima_log(ANIMA_LOG_INFO, "joined cluster \"%s\" at %s as node \"%s\"",
              host->config->cluster_name, urls.shown, host->config->node);
    return ANIMA_OK;
}
