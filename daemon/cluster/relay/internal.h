/* The state that this folder's files share.
 *
 * As a relay, a node keeps a trail for each watched avatar that is not in its world, which follows
 * it from owner to owner, and a link to each of those owners. As an owner, it keeps an outlet for
 * each relay, with an export for each avatar that is wanted there. */
#ifndef ANIMA_DAEMON_CLUSTER_RELAY_INTERNAL_H
#define ANIMA_DAEMON_CLUSTER_RELAY_INTERNAL_H

#include "daemon/cluster/relay/event_log.h"
#include "daemon/cluster/relay/replicator.h"
#include "daemon/streams/internal.h"
#include "protocol/codec/reader.h"

/* How long a reply waits for owners to learn of its stream. */
#define ANIMA_HOLD_SECONDS 0.25

/* An owner writes at least this often, so that a relay can tell when letters are being lost. */
#define ANIMA_HEARTBEAT_SECONDS 0.25

typedef struct anima_link anima_link;
typedef struct anima_outlet anima_outlet;

typedef struct {
    anima_node_id owner;
    uint64_t since; /* the revision at which it took the avatar */
} anima_tenure;

typedef struct anima_trail {
    anima_mirror mirror; /* first, so that the streams' pointer is also the trail's */
    anima_arena arena;   /* of the mirror's description and values */
    anima_exchange *exchange;
    anima_subject *subject; /* NULL once nobody watches it */
    bool published;
    bool removed; /* by the last such event */

    /* An owner is followed until it has told all, so that events keep their order. */
    anima_tenure tenure;
    ANIMA_LIST(anima_tenure) later;
    anima_tick overdue; /* when to go on to a later one regardless */
    anima_start start;  /* of the events that are still to come from this owner */
    anima_presence presence;
    anima_tick presence_since;

    anima_link *link; /* NULL while the owner is this node, or has gone */
    uint64_t handle;
    uint64_t first_wish, last_wish; /* the seqs of the letters that held them */
    anima_rates rates;
    anima_tick due; /* of the owner's next look; 0 until it has answered the last wish */
    bool newly_watched;

    /* What poses build on. */
    bool followed; /* the owner has described it over this link, and still has it */
    bool reported; /* in the letter that is being read */
    uint64_t revision;
    anima_history history;
    unsigned depth;

    struct anima_trail *next_unsettled;
    bool unsettled;
    char name[];
} anima_trail;

typedef struct {
    uint64_t stream;
    anima_pending *call; /* NULL if it could not be deferred */
    anima_out result;
    anima_tick until;
} anima_held_reply;

struct anima_exchange {
    anima_streams *streams;
    anima_world *world;
    const anima_map *map;
    anima_courier courier;
    anima_tap tap;
    anima_exchange_counts counts;

    anima_names trails;
    anima_trail *unsettled;
    anima_tick overdue; /* the earliest of the trails' */
    ANIMA_LIST(anima_link *) links;
    uint64_t sessions;
    uint64_t expected, awaited; /* links whose letter for this tick is missing; the prompt ones */
    bool waiting;               /* such a letter would still be on time */
    ANIMA_LIST(anima_held_reply) held;

    anima_recent recent;
    ANIMA_LIST(anima_outlet *) outlets;

    uint64_t world_revision; /* when avatars that came or went were last looked for */
    uint32_t avatar_count;   /* of the world, at the last flush */

    /* Room to write in. */
    anima_section events, reports;
    anima_out letter, description, numbers, json;
};

static inline anima_tick anima_exchange_now(const anima_exchange *exchange)
{
    return anima_streams_now(exchange->streams);
}

static inline anima_tick anima_exchange_ticks(const anima_exchange *exchange, double seconds)
{
    return (anima_tick)ceil(seconds * exchange->streams->tick_rate);
}

/* exchange.c */

/* Starts the exchange's `letter`, and sends it. One that could not be written is lost. */
anima_out *anima_letter_begin(anima_exchange *exchange, uint64_t session, uint64_t seq);
void anima_letter_send(anima_exchange *exchange, anima_node_id to, anima_direction direction);

typedef struct {
    anima_node_id from;
    uint64_t session, seq;
    anima_reader reader; /* of the rest */
} anima_letter;

anima_letter anima_letter_open(anima_node_id from, const char *bytes, size_t size,
                               anima_error *err);

/* outlets.c */

void anima_outlets_receive(anima_exchange *exchange, anima_letter *letter);
void anima_outlets_step(anima_exchange *exchange);

/* Tells at once of avatars that have gone. Unless `search`, only of those that the map changed. */
void anima_outlets_flush(anima_exchange *exchange, bool search);
void anima_outlets_on_listing(anima_exchange *exchange, const char *name);
void anima_outlets_close(anima_exchange *exchange, anima_node_id relay);
void anima_outlets_free(anima_exchange *exchange);

/* links.c */

/* Asks the trail's owner for it at these rates. False when memory runs out. */
bool anima_link_wish(anima_trail *trail, const anima_rates *rates);
void anima_link_withdraw(anima_trail *trail);

uint64_t anima_link_bit(const anima_link *link);
bool anima_link_is_silent(const anima_link *link);

void anima_links_receive(anima_exchange *exchange, anima_letter *letter);
void anima_links_step(anima_exchange *exchange);
void anima_links_flush(anima_exchange *exchange);

/* Counts it against the links that still owe a letter for this tick. */
void anima_links_stop_waiting(anima_exchange *exchange);

void anima_links_close(anima_exchange *exchange, anima_node_id owner);
void anima_links_free(anima_exchange *exchange);

/* trails.c */

/* A trail acts on what has changed only when it is settled, which may free it. */
void anima_trail_unsettle(anima_trail *trail);
void anima_trails_unsettle(anima_exchange *exchange);
void anima_trails_settle(anima_exchange *exchange);

/* Finds the watched avatars that have left or entered the world with no event. */
void anima_trails_search_world(anima_exchange *exchange);
void anima_trails_on_listing(anima_exchange *exchange, const char *name);
void anima_trails_free(anima_exchange *exchange);

/* Hands the streams an event that comes from another node. NULL stands for lost ones. */
void anima_trail_tell(anima_trail *trail, anima_news news, anima_notice *event);

/* mirrors.c */

/* Takes the description that is all of `reader`. Unless `anew`, renderers that hold the same one
 * are not sent it again. */
void anima_mirror_describe(anima_trail *trail, anima_reader *reader, bool anew);
void anima_mirror_read_pose(anima_trail *trail, anima_reader *reader);

/* Notes that the owner had the newest pose at this tick, and passes it on. */
void anima_mirror_show(anima_trail *trail, anima_tick tick);

/* Makes the mirror stand in for the subject's avatar, and the reverse. */
void anima_mirror_attach(anima_trail *trail, anima_subject *subject);
void anima_mirror_detach(anima_trail *trail);
void anima_mirror_clear(anima_trail *trail);

#endif
