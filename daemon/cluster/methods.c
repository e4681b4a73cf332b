/* The methods cluster.status and cluster.drain, and the cluster's part of server.status. */
#include "daemon/cluster/internal.h"
#include "daemon/cluster/ownership/placement.h"

static anima_status need_cluster(const anima_call *call, anima_cluster **cluster)
{
    *cluster = call->context;
    if (!*cluster)
        return anima_fail(call->err, ANIMA_UNAVAILABLE,
                          "this daemon is in no cluster; start it with --cluster");
    return ANIMA_OK;
}

void anima_cluster_write_status(const anima_cluster *cluster, anima_out *out)
{
    anima_commit_status commits = anima_commits_status(cluster->commits);
    anima_out_text(out, "node", cluster->member.config->node);
    anima_out_object(out, "state");
    anima_out_text(out, "status", commits.failing ? "failing" : "ok");
    anima_out_integer(out, "commits", (int64_t)commits.done);
    anima_out_integer(out, "failures", (int64_t)commits.failed);
    anima_out_end_object(out);
}

static void write_node(const anima_node *node, anima_out *out)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "name", node->name);
    anima_out_text(out, "control", *node->control ? node->control : NULL);
    anima_out_text(out, "http", *node->http ? node->http : NULL);
    anima_out_integer(out, "avatars", node->avatars);
    anima_out_integer(out, "capacity", node->capacity);
    anima_out_bool(out, "relay", node->capacity == 0);
    anima_out_bool(out, "draining", node->draining);
    anima_out_end_object(out);
}

static anima_status on_status(anima_call *call)
{
    anima_cluster *cluster;
    ANIMA_TRY(need_cluster(call, &cluster));
    const anima_map *map = &cluster->member.map;
    anima_out *out = call->out;
    anima_out_text(out, "node", cluster->member.config->node);
    anima_out_bool(out, "connected", cluster->member.active);
    if (!anima_grant_sees_all(anima_grant_of(call)))
        return ANIMA_OK;
    if (!cluster->member.active)
        anima_out_text(out, "trouble", cluster->member.trouble.message);
    uint32_t orphans = map->avatars;
    anima_out_array(out, "nodes");
    for (uint32_t i = 0; i < map->nodes.count; i++) {
        write_node(map->nodes.items[i], out);
        orphans -= map->nodes.items[i]->avatars;
    }
    anima_out_end_array(out);
    anima_out_integer(out, "orphans", orphans);
    anima_write_differing(map, out);
    anima_ownership_counts counts = anima_ownership_count(cluster->ownership);
    anima_out_integer(out, "owned", anima_world_avatar_count(call->world));
    anima_out_integer(out, "reserved", (int64_t)counts.reserved);
    anima_out_integer(out, "forwarded", (int64_t)anima_router_forwarded(cluster->router));
    anima_out_integer(out, "adopted", (int64_t)counts.adopted);
    anima_out_integer(out, "handed_over", (int64_t)counts.handed_over);
    anima_out_integer(out, "lost", (int64_t)counts.lost);
    anima_out_integer(out, "bytes_in", (int64_t)cluster->member.nats.bytes_in);
    anima_out_integer(out, "bytes_out", (int64_t)cluster->member.nats.bytes_out);
    anima_out_object(out, "relay");
    anima_relay_write_status(cluster->relay, out);
    anima_out_end_object(out);
    return ANIMA_OK;
}

/* Fails unless every avatar has a node to go to. It places them as the drain will, and then puts
 * the nodes' counts back. */
static anima_status check_targets(const anima_cluster *cluster, anima_call *call)
{
    uint32_t count = cluster->member.peers.count;
    anima_peer *peers = cluster->member.peers.items;
    uint32_t *placing = ANIMA_NEW(call->arena, uint32_t, count);
    if (!placing)
        return anima_no_memory(call->err);
    for (uint32_t i = 0; i < count; i++)
        placing[i] = peers[i].placing;
    const anima_avatar *avatar = anima_world_first_avatar(call->world);
    for (anima_peer *target; avatar; avatar = avatar->next) {
        anima_placement need = {avatar->model->name, .elsewhere = true, .has_record = true};
        if (anima_place_avatar(cluster->ownership, need, &target, call->err) != ANIMA_OK)
            break;
        target->placing++;
    }
    for (uint32_t i = 0; i < count; i++)
        peers[i].placing = placing[i];
    return avatar ? anima_error_within(call->err, "avatar \"%s\" has nowhere to go", avatar->name)
                  : ANIMA_OK;
}

static const anima_field drain_fields[] = {
    {"node", &anima_name_type, "The node's name.", .required = true},
    {"undo", &anima_flag_type, "Let it take avatars again.", .fallback = "false"},
    {0},
};

/* The router has already brought the call to the node that it names. */
static anima_status on_drain(anima_call *call)
{
    anima_cluster *cluster;
    ANIMA_TRY(need_cluster(call, &cluster));
    bool drains = !anima_flag(&call->args, "undo");
    if (drains && !cluster->member.active)
        return anima_fail_for_nats(&cluster->member, call->err);
    if (drains && !cluster->member.draining)
        ANIMA_TRY(check_targets(cluster, call));
    anima_drain_call waiting = {.avatars = drains ? anima_world_avatar_count(call->world) : 0};
    if (!ANIMA_RESERVE(&cluster->drains, 1))
        return anima_no_memory(call->err);
    ANIMA_TRY(anima_call_defer(call, &waiting.call));
    cluster->drains.items[cluster->drains.count++] = waiting;
    if (drains != cluster->member.draining)
        anima_log(ANIMA_LOG_INFO, drains ? "handing every avatar over" : "taking avatars again");
    anima_moves_drain(cluster->ownership, drains);
    return ANIMA_OK;
}

void anima_answer_drains(anima_cluster *cluster)
{
    while (cluster->drains.count > 0 &&
           (!cluster->member.active || anima_lease_is_up_to_date(&cluster->member))) {
        anima_drain_call waiting = cluster->drains.items[0];
        ANIMA_REMOVE(&cluster->drains, 0);
        char result[sizeof "{\"avatars\":4294967295}"];
        snprintf(result, sizeof result, "{\"avatars\":%u}", waiting.avatars);
        anima_service_finish(waiting.call, result, NULL);
    }
}

static const anima_method methods[] = {
    {"cluster.status", "Tells how the [cluster](cluster.md) is doing, as this node sees it.",
     "This `node`, and whether it is `connected`, or else its `trouble`. `nodes` (`name`, "
     "`control`, `http`, `avatars`, `capacity`, `relay`, `draining`); the count of `orphans`; and "
     "`differing`: each `model` whose `copies` (`digest`, `nodes`) differ. Of this node: avatars "
     "`owned`, `adopted`, `handed_over` and `lost`, requests `forwarded`, `bytes_in`, `bytes_out` "
     "and the counts of its `relay`. A token for only some avatars gets nothing after `connected`.",
     NULL, .role = ANIMA_ROLE_VIEW, .immediate = true, .run = on_status},
    {"cluster.drain",
     "Has a node hand its avatars to others, and take no more until it restarts. Refused if any "
     "has nowhere to go.",
     "`avatars`, the count that it has yet to hand over.", drain_fields, .role = ANIMA_ROLE_ADMIN,
     .immediate = true, .run = on_drain},
    {0},
};

anima_status anima_cluster_add_methods(anima_service *service, anima_cluster *cluster,
                                       anima_error *err)
{
    return anima_service_add_methods(service, methods, cluster, err);
}
