/* What the daemon tells systemd, and learns from it. Without systemd, none of it does anything. */
#ifndef ANIMA_DAEMON_PLATFORM_SYSTEMD_H
#define ANIMA_DAEMON_PLATFORM_SYSTEMD_H

#include <stdbool.h>
#include <stdint.h>

typedef enum {
    ANIMA_SYSTEMD_READY,
    ANIMA_SYSTEMD_RELOADING,
    ANIMA_SYSTEMD_STOPPING,
    ANIMA_SYSTEMD_ALIVE
} anima_systemd_state;

void anima_systemd_notify(anima_systemd_state news);

/* Nanoseconds without ANIMA_SYSTEMD_ALIVE after which systemd ends this process; 0 for never. */
uint64_t anima_systemd_watchdog_timeout(void);

/* Whether standard error goes straight to the journal. */
bool anima_stderr_is_journal(void);

#endif
