/* The log: one line for each entry, on standard error. Any thread may write to it. */
#ifndef ANIMA_DAEMON_PLATFORM_LOG_H
#define ANIMA_DAEMON_PLATFORM_LOG_H

#include "core/base/error.h"

#include <stdio.h>

typedef enum {
    ANIMA_LOG_NOTHING = -1, /* as the level that is set, it drops every entry */
    ANIMA_LOG_ERROR,
    ANIMA_LOG_WARNING,
    ANIMA_LOG_INFO,
    ANIMA_LOG_DEBUG
} anima_log_level;

/* The name of each level, followed by NULL. */
extern const char *const anima_log_level_names[];

/* Entries less severe than `level` are dropped. */
void anima_log_set_level(anima_log_level level);

/* Makes lines start with a syslog priority, such as <4>. Call it before any thread starts. */
void anima_log_write_for_journal(void);

/* From now on, logging never waits for a slow or full standard error: see log_queue.h. */
void anima_log_start_queue(void);

/* Waits until the queue is written, but for a second at most. */
void anima_log_flush(void);

/* The whole message is escaped, so users' text cannot start a line or steer a terminal. */
void anima_log(anima_log_level level, const char *format, ...) ANIMA_PRINTF(2);

/* Writes one line, escaped in the same way, to any file. */
void anima_print_line(FILE *file, const char *format, ...) ANIMA_PRINTF(2);

#endif
