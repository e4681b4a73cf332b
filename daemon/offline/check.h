/* `animad check`: loads models and reports on them. */
#ifndef ANIMA_DAEMON_OFFLINE_CHECK_H
#define ANIMA_DAEMON_OFFLINE_CHECK_H

#include "daemon/config/config.h"

/* Prints a report on each model to standard output, and logs each model that is refused. If any was
 * refused, it fails once all are checked. */
anima_status anima_check(const anima_config *config, anima_error *err);

#endif
