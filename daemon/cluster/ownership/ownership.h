/* Which avatars this node owns, and how it gains and loses them.
 *
 * Each name has one record, the key avatar.<name>, whose note names the owner. Every write of a
 * record states the revision that the writer last saw. So once one node has written a record, no
 * other node can until it has read the record again.
 *
 * - Claim: a node reads the record and writes it back in its own name. It may do so if the name is
 *   free, or is an orphan, whose owner has no lease. On a conflict it gives up.
 * - Write: the owner rewrites the record in each group that changes the avatar. On a conflict it
 *   reads the record, and drops the avatar if another node is named there.
 * - Move: the owner writes the record in the target node's name, and then sends it the running
 *   avatar. If that message never comes, the target claims the record.
 * - Release: a name that is owned but has no avatar is called reserved. It is so before a spawn and
 *   after a removal. The owner deletes its record after a while. */
#ifndef ANIMA_DAEMON_CLUSTER_OWNERSHIP_OWNERSHIP_H
#define ANIMA_DAEMON_CLUSTER_OWNERSHIP_OWNERSHIP_H

#include "daemon/adapters/devices/device_list.h"
#include "daemon/cluster/storage/commits.h"
#include "daemon/cluster/storage/note.h"

#define ANIMA_AVATAR_PREFIX "avatar."
#define ANIMA_PAGE_PREFIX "page."

/* The longest name of an avatar or a model. Its key fits even if every byte must be escaped. */
enum { ANIMA_MAX_CLUSTER_NAME_BYTES = 1024 };

typedef struct anima_ownership anima_ownership;

/* A name that this node owns, or is about to own. */
typedef struct anima_owned anima_owned;

typedef struct {
    void *context;
    /* The map shows another owner or model for the name, or no longer has the name. */
    void (*on_listing)(void *context, const char *name);
    /* Requests that wait for this name may be able to go on. */
    void (*wake_requests)(void *context, const char *name);
    /* An avatar is about to be sent to another node, and its last poses must arrive first. */
    void (*flush_relay)(void *context);
} anima_ownership_hooks;

/* This node's trackers, outputs and plugins, which can only work with avatars that it owns. */
typedef struct {
    void *context;
    /* Visits the name of each avatar that a device needs. */
    void (*visit_wanted)(void *context, anima_name_visitor *visit, void *visitor);
    /* The avatar is about to leave this node, so the devices must stop driving it. */
    void (*let_go)(void *context, const char *avatar);
} anima_local_devices;

/* Becomes the reader of the avatar bucket's watch, and the record writer of `commits`. NULL when
 * memory runs out. */
anima_ownership *anima_ownership_new(anima_member *member, anima_commits *commits,
                                     const anima_ownership_hooks *hooks,
                                     const anima_local_devices *devices);
void anima_ownership_free(anima_ownership *ownership); /* NULL is allowed */

typedef struct {
    size_t names;                        /* owned now, or about to be */
    size_t reserved;                     /* those of them that have no running avatar */
    uint32_t claims;                     /* under way */
    uint64_t adopted, handed_over, lost; /* avatars, since this node started */
} anima_ownership_counts;

anima_ownership_counts anima_ownership_count(const anima_ownership *ownership);

/* Call when an avatar is being spawned or removed. Its record is then written, to tell the other
 * nodes, even if the avatar does not last. */
void anima_ownership_on_presence(anima_ownership *ownership, const char *name);

/* Puts a record's note in the map, unless the map has a newer one, and acts on it. `note` is NULL
 * if the record is gone. */
void anima_ownership_learn(anima_ownership *ownership, const char *name, const anima_note *note,
                           uint64_t revision);

/* NULL if this node neither owns the name nor is about to. */
anima_owned *anima_owned_find(const anima_ownership *ownership, const char *name);

bool anima_owned_is_claiming(const anima_owned *owned);

/* Whether commands may run here now. While NATS is unreachable, an avatar that was about to move
 * still accepts them, and a reserved name does not. */
bool anima_owned_accepts_commands(const anima_owned *owned);

/* The model that the params of a spawn or an import name, or "". */
const char *anima_model_in(const cJSON *params);

/* Claims -------------------------------------------------------------------------------------- */

/* Starts to claim a name that is an orphan, or whose record names this node. With `creates` it also
 * reserves a name that is free. The name's requests are woken when the claim ends. */
void anima_claim(anima_ownership *ownership, const char *name, bool creates);

/* Starts a search of the map for orphans that this node should claim. */
void anima_orphans_search(anima_ownership *ownership);

/* Does some of that search. Call at each turn while this node may take avatars. */
void anima_orphans_turn(anima_ownership *ownership, uint64_t now);

/* Pages that no record names ------------------------------------------------------------------ */

/* Asks for a sweep soon, after something that may have left such pages behind. */
void anima_sweep_request(anima_ownership *ownership);

/* Call at each turn. */
void anima_sweep_turn(anima_ownership *ownership, uint64_t now);

/* Moves --------------------------------------------------------------------------------------- */

/* Starts to read other nodes' messages about moves. Call once this node has joined. */
void anima_moves_listen(anima_ownership *ownership);

/* Starts to move an owned name. Its commands wait until the move ends. */
void anima_move_begin(anima_owned *owned, anima_peer *target);

/* Asks an avatar's owner to move it to this node. */
void anima_move_request(anima_ownership *ownership, const anima_listing *listing);

/* Starts or stops a drain, which moves every owned name to other nodes. */
void anima_moves_drain(anima_ownership *ownership, bool drains);

/* True once every name that a drain can move has left, and no move or claim is under way. */
bool anima_moves_have_drained(const anima_ownership *ownership);

/* Finishes the moves that waited for a tick, starts new ones, and releases reserved names. */
void anima_moves_after_ticks(anima_ownership *ownership, uint64_t now);

#endif
