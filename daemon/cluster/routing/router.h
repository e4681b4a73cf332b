/* Takes each request to the node that owns its avatar, in order, through every change of owner. */
#ifndef ANIMA_DAEMON_CLUSTER_ROUTING_ROUTER_H
#define ANIMA_DAEMON_CLUSTER_ROUTING_ROUTER_H

#include "daemon/cluster/ownership/ownership.h"
#include "daemon/service/cluster.h"

/* Of all the requests that wait here. */
enum { ANIMA_MAX_ROUTED_BYTES = 256 << 20 };

/* No avatar's name has a slash. */
#define ANIMA_BATCH_QUEUE "/batch"

/* These bits go over the wire. */
enum {
    ANIMA_ROUTED_CREATES = 1,        /* its avatar */
    ANIMA_ROUTED_NEEDS_NO_MODEL = 2, /* it can do without the avatar's model */
    ANIMA_ROUTED_IDEMPOTENT = 4,     /* sending it twice does no harm */
    ANIMA_ROUTED_FETCHES = 8,        /* its avatar, since it is for a socket of this node */
    ANIMA_ROUTED_FOR_A_NODE = 16,    /* and for no avatar */
    ANIMA_ROUTED_HOLDS = 32,         /* something, until its connection closes */
    ANIMA_ROUTED_FOLLOWS = 64,       /* the spawns and removals of its batch */
    ANIMA_ROUTED_CHANGES = 128,      /* something: it is no query */
};

/* The spawns and removals of one batch, which its later requests for no avatar wait for. */
typedef struct {
    uint32_t open, references;
} anima_step_context;

/* A request that could not run at once where it arrived. */
typedef struct anima_routed_request {
    anima_cluster *cluster;
    struct anima_request_queue *route; /* NULL once it runs */
    TAILQ_ENTRY(anima_routed_request) link;
    anima_pending *pending; /* a client's of this node; NULL for a visitor, which came */
    anima_node_id from;     /* from this node */
    uint64_t number;        /* among that node's errands */

    uint64_t flags, connection;
    uint64_t revision;     /* of the listing that it was sent by */
    anima_tick not_before; /* so that a batch lands in one tick on every node */
    uint64_t queued, deadline;
    anima_step_context *batch;

    anima_tick arrival;
    uint64_t audio_ticket; /* once this node has started to decode its audio */

    anima_node_id sent_to, placed_on, spurned_by;
    uint64_t letter, retry;
    bool in_doubt;      /* it was sent, and may have been applied */
    const char *reason; /* why it last had to wait */

    size_t size;                                    /* in all */
    const char *name, *token, *model, *node, *text; /* these lie in `bytes`, and may be empty */
    char bytes[];
} anima_routed_request;

/* The errands for one name, oldest first. */
typedef struct anima_request_queue {
    TAILQ_HEAD(, anima_routed_request) errands;
    anima_names *table;
    uint32_t sent; /* of them */
    bool awake;
    bool looks_up;      /* whether its name has a record */
    uint64_t absent_at; /* when it last had none */
    TAILQ_ENTRY(anima_request_queue) link;
    char name[];
} anima_request_queue;

typedef struct {
    anima_node_id to;
    uint64_t number;
    anima_out calls, answers;
} anima_node_outbox;

typedef struct {
    uint64_t number;
    uint32_t errands;
    bool closed;
} anima_holding_connection;

typedef struct {
    /* Apart, so that two nodes that each take the other for the owner do not wait for each other.
     */
    anima_names own, visiting;
    TAILQ_HEAD(, anima_request_queue) awake;
    uint64_t newest_number;
    size_t bytes;
    bool waits_for_tick;
    uint64_t waited_for_audio; /* when an errand last did */
    ANIMA_LIST(anima_node_outbox) mailbags;

    bool in_batch;
    anima_tick batch_tick;
    anima_step_context *batch;

    ANIMA_LIST(anima_holding_connection)
    holders; /* this node's connections that hold something, in order */
    bool has_had_holders;
    uint64_t holders_due;
} anima_router;

/* errands.c */

void anima_router_init(anima_cluster *cluster);

/* Refuses all that waits. */
void anima_router_close(anima_cluster *cluster);
void anima_router_free(anima_router *router);

void anima_batch_release(anima_step_context *batch); /* NULL is allowed */

/* Queues a copy, and of its texts too. NULL when memory runs out. */
anima_routed_request *anima_routed_add(anima_cluster *cluster, const anima_routed_request *plan);

/* Starts to decode its audio, if it has any and its avatar is here. */
void anima_routed_decode(anima_routed_request *errand);

/* Each of these takes it off its route and frees it. */
void anima_routed_answer(anima_routed_request *errand, const char *reply, size_t size);
void anima_routed_refuse(anima_routed_request *errand, const anima_error *err);
void anima_routed_run(anima_routed_request *errand);
void anima_routed_send_back(anima_routed_request *errand);

/* It is to be sent again. */
void anima_routed_recall(anima_routed_request *errand);

/* Have the routes looked at in the next turn. */
void anima_router_wake(anima_cluster *cluster, const char *name);
void anima_router_wake_all(anima_cluster *cluster);

/* What was sent to that node, or with ANIMA_EVERY_NODE to any, will get no answer. */
void anima_router_on_node_gone(anima_cluster *cluster, anima_node_id node);
void anima_router_on_gap(anima_cluster *cluster, anima_node_id node, uint64_t before_letter);
void anima_router_on_return(void *cluster, uint64_t letter);

/* intake.c */

/* Those of an anima_cluster_interface. */
anima_status anima_router_route(void *context, anima_call *call, const anima_routing_info *passage);
void anima_router_on_batch(void *context, const cJSON *batch);

/* lookups.c */

/* Asks NATS for a name that the map lacks, and then wakes the route. */
void anima_look_up(anima_cluster *cluster, anima_request_queue *route);

/* routing.c */

/* Call at each turn. */
void anima_router_go_on(anima_cluster *cluster, uint64_t now);

/* calls.c */

void anima_calls_init(anima_cluster *cluster);

/* Call each time that the link has connected. */
void anima_router_on_connect(anima_cluster *cluster);

/* These fill the mailbags, which the last sends. An empty reply sends an errand back. */
void anima_forward_request(anima_routed_request *errand, anima_node_id to, uint64_t ahead_letter);
void anima_forward_answer(const anima_routed_request *visitor, const char *reply, size_t size);
void anima_forward_flush(anima_cluster *cluster);

/* holders.c */

void anima_holders_init(anima_cluster *cluster);

/* NULL when memory runs out. The pointer lasts until the next call. */
anima_holding_connection *anima_holders_add(anima_cluster *cluster, uint64_t connection);
void anima_holders_end_request(anima_cluster *cluster, uint64_t connection);
void anima_holders_on_disconnect(void *cluster, uint64_t connection);
void anima_holders_keep_up(anima_cluster *cluster, uint64_t now);

#endif
