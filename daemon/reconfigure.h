/* Reads the config file again while the daemon runs: all of what can change live, or nothing. */
#ifndef ANIMA_DAEMON_RECONFIGURE_H
#define ANIMA_DAEMON_RECONFIGURE_H

#include "daemon/declared_avatars.h"

/* Newly declared avatars join `awaited`, and new folders count from the library's next load.
 * `latest` starts zeroed and comes to own the text of the live settings: free it only when `config`
 * is no longer read. */
anima_status anima_reconfigure(anima_config *config, anima_config *latest, anima_library *library,
                               anima_unspawned_avatars *awaited, anima_error *err);

#endif
