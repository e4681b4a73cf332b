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
} anima_systemd_news;

void anima_systemd_tell(anima_systemd_news news);

/* Nanoseconds without ANIMA_SYSTEMD_ALIVE after which systemd ends this process; 0 for never. */
uint64_t anima_systemd_patience(void);

/* Whether standard error goes straight to the journal. */
bool anima_systemd_has_the_log(void);

#endif
