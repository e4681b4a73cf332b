/* Three stream rigs as the nodes of a cluster, joined by a bus that delays and loses messages.
 * Each hears of changes to the map in its own time. */
#ifndef ANIMA_TESTS_RELAY_RIG_H
#define ANIMA_TESTS_RELAY_RIG_H

#include "daemon/cluster/relay/replicator.h"
#include "tests/support/stream_rig.h"

enum { NODE_A, NODE_B, NODE_C, RIG_NODES };

typedef struct {
    unsigned due; /* in ticks of the rig */
    unsigned from;
    anima_direction direction;
    anima_out bytes; /* a message; or with a revision, the name of a listing */
    uint64_t revision;
    int owner; /* of that listing, or -1 if it goes */
} rig_message;

typedef struct {
    stream_rig rig;
    struct relay_rig *cluster;
    anima_map map;
    anima_replicator *replicator;
    ANIMA_LIST(rig_message) messages, listings; /* on their way to it */

    unsigned delay, map_delay; /* ticks, for what it sends and for what it hears of the map */
    bool cut_off;              /* messages to and from it are lost */
    bool frozen;               /* it does nothing, and messages wait for it */
} rig_node;

typedef struct relay_rig {
    rig_node nodes[RIG_NODES];
    anima_random random;
    unsigned loss; /* messages in 100 */
    unsigned tick;
    bool has_passed_messages;
    uint64_t revision;
    ANIMA_LIST(rig_renderer *) renderers; /* each is kept pulling */
} relay_rig;

relay_rig *relays_start(uint64_t seed);
void relays_stop(relay_rig *cluster);

/* The nodes tick in any order, with messages passing in between. */
void relays_step(relay_rig *cluster, unsigned ticks);

/* `members` are further params of avatar.spawn, each after a comma. */
void relays_spawn(relay_rig *cluster, unsigned node, const char *name, const char *members);
void relays_remove(relay_rig *cluster, const char *name);

/* The packed avatar takes `ticks` to arrive. */
void relays_move(relay_rig *cluster, const char *name, unsigned to, unsigned ticks);

/* Unpacking frees the packed avatar. */
anima_out relays_pack(relay_rig *cluster, const char *name);
void relays_unpack(relay_rig *cluster, const char *name, unsigned node, anima_out *packed);

/* Tells every node that the name has this owner, or with -1 none. */
void relays_list(relay_rig *cluster, const char *name, int owner);

/* Takes the node off the others' maps. It may well run on. */
void relays_expel(relay_rig *cluster, unsigned node);

stream_rig *relays_owner(relay_rig *cluster, const char *name); /* or NULL */
anima_replicator_counts relays_counts(const relay_rig *cluster, unsigned node);

/* It lasts until it is closed or the cluster stops. */
rig_renderer *relays_open(relay_rig *cluster, unsigned node, bool binary, const char *params);
void relays_close(relay_rig *cluster, rig_renderer *renderer);

#endif
