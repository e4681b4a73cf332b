/* Joining, once connected: waits for a lease and the server's time, and agrees on the timeline. The
 * timeline is a key of the shared bucket, with the members `version`, `rate` and `epoch`. */
#include "daemon/cluster/membership/internal.h"

#include <inttypes.h>

static bool knows_the_time(const anima_member *member)
{
    return member->active && member->internal->timeline.count > 0 &&
           anima_lease_is_up_to_date(member);
}

static bool has_seen_timeline(const anima_member *member)
{
    const anima_shared_value *value = anima_shared_find(member, ANIMA_TIMELINE_KEY);
    return value && value->revision > member->internal->join.outdated_timeline;
}

static int64_t server_time(const anima_member *member)
{
    anima_timeline unsteered = member->internal->timeline;
    return anima_timeline_steer(&unsteered, anima_now(member));
}

/* Whether no other node is running. Nodes that all died together have left their leases behind, so
 * a lease counts only until it runs out. */
static bool is_alone(const anima_member *member)
{
    for (uint32_t i = 0; i < member->peers.count; i++) {
        const anima_peer *peer = &member->peers.items[i];
        if (peer->node->id != member->map.self &&
            server_time(member) < peer->stamp + (int64_t)peer->length)
            return false;
    }
    return true;
}

/* Of several nodes that try at once, one succeeds. */
static void write_timeline(anima_member *member, uint64_t epoch, uint64_t revision)
{
    char json[128];
    int size = snprintf(json, sizeof json, "{\"version\":%d,\"rate\":%.17g,\"epoch\":%" PRIu64 "}",
                        ANIMA_CLUSTER_VERSION, member->config->rate, epoch);
    anima_kv_write(&member->internal->shared_bucket,
                   &(anima_kv_change){ANIMA_TIMELINE_KEY, revision, NULL, json, (size_t)size}, NULL,
                   NULL);
}

static void propose_timeline(anima_member *member, uint64_t revision)
{
    member->internal->join.outdated_timeline = revision;
    write_timeline(member, (uint64_t)server_time(member) / 1000, revision);
}

typedef struct {
    uint64_t version, epoch;
    double rate;
} stored_timeline;

static anima_status read_timeline(const anima_member *member, stored_timeline *read,
                                  anima_error *err)
{
    const anima_shared_value *value = anima_shared_find(member, ANIMA_TIMELINE_KEY);
    cJSON *json = value ? cJSON_Parse(value->json) : NULL;
    read->version = anima_json_count(json, "version");
    read->epoch = anima_json_count(json, "epoch");
    read->rate = cJSON_GetNumberValue(anima_json_get(json, "rate"));
    cJSON_Delete(json);
    if (read->version > ANIMA_CLUSTER_VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "its state has version %" PRIu64 ", from a newer Anima", read->version);
    if (!read->version || !read->epoch || read->epoch >> 53)
        return anima_fail(err, ANIMA_BAD_FILE, "the key \"%s\" of bucket %s is damaged",
                          ANIMA_TIMELINE_KEY, member->internal->shared_bucket.name);
    return ANIMA_OK;
}

/* A node that found NATS empty may have begun a timeline beside that of the running ones. The older
 * one wins, and a node cannot change over without a restart. */
void anima_on_timeline(anima_member *member, const anima_kv_entry *entry)
{
    stored_timeline read;
    anima_error err;
    if (!member->joined || read_timeline(member, &read, &err) != ANIMA_OK ||
        (read.epoch == member->epoch && read.version == ANIMA_CLUSTER_VERSION))
        return;
    if (read.epoch >= member->epoch && read.rate == member->config->rate) {
        write_timeline(member, member->epoch, entry->revision);
        return;
    }
    anima_error_set(&err, ANIMA_UNAVAILABLE,
                    "the cluster counts its ticks from another start now; restart this node");
    anima_member_give_up(member, &err);
}

static void begin_wait(anima_member *member)
{
    member->internal->join.began = anima_now(member);
    member->internal->join.seen = member->avatar_watch.seen;
}

/* Fails once a step of joining has taken too long. The time starts afresh while a long list of
 * avatars is still coming in, and while the lease that this node held before a crash runs out. */
static anima_status keep_waiting(anima_member *member, anima_error *err)
{
    if (member->fatal.code != ANIMA_OK) {
        *err = member->fatal;
        return err->code;
    }
    if (anima_now(member) <
        member->internal->join.began + anima_nanoseconds(member->config->join_timeout))
        return ANIMA_OK;
    const anima_peer *rival = anima_peer_of(member, member->internal->lease.rival);
    if ((rival && rival->expires > member->internal->join.began) ||
        (member->avatar_watch.in_round &&
         member->avatar_watch.seen > member->internal->join.seen)) {
        begin_wait(member);
        return ANIMA_OK;
    }
    if (member->active && member->internal->join.step == ANIMA_AWAITS_TIME)
        return anima_fail(
            err, ANIMA_UNAVAILABLE,
            "gave up after %g s: NATS reports other revisions than it acknowledges, so "
            "the replicas of bucket %s may differ; start this node again",
            member->config->join_timeout, member->internal->shared_bucket.name);
    const anima_kv_watch *stuck =
        member->shared_watch.current ? &member->avatar_watch : &member->shared_watch;
    bool is_bucket = member->nats.connected && !stuck->current && *stuck->failure;
    return anima_fail(err, ANIMA_UNAVAILABLE, "gave up after %g s: %s",
                      member->config->join_timeout,
                      is_bucket ? stuck->failure : member->trouble.message);
}

anima_status anima_member_poll_join(anima_member *member, anima_error *err)
{
    if (member->internal->join.step == ANIMA_AWAITS_TIME && knows_the_time(member)) {
        member->internal->join.step = ANIMA_AWAITS_TIMELINE;
        begin_wait(member);
        if (!has_seen_timeline(member))
            propose_timeline(member, 0);
    }
    if (member->internal->join.step == ANIMA_AWAITS_TIME || !has_seen_timeline(member))
        return keep_waiting(member, err);
    stored_timeline read;
    ANIMA_TRY(read_timeline(member, &read, err));
    uint64_t revision = anima_shared_find(member, ANIMA_TIMELINE_KEY)->revision;
    member->epoch = read.epoch;
    member->joined = read.rate == member->config->rate;
    /* An older node that starts from here on exits, since it could not read this one's records. */
    if (member->joined && read.version < ANIMA_CLUSTER_VERSION)
        write_timeline(member, read.epoch, revision);
    if (member->joined)
        return ANIMA_OK;
    if (member->internal->join.step == ANIMA_AWAITS_NEW_RATE || !is_alone(member))
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "its nodes tick at %g Hz, and this one's rate is %g; to change the rate, "
                          "stop them all first",
                          read.rate, member->config->rate);
    /* A node that is alone may change the rate, since stored times are in seconds. */
    member->internal->join.step = ANIMA_AWAITS_NEW_RATE;
    begin_wait(member);
    propose_timeline(member, revision);
    return ANIMA_OK;
}
