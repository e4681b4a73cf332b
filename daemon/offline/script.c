#include "daemon/offline/script.h"

#include "daemon/offline/json_member.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Past this, JSON's numbers are no longer exact. */
#define MAX_TICK 9007199254740991.0

anima_script anima_script_open(FILE *file)
{
    return (anima_script){.lines = {.file = file, .max_bytes = ANIMA_MAX_SCRIPT_LINE_BYTES}};
}

static anima_status read_tick(anima_script *script, anima_error *err)
{
    const cJSON *tick = cJSON_GetObjectItemCaseSensitive(script->parsed, "tick");
    if (!tick)
        return anima_fail(err, ANIMA_BAD_REQUEST, "\"tick\" is missing");
    double number = tick->valuedouble;
    if (!cJSON_IsNumber(tick) || number < 0 || number > MAX_TICK || number != floor(number))
        return anima_fail(err, ANIMA_BAD_VALUE, "\"tick\" must be a whole number from 0 up");
    if ((anima_tick)number < script->tick)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "tick %" PRId64 " comes after tick %" PRId64 "; ticks must not go back",
                          (anima_tick)number, script->tick);
    script->tick = (anima_tick)number;
    return ANIMA_OK;
}

/* Overwrites a member, and one comma beside it, with spaces. Printing the parsed request instead
 * would round its numbers. */
static void blank_member(char *object, anima_json_member member)
{
    memset(object + member.key, ' ', member.end - member.key);
    char *comma = strchr(object + member.end, ',');
    if (!comma)
        comma = strrchr(object, ',');
    if (comma)
        *comma = ' ';
}

static bool is_comment(const char *line)
{
    return line[0] == '#' || (line[0] == '/' && line[1] == '/');
}

anima_status anima_script_next(anima_script *script, anima_error *err)
{
    cJSON_Delete(script->parsed);
    script->parsed = NULL;
    script->request = NULL;
    char *line;
    do
        ANIMA_TRY(anima_lines_next(&script->lines, &line, err));
    while (line && is_comment(line));
    if (!line)
        return ANIMA_OK;

    const char *end = line;
    script->parsed = cJSON_ParseWithOpts(line, &end, true);
    if (!script->parsed)
        return anima_fail(err, ANIMA_BAD_JSON,
                          "not valid JSON near column %td; a command must be on one line",
                          end - script->lines.text.items + 1);
    if (line[0] != '{')
        return anima_fail(err, ANIMA_BAD_REQUEST,
                          "expected an object such as {\"tick\":0,\"method\":…,\"params\":…}");
    ANIMA_TRY(read_tick(script, err));
    anima_json_member tick;
    if (!anima_json_find_member(line, strlen(line), "tick", &tick))
        return anima_no_memory(err);
    blank_member(line, tick);
    script->request = line;
    return ANIMA_OK;
}

void anima_script_close(anima_script *script)
{
    cJSON_Delete(script->parsed);
    anima_lines_free(&script->lines);
}
