/* `animad simulate`: runs a script on the same service as the daemon, with no clock or sockets. */
#ifndef ANIMA_DAEMON_OFFLINE_SIMULATE_H
#define ANIMA_DAEMON_OFFLINE_SIMULATE_H

#include "daemon/config/config.h"

/* Prints to standard output. Stops at the first command that is refused, naming its line. */
anima_status anima_simulate(const anima_config *config, anima_error *err);

#endif
