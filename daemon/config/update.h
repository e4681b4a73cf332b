/* Brings the settings of a running daemon up to date with its config file. */
#ifndef ANIMA_DAEMON_CONFIG_UPDATE_H
#define ANIMA_DAEMON_CONFIG_UPDATE_H

#include "daemon/config/config.h"

/* Swaps the live settings and the declared avatars of the two configs, and logs each setting that
 * differs. `running` then points into the arena of `fresh`. */
void anima_config_update(anima_config *running, anima_config *fresh);

bool anima_declared_avatars_equal(const anima_declared_avatar *a, const anima_declared_avatar *b);

#endif
