/* Errands and their routes: how they are kept, and the ways in which they end. */
#include "daemon/cluster/state.h"

#include <stdlib.h>
#include <string.h>

/* Before an errand goes again to a node that would not have it. */
#define RETRY (20 * ANIMA_MILLISECOND)

void anima_router_init(anima_cluster *cluster)
{
    TAILQ_INIT(&cluster->router.awake);
}

/* Routes. An empty one is freed when it is next looked at -------------------------------------- */

static void wake(anima_cluster *cluster, anima_request_queue *route)
{
    if (!route || route->awake)
        return;
    route->awake = true;
    TAILQ_INSERT_TAIL(&cluster->router.awake, route, link);
    anima_cluster_stir(cluster);
}

void anima_router_wake(anima_cluster *cluster, const char *name)
{
    wake(cluster, anima_names_find(&cluster->router.visiting, name));
    wake(cluster, anima_names_find(&cluster->router.own, name));
}

static void wake_table(anima_cluster *cluster, anima_names *table)
{
    if (table->count == 0) { /* so that a burst leaves no large table to walk */
        anima_names_free(table);
        *table = (anima_names){0};
    }
    for (size_t i = 0; i < table->capacity; i++)
        wake(cluster, table->cells[i].thing);
}

void anima_router_wake_all(anima_cluster *cluster)
{
    wake_table(cluster, &cluster->router.visiting);
    wake_table(cluster, &cluster->router.own);
}

static anima_names *table_of(const anima_routed_request *errand)
{
    anima_router *router = &errand->cluster->router;
    return errand->from ? &router->visiting : &router->own;
}

static anima_request_queue *find_or_add_route(anima_names *table, const char *name)
{
    anima_request_queue *route = anima_names_find(table, name);
    if (route)
        return route;
    size_t size = strlen(name) + 1;
    route = calloc(1, sizeof *route + size);
    if (!route || !anima_names_put(table, memcpy(route->name, name, size), route)) {
        free(route);
        return NULL;
    }
    TAILQ_INIT(&route->errands);
    route->table = table;
    return route;
}

/* Errands ------------------------------------------------------------------------------------- */

anima_routed_request *anima_routed_add(anima_cluster *cluster, const anima_routed_request *plan)
{
    size_t size = sizeof *plan + strlen(plan->name) + strlen(plan->token) + strlen(plan->model) +
                  strlen(plan->node) + strlen(plan->text) + sizeof "four";
    anima_routed_request *errand = malloc(size);
    if (!errand)
        return NULL;
    *errand = *plan;
    errand->cluster = cluster;
    errand->size = size;
    errand->queued = uv_hrtime();
    errand->arrival = anima_world_tick(anima_service_world(cluster->service));
    const char **const texts[] = {&errand->name, &errand->token, &errand->model, &errand->node,
                                  &errand->text};
    char *room = errand->bytes;
    for (size_t i = 0; i < ANIMA_COUNT(texts); i++) {
        const char *given = *texts[i];
        *texts[i] = room;
        room = stpcpy(room, given) + 1;
    }
    errand->route = find_or_add_route(table_of(errand), errand->name);
    if (!errand->route) {
        free(errand);
        return NULL;
    }
    TAILQ_INSERT_TAIL(&errand->route->errands, errand, link);
    cluster->router.bytes += size;
    anima_routed_decode(errand); /* now, so that the whole of its batch waits for it */
    wake(cluster, errand->route);
    return errand;
}

static void end_placing(anima_routed_request *errand)
{
    anima_peer_end_placing(errand->cluster, errand->placed_on);
    errand->placed_on = 0;
}

static void take_off_route(anima_routed_request *errand)
{
    end_placing(errand);
    if (!errand->route)
        return;
    errand->route->sent -= errand->sent_to != 0;
    TAILQ_REMOVE(&errand->route->errands, errand, link);
    wake(errand->cluster, errand->route);
    errand->route = NULL;
}

void anima_batch_release(anima_step_context *batch)
{
    if (batch && --batch->references == 0)
        free(batch);
}

static void free_errand(anima_routed_request *errand)
{
    anima_cluster *cluster = errand->cluster;
    if (errand->flags & ANIMA_ROUTED_HOLDS && !errand->from)
        anima_holders_end_request(cluster, errand->connection);
    if (errand->batch && !(errand->flags & ANIMA_ROUTED_FOLLOWS) && --errand->batch->open == 0)
        anima_router_wake(cluster, ANIMA_BATCH_QUEUE);
    anima_batch_release(errand->batch);
    if (!cluster->closing) /* else the service may have gone */
        anima_service_release_audio(cluster->service, errand->audio_ticket);
    cluster->router.bytes -= errand->size;
    free(errand);
}

void anima_routed_answer(anima_routed_request *errand, const char *reply, size_t size)
{
    take_off_route(errand);
    if (errand->from)
        anima_forward_answer(errand, size > 0 ? reply : "{}", size > 0 ? size : strlen("{}"));
    else if (!errand->cluster->closing)
        anima_service_relay(errand->pending, reply, size);
    free_errand(errand);
}

void anima_routed_refuse(anima_routed_request *errand, const anima_error *err)
{
    anima_out reply = {0};
    anima_write_routed_refusal(err, &reply);
    anima_routed_answer(errand, reply.bytes, reply.failed ? 0 : reply.size);
    anima_out_free(&reply);
}

static void on_answer(void *errand, const char *reply, size_t size)
{
    anima_routed_answer(errand, reply, size);
}

static anima_caller caller_of(anima_routed_request *errand)
{
    return (anima_caller){.connection = errand->connection,
                          .always_answer = true,
                          .answer = on_answer,
                          .target = errand,
                          .token = *errand->token ? errand->token : NULL,
                          .routed = true};
}

void anima_routed_decode(anima_routed_request *errand)
{
    anima_cluster *cluster = errand->cluster;
    anima_caller caller = caller_of(errand);
    if (!errand->audio_ticket && anima_owned_find(cluster, errand->name))
        errand->audio_ticket = anima_service_decode_routed(cluster->service, &caller, errand->text);
}

/* The service is done with the texts before it answers. */
void anima_routed_run(anima_routed_request *errand)
{
    const anima_cluster *cluster = errand->cluster;
    take_off_route(errand);
    anima_caller caller = caller_of(errand);
    if (cluster->router.waited_for_audio >= errand->queued)
        caller.waited = anima_world_tick(anima_service_world(cluster->service)) - errand->arrival;
    anima_service_receive(errand->cluster->service, &caller, errand->text, strlen(errand->text));
}

void anima_routed_send_back(anima_routed_request *errand)
{
    take_off_route(errand);
    anima_forward_answer(errand, "", 0);
    free_errand(errand);
}

void anima_routed_recall(anima_routed_request *errand)
{
    end_placing(errand);
    errand->spurned_by = errand->sent_to;
    errand->retry = uv_hrtime() + RETRY;
    errand->sent_to = 0;
    errand->route->sent--;
    wake(errand->cluster, errand->route);
}

/* Errands that were sent in vain --------------------------------------------------------------- */

/* The errands that were sent to a node, or with ANIMA_EVERY_NODE to any, in these letters. */
typedef struct {
    anima_node_id node;
    uint64_t first_letter, last_letter;
    bool in_doubt;
} loss;

static void recall(const anima_names *table, loss lost)
{
    for (size_t i = 0; i < table->capacity; i++) {
        const anima_request_queue *route = table->cells[i].thing;
        for (anima_routed_request *errand = route ? TAILQ_FIRST(&route->errands) : NULL; errand;
             errand = TAILQ_NEXT(errand, link)) {
            if (!errand->sent_to ||
                (lost.node != ANIMA_EVERY_NODE && errand->sent_to != lost.node) ||
                errand->letter < lost.first_letter || errand->letter > lost.last_letter)
                continue;
            errand->in_doubt |= lost.in_doubt;
            anima_routed_recall(errand);
        }
    }
}

void anima_router_on_node_gone(anima_cluster *cluster, anima_node_id node)
{
    recall(&cluster->router.own, (loss){node, 0, UINT64_MAX, true});
}

void anima_router_on_gap(anima_cluster *cluster, anima_node_id node, uint64_t before_letter)
{
    recall(&cluster->router.own, (loss){node, 0, before_letter - 1, true});
}

void anima_router_on_return(void *cluster, uint64_t letter)
{
    recall(&((anima_cluster *)cluster)->router.own, (loss){ANIMA_EVERY_NODE, letter, letter});
}

/* Closing ------------------------------------------------------------------------------------- */

/* The service refuses its own clients as it stops. */
static void dismiss(const anima_names *table)
{
    for (size_t i = 0; i < table->capacity; i++) {
        const anima_request_queue *route = table->cells[i].thing;
        for (anima_routed_request *errand = route ? TAILQ_FIRST(&route->errands) : NULL, *next;
             errand; errand = next) {
            next = TAILQ_NEXT(errand, link);
            (errand->from ? anima_routed_send_back : free_errand)(errand);
        }
    }
}

static void free_routes(anima_names *table)
{
    for (size_t i = 0; i < table->capacity; i++)
        free(table->cells[i].thing);
    anima_names_free(table);
    *table = (anima_names){0};
}

void anima_router_close(anima_cluster *cluster)
{
    anima_router *router = &cluster->router;
    dismiss(&router->visiting);
    dismiss(&router->own);
    free_routes(&router->visiting);
    free_routes(&router->own);
    TAILQ_INIT(&router->awake);
    anima_forward_flush(cluster);
}

void anima_router_free(anima_router *router)
{
    for (uint32_t i = 0; i < router->mailbags.count; i++) {
        anima_out_free(&router->mailbags.items[i].calls);
        anima_out_free(&router->mailbags.items[i].answers);
    }
    free(router->mailbags.items);
    free(router->holders.items);
}
