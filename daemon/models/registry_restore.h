/* Tells the library, before its first search, what earlier runs knew of the models' names. */
#ifndef ANIMA_DAEMON_MODELS_REGISTRY_RESTORE_H
#define ANIMA_DAEMON_MODELS_REGISTRY_RESTORE_H

#include "daemon/config/config.h"
#include "daemon/models/library.h"

/* Opens the registry in the state folder, and has it expect the models of the declared avatars.
 * State that has no registry yet adds those of its records, so open the store first. */
anima_status anima_restore_model_names(anima_library *library, const anima_config *config,
                                       anima_error *err);

#endif
