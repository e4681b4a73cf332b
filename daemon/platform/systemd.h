/* What the daemon tells systemd, and learns from it. Without systemd, the calls do nothing. */
#ifndef ANIMA_DAEMON_PLATFORM_SYSTEMD_H
#define ANIMA_DAEMON_PLATFORM_SYSTEMD_H

#include <stdbool.h>
#include <stdint.h>

/* `state` is a message of sd_notify(3), such as "READY=1". */
void anima_systemd_notify(const char *state);

/* Nanoseconds without "WATCHDOG=1" after which systemd ends this process, or 0 for never. */
uint64_t anima_systemd_watchdog_timeout(void);

/* Whether standard error goes straight to the journal. */
bool anima_stderr_is_journal(void);

#endif
