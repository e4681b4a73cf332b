/* Reads the config file again while the daemon runs. Either every live setting changes, or none. */
#ifndef ANIMA_DAEMON_RECONFIGURE_H
#define ANIMA_DAEMON_RECONFIGURE_H

#include "daemon/declared_avatars.h"

/* Newly declared avatars join `unspawned`, and new folders count from the library's next load.
 * `latest` starts zeroed and comes to own the text of the live settings: free it only when `config`
 * is no longer read. */
anima_status anima_reconfigure(anima_config *config, anima_config *latest, anima_library *library,
                               anima_unspawned_avatars *unspawned, anima_error *err);

#endif
