/* What lasts only as long as a connection, or as the daemon: avatars and drives. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_METADATA_H
#define ANIMA_DAEMON_SERVICE_STATE_METADATA_H

#include "daemon/service/state/document.h"

typedef struct {
    uint64_t owner;  /* the connection that the avatar goes with, or 0 */
    bool passing;    /* the avatar is never stored */
    bool driven;     /* some connection has owned a drive of it */
    anima_kept kept; /* what it was asked for and its model lacks */
    char avatar[];
} anima_avatar_meta;

/* A zeroed one is empty. */
typedef struct {
    anima_names tenancies;        /* by avatar; most have none */
    ANIMA_LIST(uint64_t) holders; /* so that any other connection closes at no cost */
} anima_metadata;

/* Notes that a connection may leave something behind. False when memory runs out. */
bool anima_metadata_add_owner(anima_metadata *holds, uint64_t connection);

/* Finds or makes an avatar's tenancy, and adds the holder. NULL when memory runs out. */
anima_avatar_meta *anima_metadata_ensure(anima_metadata *holds, const char *avatar,
                                         uint64_t holder);

/* Call whenever an avatar is removed. */
void anima_metadata_forget(anima_metadata *holds, const char *avatar);

/* Removes the connection's avatars and releases its drives. Returns whether it was a holder. */
bool anima_metadata_disconnect(anima_service *service, uint64_t connection);

void anima_metadata_free(anima_metadata *holds);

#endif
