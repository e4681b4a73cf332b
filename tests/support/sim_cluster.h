/* A cluster in one thread, on simulated time. Each node is the daemon's own (daemon/cluster/node.h)
 * with a real service; its clock, its network and the NATS server are simulated. All chance comes
 * from one seed. A node whose process exits by itself is started again, as by a supervisor.
 *
 * Times are nanoseconds on the simulation's clock, which is also the server's. */
#ifndef ANIMA_TESTS_SIM_CLUSTER_H
#define ANIMA_TESTS_SIM_CLUSTER_H

#include "core/base/random.h"
#include "daemon/cluster/node.h"
#include "tests/support/memory_nats.h"

/* The payload is small, so that records and messages of a few kilobytes cross in pieces. */
enum { SIM_NODES = 3, SIM_MAX_PAYLOAD = 8 << 10 };

#define SIM_LEASE ANIMA_SECOND

/* A node's clock runs fast or slow by up to this share. */
#define SIM_MAX_DRIFT 0.01

typedef enum {
    FAULT_KILL,        /* the process dies, and starts again afterward */
    FAULT_TERMINATE,   /* likewise, but it first hands its avatars over, as on SIGTERM */
    FAULT_FREEZE,      /* the process stands still, and its connection stays open */
    FAULT_DISCONNECT,  /* its connection breaks, and it cannot connect */
    FAULT_SLOW_WRITES, /* what it sends is held up */
    FAULT_SLOW_READS,  /* what it is sent is held up, so its writes are done but unanswered */
    FAULT_SILENCE,     /* both of those, and at the end its connection breaks */
    FAULT_LOSS,        /* half of what it is sent is lost */
    FAULT_STUTTER,     /* now and then, what it sends is held up until the fault ends */
    FAULT_KINDS,
} sim_fault;

typedef struct {
    void *context;
    /* As in memory_nats_hooks, with the id of the process that sent the write. */
    void (*on_write)(void *context, anima_node_id writer, const nats_packet *old,
                     const nats_packet *written);
} sim_observer;

typedef struct sim_cluster sim_cluster;

/* The nodes are called n0, n1 and so on. Each has `model`, and begins to join. */
sim_cluster *sim_new(uint64_t seed, anima_model *model, const sim_observer *observer);
void sim_free(sim_cluster *sim);

uint64_t sim_now(const sim_cluster *sim);
void sim_run_for(sim_cluster *sim, uint64_t duration);

/* Starts a fault that ends by itself. False if the node's process is down, so nothing was done. */
bool sim_inject(sim_cluster *sim, unsigned index, sim_fault fault, uint64_t duration);

/* NULL while the node's process is down, joining, leaving or frozen. */
anima_service *sim_service(const sim_cluster *sim, unsigned index);

/* The id of the node's process, or 0 while it is down. */
anima_node_id sim_node_id(const sim_cluster *sim, unsigned index);

/* Gives a request to a node that has a service. `answer` is called exactly once, with size 0 if the
 * process dies first. */
void sim_request(sim_cluster *sim, unsigned index, const char *json,
                 void (*answer)(void *target, const char *bytes, size_t size), void *target);

memory_nats *sim_server(const sim_cluster *sim);

#endif
