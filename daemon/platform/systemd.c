/* Calls libsystemd on Linux, and does nothing elsewhere. */
#include "daemon/platform/systemd.h"

#ifdef __linux__

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <systemd/sd-daemon.h>
#include <unistd.h>

void anima_systemd_notify(const char *state)
{
    sd_notify(0, state);
}

uint64_t anima_systemd_watchdog_timeout(void)
{
    uint64_t microseconds;
    return sd_watchdog_enabled(0, &microseconds) > 0 ? microseconds * 1000 : 0;
}

/* A desktop's terminals inherit the variable, so it counts only if it names this very file. */
bool anima_stderr_is_journal(void)
{
    const char *journal = getenv("JOURNAL_STREAM");
    struct stat status;
    if (!journal || fstat(STDERR_FILENO, &status) != 0)
        return false;
    char ours[48];
    snprintf(ours, sizeof ours, "%ju:%ju", (uintmax_t)status.st_dev, (uintmax_t)status.st_ino);
    return strcmp(journal, ours) == 0;
}

#else

void anima_systemd_notify(const char *state)
{
    (void)state;
}

uint64_t anima_systemd_watchdog_timeout(void)
{
    return 0;
}

bool anima_stderr_is_journal(void)
{
    return false;
}

#endif
