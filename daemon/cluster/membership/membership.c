/* Connects a member to NATS, and tracks whether it is active. */
#include "daemon/cluster/membership/internal.h"

#include <inttypes.h>
#include <stdlib.h>

/* How long to wait for JetStream's answer, unless a lease is longer. */
#define REPLY_TIMEOUT (2 * ANIMA_SECOND)

/* After a freeze, requests wait at most this long for the node to become active again. */
#define DOUBT (2 * ANIMA_SECOND)

anima_status anima_fail_for_nats(const anima_member *member, anima_error *err)
{
    if (member->trouble.code == ANIMA_LIMIT)
        return anima_fail(err, ANIMA_UNAVAILABLE, "%s", member->trouble.message);
    return anima_fail(err, ANIMA_UNAVAILABLE, "NATS is unreachable: %s", member->trouble.message);
}

static void activate(anima_member *member, uint64_t now)
{
    if (member->started)
        anima_log(ANIMA_LOG_INFO, "this node is in the cluster again");
    /* The other nodes may have renewed their leases while this one could not hear them. */
    for (uint32_t i = 0; i < member->peers.count; i++)
        member->peers.items[i].expires = now + member->peers.items[i].length;
    anima_error_set(&member->trouble, ANIMA_UNAVAILABLE, "it did not answer in time");
    member->hooks.on_active(member->hooks.context, NULL);
}

static void deactivate(anima_member *member)
{
    if (!member->joined || member->leaving) {
        member->hooks.on_active(member->hooks.context, NULL);
        return;
    }
    anima_error cause;
    (void)anima_fail_for_nats(member, &cause);
    anima_log(ANIMA_LOG_ERROR, "%s; this node's avatars go on, but lasting commands are refused",
              cause.message);
    member->hooks.on_active(member->hooks.context, cause.message);
}

/* Restarts the watches if this process has been frozen. What they have yet to deliver may lack
 * deletions whose markers have been erased since. */
static void notice_freeze(anima_member *member, uint64_t now)
{
    uint64_t last = member->internal->checked_at;
    member->internal->checked_at = now;
    if (!member->active || now < member->internal->lease.fresh_until ||
        now - last < anima_nanoseconds(member->config->lease) / 2)
        return;
    member->internal->doubt_until = now + DOUBT;
    anima_error_set(&member->trouble, ANIMA_UNAVAILABLE, "this node stood still for %.1f s",
                    (double)(now - last) / (double)ANIMA_SECOND);
    anima_kv_watch_rewind(&member->shared_watch, last);
    anima_kv_watch_rewind(&member->avatar_watch, last);
}

void anima_member_check_active(anima_member *member, uint64_t now)
{
    notice_freeze(member, now);
    bool active = member->nats.connected && member->shared_watch.current &&
                  member->avatar_watch.current && now < member->internal->lease.fresh_until &&
                  anima_own_peer(member);
    if (active == member->active)
        return;
    member->active = active;
    if (active)
        activate(member, now);
    else
        deactivate(member);
}

bool anima_member_is_in_doubt(const anima_member *member, bool remote, bool failing)
{
    uint64_t now = anima_now(member);
    if (member->active &&
        now >= member->internal->lease.fresh_until) /* it has yet to notice the freeze */
        return true;
    return (now < member->internal->doubt_until ||
            (remote && now < member->internal->connected_at + DOUBT)) &&
           (!member->active || failing);
}

void anima_member_give_up(anima_member *member, const anima_error *cause)
{
    if (member->fatal.code == ANIMA_OK)
        member->fatal = *cause;
    if (member->started)
        member->clock.stop(member->clock.context);
}

void anima_member_turn(anima_member *member, uint64_t now)
{
    anima_member_check_active(member, now);
    anima_kv_watch_poll(&member->shared_watch, now);
    anima_kv_watch_poll(&member->avatar_watch, now);
    anima_lease_poll(member, now);
}

void anima_member_upkeep(anima_member *member, uint64_t now)
{
    anima_member_check_active(member, now);
    anima_nats_expire(&member->nats, now);
    if (member->active)
        anima_leases_delete_expired(member, now);
    if (member->internal->compares_models && member->joined)
        anima_report_differing(member);
}

int64_t anima_member_elapsed(anima_member *member, uint64_t now)
{
    return anima_timeline_steer(&member->internal->timeline, now) - (int64_t)member->epoch * 1000;
}

static void on_connection_change(void *context, const anima_error *cause)
{
    anima_member *member = context;
    anima_request_turn(member);
    if (!cause) {
        member->internal->connected_at = anima_now(member);
        anima_bus_open(member->bus);
        member->hooks.on_link(member->hooks.context, true);
        anima_lease_refresh(member);
        return;
    }
    member->trouble = *cause;
    anima_kv_watch_restart(&member->shared_watch);
    anima_kv_watch_restart(&member->avatar_watch);
    member->hooks.on_link(member->hooks.context, false);
    if (!member->joined && cause->code != ANIMA_UNAVAILABLE)
        anima_member_give_up(member, cause);
}

anima_status anima_member_open(anima_member *member, anima_error *err)
{
    const anima_config *config = member->config;
    anima_nats_connection *nats = &member->nats;
    member->internal = calloc(1, sizeof *member->internal);
    if (!member->internal)
        return anima_no_memory(err);
    anima_shared_init(member);
    member->internal->join.began = anima_now(member);

    uint64_t lease = anima_nanoseconds(config->lease);
    *nats = (anima_nats_connection){.timeout = lease > REPLY_TIMEOUT ? lease : REPLY_TIMEOUT,
                                    .on_change = on_connection_change,
                                    .context = member,
                                    .clock = member->clock};
    snprintf(nats->inbox, sizeof nats->inbox, "%s.inbox.%" PRIx64, config->cluster_name,
             member->map.self);
    member->internal->shared_bucket = member->avatar_bucket =
        (anima_bucket){nats, .replicas = (int)config->replicas};
    snprintf(member->internal->shared_bucket.name, ANIMA_INBOX_BYTES, "%s-cluster",
             config->cluster_name);
    snprintf(member->avatar_bucket.name, ANIMA_INBOX_BYTES, "%s-avatars", config->cluster_name);
    member->bus = anima_bus_new(nats, config->cluster_name, member->map.self);
    if (!member->bus)
        return anima_no_memory(err);
    anima_lease_list_models(member);
    anima_error_set(&member->trouble, ANIMA_UNAVAILABLE, "it did not answer in time");
    return ANIMA_OK;
}

void anima_member_close(anima_member *member)
{
    member->active = false;
    anima_nats_close(&member->nats);
}

void anima_member_free(anima_member *member)
{
    if (!member->internal)
        return;
    anima_out_free(&member->internal->lease.models);
    anima_shared_free(member);
    free(member->internal);
    free(member->peers.items);
    anima_kv_watch_free(&member->shared_watch);
    anima_kv_watch_free(&member->avatar_watch);
    anima_bus_free(member->bus);
    anima_map_free(&member->map);
}
