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

    /* The world's rate and epoch, which a recording gives on its first line. They are 0 for any
     * other script, and until the first line is read. */
    double rate;
    uint64_t epoch;

    /* The rest describe the line that was read last. */
    int64_t tick;
    const char *request; /* the line as written but for `tick`; NULL at the end of the script */
    cJSON *parsed;
    bool counts_plays; /* the line is `script.plays`, which says how many play ids were given */
    uint64_t play_count;
    struct {
        /* Both are NULL unless the line is `script.input`, which reports a face found or lost. */
        const char *name, *avatar;
        bool found;
    } input;
} anima_script;

anima_script anima_script_open(FILE *file);

/* Reads the next line. Errors do not name the line, which is script->lines.number. A recording may
 * end in the middle of a line, as a crash leaves it. */
anima_status anima_script_next(anima_script *script, anima_error *err);

/* Leaves the file open. */
void anima_script_close(anima_script *script);

/* Byte offsets in the text: of the key's opening quote, of the value, and just past the value. */
typedef struct {
    size_t key, value, end;
} anima_json_member;

/* Finds a member in the text of a JSON object, for passing text on without printing it again.
 * `object` must be valid JSON. False if it has no such member, or memory runs out. */
bool anima_json_find_member(const char *object, size_t size, const char *key,
                            anima_json_member *member);

#endif
