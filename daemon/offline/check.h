/* `animad check`: loads models and reports on them. */
#ifndef ANIMA_DAEMON_OFFLINE_CHECK_H
#define ANIMA_DAEMON_OFFLINE_CHECK_H

#include "daemon/config/config.h"

/* Prints to standard output and logs each refusal. It goes on past one, and fails at the end. */
anima_status anima_check(const anima_config *config, anima_error *err);

#endif
