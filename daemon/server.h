/* The live daemon: the engine on a clock, behind its listeners. */
#ifndef ANIMA_DAEMON_SERVER_H
#define ANIMA_DAEMON_SERVER_H

#include "daemon/config/config.h"

/* Runs until SIGINT or SIGTERM. With `check_config`, it stops before any listener opens and prints
 * the settings. SIGHUP changes the config, which afterwards is good only for freeing. */
anima_status anima_serve(anima_config *config, anima_error *err);

#endif
