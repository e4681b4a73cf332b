/* The state that this folder's files share. Times are nanoseconds on the cluster's clock. A request
 * is local if it came from a client of this node, and remote if another node forwarded it. */
#ifndef ANIMA_DAEMON_CLUSTER_ROUTING_INTERNAL_H
#define ANIMA_DAEMON_CLUSTER_ROUTING_INTERNAL_H

#include "daemon/cluster/routing/router.h"
#include "daemon/service/migration.h"

/* The most memory that all queued requests may take. */
enum { ANIMA_MAX_ROUTED_BYTES = 256 << 20 };

/* The queue of requests with ANIMA_ROUTED_FOLLOWS. No avatar's name has a slash. */
#define ANIMA_BATCH_QUEUE "/batch"

/* A request's flags. These values go over the wire. */
enum {
    ANIMA_ROUTED_CREATES = 1,        /* it creates its avatar */
    ANIMA_ROUTED_NEEDS_NO_MODEL = 2, /* it can run on a node that lacks the avatar's model */
    ANIMA_ROUTED_IDEMPOTENT = 4,     /* sending it twice does no harm */
    ANIMA_ROUTED_FETCHES = 8,        /* it is for a local device, so the avatar must move here */
    ANIMA_ROUTED_FOR_A_NODE = 16,    /* it is for a named node, and for no avatar */
    ANIMA_ROUTED_HOLDS = 32,         /* it has `until_disconnect` */
    ANIMA_ROUTED_FOLLOWS = 64,       /* it waits for the earlier spawns and removals of its batch */
    ANIMA_ROUTED_CHANGES = 128,      /* it is not a query */
    ANIMA_ROUTED_MAY_PAUSE = 256,    /* it need not run in the same tick as any other */
};

/* Holds back a batch's requests that name no avatar until its spawns and removals have ended. */
typedef struct {
    uint32_t open; /* spawns and removals that have not ended */
    uint32_t references;
} anima_batch_barrier;

/* A request that could not run at once where it arrived. */
typedef struct anima_routed_request {
    anima_router *router;
    struct anima_request_queue *queue; /* NULL once the request runs */
    TAILQ_ENTRY(anima_routed_request) link;
    anima_pending *pending; /* the client's call, if the request is local */
    anima_node_id from;     /* the node that forwarded it, or 0 if it is local */
    uint64_t number;        /* given by the forwarding node, and repeated in the answer */

    uint64_t flags, connection;
    uint64_t revision;     /* the receiver waits until its avatar watch has seen this */
    anima_tick not_before; /* so that a batch lands in one tick on every node */
    uint64_t queued, deadline;
    anima_batch_barrier *batch;

    anima_tick arrival;             /* the coming tick when the request was queued */
    anima_routed_message *prepared; /* set once this node has started on its audio or motions */

    anima_node_id sent_to;     /* the node whose answer is awaited, or 0 */
    anima_node_id placed_on;   /* the node whose `placing` counts this request's new avatar, or 0 */
    anima_node_id returned_by; /* the last node that did not run the request */
    uint64_t message;          /* the number of the message that it was sent in */
    uint64_t retry;            /* the earliest time for the next attempt */
    bool in_doubt;             /* it was sent, and may have been applied */
    const char *reason;        /* why it last had to wait */

    size_t size;                                    /* of the whole allocation */
    const char *name, *token, *model, *node, *text; /* these lie in `bytes`, and may be empty */
    char bytes[];
} anima_routed_request;

/* The local or the remote requests for one name, oldest first. */
typedef struct anima_request_queue {
    TAILQ_HEAD(, anima_routed_request) requests;
    anima_names *table; /* that this queue is in */
    uint32_t sent;      /* requests that await another node's answer */
    uint32_t urgent;    /* requests without ANIMA_ROUTED_MAY_PAUSE */
    bool paused;        /* it is awake, but on the list of those that a turn had no time for */
    bool awake;         /* the queue is on the list for the next turn */
    bool looks_up;      /* NATS is being asked whether the name has a record */
    uint64_t absent_at; /* when NATS was last asked and had no such record */
    TAILQ_ENTRY(anima_request_queue) link;
    char name[];
} anima_request_queue;

/* The two messages that go to one node at the end of this turn. */
typedef struct {
    anima_node_id to;
    uint64_t number; /* of the message of calls */
    anima_out calls, answers;
} anima_node_outbox;

/* A connection of this node that has sent a request with `until_disconnect`. */
typedef struct {
    uint64_t number;
    uint32_t requests; /* its `until_disconnect` requests that have not ended */
    bool closed;
} anima_holding_connection;

struct anima_router {
    anima_member *member;
    anima_service *service;
    const anima_commits *commits;
    anima_ownership *ownership;
    const anima_deadlines *deadlines;
    void (*flush_relay)(void *context);
    void *context;

    /* Queues by name. Local and remote requests are kept apart, so that two nodes that each take
     * the other for the owner do not wait for each other. */
    anima_names local, remote;
    TAILQ_HEAD(, anima_request_queue) awake, paused;
    unsigned steps_left;    /* requests that this turn may yet run, and names that it may claim */
    uint64_t newest_number; /* the last number given to a request or a message */
    uint64_t forwarded;
    size_t bytes; /* of all requests */
    bool closing;
    bool waits_for_tick;       /* some request waits for the next tick */
    uint64_t waited_for_audio; /* when a request last waited for audio to be decoded */
    ANIMA_LIST(anima_node_outbox) outboxes;

    /* The batch whose requests are arriving now. */
    bool in_batch;
    anima_tick batch_tick; /* the tick that all its nodes aim at, or 0 */
    anima_batch_barrier *batch;

    ANIMA_LIST(anima_holding_connection) holders; /* in order of number */
    bool has_had_holders;                         /* until then, the other nodes need no list */
    uint64_t holders_due; /* when the other nodes are next sent the holders */
    ANIMA_LIST(uint64_t)
    closed; /* connections of any node, that the service has yet to be told of */
};

/* requests.c */

void anima_batch_release(anima_batch_barrier *batch); /* NULL is allowed */

/* Queues a copy of `plan` and of its texts. NULL when memory runs out. */
anima_routed_request *anima_routed_add(anima_router *router, const anima_routed_request *plan);

/* Starts to decode the request's audio, if it has any and its avatar is here. */
void anima_routed_decode(anima_routed_request *routed);

/* Each of these takes the request off its queue, and frees it once it is answered. */
void anima_routed_answer(anima_routed_request *routed, const char *reply, size_t size);
void anima_routed_refuse(anima_routed_request *routed, const anima_error *err);
void anima_routed_run(anima_routed_request *routed);
void anima_routed_send_back(anima_routed_request *routed);

/* Stops waiting for the answer to a forwarded request, so that it can be sent again. */
void anima_routed_recall(anima_routed_request *routed);

/* Recalls the requests that went to a node in messages before this one, some of which were lost. */
void anima_router_on_gap(anima_router *router, anima_node_id node, uint64_t before_message);

/* Recalls the requests of a message that surely did not arrive. */
void anima_router_on_return(void *context, uint64_t message);

/* forwarding.c */

/* Puts a request in a node's outbox. `ahead_message` is the oldest message that holds an unanswered
 * request of the same queue, or 0. */
void anima_forward_request(anima_routed_request *routed, anima_node_id to, uint64_t ahead_message);

/* Puts a remote request's reply in its node's outbox. An empty reply returns the request. */
void anima_forward_answer(const anima_routed_request *remote, const char *reply, size_t size);

/* Sends and empties the outboxes. */
void anima_forward_flush(anima_router *router);

/* connections.c */

/* Finds or adds a connection. NULL when memory runs out. The pointer lasts until the next call. */
anima_holding_connection *anima_holders_add(anima_router *router, uint64_t connection);
void anima_holders_end_request(anima_router *router, uint64_t connection);

/* Call at each turn: tells the service of some of the connections that have closed. */
void anima_holders_disconnect_some(anima_router *router);

/* Reads another node's list of open connections. */
void anima_holders_on_message(void *context, anima_node_id from, const char *bytes, size_t size);

#endif
