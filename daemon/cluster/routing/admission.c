/* Decides whether a client's request can run at once, and makes an errand of one that cannot. */
#include "daemon/cluster/state.h"

#include <stdlib.h>
#include <string.h>

/* An errand waits for this many leases and then this long, which outlasts a takeover. */
enum { PATIENCE_IN_LEASES = 2 };
#define FURTHER_PATIENCE (4 * ANIMA_SECOND)

/* A batch for several nodes aims at the first tick that is at least this far off. */
#define BATCH_MARGIN (5 * ANIMA_MILLISECOND)

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_IsObject(object) ? cJSON_GetObjectItemCaseSensitive(object, name) : NULL;
}

static const char *text_in(const cJSON *object, const char *name)
{
    const char *text = cJSON_GetStringValue(member(object, name));
    return text ? text : "";
}

static bool spans_nodes(const anima_cluster *cluster, const cJSON *batch)
{
    anima_node_id first = 0;
    for (const cJSON *request = batch->child; request; request = request->next) {
        const char *name = text_in(member(request, "params"), "avatar");
        const anima_listing *listing = anima_map_listing(&cluster->map, name);
        if (*name && (!listing || (first && listing->owner != first)))
            return true;
        first = listing ? listing->owner : first;
    }
    return false;
}

void anima_router_on_batch(void *context, const cJSON *batch)
{
    anima_cluster *cluster = context;
    anima_router *router = &cluster->router;
    anima_batch_release(router->batch);
    router->batch = NULL;
    router->in_batch = batch != NULL;
    router->batch_tick = 0;
    if (batch && cluster->link.connected && spans_nodes(cluster, batch))
        router->batch_tick =
            anima_deadlines_upcoming(&cluster->host.ticker->deadlines, uv_hrtime() + BATCH_MARGIN);
}

/* Planning ------------------------------------------------------------------------------------ */

static bool needs_avatar(const anima_method *method)
{
    for (const anima_field *field = method->fields; field && field->name; field++)
        if (strcmp(field->name, "avatar") == 0)
            return field->required;
    return false;
}

/* The name of another node that has a model which this one lacks, or "". */
static const char *node_with(const anima_cluster *cluster, const char *model)
{
    const char *found = "";
    for (uint32_t i = 0; i < cluster->map.nodes.count; i++) {
        const anima_node *node = cluster->map.nodes.items[i];
        if (anima_names_find(&node->models, model) && node->id == cluster->map.self)
            return "";
        if (anima_names_find(&node->models, model))
            found = node->name;
    }
    return found;
}

/* False if it is to run here and now. */
static bool plan_for_no_avatar(anima_cluster *cluster, const anima_call *call,
                               anima_routed_request *plan)
{
    const cJSON *params = call->args.json;
    if (call->method->unmetered) /* a pull, which must be answered as it was asked */
        return false;
    if (call->context == cluster)
        plan->node = text_in(params, "node");
    else if (strcmp(call->method->name, "model.describe") == 0)
        plan->node = node_with(cluster, text_in(params, "model"));
    if (*plan->node && strcmp(plan->node, cluster->config->node) != 0) {
        plan->flags |= ANIMA_ROUTED_FOR_A_NODE | ANIMA_ROUTED_IDEMPOTENT;
        plan->name = anima_arena_format(call->arena, "/node/%s", plan->node);
        return true;
    }
    plan->flags |= ANIMA_ROUTED_FOLLOWS;
    plan->name = ANIMA_BATCH_QUEUE;
    return cluster->router.batch != NULL;
}

static bool plan_for_avatar(anima_cluster *cluster, const anima_call *call,
                            anima_routed_request *plan)
{
    const anima_method *method = call->method;
    const cJSON *params = call->args.json;
    if (call->context)
        plan->flags |= ANIMA_ROUTED_FETCHES;
    if (method->takes_dormant)
        plan->flags |= ANIMA_ROUTED_NEEDS_NO_MODEL;
    if (method->creates == ANIMA_CREATES_AVATAR) {
        plan->model = anima_model_in(params);
        plan->node = text_in(params, "node");
        plan->flags |= ANIMA_ROUTED_CREATES | ANIMA_ROUTED_NEEDS_NO_MODEL;
    }
    const anima_owned *holding = anima_owned_find(cluster, plan->name);
    const anima_request_queue *route = anima_names_find(&cluster->router.own, plan->name);
    return !holding || !anima_owned_accepts_commands(holding) ||
           (route && !TAILQ_EMPTY(&route->errands)) || plan->flags & ANIMA_ROUTED_CREATES ||
           anima_cluster_is_in_doubt(cluster, false) || plan->not_before > call->tick;
}

/* Queueing ------------------------------------------------------------------------------------ */

static anima_status check_name(const anima_routed_request *plan, anima_call *call)
{
    if (!(plan->flags & ANIMA_ROUTED_CREATES))
        return ANIMA_OK;
    /* An import's may come from its document, which has yet to be checked. */
    anima_arg name = {.json = &(cJSON){.type = cJSON_String, .valuestring = (char *)plan->name}};
    ANIMA_TRY(anima_avatar_name_type.check(call, &name));
    ANIMA_TRY(anima_grant_check_avatar(anima_grant_of(call), plan->name, call->err));
    if (strlen(plan->name) > ANIMA_MAX_CLUSTER_NAME_BYTES ||
        strlen(plan->model) > ANIMA_MAX_CLUSTER_NAME_BYTES)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "in a cluster, the names of avatars and models take at most %d bytes",
                          ANIMA_MAX_CLUSTER_NAME_BYTES);
    if (!*plan->model)
        return anima_fail(call->err, ANIMA_BAD_VALUE, "model: must be the name of a model");
    return ANIMA_OK;
}

static void join_batch(anima_router *router, const anima_call *call, anima_routed_request *errand)
{
    bool follows = errand->flags & ANIMA_ROUTED_FOLLOWS;
    if (!router->in_batch || !(follows || anima_changes_presence(call->method)))
        return;
    if (!router->batch && (router->batch = malloc(sizeof *router->batch)))
        *router->batch = (anima_step_context){.references = 1};
    errand->batch = router->batch;
    if (errand->batch) {
        errand->batch->references++;
        errand->batch->open += !follows;
    }
}

static anima_status queue(anima_cluster *cluster, anima_call *call, anima_routed_request *plan,
                          anima_holding_connection *holder)
{
    if (cluster->router.bytes > ANIMA_MAX_ROUTED_BYTES)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "the requests that wait for other nodes are past the limit of %d bytes",
                          ANIMA_MAX_ROUTED_BYTES);
    ANIMA_TRY(anima_call_defer(call, &plan->pending));
    anima_routed_request *errand = anima_routed_add(cluster, plan);
    if (!errand) {
        (void)anima_no_memory(call->err);
        anima_service_finish(plan->pending, NULL, call->err);
        return ANIMA_OK;
    }
    if (holder)
        holder->errands++;
    join_batch(&cluster->router, call, errand);
    return ANIMA_OK;
}

anima_status anima_router_route(void *context, anima_call *call, const anima_routing_info *passage)
{
    anima_cluster *cluster = context;
    anima_routed_request plan = {.connection = call->connection,
                                 .name = passage->avatar,
                                 .token = call->token ? call->token->id : "",
                                 .model = "",
                                 .node = ""};
    if (passage->key || call->method->role == ANIMA_ROLE_VIEW)
        plan.flags |= ANIMA_ROUTED_IDEMPOTENT;
    if (call->method->role != ANIMA_ROLE_VIEW)
        plan.flags |= ANIMA_ROUTED_CHANGES;
    if (!passage->at)
        plan.not_before = cluster->router.batch_tick;
    anima_holding_connection *holder = NULL;
    if (cJSON_IsTrue(member(call->args.json, "until_disconnect"))) {
        plan.flags |= ANIMA_ROUTED_HOLDS;
        if (!(holder = anima_holders_add(cluster, call->connection)))
            return anima_no_memory(call->err);
    }
    bool for_avatar = *plan.name && (!call->context || needs_avatar(call->method));
    if (!(for_avatar ? plan_for_avatar : plan_for_no_avatar)(cluster, call, &plan))
        return ANIMA_OK;
    if (cluster->closing)
        return anima_fail(call->err, ANIMA_UNAVAILABLE, "the service is stopping");
    ANIMA_TRY(check_name(&plan, call));

    anima_out text = {0};
    anima_write_routed_request(call, passage, &text);
    plan.text = text.bytes;
    plan.deadline = uv_hrtime() + FURTHER_PATIENCE +
                    anima_nanoseconds(PATIENCE_IN_LEASES * cluster->config->lease);
    anima_status status = text.failed || !plan.name ? anima_no_memory(call->err)
                                                    : queue(cluster, call, &plan, holder);
    anima_out_free(&text);
    return status;
}
