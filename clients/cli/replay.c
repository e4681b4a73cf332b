/* Plays a script into a live daemon. Each command is sent a little ahead, with `at`, so that it
 * lands on its own tick whatever the delay on the way. */
#include "clients/cli/actions.h"
#include "core/base/names.h"
#include "protocol/script/script.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

#define LEAD_SECONDS 0.25

typedef struct {
    double recorded, live;
} play_pair;

typedef struct {
    anima_client *client;
    anima_client_error *err;
    anima_script script;
    double rate;   /* the daemon's */
    double origin; /* the daemon's tick for the script's tick 0 */
    double last;   /* the latest tick that a command was sent for */
    ANIMA_LIST(play_pair) plays;
    anima_names spawned;
    anima_arena arena; /* owns those names */
} replayer;

/* Calls at a tick, or AT_ONCE. The caller frees the result with cJSON_Delete. NULL on failure. */
static cJSON *call(const replayer *r, const char *method, const cJSON *params, double at)
{
    anima_out text = {0};
    anima_out_value(&text, NULL, params ? params : &(cJSON){.type = cJSON_Object});
    cJSON *result = fetch_result(r->client, at, method, &text, r->err);
    if (!result && at >= 0 && strncmp(r->err->message, "at: ", 4) == 0) /* the tick has passed */
        result = fetch_result(r->client, AT_ONCE, method, &text, r->err);
    anima_out_free(&text);
    return result;
}

static bool read_clock(replayer *r, double *tick)
{
    cJSON *status = call(r, "server.status", NULL, AT_ONCE);
    if (!status)
        return false;
    *tick = anima_rpc_number(status, "tick", 0);
    r->rate = anima_rpc_number(status, "rate", 1);
    cJSON_Delete(status);
    return true;
}

/* Waits by the daemon's clock, which may stall. *now is the last tick that the daemon reported. */
static bool wait_for(replayer *r, double tick, double *now)
{
    while (*now < tick) {
        if (!read_clock(r, now))
            return false;
        if (*now < tick)
            uv_sleep((unsigned)(1000 * fmin((tick - *now) / r->rate, 1)));
    }
    return true;
}

/* Converts a tick of the script to the daemon's rate. */
static double scaled(const replayer *r, double tick)
{
    return r->script.rate > 0 ? round(tick * r->rate / r->script.rate) : tick;
}

/* Replaces a recorded play id with the live one. Returns false if no line started that play. */
static bool rename_play(const replayer *r, cJSON *play)
{
    for (uint32_t i = r->plays.count; i-- > 0;) {
        if (r->plays.items[i].recorded == play->valuedouble) {
            play->valuedouble = r->plays.items[i].live;
            return true;
        }
    }
    return false;
}

static bool note_play(replayer *r, const cJSON *result)
{
    const cJSON *recorded = anima_json_get(r->script.parsed, "id"),
                *live = anima_json_get(result, "play");
    if (!cJSON_IsNumber(recorded) || !cJSON_IsNumber(live))
        return true;
    return ANIMA_APPEND(&r->plays, (play_pair){recorded->valuedouble, live->valuedouble}) ||
           anima_failure_no_memory(r->err);
}

/* Removes any avatar that already has the name which the script is about to spawn. */
static bool make_way(replayer *r, const cJSON *params, double at)
{
    const cJSON *avatar = anima_json_get(params, "avatar");
    if (!cJSON_IsString(avatar) || anima_names_find(&r->spawned, avatar->valuestring))
        return true;
    const char *name = anima_arena_text(&r->arena, avatar->valuestring);
    if (!name || !anima_names_put(&r->spawned, name, name))
        return anima_failure_no_memory(r->err);
    cJSON only = *avatar;
    only.next = NULL;
    cJSON *result = call(r, "avatar.remove", &(cJSON){.type = cJSON_Object, .child = &only}, at);
    bool cleared = result || strcmp(r->err->code, "unknown_avatar") == 0;
    cJSON_Delete(result);
    return cleared;
}

static bool send_command(replayer *r, double *now)
{
    const cJSON *line = r->script.parsed, *params = anima_json_get(line, "params");
    const char *method = anima_json_text(line, "method", "");
    double arrives = r->origin + scaled(r, (double)r->script.tick);
    double at = fmax(arrives, r->origin + scaled(r, anima_rpc_number(line, "at", 0)));
    bool immediate = strcmp(method, "model.reload") == 0;
    if (!wait_for(r, arrives - (immediate ? 0 : ceil(LEAD_SECONDS * r->rate)), now))
        return false;
    if (cJSON_IsNumber(anima_json_get(params, "play")) &&
        !rename_play(r, (cJSON *)anima_json_get(params, "play"))) {
        fprintf(stderr, "animactl: line %zu is left out: no line before it has its play's id\n",
                r->script.lines.number);
        return true;
    }
    if (strcmp(method, "avatar.spawn") == 0 && !make_way(r, params, at))
        return false;
    cJSON *result = call(r, method, params, immediate ? AT_ONCE : at);
    bool sent = result && note_play(r, result);
    cJSON_Delete(result);
    r->last = fmax(r->last, at);
    return sent;
}

static bool read_command(replayer *r)
{
    anima_error cause;
    do {
        if (anima_script_next(&r->script, &cause) != ANIMA_OK)
            return anima_failure(r->err, anima_status_word(cause.code), "%s", cause.message);
    } while (r->script.counts_plays || r->script.input.name);
    return true;
}

/* The wait before the first command is left out. */
static bool play_through(replayer *r)
{
    double now;
    if (!read_clock(r, &now) || !read_command(r))
        return false;
    r->origin = now + ceil(LEAD_SECONDS * r->rate) - scaled(r, (double)r->script.tick);
    while (r->script.request)
        if (!send_command(r, &now) || !read_command(r))
            return false;
    return wait_for(r, r->last + 1, &now);
}

/* Reads a file to its end first, so that a broken file changes nothing. A pipe is not checked. */
static bool check_through(replayer *r, FILE *file)
{
    if (fseek(file, 0, SEEK_CUR) != 0)
        return true;
    do {
        if (!read_command(r))
            return false;
    } while (r->script.request);
    anima_script_close(&r->script);
    r->script = anima_script_open(file);
    return fseek(file, 0, SEEK_SET) == 0 || anima_failure(r->err, "io", "%s", strerror(errno));
}

bool run_replay(anima_client *client, const cli_line *line, const char *params,
                anima_client_error *err)
{
    (void)params;
    const char *path = anima_json_text(line->params, "file", "-");
    bool piped = strcmp(path, "-") == 0;
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file)
        return anima_failure(err, "io", "%s: %s", path, strerror(errno));
    replayer r = {.client = client, .err = err, .script = anima_script_open(file)};
    bool played = check_through(&r, file) && play_through(&r);
    if (!played && strcmp(err->code, "unreachable") != 0) {
        anima_client_error cause = *err;
        anima_failure_set(err, cause.code, "%s, line %zu: %s", path, r.script.lines.number,
                          cause.message);
    }
    anima_script_close(&r.script);
    anima_names_free(&r.spawned);
    anima_arena_free(&r.arena);
    free(r.plays.items);
    if (!piped)
        fclose(file);
    return played;
}
