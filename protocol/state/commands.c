/* Scheduled commands and keys as records. */
#include "protocol/rpc/dispatch.h"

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

static void unstage(anima_service *service, const char *kind, const char *name)
{
    anima_error err;
    if (anima_records_change(service, &(anima_record){kind, name}, &err) != ANIMA_OK)
        anima_ledger_warn(service, "a stored %s stays behind: %s", kind, err.message);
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

/* Scheduled commands: {"time", "method", "params", "by"}, named by their order of arrival ------ */

anima_status anima_stage_scheduled(anima_call *call)
{
    anima_service *service = call->service;
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_double(&json, "time", anima_ledger_time(service, call->tick));
    anima_out_text(&json, "method", call->method->name);
    anima_out_value(&json, "params", call->args.json);
    if (call->token) /* so that revoking it still stops the command */
        anima_out_text(&json, "by", call->token->id);
    anima_out_end_object(&json);
    digits name = digits_of(service->schedule.arrivals);
    return anima_stage_record(service, ANIMA_SCHEDULED_RECORD, name.text, &json, call->err);
}

void anima_unstage_scheduled(const anima_call *call, const anima_scheduled *command, bool failed)
{
    if (failed) /* after a restart, nobody may be there to get the event */
        anima_ledger_warn(call->service, "a scheduled %s failed: %s", command->call.method->name,
                          call->err->message);
    digits name = digits_of(command->order);
    unstage(call->service, ANIMA_SCHEDULED_RECORD, name.text);
}

/* One that fell due while the daemon was down gets a tick in the past, so they run in order. */
static anima_status schedule_again(anima_call *call, const anima_record *record, const cJSON *json)
{
    anima_service *service = call->service;
    const char *method = cJSON_GetStringValue(member(json, "method"));
    if (!method || !cJSON_IsNumber(member(json, "time")) || !cJSON_IsObject(member(json, "params")))
        return anima_fail_damaged(record, call->err);
    double wait = member(json, "time")->valuedouble - anima_ledger_time(service, call->tick);
    double ticks = round(wait * anima_world_settings(call->world)->rate);
    call->tick += (anima_tick)fmax(-ANIMA_MAX_INTEGER, fmin(ticks, ANIMA_MAX_INTEGER));
    call->args.json = member(json, "params");
    call->lasts = true;
    anima_token sender = {0};
    const char *by = cJSON_GetStringValue(member(json, "by"));
    snprintf(sender.id, sizeof sender.id, "%s", by ? by : "");
    /* They were acknowledged, so a limit that has been lowered since does not touch them. */
    anima_service_limits limits = service->limits;
    limits.scheduled = limits.scheduled_bytes = UINT32_MAX;
    anima_call again = *call;
    again.limits = &limits;
    again.token = &sender;
    service->schedule.arrivals = strtoull(record->name, NULL, 10);
    ANIMA_TRY(anima_table_find(&service->table, method, &again.method, call->err));
    return anima_schedule_add(&service->schedule, &again);
}

anima_status anima_restore_scheduled(void *service, const anima_record *record, anima_error *err)
{
    return read_with(schedule_again, service, record, err);
}

/* Keys: {"command": its hash, "result": the reply's}, named by the key ------------------------- */

void anima_stage_key(anima_call *call, anima_known_key *key)
{
    anima_service *service = call->service;
    anima_out json = {0};
    digits command = digits_of(key->command);
    anima_out_object(&json, NULL);
    anima_out_text(&json, "command", command.text);
    if (key->reply && !call->method->secret)
        anima_out_json(&json, NULL, key->reply);
    anima_out_end_object(&json);
    anima_error err;
    key->group = service->ledger.begun + 1;
    key->stored = anima_stage_record(service, ANIMA_KEY_RECORD, key->name, &json, &err) == ANIMA_OK;
    if (!key->stored)
        anima_ledger_warn(service, "a command's key will not outlive a restart: %s", err.message);
}

void anima_unstage_key(void *service, const anima_known_key *key)
{
    unstage(service, ANIMA_KEY_RECORD, key->name);
}

static anima_status remember_again(anima_call *call, const anima_record *record, const cJSON *json)
{
    const char *command = cJSON_GetStringValue(member(json, "command"));
    if (!command)
        return anima_fail_damaged(record, call->err);
    if (member(json, "result"))
        anima_out_value(call->out, "result", member(json, "result"));
    else
        anima_write_error(call->out, &(anima_error){ANIMA_UNAVAILABLE,
                                                    "this command was applied before a "
                                                    "restart, and its result was not kept"});
    anima_keys *keys = &call->service->keys;
    anima_known_key *key = anima_key_open(keys, record->name, strtoull(command, NULL, 10));
    if (!key)
        return anima_no_memory(call->err);
    key->stored = true;
    anima_key_remember(keys, key, call->out->failed ? NULL : call->out->bytes, call->limits);
    return ANIMA_OK;
}

anima_status anima_restore_key(void *service, const anima_record *record, anima_error *err)
{
    return read_with(remember_again, service, record, err);
}
