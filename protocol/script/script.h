/* Reads a script: one request a line, each with the `tick` at which it arrives. */
#ifndef ANIMA_PROTOCOL_SCRIPT_H
#define ANIMA_PROTOCOL_SCRIPT_H

#include "protocol/script/lines.h"

#include <cjson/cJSON.h>

enum {
    ANIMA_RECORDING_VERSION = 1,
    ANIMA_MAX_RECORDING_RATE = 1000, /* ticks a second */
    ANIMA_MAX_SCRIPT_LINE_BYTES = 16 << 20,
};

/* A recording is a script that the daemon wrote. Lines with these methods are notes to its reader,
 * not commands. docs/state.md gives their parameters. */
#define ANIMA_SCRIPT_BEGIN "script.begin"
#define ANIMA_SCRIPT_PLAYS "script.plays"
#define ANIMA_SCRIPT_INPUT "script.input"
#define ANIMA_SCRIPT_END "script.end"

typedef struct {
    anima_lines lines;

    /* From the first line of a recording, once a command has been read; else 0. */
    double rate;
    uint64_t epoch;

    /* The command that was read last: */
    int64_t tick;
    const char *request; /* the line as written but for `tick`; NULL at the end of the script */
    cJSON *parsed;
    bool counts_plays; /* it is no command, but says that so many play ids have been given: */
    uint64_t play_count;
    struct {
        const char *name, *avatar; /* NULL unless it is no command, but an input's event */
        bool found;
    } input;
} anima_script;

anima_script anima_script_open(FILE *file);

/* Errors do not name the line, which is script->lines.number. A recording may end in the middle of
 * a line, as a crash leaves it. */
anima_status anima_script_next(anima_script *script, anima_error *err);

/* Leaves the file open. */
void anima_script_close(anima_script *script);

#endif
