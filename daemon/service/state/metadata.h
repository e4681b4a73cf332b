/* What the service knows about an avatar beyond what the world holds: whether it is stored, which
 * connection it ends with, whose share it counts against, and the items that its model lacks. An
 * avatar may have no entry.
 *
 * An "owner" is a connection that has used `until_disconnect`. When an owner closes, its avatars
 * are removed and its drives are released. If it has many, the coming ticks deal with some each,
 * and a client's call that names one of them deals with that one first. The recording gets each
 * removal as a command, at the tick when it happens. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_METADATA_H
#define ANIMA_DAEMON_SERVICE_STATE_METADATA_H

#include "daemon/service/state/journal.h"
#include "daemon/service/state/unresolved.h"

#include <sys/queue.h>

typedef struct {
    uint64_t owner;                /* the connection that the avatar is removed with, or 0 */
    bool ephemeral;                /* the avatar is never stored */
    bool driven;                   /* some connection has owned one of its drives */
    anima_charge charge;           /* to the token that spawned or imported it */
    anima_unresolved unresolved;   /* what the avatar was asked for and its model lacks */
    LIST_HEAD(, owner_link) links; /* private: to the owners of the avatar or of its drives */
    char avatar[];
} anima_avatar_meta;

/* Start it as {env, journal}. The members are private. */
typedef struct anima_metadata {
    const anima_service_env *env;
    anima_journal *journal;
    anima_names by_avatar;
    ANIMA_LIST(uint64_t) owners;               /* those that are open, oldest first */
    ANIMA_LIST(struct owner_record *) records; /* one for each of `owners` */
    ANIMA_LIST(struct owner_record *) closed;  /* of closed owners that may have something left */
    uint32_t turn;                             /* the index in `closed` that is served next */
} anima_metadata;

void anima_metadata_free(anima_metadata *metadata);

/* Returns an avatar's entry, or NULL if it has none. */
anima_avatar_meta *anima_metadata_find(const anima_metadata *metadata, const char *avatar);

/* Finds or makes an avatar's entry, and registers `owner`, unless it is 0, as one that may own the
 * avatar or its drives. Returns NULL when memory runs out. */
anima_avatar_meta *anima_metadata_ensure(anima_metadata *metadata, const char *avatar,
                                         uint64_t owner);

/* Call whenever an avatar is removed. */
void anima_metadata_forget(anima_metadata *metadata, const char *avatar);

/* An entry that is detached survives its avatar's replacement. Detaching returns NULL if there is
 * no entry. Attaching reuses the room that detaching left, and so cannot fail. */
anima_avatar_meta *anima_metadata_detach(anima_metadata *metadata, const char *avatar);
void anima_metadata_attach(anima_metadata *metadata, anima_avatar_meta *meta);

/* False for an avatar that was spawned with `lasting` off or with `until_disconnect`. */
bool anima_avatar_lasts(const anima_metadata *metadata, const char *avatar);

/* Registers a connection, unless it is 0, as an owner that has scheduled commands. Returns false
 * when memory runs out. */
bool anima_metadata_add_owner(anima_metadata *metadata, uint64_t connection);

/* Returns the owners, oldest first. The array is valid until the service next runs. */
const uint64_t *anima_metadata_owners(const anima_metadata *metadata, size_t *count);

/* Unregisters all but the first `count` owners, to undo a change that failed. */
void anima_metadata_truncate_owners(anima_metadata *metadata, size_t count);

/* Removes the connection's avatars and releases its drives, or begins to. Returns whether it may
 * have scheduled commands that end with it. */
bool anima_metadata_disconnect(anima_metadata *metadata, uint64_t connection);

/* Goes on with what closed owners have left. Call it before a tick's scheduled commands. */
void anima_metadata_step(anima_metadata *metadata);

/* Call before a client's call looks for its avatar, so that it meets nothing that a closed owner
 * has left. A call that `creates` an avatar also frees the place of one that is due for removal. */
void anima_metadata_settle(anima_metadata *metadata, const char *avatar, bool creates);

#endif
