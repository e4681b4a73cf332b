/* Feeds a script to the service tick by tick, and prints the replies, events and frames. */
#include "daemon/offline/simulate.h"

#include "core/base/json_fields.h"
#include "daemon/engine/engine.h"
#include "daemon/offline/csv.h"
#include "daemon/platform/log.h"
#include "protocol/reply_status.h"
#include "protocol/script/script.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

_Static_assert((int)ANIMA_MAX_RECORDING_RATE == ANIMA_MAX_RATE, "any world can be recorded");

/* A command with `at`, whose failure would come as an event. */
typedef struct {
    double at;
    size_t line;
} scheduled_line;

typedef struct {
    anima_engine engine; /* first, as the host's context */
    const anima_config *config;
    anima_config as_recorded;
    anima_catalog catalog;
    anima_names tried; /* models that were loaded or refused */
    const char *script_name;
    anima_script script;
    uint64_t connection;
    anima_tick tick;
    anima_out replies, events, frames; /* this tick's lines */
    anima_csv csv;
    ANIMA_LIST(scheduled_line) scheduled;
    anima_error refusal; /* of the first command that failed */
} simulation;

/* Where a command's answer goes, which may be some ticks later. */
typedef struct {
    simulation *sim;
    size_t line;
} pending_line;

/* Models are loaded as the script names them, so a large folder costs only its search. -------- */

static anima_status load_once(simulation *sim, const anima_found_model *found, anima_error *err)
{
    if (anima_names_find(&sim->tried, found->name))
        return ANIMA_OK;
    if (!anima_names_put(&sim->tried, found->name, found))
        return anima_no_memory(err);
    anima_model *reloaded;
    if (anima_world_model(sim->engine.world, found->name, &reloaded, err) != ANIMA_OK)
        anima_library_load_file(&sim->engine.library, found);
    return ANIMA_OK;
}

/* Loads a model by name. If there is none, loads the nearest, so that the error can suggest it. */
static anima_status load_named(void *context, const char *name, anima_error *err)
{
    simulation *sim = context;
    if (strcmp(name, ANIMA_DEMO_MODEL) == 0 || anima_names_find(&sim->tried, name))
        return ANIMA_OK;
    const anima_found_model *named = anima_catalog_lookup(&sim->catalog, name), *nearest = NULL;
    if (named)
        return load_once(sim, named, err);
    anima_suggestion suggestion = {.wanted = name};
    for (uint32_t i = 0; i < sim->catalog.models.count; i++) {
        const anima_found_model *found = &sim->catalog.models.items[i];
        anima_suggest(&suggestion, found->name);
        if (suggestion.nearest == found->name)
            nearest = found;
    }
    return nearest ? load_once(sim, nearest, err) : ANIMA_OK;
}

static anima_status load_each(simulation *sim, const anima_found_models *files, anima_error *err)
{
    for (uint32_t i = 0; i < files->count; i++)
        ANIMA_TRY(load_once(sim, &files->items[i], err));
    return ANIMA_OK;
}

static anima_status load_mentioned(simulation *sim, const cJSON *command, anima_error *err)
{
    if (strcmp(anima_json_text(command, "method", ""), "model.list") != 0)
        return anima_visit_model_names(command, load_named, sim, err);
    ANIMA_TRY(load_each(sim, &sim->catalog.models, err));
    return load_each(sim, &sim->catalog.unusable, err);
}

/* The host ------------------------------------------------------------------------------------ */

static bool prints_jsonl(const simulation *sim)
{
    return sim->config->format == ANIMA_FORMAT_JSONL;
}

static void end_line(anima_out *out)
{
    anima_out_raw(out, "\n", 1);
    out->needs_comma = false;
}

/* The event does not say which line it was, so this names each that was due at this tick. */
static void note_scheduled_failure(simulation *sim, const char *event, size_t size)
{
    char lines[ANIMA_ERROR_BYTES / 4] = "";
    size_t length = 0;
    for (uint32_t i = 0; i < sim->scheduled.count && length < sizeof lines; i++)
        if (sim->scheduled.items[i].at == (double)sim->tick)
            length += (size_t)snprintf(lines + length, sizeof lines - length, "%s%zu",
                                       length ? " or " : "", sim->scheduled.items[i].line);
    anima_reply_status(event, size, &sim->refusal);
    anima_error_within(&sim->refusal, "%s, line %s", sim->script_name, lines);
}

static void on_event(void *context, const anima_event *event, const char *json, size_t size)
{
    simulation *sim = context;
    if (event->kind == ANIMA_COMMAND_FAILED && sim->refusal.code == ANIMA_OK)
        note_scheduled_failure(sim, json, size);
    if (!prints_jsonl(sim))
        return;
    anima_out_raw(&sim->events, json, size);
    end_line(&sim->events);
}

static void reload(void *context, const char *name, anima_pending *call)
{
    simulation *sim = context;
    anima_out result = {0};
    anima_error err;
    bool loaded = anima_library_load(&sim->engine.library, name, &result, &err) == ANIMA_OK;
    anima_service_finish(call, loaded ? result.bytes : NULL, loaded ? NULL : &err);
    anima_out_free(&result);
}

/* The result is copied raw, since anima_out_format would pass over a long one twice. */
static void note_reply(simulation *sim, const char *result, size_t size)
{
    char start[sizeof "{'type':'reply','tick':9223372036854775807,'result':"];
    int length = snprintf(start, sizeof start,
                          "{\"type\":\"reply\",\"tick\":%" PRId64 ",\"result\":", sim->tick);
    anima_out_raw(&sim->replies, start, (size_t)length);
    anima_out_raw(&sim->replies, result, size);
    anima_out_raw(&sim->replies, "}\n", 2);
}

static void on_answer(void *target, const char *reply, size_t size)
{
    pending_line asked = *(pending_line *)target;
    free(target);
    simulation *sim = asked.sim;
    if (size == 0 || sim->refusal.code != ANIMA_OK)
        return;
    anima_json_member result;
    if (anima_reply_status(reply, size, &sim->refusal) != ANIMA_OK)
        anima_error_within(&sim->refusal, "%s, line %zu", sim->script_name, asked.line);
    else if (prints_jsonl(sim) && anima_json_find_member(reply, size, "result", &result))
        note_reply(sim, reply + result.value, result.end - result.value);
}

/* The run ------------------------------------------------------------------------------------- */

static anima_status read_command(simulation *sim, anima_error *err)
{
    if (anima_script_next(&sim->script, err) != ANIMA_OK)
        return anima_error_within(err, "%s, line %zu", sim->script_name, sim->script.lines.number);
    return ANIMA_OK;
}

static anima_status check_refusal(const simulation *sim, anima_error *err)
{
    if (sim->refusal.code != ANIMA_OK)
        *err = sim->refusal;
    return sim->refusal.code;
}

static anima_status announce_input(const simulation *sim, anima_error *err)
{
    const anima_script *script = &sim->script;
    anima_event event = {.kind = script->input.found ? ANIMA_INPUT_FOUND : ANIMA_INPUT_LOST,
                         .avatar = anima_world_find(sim->engine.world, script->input.avatar),
                         .input = script->input.name};
    if (!event.avatar)
        return anima_fail(err, ANIMA_UNKNOWN_AVATAR, "line %zu: unknown avatar \"%s\"",
                          script->lines.number, script->input.avatar);
    anima_service_announce(sim->engine.service, event);
    return ANIMA_OK;
}

static anima_status run_command(simulation *sim, anima_error *err)
{
    if (sim->script.input.name)
        return announce_input(sim, err);
    if (sim->script.counts_plays) {
        anima_service_count_plays(sim->engine.service, sim->script.play_count);
        return ANIMA_OK;
    }
    const cJSON *at = anima_json_get(sim->script.parsed, "at");
    if (cJSON_IsNumber(at) &&
        !ANIMA_APPEND(&sim->scheduled, (scheduled_line){at->valuedouble, sim->script.lines.number}))
        return anima_no_memory(err);
    ANIMA_TRY(load_mentioned(sim, sim->script.parsed, err));
    pending_line *asked = malloc(sizeof *asked);
    if (!asked)
        return anima_no_memory(err);
    *asked = (pending_line){sim, sim->script.lines.number};
    anima_caller caller = {
        .connection = sim->connection, .always_answer = true, .answer = on_answer, .target = asked};
    anima_service_receive(sim->engine.service, &caller, sim->script.request,
                          strlen(sim->script.request));
    return check_refusal(sim, err); /* NOLINT(clang-analyzer-unix.Malloc): on_answer frees it */
}

static anima_status print(anima_out *lines, anima_error *err)
{
    if (lines->failed)
        return anima_no_memory(err);
    if (lines->size > 0 && fwrite(lines->bytes, 1, lines->size, stdout) != lines->size) {
        anima_fail_system(err, errno);
        return anima_error_within(err, "standard output");
    }
    anima_out_clear(lines);
    return ANIMA_OK;
}

static anima_status print_frames(simulation *sim, anima_error *err)
{
    const anima_world *world = sim->engine.world;
    if (!prints_jsonl(sim)) {
        if (anima_csv_add_row(&sim->csv, world, &sim->frames, err) != ANIMA_OK)
            return anima_error_within(err, "%s, tick %" PRId64, sim->script_name, sim->tick);
        return print(&sim->frames, err);
    }
    for (const anima_avatar *avatar = anima_world_first_avatar(world); avatar;
         avatar = avatar->next) {
        anima_service_write_frame(sim->engine.service, avatar, &sim->frames);
        end_line(&sim->frames);
        ANIMA_TRY(print(&sim->frames, err));
    }
    return ANIMA_OK;
}

static anima_status compute_tick(simulation *sim, anima_error *err)
{
    while (sim->script.request && sim->script.tick == sim->tick) {
        ANIMA_TRY(run_command(sim, err));
        ANIMA_TRY(read_command(sim, err));
    }
    anima_service_step(sim->engine.service);
    return check_refusal(sim, err);
}

/* The rest is still read, so that a line out of order is not lost without a word. */
static anima_status skip_rest(simulation *sim, anima_error *err)
{
    size_t count = 0;
    for (; sim->script.request; count++)
        ANIMA_TRY(read_command(sim, err));
    if (count > 0)
        anima_log(ANIMA_LOG_INFO, "%zu command(s) come after the last tick and were not run",
                  count);
    return ANIMA_OK;
}

/* Runs at the recording's rate, since only that gives the same bits, and lifts the limits on
 * size and work, since its commands were accepted once already, perhaps by an earlier release. */
static void follow_recording(simulation *sim)
{
    if (sim->config->rate != sim->script.rate)
        anima_log(ANIMA_LOG_INFO, "running at %g Hz, the rate of the recording", sim->script.rate);
    sim->as_recorded = *sim->config;
    sim->as_recorded.rate = sim->script.rate;
    sim->as_recorded.message_bytes = ANIMA_MAX_SCRIPT_LINE_BYTES;
    sim->as_recorded.max_tick_work = UINT32_MAX;
    sim->as_recorded.max_avatar_defined_bytes = sim->as_recorded.max_defined_bytes = UINT32_MAX;
    sim->config = &sim->as_recorded;
}

static anima_status run(simulation *sim, anima_error *err)
{
    anima_host host = {.on_event = on_event, .reload = reload};
    ANIMA_TRY(read_command(sim, err));
    if (sim->script.rate > 0)
        follow_recording(sim);
    ANIMA_TRY(anima_engine_start(&sim->engine, sim->config, sim->script.epoch, host, err));
    anima_world_waive_workload(sim->engine.world, sim->script.rate > 0);
    ANIMA_TRY(anima_library_search(&sim->engine.library, &sim->catalog, err));
    anima_library_use_aliases(&sim->engine.library, &sim->catalog);
    sim->connection = anima_service_connect(sim->engine.service);
    for (; sim->tick < sim->config->ticks; sim->tick++) {
        anima_status status = compute_tick(sim, err);
        ANIMA_TRY(print(&sim->replies, err));
        ANIMA_TRY(print(&sim->events, err));
        ANIMA_TRY(status);
        ANIMA_TRY(print_frames(sim, err));
    }
    return skip_rest(sim, err);
}

anima_status anima_simulate(const anima_config *config, anima_error *err)
{
    const char *path = config->operands.items[0];
    bool piped = strcmp(path, "-") == 0;
    FILE *file = piped ? stdin : fopen(path, "rb");
    if (!file) {
        anima_fail_system(err, errno);
        return anima_error_within(err, "%s", path);
    }
    simulation sim = {.config = config,
                      .script_name = piped ? "standard input" : path,
                      .script = anima_script_open(file)};
    anima_status status = run(&sim, err);

    anima_engine_stop(&sim.engine);
    anima_script_close(&sim.script);
    anima_names_free(&sim.tried);
    anima_catalog_free(&sim.catalog);
    anima_out_free(&sim.replies);
    anima_out_free(&sim.events);
    anima_out_free(&sim.frames);
    anima_csv_free(&sim.csv);
    free(sim.scheduled.items);
    if (!piped)
        fclose(file);
    return status;
}
