/* The replicator's own state, private to this folder. Every node plays two parts:
 *
 * As a relay, it follows each watched avatar that is not in its world (a remote avatar) from owner
 * to owner. It keeps an upstream, which is its end of a session, for each of those owners.
 *
 * As an owner, it keeps a downstream for each relay, which lists the avatars that the relay has
 * subscribed to. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_INTERNAL_H
#define ANIMA_DAEMON_CLUSTER_RELAY_INTERNAL_H

#include "daemon/cluster/relay/event_log.h"
#include "daemon/cluster/relay/replicator.h"
#include "daemon/service/base/alloc.h"
#include "protocol/codec/encoder.h"
#include "protocol/codec/reader.h"

/* How long the reply to `stream.open` or `stream.set` waits for owners to learn of the stream. */
#define ANIMA_HOLD_SECONDS 0.25

/* An owner sends a message at least this often, so that a relay can detect lost messages. */
#define ANIMA_HEARTBEAT_SECONDS 0.25

typedef struct anima_upstream anima_upstream;
typedef struct anima_downstream anima_downstream;

/* A term is one node's unbroken ownership of an avatar. */
typedef struct {
    anima_node_id owner;
    uint64_t since; /* the revision at which the node took the avatar */
} anima_owner_term;

typedef struct anima_remote_avatar {
    anima_source source; /* its `tick` is -1 until the avatar has had a pose */
    anima_replicator *replicator;
    anima_watched *watched; /* NULL while no stream watches the avatar */
    bool removed;           /* a removal has been delivered, and no spawn since */

    /* An owner is followed until it has sent all its events, so that events keep their order. */
    anima_owner_term term;
    ANIMA_LIST(anima_owner_term) later;
    anima_tick overdue;       /* when to go on to the next term regardless */
    anima_event_cursor start; /* of the events that are still to come from this owner */
    anima_presence presence;
    anima_tick presence_since;

    /* The subscription at that owner. */
    anima_upstream *upstream; /* NULL while the owner is this node, or has gone */
    uint64_t handle;
    uint64_t first_request, last_request; /* the seqs of the messages that subscribed */
    anima_rates rates;
    anima_tick due; /* of the owner's next sample; 0 until it has answered the last request */
    bool newly_watched;

    /* What the next pose builds on. */
    bool followed; /* the owner has described the avatar in this session, and still has it */
    bool reported; /* the message that is being read has a pose of the avatar */
    uint64_t revision;
    anima_history history;
    unsigned depth;

    anima_snapshot_pool pool;
    uint64_t published_revision; /* of the newest snapshot, or else of the first term */

    struct anima_remote_avatar *next_dirty;
    bool dirty;
    char name[];
} anima_remote_avatar;

typedef struct {
    uint64_t stream;
    anima_pending *call; /* NULL if it could not be deferred */
    anima_out result;
    anima_tick until;
} anima_held_reply;

struct anima_replicator {
    anima_streams *streams;
    anima_capturer *capturer;
    anima_provider local; /* the capturer's, for the avatars of this world */
    double tick_rate;
    const anima_map *map;
    anima_relay_sender sender;
    anima_replicator_counts counts;

    anima_names remotes;
    anima_remote_avatar *dirty;
    anima_tick overdue; /* when a remote avatar next needs an update for the time alone */
    ANIMA_LIST(anima_upstream *) upstreams;
    uint64_t sessions;
    uint64_t expected; /* a bit for each upstream whose message for this tick is missing */
    uint64_t awaited;  /* those of them that are usually on time, so that streams wait */
    bool waiting;      /* such a message would still be on time */
    ANIMA_LIST(anima_held_reply) held;

    anima_event_log log;
    ANIMA_LIST(anima_downstream *) downstreams;

    uint64_t world_changes; /* the capturer's count, at the last search for moved avatars */
    uint32_t avatar_count;  /* in the world, at the last flush */

    /* Scratch buffers. */
    anima_encoded_list events, reports;
    anima_out message, numbers;
};

static inline anima_tick anima_replicator_now(const anima_replicator *replicator)
{
    return anima_capturer_tick(replicator->capturer);
}

static inline anima_tick anima_replicator_ticks(const anima_replicator *replicator, double seconds)
{
    return (anima_tick)ceil(seconds * replicator->tick_rate);
}

/* Whether the avatar is in this node's world. */
static inline bool anima_is_local(const anima_replicator *replicator, const char *name)
{
    return replicator->local.has_avatar(replicator->capturer, name);
}

/* The revision at which the avatar's owner took it, or 0 if the map lacks the name. */
static inline uint64_t anima_owned_since(const anima_replicator *replicator, const char *name)
{
    const anima_listing *listing = anima_map_listing(replicator->map, name);
    return listing ? listing->since : 0;
}

/* replicator.c */

/* The first starts the replicator's `message`, and the second sends it. A message that could not be
 * written counts as lost. */
anima_out *anima_relay_message_begin(anima_replicator *replicator, uint64_t session, uint64_t seq);
void anima_relay_message_send(anima_replicator *replicator, anima_node_id to,
                              anima_direction direction);

typedef struct {
    anima_node_id from;
    uint64_t session, seq;
    anima_reader reader; /* at what follows the seq */
} anima_relay_message;

anima_relay_message anima_relay_message_open(anima_node_id from, const char *bytes, size_t size,
                                             anima_error *err);

/* downstreams.c */

void anima_downstreams_receive(anima_replicator *replicator, anima_relay_message *message);
void anima_downstreams_step(anima_replicator *replicator);

/* Tells relays at once of avatars that have left. Unless `search`, it checks only the downstreams
 * that have an avatar whose listing changed. */
void anima_downstreams_flush(anima_replicator *replicator, bool search);
void anima_downstreams_on_listing(anima_replicator *replicator, const char *name);
void anima_downstreams_close(anima_replicator *replicator, anima_node_id relay);
void anima_downstreams_free(anima_replicator *replicator);

/* upstreams.c */

/* Asks the avatar's owner for it at these rates. False when memory runs out. */
bool anima_upstream_subscribe(anima_remote_avatar *remote, const anima_rates *rates);
void anima_upstream_unsubscribe(anima_remote_avatar *remote);

uint64_t anima_upstream_bit(const anima_upstream *upstream); /* for `expected` and `awaited` */
bool anima_upstream_is_silent(const anima_upstream *upstream);

void anima_upstreams_receive(anima_replicator *replicator, anima_relay_message *message);
void anima_upstreams_step(anima_replicator *replicator);
void anima_upstreams_flush(anima_replicator *replicator);

/* Ends this tick's wait, and counts a miss for each upstream whose message has not come. */
void anima_upstreams_stop_waiting(anima_replicator *replicator);

void anima_upstreams_close(anima_replicator *replicator, anima_node_id owner);
void anima_upstreams_free(anima_replicator *replicator);

/* remote_avatars.c */

/* A change only marks a remote avatar as dirty. The update acts on the change, and may free it. */
void anima_remote_mark_dirty(anima_remote_avatar *remote);
void anima_remotes_mark_dirty(anima_replicator *replicator);
void anima_remotes_update(anima_replicator *replicator);

/* The provider's `open` and `on_event`. */
anima_source *anima_remotes_open_source(void *context, const char *name, anima_watched *watched);
bool anima_remotes_on_local_event(void *context, const anima_event_head *head, anima_blob *json);

/* Finds the watched avatars that have moved out of or into the world, which no event announces. */
void anima_remotes_search_world(anima_replicator *replicator);
void anima_remotes_on_listing(anima_replicator *replicator, const char *name);
void anima_remotes_free(anima_replicator *replicator);

/* Gives the streams an event that comes from another node. NULL stands for lost events. */
void anima_remote_on_event(anima_remote_avatar *remote, anima_event_effect effect,
                           anima_blob *event);

/* remote_poses.c */

extern const anima_source_ops anima_remote_source_ops;

/* Takes the description that fills the rest of `reader`. Unless `anew`, renderers that hold an
 * equal description are not sent it again. */
void anima_remote_read_description(anima_remote_avatar *remote, anima_reader *reader, bool anew);
void anima_remote_read_pose(anima_remote_avatar *remote, anima_reader *reader);

/* Makes a snapshot, for this tick, of the pose that was read last, and tells the streams. */
void anima_remote_publish_pose(anima_remote_avatar *remote, anima_tick tick);

/* Forgets the description and the poses. */
void anima_remote_clear(anima_remote_avatar *remote);

#endif
