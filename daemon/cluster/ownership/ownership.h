/* The names that this node holds, or is about to. Each has one record, avatar.<name>, and every
 * write of it gives the revision that it expects: so once another node has written it, this one
 * cannot. */
#ifndef ANIMA_DAEMON_CLUSTER_OWNERSHIP_OWNERSHIP_H
#define ANIMA_DAEMON_CLUSTER_OWNERSHIP_OWNERSHIP_H

#include "daemon/cluster/membership/leases.h"
#include "daemon/cluster/storage/avatar_record.h"

#define ANIMA_AVATAR_PREFIX "avatar."

/* Of an avatar or a model, so that its key fits however it is escaped. */
enum { ANIMA_MAX_CLUSTER_NAME_BYTES = 1024 };

typedef enum {
    ANIMA_CLAIMING,
    ANIMA_EXPECTING, /* it has been handed to this node, and its parcel is to come */
    ANIMA_HELD,
    ANIMA_DEPARTING, /* it is its heir's, and leaves after the next step */
    ANIMA_GONE,      /* but a read or write of it is still under way */
} anima_owned_phase;

typedef TAILQ_HEAD(anima_owned_list, anima_owned) anima_owned_list;

typedef struct anima_owned {
    anima_cluster *cluster;
    anima_owned_phase phase;
    bool busy;      /* NATS has yet to answer about it */
    bool dirty;     /* it is written with the next group */
    bool unsure;    /* of its revision, so it is read first */
    bool recreates; /* its record, which NATS has lost */
    bool missed;    /* by a round, so it may have been removed while this node was away */
    bool releases;  /* its record is to be deleted */
    anima_node_id heir;
    uint64_t revision, since, born;
    uint64_t waiting_since; /* for its parcel; or, if it is vacant, for an avatar */
    anima_avatar_record dossier;
    anima_revisions garbage; /* pages to erase once a write no longer names them */
    anima_out parcel;        /* that came before its tick */
    anima_owned_list *list;
    TAILQ_ENTRY(anima_owned) link, dirty_link;
    char name[];
} anima_owned;

typedef struct {
    anima_names by_name;
    anima_owned_list settled, restless, urgent; /* restless ones are vacant or dormant */
    anima_owned_list dirty;
    uint32_t claims, moves; /* under way */
    uint64_t pages;         /* written so far */
    bool keeps_listings;    /* through this round, since NATS has lost them */
    uint64_t wants_at;
    size_t fruitless_looks; /* for one to move, since the last that did */

    bool searching, found; /* for orphans */
    bool wants_room;       /* one has nowhere to go */
    size_t cursor;
    uint64_t next_search;
    uint64_t search_after; /* no orphan is taken before this */
} anima_ownership;

/* holdings.c */

void anima_holdings_init(anima_cluster *cluster);
void anima_ownership_free(anima_cluster *cluster);

/* The model that the params of a spawn or an import name, or "". */
const char *anima_model_in(const cJSON *params);

/* NULL if there is none. */
anima_owned *anima_owned_find(const anima_cluster *cluster, const char *name);

anima_kv_key anima_owned_key(const anima_owned *holding); /* of its record */

/* The model of its avatar, or of a scheduled spawn, or else "". */
void anima_owned_needed_model(const anima_owned *holding, anima_kv_key *model);

/* Cut off, an avatar takes them even if it was about to move, and a vacant name takes none. */
bool anima_owned_accepts_commands(const anima_owned *holding);

/* NULL when memory runs out. */
anima_owned *anima_owned_new(anima_cluster *cluster, const char *name, anima_owned_phase phase);

/* Takes it out of the service, and frees it unless it is busy. */
void anima_owned_drop(anima_owned *holding);

/* Likewise, since another node has taken it. */
void anima_owned_lose(anima_owned *holding);

/* Call first when NATS has answered about it. False if it was gone, and has now been freed. */
bool anima_owned_end_io(anima_owned *holding);

/* It is held from now on, and its commands may run. `reason` is for avatar.adopted, or NULL. */
void anima_owned_activate(anima_owned *holding, const char *reason);

/* Puts it at the end of the list that suits it now. */
void anima_owned_requeue(anima_owned *holding);

/* NATS has lost its record, and no revision means anything now, not even a page's. */
void anima_owned_recreate(anima_owned *holding);

void anima_owned_mark_dirty(anima_owned *holding);

/* False when memory runs out. A change for a name that has left is dropped. */
bool anima_ownership_apply(anima_cluster *cluster, const anima_record *change);

/* listings.c */

/* Sets up the watch. */
void anima_listings_init(anima_cluster *cluster);

/* Puts news of a record in the map, unless the map has newer. `note` is NULL if it is gone. */
void anima_ownership_learn(anima_cluster *cluster, const char *name, const anima_note *note,
                           uint64_t revision);

/* claims.c */

/* Tries to take a name that is free, an orphan, or listed as this node's. With `creates`, a free
 * one is held vacant. It wakes the name's route when it ends. */
void anima_claim(anima_cluster *cluster, const char *name, bool creates);

/* Starts a search for orphans that are this node's to take; call the other at each turn. */
void anima_orphans_search(anima_cluster *cluster);
void anima_orphans_go_on(anima_cluster *cluster, uint64_t now);

/* writes.c */

/* Starts a write of each dirty holding, as part of the group. */
void anima_ownership_write_dirty(anima_cluster *cluster);

/* moves.c */

void anima_moves_init(anima_cluster *cluster);

/* Starts or ends the handing over of every avatar. */
void anima_moves_drain(anima_cluster *cluster, bool drains);

/* Its commands wait from now on. */
void anima_move_begin(anima_owned *holding, anima_peer *heir);
void anima_move_cancel(anima_owned *holding);

/* Its record now names its heir. */
void anima_move_complete(anima_owned *holding);

/* Unpacks the parcel that it has been keeping, if the time has come. */
void anima_move_arrive(anima_owned *holding);

/* Asks an avatar's owner to hand it to this node. */
void anima_move_request(anima_cluster *cluster, const anima_listing *listing);

void anima_moves_after_ticks(anima_cluster *cluster, uint64_t now);

/* placement.c */

typedef struct {
    const char *model;         /* "" for a vacant name, which takes no room */
    const char *node;          /* the one that was asked for, or NULL */
    bool elsewhere;            /* than on this node */
    const anima_avatar *mover; /* if it is to move, and awake */
} anima_placement;

/* Fails with the nearest known name. */
anima_status anima_peer_named(const anima_cluster *cluster, const char *name, anima_peer **peer,
                              anima_error *err);

/* Whether avatars are on their way, which may be counted twice until they have arrived. */
bool anima_is_placing(const anima_cluster *cluster);

/* Fails with the reason why not. */
anima_status anima_check_placement(const anima_cluster *cluster, const anima_peer *peer,
                                   anima_placement need, anima_error *err);

/* The least full of the nodes that suit. One with this node's copy of the model comes first, if the
 * avatar is to move. */
anima_status anima_place_avatar(const anima_cluster *cluster, anima_placement need,
                                anima_peer **peer, anima_error *err);

/* Who is to take an orphan, which every node works out alike; or NULL. With `anyhow`, neither room
 * nor its model is needed. */
const anima_peer *anima_failover_owner(const anima_cluster *cluster, const anima_listing *orphan,
                                       bool anyhow);

#endif
