/* One NATS server with JetStream, in memory. It speaks the subjects and JSON that a node uses, and
 * keeps the rules of a key-value bucket: one rising revision, compare-and-set, duplicate ids, one
 * value for each key, delete markers, and watches in order of revision with heartbeats.
 *
 * It has no network and no clock. The caller carries packets both ways, and passes the time in
 * nanoseconds since 1970. It has no replicas, no flow control and no limit on its store. */
#ifndef ANIMA_TESTS_MEMORY_NATS_H
#define ANIMA_TESTS_MEMORY_NATS_H

#include "daemon/cluster/nats/connection.h"

enum { PACKET_HEADERS = 5 };

typedef enum { PACKET_MESSAGE, PACKET_SUBSCRIBE, PACKET_UNSUBSCRIBE } packet_kind;

/* One allocation, to be released with free(). */
typedef struct nats_packet {
    struct nats_packet *next; /* these two are for the network's use */
    uint64_t due;
    packet_kind kind;
    uint64_t number; /* of a subscription, or a stored value's revision */
    uint64_t stamp;  /* when a stored value was written */
    const char *subject, *reply, *bytes;
    size_t size;
    const char *headers[2 * PACKET_HEADERS + 1];
    char storage[];
} nats_packet;

nats_packet *packet_new(packet_kind kind, uint64_t number, const anima_nats_outgoing *message);

/* NULL if the packet has no such header. */
const char *packet_header(const nats_packet *packet, const char *name);

typedef struct {
    void *context;
    /* Takes ownership of the packet. It must not call the server. */
    void (*send)(void *context, unsigned client, nats_packet *packet);
    /* Sees each write that a bucket accepts. `old` is the value that it replaces, or NULL. */
    void (*on_write)(void *context, unsigned client, const nats_packet *old,
                     const nats_packet *written);
} memory_nats_hooks;

typedef struct memory_nats memory_nats;

memory_nats *memory_nats_new(const memory_nats_hooks *hooks);
void memory_nats_free(memory_nats *server);

/* Takes ownership of the packet. */
void memory_nats_receive(memory_nats *server, unsigned client, nats_packet *packet, uint64_t now);

/* Ends the client's subscriptions and watches. */
void memory_nats_disconnect(memory_nats *server, unsigned client);

/* Call often: sends the heartbeats that are due. */
void memory_nats_send_heartbeats(memory_nats *server, uint64_t now);

/* What a bucket holds, in order of revision, until the server is next given a packet. */
const nats_packet *const *memory_nats_values(memory_nats *server, const char *bucket,
                                             size_t *count);

/* How many writes were refused because their key had changed. */
unsigned memory_nats_conflicts(const memory_nats *server);

#endif
