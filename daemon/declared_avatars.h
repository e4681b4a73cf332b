/* Spawns the avatars that the config file declares, by the command that a client would send. */
#ifndef ANIMA_DAEMON_DECLARED_AVATARS_H
#define ANIMA_DAEMON_DECLARED_AVATARS_H

#include "daemon/engine/engine.h"

/* The avatars that have yet to be spawned, since their model is missing or refused. */
typedef ANIMA_LIST(const anima_declared_avatar *) anima_unspawned_avatars;

/* An avatar that the store has restored already is left as it is. Fails, naming the file and line,
 * if an avatar is refused for any reason but its model. Always free unspawned->items. */
anima_status anima_spawn_declared(const anima_engine *engine, const anima_config *config,
                                  anima_unspawned_avatars *unspawned, anima_error *err);

/* Spawns the listed avatars whose model has been loaded since, and takes them off the list. */
void anima_retry_unspawned(const anima_engine *engine, const anima_config *config,
                           anima_unspawned_avatars *unspawned);

#endif
