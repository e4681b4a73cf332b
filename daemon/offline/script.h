/* Reads a script: one request a line, each with the `tick` at which it arrives. */
#ifndef ANIMA_DAEMON_OFFLINE_SCRIPT_H
#define ANIMA_DAEMON_OFFLINE_SCRIPT_H

#include "core/runtime/types.h"
#include "daemon/lines.h"

#include <cjson/cJSON.h>

enum { ANIMA_MAX_SCRIPT_LINE_BYTES = 16 << 20 };

typedef struct {
    anima_lines lines;

    /* The command that was read last: */
    anima_tick tick;
    const char *request; /* the line as written but for `tick`; NULL at the end of the script */
    cJSON *parsed;
} anima_script;

anima_script anima_script_open(FILE *file);

/* Errors do not name the line, which is script->lines.number. */
anima_status anima_script_next(anima_script *script, anima_error *err);

/* Leaves the file open. */
void anima_script_close(anima_script *script);

#endif
