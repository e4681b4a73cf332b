/* The state that this folder's files share. Times are nanoseconds on the cluster's clock. */
#ifndef ANIMA_DAEMON_CLUSTER_OWNERSHIP_INTERNAL_H
#define ANIMA_DAEMON_CLUSTER_OWNERSHIP_INTERNAL_H

#include "daemon/cluster/ownership/placement.h"
#include "daemon/cluster/storage/page_reader.h"
#include "daemon/platform/log.h"
#include "daemon/service/migration.h"

typedef enum {
    ANIMA_CLAIMING,  /* this node is reading the record, or writing it back in its own name */
    ANIMA_EXPECTING, /* the name has been moved here, and the handover message is awaited */
    ANIMA_HELD,      /* this node owns the name, and the service has its avatar if there is one */
    ANIMA_DEPARTING, /* the record names the target, but a call still awaits the next tick */
    ANIMA_GONE,      /* it has been dropped, and is freed once NATS has answered about it */
} anima_owned_phase;

typedef TAILQ_HEAD(anima_owned_list, anima_owned) anima_owned_list;

struct anima_owned {
    anima_ownership *ownership;
    anima_owned_phase phase;
    bool busy;       /* a write is under way, or a handover's parts are being read */
    bool in_group;   /* the record's write in the current group has yet to start */
    bool may_hand;   /* the move began before that group, so the record has every command */
    bool swept;      /* a sweep has added to the record's garbage */
    bool lost_pages; /* NATS has lost the pages, so their revisions mean nothing */
    bool dirty;      /* the record is written with the next group */
    bool unsure;     /* `revision` may be wrong, so the record is read before it is written */
    bool recreates;  /* NATS has lost the record, so the next write creates it again */
    bool missed;     /* a restarted watch did not deliver the record, so it may have been deleted */
    bool releases;   /* the next write deletes the record */
    anima_node_id target;           /* the node that the name is moving to, or 0 */
    uint64_t revision, since, born; /* of the record; for the other two see anima_note */
    uint64_t waiting_since;         /* when the wait for a handover, or a reservation, began */
    anima_avatar_record record;
    anima_record_list arriving; /* its entries, from when they are read until the name is held */
    anima_part_baker *baker;    /* of those, or NULL */
    anima_out handover;         /* a handover message that has yet to be applied */
    anima_owned_list *list;     /* the list that `link` is in, or NULL */
    TAILQ_ENTRY(anima_owned) link, dirty_link, group_link;
    char name[];
};

/* See page_sweep.c. */
typedef struct {
    anima_kv_watch watch; /* of the pages, and only while a sweep is under way */
    uint64_t began;       /* 0 between sweeps */
    uint64_t due, rests_until;
} anima_page_sweep;

struct anima_ownership {
    anima_member *member;
    anima_service *service;
    anima_commits *commits;
    anima_ownership_hooks hooks;
    anima_local_devices devices;

    anima_names by_name;         /* of anima_owned */
    anima_owned_list running;    /* held, with an avatar in the world */
    anima_owned_list idle;       /* held, but reserved or dormant */
    anima_owned_list in_transit; /* expecting or departing */
    anima_owned_list dirty;
    anima_owned_list group; /* those that are `in_group` */
    uint32_t writes;        /* of records, under way */
    size_t write_bytes;     /* that those writes have to store */
    anima_page_sweep sweep;
    uint32_t claims, moves; /* under way */
    uint64_t adopted, handed_over, lost;
    uint64_t pages;         /* written so far, which makes each page's key unique */
    bool keeps_listings;    /* NATS has lost the records, so the watch's round removes no listing */
    uint64_t wants_at;      /* when to ask again for the avatars that local devices need */
    size_t fruitless_looks; /* names considered for a move since the last move began */

    /* The search for orphans, which walks the map's listings over several turns. */
    bool searching;
    bool search_again; /* another pass must follow this one */
    bool wants_room;   /* some orphan has nowhere to go */
    size_t cursor;     /* the next cell of the listings */
    uint64_t next_search;
    uint64_t search_after; /* no orphan is claimed before this time */
};

/* owned.c */

/* NULL when memory runs out. */
anima_owned *anima_owned_new(anima_ownership *ownership, const char *name, anima_owned_phase phase);

/* The key of the name's record. */
anima_kv_key anima_owned_key(const anima_owned *owned);

/* The model of the name's avatar, even if that is dormant. NULL if there is no avatar. */
static inline const char *anima_owned_model(const anima_owned *owned)
{
    return anima_service_model_of(owned->ownership->service, owned->name);
}

/* Gives the model that an owner of this name must have: that of its avatar, or else that of a
 * scheduled spawn, or else "". */
void anima_owned_needed_model(const anima_owned *owned, anima_kv_key *model);

/* Fills `arriving` from the record, and has its motions baked. `done` is called once they are,
 * which may be at once. False, with no call, when memory runs out. */
bool anima_owned_prepare_arrival(anima_owned *owned, const char *model, void (*done)(void *context),
                                 void *context);

/* Frees `arriving` and the baked motions. Nothing may be baking. */
void anima_owned_end_arrival(anima_owned *owned);

/* Makes the name ANIMA_HELD, so that its commands run. `reason` is for avatar.adopted. */
void anima_owned_activate(anima_owned *owned, const char *reason);

/* Takes the name out of the service, and frees `owned` unless it is busy. */
void anima_owned_drop(anima_owned *owned);

/* Drops a name that another node has taken. */
void anima_owned_lose(anima_owned *owned);

/* Clears `busy`. False if the name was dropped meanwhile, in which case this frees `owned`. */
bool anima_owned_end_io(anima_owned *owned);

/* Puts the name at the end of `running`, `idle` or `in_transit`, whichever fits it now. */
void anima_owned_requeue(anima_owned *owned);

/* Call when NATS has lost the record. Forgets all its revisions, and has it written again. */
void anima_owned_recreate(anima_owned *owned);

void anima_owned_mark_dirty(anima_owned *owned);

/* record_watch.c */

void anima_ownership_watch(anima_ownership *ownership);

/* writes.c: two functions of an anima_record_writer. */

void anima_ownership_begin_group(void *context);
bool anima_ownership_write_some(void *context);

/* page_sweep.c */

void anima_sweep_init(anima_ownership *ownership);

/* Call with each entry of the avatar watch. A former owner's page may reach NATS long after. */
void anima_sweep_notice(anima_ownership *ownership, const anima_kv_entry *entry);

/* Call once the record has been written, or deleted, at this revision. */
void anima_owned_erase_garbage(anima_owned *owned, uint64_t revision);

/* moves.c */

/* Does nothing if the name is not moving. */
void anima_move_cancel(anima_owned *owned);

/* Call once the record names the target. Sends the avatar there, now or after the next tick. */
void anima_move_complete(anima_owned *owned);

/* Applies the stored handover message, or drops the name if that fails. Returns how many ticks the
 * avatar had to catch up; or -1, with nothing done, if there is no message or it is too early. */
anima_tick anima_move_arrive(anima_owned *owned);

#endif
