/* What the service knows about an avatar beyond what the world holds: whether it is stored, which
 * connection it ends with, whose share it counts against, and the items that its model lacks. An
 * avatar may have no entry.
 *
 * An "owner" is a connection that has used `until_disconnect`. When an owner closes, its avatars
 * are removed and its drives are released. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_METADATA_H
#define ANIMA_DAEMON_SERVICE_STATE_METADATA_H

#include "daemon/service/state/journal.h"
#include "daemon/service/state/unresolved.h"

typedef struct {
    uint64_t owner;              /* the connection that the avatar is removed with, or 0 */
    bool ephemeral;              /* the avatar is never stored */
    bool driven;                 /* some connection has owned one of its drives */
    anima_charge charge;         /* to the token that spawned or imported it */
    anima_unresolved unresolved; /* what the avatar was asked for and its model lacks */
    char avatar[];
} anima_avatar_meta;

/* Start it as {env, journal}. The members are private. */
typedef struct anima_metadata {
    const anima_service_env *env;
    anima_journal *journal;
    anima_names by_avatar;
    ANIMA_LIST(uint64_t) owners; /* listed so that any other connection closes at no cost */
} anima_metadata;

void anima_metadata_free(anima_metadata *metadata);

/* Returns an avatar's entry, or NULL if it has none. */
anima_avatar_meta *anima_metadata_find(const anima_metadata *metadata, const char *avatar);

/* Finds or makes an avatar's entry, and registers `owner`. Returns NULL when memory runs out. */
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

/* Registers a connection as an owner, unless it is 0. Returns false when memory runs out. */
bool anima_metadata_add_owner(anima_metadata *metadata, uint64_t connection);

/* Returns the owners, oldest first. The array is valid until the service next runs. */
const uint64_t *anima_metadata_owners(const anima_metadata *metadata, size_t *count);

/* Unregisters all but the first `count` owners, to undo a change that failed. */
void anima_metadata_truncate_owners(anima_metadata *metadata, size_t count);

/* Removes the connection's avatars and releases its drives. Returns whether it was an owner. */
bool anima_metadata_disconnect(anima_metadata *metadata, uint64_t connection);

#endif
