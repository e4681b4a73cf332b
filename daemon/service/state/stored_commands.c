#include "daemon/service/state/stored_commands.h"

#include "core/base/json_fields.h"
#include "daemon/service/state/metadata.h"
#include "daemon/service/table/table.h"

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

static void delete_record(anima_commit_queue *commits, const char *kind, const char *name,
                          const char *avatar)
{
    anima_error err;
    if (anima_commit_queue_add(commits, &(anima_record){kind, name, NULL, avatar}, &err) !=
        ANIMA_OK)
        anima_commit_queue_warn(commits, "a stored %s stays behind: %s", kind, err.message);
}

/* Scheduled commands: {"time", "method", "params", "by", "play"}, named by order of arrival ---- */

/* Stores a command under the name of the next command to be added to the schedule. */
static anima_status store_as_next(const anima_modules *modules, anima_tick tick,
                                  const anima_saved_call *saved, anima_error *err)
{
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_double(&json, "time", anima_commit_queue_time(modules->commits, tick));
    anima_out_text(&json, "method", saved->method->name);
    anima_out_json(&json, "params", saved->params);
    if (*saved->token) /* so that revoking the token still stops the command */
        anima_out_text(&json, "by", saved->token);
    if (saved->play && modules->env->shares_store)
        anima_out_integer(&json, "play", (int64_t)saved->play);
    anima_out_end_object(&json);
    digits name = digits_of(anima_schedule_next_order(modules->schedule));
    anima_record record = {ANIMA_SCHEDULED_RECORD, name.text, .avatar = saved->avatar};
    return anima_commit_queue_add_json(modules->commits, record, &json, err);
}

anima_status anima_store_scheduled(anima_call *call)
{
    anima_saved_call saved;
    ANIMA_TRY(anima_save_call(call, &saved));
    anima_status status = store_as_next(call->modules, call->tick, &saved, call->err);
    free(saved.params);
    return status;
}

anima_status anima_schedule_anew(const anima_modules *modules, anima_scheduled command,
                                 anima_error *err)
{
    if (command.stored && store_as_next(modules, command.tick, &command.call, err) != ANIMA_OK) {
        free(command.call.params);
        return err->code;
    }
    return anima_schedule_put(modules->schedule, command) ? ANIMA_OK : anima_no_memory(err);
}

void anima_unstore_scheduled(anima_commit_queue *commits, const anima_scheduled *command)
{
    digits name = digits_of(command->order);
    delete_record(commits, ANIMA_SCHEDULED_RECORD, name.text, command->call.avatar);
}

/* A command that fell due while the daemon was down gets a tick in the past, so that such commands
 * still run in order. */
static anima_status read_scheduled(anima_call *call, const anima_record *record,
                                   anima_scheduled *command)
{
    const cJSON *json;
    ANIMA_TRY(anima_parse_record(record, call->arena, &json, call->err));
    const char *method = anima_json_text(json, "method", NULL);
    const cJSON *time = anima_json_get(json, "time");
    call->args.json = anima_json_get(json, "params");
    if (!method || !cJSON_IsNumber(time) || !cJSON_IsObject(call->args.json))
        return anima_fail_damaged(record, call->err);
    double wait = time->valuedouble - anima_commit_queue_time(call->modules->commits, call->tick);
    double ticks = round(wait * anima_world_settings(call->world)->rate);
    command->tick =
        call->tick + (anima_tick)fmax(-ANIMA_MAX_INTEGER, fmin(ticks, ANIMA_MAX_INTEGER));
    call->play = anima_read_play_id(anima_json_get(json, "play"));
    ANIMA_TRY(anima_table_find(call->modules->table, method, &call->method, call->err));
    ANIMA_TRY(anima_save_call(call, &command->call));
    snprintf(command->call.token, sizeof command->call.token, "%s",
             anima_json_text(json, "by", ""));
    return ANIMA_OK;
}

anima_status anima_restore_scheduled(const anima_modules *modules, const anima_record *record,
                                     bool adopted, anima_error *err)
{
    anima_arena arena = {0};
    anima_call call = anima_new_call(modules, &arena, NULL, err);
    anima_scheduled command = {.stored = true};
    anima_status status = read_scheduled(&call, record, &command);
    anima_arena_free(&arena);
    ANIMA_TRY(status);
    /* The command was acknowledged, so a limit that has been lowered since does not apply to it. */
    if (adopted)
        return anima_schedule_anew(modules, command, err);
    anima_schedule_set_next_order(modules->schedule, strtoull(record->name, NULL, 10));
    return anima_schedule_put(modules->schedule, command) ? ANIMA_OK : anima_no_memory(err);
}

/* Keys: {"command": its hash, "result": the reply's, "tick" if shared}, named by the key ------- */

/* Whether to store the key of a command that does not last. No reply waits for such a key, so it
 * must not burden a store that is failing or far behind. A scheduled command that does not last is
 * lost with its node, so its key is not stored either: sending it again should run it. */
static bool stores_live_key(const anima_call *call)
{
    const anima_modules *modules = call->modules;
    return modules->env->shares_store && call->method->triggers &&
           call->tick == anima_world_tick(call->world) &&
           anima_avatar_lasts(modules->metadata, anima_call_avatar_name(call)) &&
           anima_commit_queue_is_healthy(modules->commits);
}

void anima_store_key(anima_call *call, anima_known_key *key)
{
    if (!call->lasts && !stores_live_key(call))
        return;
    anima_commit_queue *commits = call->modules->commits;
    anima_out json = {0};
    digits command = digits_of(key->command);
    anima_out_object(&json, NULL);
    anima_out_text(&json, "command", command.text);
    if (call->modules->env->shares_store)
        anima_out_integer(&json, "tick", key->tick);
    if (key->reply && !call->method->secret)
        anima_out_json(&json, NULL, key->reply);
    anima_out_end_object(&json);
    anima_error err;
    anima_record record = {ANIMA_KEY_RECORD, key->name, .avatar = anima_key_avatar(key)};
    key->group = call->lasts ? anima_commit_queue_next_group(commits) : 0;
    key->stored = anima_commit_queue_add_json(commits, record, &json, &err) == ANIMA_OK;
    if (!key->stored)
        anima_commit_queue_warn(commits, "a command's key will not outlive a restart: %s",
                                err.message);
}

void anima_unstore_key(void *commits, const anima_known_key *key)
{
    delete_record(commits, ANIMA_KEY_RECORD, key->name, anima_key_avatar(key));
}

static anima_status read_key(anima_keys *keys, const anima_record *record, const cJSON *json,
                             anima_error *err)
{
    const char *command = anima_json_text(json, "command", NULL);
    if (!command)
        return anima_fail_damaged(record, err);
    anima_out reply = {0};
    if (anima_json_get(json, "result"))
        anima_out_value(&reply, "result", anima_json_get(json, "result"));
    else
        anima_write_error(&reply, &(anima_error){ANIMA_UNAVAILABLE,
                                                 "this command was applied before a restart or at "
                                                 "another node, and its result was not kept"});
    double tick = cJSON_GetNumberValue(anima_json_get(json, "tick"));
    anima_known_key key = {.name = record->name,
                           .reply = reply.failed ? NULL : reply.bytes,
                           .command = strtoull(command, NULL, 10),
                           .tick = tick >= 0 && tick <= ANIMA_MAX_INTEGER ? (anima_tick)tick : 0,
                           .stored = true};
    bool added = anima_keys_inherit(keys, &key, record->avatar);
    anima_out_free(&reply);
    return added ? ANIMA_OK : anima_no_memory(err);
}

anima_status anima_restore_key(anima_keys *keys, const anima_record *record, anima_error *err)
{
    anima_arena arena = {0};
    const cJSON *json;
    anima_status status = anima_parse_record(record, &arena, &json, err);
    if (status == ANIMA_OK)
        status = read_key(keys, record, json, err);
    anima_arena_free(&arena);
    return status;
}
