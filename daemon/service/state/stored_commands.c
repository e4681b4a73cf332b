/* Scheduled commands and keys as records. */
#include "daemon/service/dispatch/dispatch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    char text[sizeof "18446744073709551615"];
} digits;

static digits digits_of(uint64_t number)
{
    digits made;
    snprintf(made.text, sizeof made.text, "%" PRIu64, number);
    return made;
}

static const cJSON *member(const cJSON *object, const char *name)
{
    return cJSON_GetObjectItemCaseSensitive(object, name);
}

static void unstage(anima_service *service, const char *kind, const char *name, const char *avatar)
{
    anima_error err;
    if (anima_records_change(service, &(anima_record){kind, name, NULL, avatar}, &err) != ANIMA_OK)
        anima_commit_queue_warn(service, "a stored %s stays behind: %s", kind, err.message);
}

/* Runs a reader that needs a call, on a record's JSON. */
static anima_status read_with(anima_status (*read)(anima_call *, const anima_record *,
                                                   const cJSON *),
                              anima_service *service, const anima_record *record, anima_error *err)
{
    anima_arena arena = {0};
    anima_out text = {0};
    anima_call call = anima_new_call(service, &arena, &text, err);
    const cJSON *json;
    anima_status status = anima_parse_record(record, &arena, &json, err);
    if (status == ANIMA_OK)
        status = read(&call, record, json);
    anima_out_free(&text);
    anima_arena_free(&arena);
    return status;
}

/* Scheduled commands: {"time", "method", "params", "by", "play"}, named by order of arrival ---- */

/* Under the name of the next command to arrive. */
static anima_status stage_next(anima_service *service, anima_tick tick,
                               const anima_saved_call *saved, anima_error *err)
{
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_double(&json, "time", anima_commit_queue_time(service, tick));
    anima_out_text(&json, "method", saved->method->name);
    anima_out_json(&json, "params", saved->params);
    if (*saved->token) /* so that revoking it still stops the command */
        anima_out_text(&json, "by", saved->token);
    if (saved->play && service->cluster.map)
        anima_out_integer(&json, "play", (int64_t)saved->play);
    anima_out_end_object(&json);
    digits name = digits_of(service->schedule.arrivals);
    return anima_stage_record(service, ANIMA_SCHEDULED_RECORD, name.text, saved->avatar, &json,
                              err);
}

anima_status anima_stage_scheduled(anima_call *call)
{
    anima_saved_call saved;
    ANIMA_TRY(anima_save_call(call, &saved));
    anima_status status = stage_next(call->service, call->tick, &saved, call->err);
    free(saved.params);
    return status;
}

anima_status anima_schedule_anew(anima_service *service, anima_scheduled command, anima_error *err)
{
    if (command.stored && stage_next(service, command.tick, &command.call, err) != ANIMA_OK) {
        free(command.call.params);
        return err->code;
    }
    return anima_schedule_put(&service->schedule, command) ? ANIMA_OK : anima_no_memory(err);
}

void anima_unstage_scheduled(const anima_call *call, const anima_scheduled *command, bool failed)
{
    if (failed) /* after a restart, nobody may be there to get the event */
        anima_commit_queue_warn(call->service, "a scheduled %s failed: %s",
                                command->call.method->name, call->err->message);
    digits name = digits_of(command->order);
    unstage(call->service, ANIMA_SCHEDULED_RECORD, name.text, command->call.avatar);
}

/* One that fell due while the daemon was down gets a tick in the past, so they run in order. */
static anima_status schedule_again(anima_call *call, const anima_record *record, const cJSON *json)
{
    anima_service *service = call->service;
    const char *method = cJSON_GetStringValue(member(json, "method"));
    if (!method || !cJSON_IsNumber(member(json, "time")) || !cJSON_IsObject(member(json, "params")))
        return anima_fail_damaged(record, call->err);
    double wait = member(json, "time")->valuedouble - anima_commit_queue_time(service, call->tick);
    double ticks = round(wait * anima_world_settings(call->world)->rate);
    anima_scheduled command = {
        .tick = call->tick + (anima_tick)fmax(-ANIMA_MAX_INTEGER, fmin(ticks, ANIMA_MAX_INTEGER)),
        .stored = true};
    call->args.json = member(json, "params");
    call->play = anima_read_play_id(member(json, "play"));
    ANIMA_TRY(anima_table_find(&service->table, method, &call->method, call->err));
    ANIMA_TRY(anima_save_call(call, &command.call));
    const char *by = cJSON_GetStringValue(member(json, "by"));
    snprintf(command.call.token, sizeof command.call.token, "%s", by ? by : "");
    /* They were acknowledged, so a limit that has been lowered since does not touch them. */
    if (call->adopts)
        return anima_schedule_anew(service, command, call->err);
    service->schedule.arrivals = strtoull(record->name, NULL, 10);
    return anima_schedule_put(&service->schedule, command) ? ANIMA_OK : anima_no_memory(call->err);
}

static anima_status schedule_here(anima_call *call, const anima_record *record, const cJSON *json)
{
    call->adopts = true;
    return schedule_again(call, record, json);
}

anima_status anima_restore_scheduled(void *service, const anima_record *record, anima_error *err)
{
    return read_with(schedule_again, service, record, err);
}

anima_status anima_adopt_scheduled(void *service, const anima_record *record, anima_error *err)
{
    return read_with(schedule_here, service, record, err);
}

/* Keys: {"command": its hash, "result": the reply's, in a cluster "tick"}, named by the key ---- */

/* Nobody waits for such a key, so it must not add to the troubles of a store that is failing or far
 * behind. A live command that waits for its tick dies with its node, and then ought to run again.
 */
static bool stores_live_key(const anima_call *call)
{
    const anima_service *service = call->service;
    const anima_commit_queue *ledger = &service->ledger;
    return service->cluster.map && call->method->triggers &&
           call->tick == anima_world_tick(call->world) &&
           anima_service_avatar_lasts(service, anima_call_avatar_name(call)) &&
           ledger->failure.code == ANIMA_OK && ledger->staged.count < ANIMA_MAX_UNCOMMITTED / 2;
}

void anima_stage_key(anima_call *call, anima_known_key *key)
{
    if (!call->lasts && !stores_live_key(call))
        return;
    anima_service *service = call->service;
    anima_out json = {0};
    digits command = digits_of(key->command);
    anima_out_object(&json, NULL);
    anima_out_text(&json, "command", command.text);
    if (service->cluster.map)
        anima_out_integer(&json, "tick", key->tick);
    if (key->reply && !call->method->secret)
        anima_out_json(&json, NULL, key->reply);
    anima_out_end_object(&json);
    anima_error err;
    key->group = call->lasts ? service->ledger.begun + 1 : 0;
    key->stored = anima_stage_record(service, ANIMA_KEY_RECORD, key->name, anima_key_avatar(key),
                                     &json, &err) == ANIMA_OK;
    if (!key->stored)
        anima_commit_queue_warn(service, "a command's key will not outlive a restart: %s",
                                err.message);
}

void anima_unstage_key(void *service, const anima_known_key *key)
{
    unstage(service, ANIMA_KEY_RECORD, key->name, anima_key_avatar(key));
}

static anima_status remember_again(anima_call *call, const anima_record *record, const cJSON *json)
{
    const char *command = cJSON_GetStringValue(member(json, "command"));
    if (!command)
        return anima_fail_damaged(record, call->err);
    if (member(json, "result"))
        anima_out_value(call->out, "result", member(json, "result"));
    else
        anima_write_error(call->out,
                          &(anima_error){ANIMA_UNAVAILABLE,
                                         "this command was applied before a restart or at "
                                         "another node, and its result was not kept"});
    double tick = cJSON_GetNumberValue(member(json, "tick"));
    anima_past_key key = {.name = record->name,
                          .reply = call->out->failed ? NULL : call->out->bytes,
                          .command = strtoull(command, NULL, 10),
                          .tick = tick >= 0 && tick <= ANIMA_MAX_INTEGER ? (anima_tick)tick : 0,
                          .stored = true};
    return anima_keys_inherit(&call->service->keys, &key, record->avatar, call->limits)
               ? ANIMA_OK
               : anima_no_memory(call->err);
}

anima_status anima_restore_key(void *service, const anima_record *record, anima_error *err)
{
    return read_with(remember_again, service, record, err);
}
