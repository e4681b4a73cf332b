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
} anima_tenancy;

/* A zeroed one is empty. */
typedef struct {
    anima_names tenancies;        /* by avatar; most have none */
    ANIMA_LIST(uint64_t) holders; /* so that any other connection closes at no cost */
} anima_holds;

/* Notes that a connection may leave something behind. False when memory runs out. */
bool anima_holds_add_holder(anima_holds *holds, uint64_t connection);

/* Finds or makes an avatar's tenancy, and adds the holder. NULL when memory runs out. */
anima_tenancy *anima_holds_tenancy(anima_holds *holds, const char *avatar, uint64_t holder);

/* Call whenever an avatar is removed. */
void anima_holds_forget(anima_holds *holds, const char *avatar);

/* Removes the connection's avatars and releases its drives. Returns whether it was a holder. */
bool anima_holds_let_go(anima_service *service, uint64_t connection);

void anima_holds_free(anima_holds *holds);

#endif
