/* Tells the library, before its first search, which model names earlier runs gave and used. */
#ifndef ANIMA_DAEMON_MODELS_REGISTRY_RESTORE_H
#define ANIMA_DAEMON_MODELS_REGISTRY_RESTORE_H

#include "daemon/config/config.h"
#include "daemon/models/library.h"

/* Reads the registry from the state folder, and marks the models of the config's avatars as in use.
 * If there is no registry yet, it also marks the models that stored records name, so open the store
 * first. */
anima_status anima_restore_model_names(anima_library *library, const anima_config *config,
                                       anima_error *err);

#endif
