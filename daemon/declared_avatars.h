/* Spawns the avatars that the config file declares, by the same command that a client would send.
 */
#ifndef ANIMA_DAEMON_DECLARED_AVATARS_H
#define ANIMA_DAEMON_DECLARED_AVATARS_H

#include "daemon/engine/engine.h"

/* The avatars that have yet to be spawned, since their model is missing or refused. */
typedef ANIMA_LIST(const anima_declared_avatar *) anima_unspawned_avatars;

/* One that is there already, from the store, is left as it is. Fails, naming the file and line, if
 * an avatar is refused for another reason than its model. Free awaited->items whatever the outcome.
 */
anima_status anima_spawn_declared(const anima_engine *engine, const anima_config *config,
                                  anima_unspawned_avatars *awaited, anima_error *err);

/* Spawns those whose model has come since. */
void anima_retry_unspawned(const anima_engine *engine, const anima_config *config,
                           anima_unspawned_avatars *awaited);

#endif
