/* Decides whether a client's request can run at once, and queues one that cannot. */
#include "core/base/json_fields.h"
#include "daemon/cluster/routing/internal.h"

#include <stdlib.h>
#include <string.h>

/* A batch for several nodes aims at the first tick that is at least this far off. */
#define BATCH_MARGIN (5 * ANIMA_MILLISECOND)

static bool spans_nodes(const anima_router *router, const cJSON *batch)
{
    anima_node_id first = 0;
    for (const cJSON *request = batch->child; request; request = request->next) {
        const char *name = anima_json_text(anima_json_get(request, "params"), "avatar", "");
        const anima_listing *listing = anima_map_listing(&router->member->map, name);
        if (*name && (!listing || (first && listing->owner != first)))
            return true;
        first = listing ? listing->owner : first;
    }
    return false;
}

void anima_router_on_batch(void *context, const cJSON *batch)
{
    anima_router *router = context;
    anima_batch_release(router->batch);
    router->batch = NULL;
    router->in_batch = batch != NULL;
    router->batch_tick = 0;
    if (batch && router->member->nats.connected && spans_nodes(router, batch))
        router->batch_tick =
            anima_deadlines_upcoming(router->deadlines, anima_now(router->member) + BATCH_MARGIN);
}

void anima_router_on_presence(void *context, const char *avatar)
{
    const anima_router *router = context;
    anima_ownership_on_presence(router->ownership, avatar);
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
static const char *node_with(const anima_router *router, const char *model)
{
    const char *found = "";
    for (uint32_t i = 0; i < router->member->map.nodes.count; i++) {
        const anima_node *node = router->member->map.nodes.items[i];
        if (anima_names_find(&node->models, model) && node->id == router->member->map.self)
            return "";
        if (anima_names_find(&node->models, model))
            found = node->name;
    }
    return found;
}

/* Both planners fill in `plan`, and return false if the request can run here and now. */
static bool plan_for_no_avatar(anima_router *router, const anima_call *call,
                               anima_routed_request *plan)
{
    const cJSON *params = call->args.json;
    if (call->method->unmetered) /* a pull of a stream, which cannot be deferred */
        return false;
    if (call->context == router->context)
        plan->node = anima_json_text(params, "node", "");
    else if (strcmp(call->method->name, "model.describe") == 0)
        plan->node = node_with(router, anima_json_text(params, "model", ""));
    if (*plan->node && strcmp(plan->node, router->member->config->node) != 0) {
        plan->flags |= ANIMA_ROUTED_FOR_A_NODE | ANIMA_ROUTED_IDEMPOTENT;
        plan->name = anima_arena_format(call->arena, "/node/%s", plan->node);
        return true;
    }
    plan->flags |= ANIMA_ROUTED_FOLLOWS;
    plan->name = ANIMA_BATCH_QUEUE;
    return router->batch != NULL;
}

static bool plan_for_avatar(anima_router *router, const anima_call *call,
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
        plan->node = anima_json_text(params, "node", "");
        plan->flags |= ANIMA_ROUTED_CREATES | ANIMA_ROUTED_NEEDS_NO_MODEL;
    }
    const anima_owned *owned = anima_owned_find(router->ownership, plan->name);
    const anima_request_queue *queue = anima_names_find(&router->local, plan->name);
    return !owned || !anima_owned_accepts_commands(owned) ||
           (queue && !TAILQ_EMPTY(&queue->requests)) || plan->flags & ANIMA_ROUTED_CREATES ||
           anima_member_is_in_doubt(router->member, false,
                                    anima_commits_status(router->commits).failing) ||
           plan->not_before > call->tick;
}

/* Queueing ------------------------------------------------------------------------------------ */

static anima_status check_name(const anima_routed_request *plan, anima_call *call)
{
    if (!(plan->flags & ANIMA_ROUTED_CREATES))
        return ANIMA_OK;
    /* An import's name may come from its document, which has yet to be checked. */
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

static void join_batch(anima_router *router, const anima_call *call, anima_routed_request *routed)
{
    bool follows = routed->flags & ANIMA_ROUTED_FOLLOWS;
    if (!router->in_batch || !(follows || anima_changes_presence(call->method)))
        return;
    if (!router->batch && (router->batch = malloc(sizeof *router->batch)))
        *router->batch = (anima_batch_barrier){.references = 1};
    routed->batch = router->batch;
    if (routed->batch) {
        routed->batch->references++;
        routed->batch->open += !follows;
    }
}

static anima_status enqueue(anima_router *router, anima_call *call, anima_routed_request *plan,
                            anima_holding_connection *holder)
{
    if (router->bytes > ANIMA_MAX_ROUTED_BYTES)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "the requests that wait for other nodes are past the limit of %d bytes",
                          ANIMA_MAX_ROUTED_BYTES);
    ANIMA_TRY(anima_call_defer(call, &plan->pending));
    anima_routed_request *routed = anima_routed_add(router, plan);
    if (!routed) {
        (void)anima_no_memory(call->err);
        anima_service_finish(plan->pending, NULL, call->err);
        return ANIMA_OK;
    }
    if (holder)
        holder->requests++;
    join_batch(router, call, routed);
    return ANIMA_OK;
}

anima_status anima_router_route(void *context, anima_call *call, const anima_routing_info *info)
{
    anima_router *router = context;
    anima_routed_request plan = {.connection = call->connection,
                                 .name = info->avatar,
                                 .token = call->token ? call->token->id : "",
                                 .model = "",
                                 .node = ""};
    if (info->key || call->method->role == ANIMA_ROLE_VIEW)
        plan.flags |= ANIMA_ROUTED_IDEMPOTENT;
    if (call->method->role != ANIMA_ROLE_VIEW)
        plan.flags |= ANIMA_ROUTED_CHANGES;
    if (!router->in_batch || call->method->creates == ANIMA_CREATES_AVATAR)
        plan.flags |= ANIMA_ROUTED_MAY_PAUSE;
    if (!info->at)
        plan.not_before = router->batch_tick;
    anima_holding_connection *holder = NULL;
    if (cJSON_IsTrue(anima_json_get(call->args.json, "until_disconnect"))) {
        plan.flags |= ANIMA_ROUTED_HOLDS;
        if (!(holder = anima_holders_add(router, call->connection)))
            return anima_no_memory(call->err);
    }
    bool for_avatar = *plan.name && (!call->context || needs_avatar(call->method));
    if (!(for_avatar ? plan_for_avatar : plan_for_no_avatar)(router, call, &plan))
        return ANIMA_OK;
    if (router->closing)
        return anima_fail(call->err, ANIMA_UNAVAILABLE, "the service is stopping");
    ANIMA_TRY(check_name(&plan, call));

    anima_out text = {0};
    anima_write_routed_request(call, info, &text);
    plan.text = text.bytes;
    plan.deadline = anima_now(router->member) + anima_longest_wait(router->member);
    anima_status status = text.failed || !plan.name ? anima_no_memory(call->err)
                                                    : enqueue(router, call, &plan, holder);
    anima_out_free(&text);
    return status;
}
