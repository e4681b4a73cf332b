#include "tests/support/sim_cluster.h"

#include "daemon/service/cluster.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RATE = 10, TURNS_IN_A_STEP = 16 };

#define START (1700000000 * ANIMA_SECOND)
#define UPKEEP (ANIMA_UPKEEP_MS * ANIMA_MILLISECOND)
#define REDIAL (200 * ANIMA_MILLISECOND)
#define MAX_LATENCY (2 * ANIMA_MILLISECOND)
#define NEVER UINT64_MAX

/* One direction of a connection. Packets stay in order, and none arrives before `held_until`. */
typedef struct {
    nats_packet *first, *last;
    uint64_t held_until;
} packet_queue;

typedef enum { DOWN, JOINING, SERVING, LEAVING } process_state;

typedef struct {
    sim_cluster *sim;
    unsigned index;
    char name[sizeof "n4294967295"];
    anima_config config;

    process_state state;
    anima_node_id id;
    anima_service *service;
    anima_cluster *cluster;
    anima_ticker ticker;
    uint64_t client; /* the service's number for the connection that requests come by */
    uint64_t booted, clock_origin;
    double clock_speed;
    bool wants_turn, must_exit;
    uint64_t next_upkeep, starts_at, frozen_until;

    bool linked; /* the server has a connection from this node */
    packet_queue to_server, to_node;
    uint64_t dials_at, breaks_at, lossy_until, stutters_until;
} sim_node;

struct sim_cluster {
    anima_random random;
    anima_model *model;
    sim_observer observer;
    memory_nats *server;
    uint64_t now, next_heartbeats;
    sim_node nodes[SIM_NODES];
};

/* An answer that a client waits for. */
typedef struct {
    const sim_node *node;
    void (*answer)(void *target, const char *bytes, size_t size);
    void *target;
} awaited_answer;

static void require_ok(anima_status status, const anima_error *err)
{
    if (status == ANIMA_OK)
        return;
    fprintf(stderr, "cannot start a simulated node: %s\n", err->message);
    abort();
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

static uint64_t later(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

/* A node's clock ------------------------------------------------------------------------------ */

static uint64_t node_now(void *context)
{
    const sim_node *node = context;
    return node->clock_origin +
           (uint64_t)((double)(node->sim->now - node->booted) * node->clock_speed);
}

static void request_turn(void *node)
{
    ((sim_node *)node)->wants_turn = true;
}

static void stop(void *node)
{
    ((sim_node *)node)->must_exit = true;
}

static uint32_t random_bits(void *node)
{
    return (uint32_t)anima_random_bits(&((sim_node *)node)->sim->random);
}

/* The network --------------------------------------------------------------------------------- */

static void push(sim_cluster *sim, packet_queue *queue, nats_packet *packet)
{
    packet->due = sim->now + 1 + anima_random_below(&sim->random, MAX_LATENCY);
    *(queue->first ? &queue->last->next : &queue->first) = packet;
    queue->last = packet;
}

static uint64_t next_arrival(const packet_queue *queue)
{
    return queue->first ? later(queue->first->due, queue->held_until) : NEVER;
}

/* NULL if no packet has arrived by `now`. */
static nats_packet *pop(packet_queue *queue, uint64_t now)
{
    nats_packet *packet = queue->first;
    if (!packet || next_arrival(queue) > now)
        return NULL;
    queue->first = packet->next;
    return packet;
}

static bool send_to_server(sim_node *node, packet_kind kind, uint64_t number,
                           const anima_nats_outgoing *message)
{
    if (node->sim->now < node->stutters_until && anima_random_below(&node->sim->random, 3) == 0)
        node->to_server.held_until = node->stutters_until;
    if (node->linked)
        push(node->sim, &node->to_server, packet_new(kind, number, message));
    return node->linked;
}

static bool publish(void *node, const anima_nats_outgoing *message)
{
    return send_to_server(node, PACKET_MESSAGE, 0, message);
}

static bool subscribe(void *node, const char *subject, uint64_t number)
{
    return send_to_server(node, PACKET_SUBSCRIBE, number, &(anima_nats_outgoing){subject});
}

static void unsubscribe(void *node, uint64_t number)
{
    send_to_server(node, PACKET_UNSUBSCRIBE, number, &(anima_nats_outgoing){""});
}

static void send_to_node(void *context, unsigned client, nats_packet *packet)
{
    sim_cluster *sim = context;
    sim_node *node = &sim->nodes[client];
    if (sim->now < node->lossy_until && anima_random_below(&sim->random, 2))
        free(packet);
    else
        push(sim, &node->to_node, packet);
}

static void on_write(void *context, unsigned client, const nats_packet *old,
                     const nats_packet *written)
{
    const sim_cluster *sim = context;
    sim->observer.on_write(sim->observer.context, sim->nodes[client].id, old, written);
}

/* The server may still get the first few of the packets that were on their way to it. */
static void break_link(sim_node *node)
{
    sim_cluster *sim = node->sim;
    bool arrives = true;
    for (nats_packet *packet; (packet = pop(&node->to_server, NEVER));) {
        arrives = arrives && anima_random_below(&sim->random, 4) > 0;
        if (arrives)
            memory_nats_receive(sim->server, node->index, packet, sim->now);
        else
            free(packet);
    }
    for (nats_packet *packet; (packet = pop(&node->to_node, NEVER));)
        free(packet);
    memory_nats_disconnect(sim->server, node->index);
    node->linked = false;
    node->breaks_at = NEVER;
    node->dials_at = later(node->dials_at, sim->now + REDIAL);
}

static const char *find_header(void *packet, const char *name)
{
    return packet_header(packet, name);
}

static void read_network(sim_node *node)
{
    anima_nats_connection *nats = anima_node_connection(node->cluster);
    if (nats->connected && !node->linked)
        anima_nats_on_disconnect(nats,
                                 &(anima_error){ANIMA_UNAVAILABLE, "the connection was lost"});
    if (!node->linked && node->sim->now >= node->dials_at) {
        node->linked = true;
        anima_nats_on_connect(nats, SIM_MAX_PAYLOAD);
    }
    for (nats_packet *packet; (packet = pop(&node->to_node, node->sim->now)); free(packet)) {
        const char *status = packet_header(packet, "Status");
        anima_nats_message message = {.subject = packet->subject,
                                      .reply = packet->reply,
                                      .bytes = packet->bytes,
                                      .size = packet->size,
                                      .arrived = node_now(node),
                                      .no_responders = status && strcmp(status, "503") == 0,
                                      .headers = packet,
                                      .find_header = find_header};
        anima_nats_on_message(nats, packet->number, &message);
    }
}

/* Processes ----------------------------------------------------------------------------------- */

static void want_nothing(void *context, anima_name_visitor *visit, void *visitor)
{
    (void)context, (void)visit, (void)visitor;
}

static void let_go(void *context, const char *avatar)
{
    (void)context, (void)avatar;
}

static void start_process(sim_node *node)
{
    static const bool interrupted = false;
    sim_cluster *sim = node->sim;
    node->state = JOINING;
    node->id = anima_random_bits(&sim->random) | UINT64_C(1) << 63;
    node->booted = node->next_upkeep = sim->now;
    node->clock_origin = (100 + anima_random_below(&sim->random, 100000)) * ANIMA_SECOND;
    node->clock_speed = 1 + SIM_MAX_DRIFT * (2 * anima_random_unit(&sim->random) - 1);
    node->must_exit = false;

    anima_error err;
    anima_service_config config = {.world = {.rate = RATE, .limits = ANIMA_DEFAULT_LIMITS}};
    require_ok(anima_service_new(&config, &node->service, &err), &err);
    require_ok(anima_service_put_model(node->service, sim->model, &err), &err);
    node->ticker = (anima_ticker){
        .world = anima_service_world(node->service),
        .deadlines = anima_deadlines_start(RATE, node->config.catch_up, node_now(node))};
    /* Only the relay's timers are on the loop, and they are idle while no stream is open. */
    anima_cluster_host host = {.loop = uv_default_loop(),
                               .config = &node->config,
                               .service = node->service,
                               .ticker = &node->ticker,
                               .interrupted = &interrupted,
                               .visit_wanted = want_nothing,
                               .let_go = let_go};
    node->cluster = anima_node_new(
        &host, &(anima_clock){node, node_now, request_turn, stop, random_bits}, node->id);
    require_ok(anima_node_open(node->cluster, &err), &err);
    require_ok(anima_cluster_add_methods(node->service, node->cluster, &err), &err);
    anima_node_connection(node->cluster)->transport =
        (anima_nats_transport){node, publish, subscribe, unsubscribe};
}

/* The link breaks first, so that nothing which the clean-up sends or answers gets out. */
static void end_process(sim_node *node)
{
    break_link(node);
    node->state = DOWN;
    node->frozen_until = 0;
    node->starts_at = later(node->starts_at, node->sim->now + REDIAL);
    anima_node_close(node->cluster);
    anima_service_free(node->service);
    uv_run(uv_default_loop(), UV_RUN_NOWAIT);
    anima_node_free(node->cluster);
    node->id = 0;
}

/* Does what the daemon's ticker does for a node: after a long stall it skips ticks. */
static void run_ticks(sim_node *node)
{
    anima_world *world = node->ticker.world;
    anima_deadlines *deadlines = &node->ticker.deadlines, moved = *deadlines;
    uint64_t now = node_now(node);
    anima_tick next = anima_world_tick(world);
    if (anima_deadline_of(deadlines, next) > now)
        return;
    anima_world_skip_to(world, next + anima_deadlines_drop_backlog(&moved, next, now));
    do
        anima_service_step(node->service);
    while (anima_deadline_of(deadlines, anima_world_tick(world)) <= now);
    anima_cluster_after_ticks(node->cluster);
}

static void poll_join(sim_node *node)
{
    anima_error err;
    bool joined = false;
    node->must_exit = anima_node_poll_join(node->cluster, &joined, &err) != ANIMA_OK;
    if (node->must_exit || !joined)
        return;
    anima_node_start(node->cluster);
    node->client = anima_service_connect(node->service);
    node->state = SERVING;
}

/* One pass of the node's event loop. Timers and input come in either order, as after a freeze. */
static void step_process(sim_node *node)
{
    sim_cluster *sim = node->sim;
    bool timers_due = sim->now >= node->next_upkeep;
    if (!timers_due || anima_random_below(&sim->random, 2))
        read_network(node);
    if (timers_due) {
        node->next_upkeep = sim->now + UPKEEP;
        anima_node_upkeep(node->cluster);
        if (node->state != JOINING)
            run_ticks(node);
    }
    if (node->state == JOINING)
        poll_join(node);
    for (unsigned turns = 0; node->wants_turn && turns < TURNS_IN_A_STEP; turns++) {
        node->wants_turn = false;
        anima_node_turn(node->cluster);
    }
    if (node->must_exit || (node->state == LEAVING && anima_node_poll_leave(node->cluster)))
        end_process(node);
}

/* When the node's process next has something to do. */
static uint64_t next_step(const sim_node *node)
{
    if (node->state == DOWN)
        return node->starts_at;
    return later(node->frozen_until, earlier(node->next_upkeep, next_arrival(&node->to_node)));
}

static void run_node(sim_node *node)
{
    sim_cluster *sim = node->sim;
    if (sim->now >= node->breaks_at)
        break_link(node);
    for (nats_packet *packet; (packet = pop(&node->to_server, sim->now));)
        memory_nats_receive(sim->server, node->index, packet, sim->now);
    if (sim->now < next_step(node))
        return;
    if (node->state == DOWN)
        start_process(node);
    step_process(node);
}

void sim_run_for(sim_cluster *sim, uint64_t duration)
{
    for (uint64_t end = sim->now + duration; sim->now < end;) {
        uint64_t next = earlier(end, sim->next_heartbeats);
        for (const sim_node *node = sim->nodes; node < sim->nodes + SIM_NODES; node++)
            next = earlier(earlier(next, node->breaks_at),
                           earlier(next_step(node), next_arrival(&node->to_server)));
        sim->now = later(sim->now, next);
        if (sim->now >= sim->next_heartbeats) {
            memory_nats_send_heartbeats(sim->server, sim->now);
            sim->next_heartbeats = sim->now + UPKEEP;
        }
        for (unsigned i = 0; i < SIM_NODES; i++)
            run_node(&sim->nodes[i]);
    }
}

/* What tests call ----------------------------------------------------------------------------- */

bool sim_inject(sim_cluster *sim, unsigned index, sim_fault fault, uint64_t duration)
{
    sim_node *node = &sim->nodes[index];
    uint64_t end = sim->now + duration;
    if (node->state == DOWN)
        return false;
    if (fault == FAULT_KILL || fault == FAULT_TERMINATE)
        node->starts_at = end;
    if (fault == FAULT_TERMINATE && node->state != JOINING)
        node->state = LEAVING;
    else if (fault == FAULT_KILL || fault == FAULT_TERMINATE)
        end_process(node);
    if (fault == FAULT_FREEZE)
        node->frozen_until = end;
    if (fault == FAULT_DISCONNECT) {
        node->dials_at = end;
        break_link(node);
    }
    if (fault == FAULT_SLOW_WRITES || fault == FAULT_SILENCE)
        node->to_server.held_until = end;
    if (fault == FAULT_SLOW_READS || fault == FAULT_SILENCE)
        node->to_node.held_until = end;
    if (fault == FAULT_SILENCE)
        node->breaks_at = end;
    if (fault == FAULT_LOSS)
        node->lossy_until = end;
    if (fault == FAULT_STUTTER)
        node->stutters_until = end;
    return true;
}

anima_service *sim_service(const sim_cluster *sim, unsigned index)
{
    const sim_node *node = &sim->nodes[index];
    return node->state == SERVING && sim->now >= node->frozen_until ? node->service : NULL;
}

anima_node_id sim_node_id(const sim_cluster *sim, unsigned index)
{
    return sim->nodes[index].id;
}

static void on_answer(void *target, const char *bytes, size_t size)
{
    awaited_answer *awaited = target;
    awaited->answer(awaited->target, bytes, awaited->node->state == DOWN ? 0 : size);
    free(awaited);
}

void sim_request(sim_cluster *sim, unsigned index, const char *json,
                 void (*answer)(void *target, const char *bytes, size_t size), void *target)
{
    sim_node *node = &sim->nodes[index];
    awaited_answer *awaited = malloc(sizeof *awaited);
    if (!awaited)
        abort();
    *awaited = (awaited_answer){node, answer, target};
    anima_service_receive(node->service, &(anima_caller){node->client, true, on_answer, awaited},
                          json, strlen(json));
    step_process(node);
}

uint64_t sim_now(const sim_cluster *sim)
{
    return sim->now;
}

memory_nats *sim_server(const sim_cluster *sim)
{
    return sim->server;
}

sim_cluster *sim_new(uint64_t seed, anima_model *model, const sim_observer *observer)
{
    sim_cluster *sim = malloc(sizeof *sim);
    if (!sim)
        abort();
    *sim = (sim_cluster){{seed}, model, *observer, .now = START};
    sim->server = memory_nats_new(&(memory_nats_hooks){sim, send_to_node, on_write});
    for (unsigned i = 0; i < SIM_NODES; i++) {
        sim_node *node = &sim->nodes[i];
        anima_error err;
        *node = (sim_node){sim, i, .breaks_at = NEVER};
        node->starts_at = START + anima_random_below(&sim->random, UPKEEP);
        snprintf(node->name, sizeof node->name, "n%u", i);
        require_ok(anima_config_init(&node->config, &err), &err);
        node->config.node = node->name;
        node->config.rate = RATE;
        node->config.lease = (double)SIM_LEASE / (double)ANIMA_SECOND;
    }
    return sim;
}

void sim_free(sim_cluster *sim)
{
    for (sim_node *node = sim->nodes; node < sim->nodes + SIM_NODES; node++) {
        if (node->state != DOWN)
            end_process(node);
        anima_config_free(&node->config);
    }
    memory_nats_free(sim->server);
    free(sim);
}
