/* Letters between nodes, of any size. Those from one node to another arrive in order, at most once.
 * They are lost when NATS is away or a node has stalled, and nobody is told. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_BUS_H
#define ANIMA_DAEMON_CLUSTER_NATS_BUS_H

#include "daemon/cluster/membership/map.h"
#include "daemon/cluster/nats/connection.h"

typedef struct anima_post anima_post;

/* These numbers go over the wire, between nodes that may run different releases. */
typedef enum {
    ANIMA_LETTER_CALLS = 1,
    ANIMA_LETTER_ANSWERS = 2,
    ANIMA_LETTER_CONNECTIONS = 3,
    ANIMA_LETTER_CATCH_UP = 4,
    ANIMA_LETTER_CAUGHT_UP = 5,
    ANIMA_LETTER_PARCEL = 6,
    ANIMA_LETTER_WANT = 7,
    ANIMA_LETTER_TO_OWNER = 8, /* from a node that watches avatars */
    ANIMA_LETTER_TO_RELAY = 9, /* and back */
    ANIMA_LETTER_GAP = 10,
    ANIMA_LETTER_KINDS
} anima_letter_kind;

#define ANIMA_EVERY_NODE ((anima_node_id)0) /* but this one */

/* Called on the loop. The bytes last only for the call. */
typedef void anima_letter_reader(void *context, anima_node_id from, const char *bytes, size_t size);

/* NULL when memory runs out. The subjects start with `prefix`, which is borrowed. */
anima_post *anima_post_new(anima_nats_link *link, const char *prefix, anima_node_id self);
void anima_post_free(anima_post *post);

/* Call each time that the link has connected. */
void anima_post_open(anima_post *post);

/* Drops what has come of a letter from a node that has gone. */
void anima_post_forget(anima_post *post, anima_node_id node);

/* Each kind has one reader. NULL drops them. */
void anima_post_listen(anima_post *post, anima_letter_kind kind, anima_letter_reader *read,
                       void *context);

/* Copies the bytes, and never waits or calls a reader. False if it surely did not leave. */
bool anima_post_send(anima_post *post, anima_node_id to, anima_letter_kind kind, const void *bytes,
                     size_t size);

/* A letter of nothing but numbers. */
void anima_post_send_numbers(anima_post *post, anima_node_id to, anima_letter_kind kind,
                             const uint64_t *numbers, size_t count);

/* A letter sent with a tag above 0 comes back, as that tag, if nobody was there to take it. */
typedef void anima_return_reader(void *context, uint64_t tag);
void anima_post_listen_for_returns(anima_post *post, anima_return_reader *read, void *context);
bool anima_post_send_tagged(anima_post *post, anima_node_id to, anima_letter_kind kind,
                            const void *bytes, size_t size, uint64_t tag);

#endif
