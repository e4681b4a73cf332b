/* Parses a script's lines, and the notes that a recording adds to them. */
#include "protocol/script/script.h"

#include "core/base/json_fields.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* Past this, JSON's numbers are no longer exact. */
#define MAX_TICK 9007199254740991.0

anima_script anima_script_open(FILE *file)
{
    return (anima_script){.lines = {.file = file, .max_bytes = ANIMA_MAX_SCRIPT_LINE_BYTES}};
}

static bool is_whole(double number)
{
    return number >= 0 && number <= MAX_TICK && number == floor(number);
}

static anima_status read_tick(anima_script *script, anima_error *err)
{
    const cJSON *tick = anima_json_get(script->parsed, "tick");
    if (!tick)
        return anima_fail(err, ANIMA_BAD_REQUEST, "\"tick\" is missing");
    double number = tick->valuedouble;
    if (!cJSON_IsNumber(tick) || !is_whole(number))
        return anima_fail(err, ANIMA_BAD_VALUE, "\"tick\" must be a whole number from 0 up");
    if ((int64_t)number < script->tick)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "tick %" PRId64 " comes after tick %" PRId64 "; ticks must not go back",
                          (int64_t)number, script->tick);
    script->tick = (int64_t)number;
    return ANIMA_OK;
}

static size_t past_punctuation(const char *text, size_t size, size_t at)
{
    while (at < size && ((unsigned char)text[at] <= ' ' || text[at] == ',' || text[at] == ':'))
        at++;
    return at;
}

/* Moves *at past the value that starts there. */
static cJSON *parse_value(const char *text, size_t size, size_t *at)
{
    const char *end = text + *at;
    cJSON *value = cJSON_ParseWithLengthOpts(text + *at, size - *at, &end, false);
    *at = (size_t)(end - text);
    return value;
}

bool anima_json_find_member(const char *object, size_t size, const char *key,
                            anima_json_member *member)
{
    bool found = false, parsed = true;
    for (size_t at = past_punctuation(object, size, 0) + 1; parsed && !found && at < size;) {
        at = member->key = past_punctuation(object, size, at);
        cJSON *name = parse_value(object, size, &at);
        at = member->value = past_punctuation(object, size, at);
        cJSON *value = name ? parse_value(object, size, &at) : NULL;
        member->end = at;
        parsed = value && cJSON_IsString(name);
        found = parsed && strcmp(name->valuestring, key) == 0;
        cJSON_Delete(name);
        cJSON_Delete(value);
    }
    return found;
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

static anima_status read_line(anima_script *script, anima_error *err)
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
    if (!script->parsed && script->rate > 0 && feof(script->lines.file))
        return ANIMA_OK;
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

static bool calls(const anima_script *script, const char *method)
{
    return script->request && strcmp(anima_json_text(script->parsed, "method", ""), method) == 0;
}

/* A number among the current line's params, or NaN. */
static double param(const anima_script *script, const char *name)
{
    const cJSON *params = anima_json_get(script->parsed, "params");
    return cJSON_GetNumberValue(anima_json_get(params, name));
}

static anima_status read_beginning(anima_script *script, anima_error *err)
{
    double version = param(script, "version"), rate = param(script, "rate");
    if (version > ANIMA_RECORDING_VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "version %g is from a newer Anima; this one reads up to version %d",
                          version, ANIMA_RECORDING_VERSION);
    if (version != ANIMA_RECORDING_VERSION || !(rate >= 1 && rate <= ANIMA_MAX_RECORDING_RATE) ||
        !is_whole(param(script, "epoch")))
        return anima_fail(err, ANIMA_BAD_FILE, "%s needs a version, a rate and an epoch",
                          ANIMA_SCRIPT_BEGIN);
    script->rate = rate;
    script->epoch = (uint64_t)param(script, "epoch");
    return ANIMA_OK;
}

static anima_status read_input(anima_script *script, anima_error *err)
{
    script->input.name = script->input.avatar = NULL;
    if (!calls(script, ANIMA_SCRIPT_INPUT))
        return ANIMA_OK;
    const cJSON *params = anima_json_get(script->parsed, "params");
    const char *name = anima_json_text(params, "input", NULL);
    const char *avatar = anima_json_text(params, "avatar", NULL);
    const char *face = anima_json_text(params, "face", NULL);
    if (!name || !avatar || !face || (strcmp(face, "found") != 0 && strcmp(face, "lost") != 0))
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "it needs \"avatar\", \"input\", and \"face\" as found or lost");
    script->input.name = name;
    script->input.avatar = avatar;
    script->input.found = strcmp(face, "found") == 0;
    return ANIMA_OK;
}

anima_status anima_script_next(anima_script *script, anima_error *err)
{
    bool first = script->lines.number == 0;
    ANIMA_TRY(read_line(script, err));
    if (first && calls(script, ANIMA_SCRIPT_BEGIN)) {
        ANIMA_TRY(read_beginning(script, err));
        ANIMA_TRY(read_line(script, err));
    }
    while (calls(script, ANIMA_SCRIPT_END))
        ANIMA_TRY(read_line(script, err));
    if (calls(script, ANIMA_SCRIPT_BEGIN))
        return anima_fail(err, ANIMA_BAD_FILE, "a recording must be alone in its file");
    script->counts_plays = calls(script, ANIMA_SCRIPT_PLAYS);
    if (script->counts_plays && !is_whole(param(script, "count")))
        return anima_fail(err, ANIMA_BAD_VALUE, "\"count\" must be a whole number from 0 up");
    script->play_count = script->counts_plays ? (uint64_t)param(script, "count") : 0;
    return read_input(script, err);
}

void anima_script_close(anima_script *script)
{
    cJSON_Delete(script->parsed);
    anima_lines_free(&script->lines);
}
