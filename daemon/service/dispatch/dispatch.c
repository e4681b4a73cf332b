#include "daemon/service/dispatch/dispatch.h"

#include "core/base/json_fields.h"
#include "daemon/platform/activity.h"
#include "daemon/service/rpc/work.h"
#include "daemon/service/state/events.h"
#include "daemon/service/state/metadata.h"
#include "daemon/service/state/stored_commands.h"
#include "daemon/service/table/table.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

/* Authorization -------------------------------------------------------------------------------- */

static const anima_field *avatar_field(const anima_method *method)
{
    for (const anima_field *field = method->fields; field && field->name; field++)
        if (strcmp(field->name, "avatar") == 0)
            return field;
    return NULL;
}

/* Checks the token's role against the method's, and its grant against the avatar in `params`. */
static anima_status authorize(const anima_call *call, const cJSON *params)
{
    const anima_grant *grant = anima_grant_of(call);
    const anima_method *method = call->method;
    if (grant && grant->role < method->role)
        return anima_fail(call->err, ANIMA_FORBIDDEN, "%s needs the role %s, and this token has %s",
                          method->name, anima_role_word(method->role),
                          anima_role_word(grant->role));
    if (anima_grant_sees_all(grant))
        return ANIMA_OK;

    const anima_field *field = avatar_field(method);
    bool named = field && field->required; /* if it is missing, the field check refuses the call */
    for (const cJSON *item = params ? params->child : NULL; item; item = item->next) {
        if (!item->string || strcmp(item->string, "avatar") != 0 || !cJSON_IsString(item))
            continue;
        ANIMA_TRY(anima_grant_check_avatar(grant, item->valuestring, call->err));
        named = field != NULL;
    }
    /* Queries hide what the token may not see. A command for no avatar could affect them all. */
    if (!named && method->role != ANIMA_ROLE_VIEW)
        return anima_fail(call->err, ANIMA_FORBIDDEN,
                          "%s names no avatar, so it needs a token for all of them", method->name);
    return ANIMA_OK;
}

/* Calls as they arrive ------------------------------------------------------------------------ */

anima_status anima_check_call(anima_call *call, const cJSON *params)
{
    ANIMA_TRY(authorize(call, params));
    call->context = anima_table_context(call->modules->table, call->method);
    return anima_check_args(call, call->method->fields, params, &call->args);
}

static bool ends_with_connection(const anima_call *call)
{
    return cJSON_IsTrue(anima_json_get(call->args.json, "until_disconnect"));
}

/* Whether the store needs to hear of the call at all. */
static bool may_last(const anima_call *call)
{
    return call->method->lasting && !call->restores &&
           anima_commit_queue_store(call->modules->commits) &&
           !cJSON_IsFalse(anima_json_get(call->args.json, "lasting")) &&
           !ends_with_connection(call) &&
           anima_avatar_lasts(call->modules->metadata, anima_call_avatar_name(call));
}

static bool is_live(const anima_call *call)
{
    return call->method->is_live && call->method->is_live(call) &&
           !call->modules->hooks->lasts_anyway(call);
}

/* Every change to the world passes here, at the tick that it applies to. */
static anima_status apply(anima_call *call)
{
    const anima_modules *modules = call->modules;
    ANIMA_TRY(modules->hooks->resolve(call));
    /* The host's methods put their own records. For the others, the avatar is marked before the
     * command runs, because nothing may fail afterwards. */
    if (!call->context && may_last(call) && !is_live(call)) {
        ANIMA_TRY(anima_commit_queue_require(call));
        ANIMA_TRY(anima_commit_queue_mark_dirty(modules->commits, anima_call_avatar_name(call),
                                                call->err));
    }
    /* A shared store lists every avatar that exists, even those that do not last. */
    if (modules->env->shares_store && call->request && anima_changes_presence(call->method))
        ANIMA_TRY(anima_commit_queue_require(call));
    ANIMA_TRY(modules->hooks->run(call));
    anima_journal_call(modules->journal, call);
    return ANIMA_OK;
}

static anima_status schedule(anima_call *call)
{
    const anima_modules *modules = call->modules;
    anima_status status = modules->hooks->resolve(call);
    if (status != ANIMA_OK && !anima_schedule_may_create(modules->schedule, call, status))
        return status;
    if (status != ANIMA_OK)
        call->avatar = NULL;
    status = call->method->precheck ? call->method->precheck(call) : ANIMA_OK;
    if (status != ANIMA_OK && (status != ANIMA_UNKNOWN_NAME ||
                               !anima_schedule_may_create(modules->schedule, call, status)))
        return status;
    if (ends_with_connection(call) &&
        !anima_metadata_add_owner(modules->metadata, call->connection))
        return anima_no_memory(call->err);
    if (may_last(call))
        ANIMA_TRY(anima_commit_queue_require(call));
    if (call->lasts)
        ANIMA_TRY(anima_store_scheduled(call));
    return anima_schedule_add(modules->schedule, call);
}

/* Runs `apply` or `schedule`. If that fails, the records that it queued are rolled back. */
static anima_status attempt(anima_handler *handler, anima_call *call)
{
    const anima_modules *modules = call->modules;
    uint32_t savepoint = anima_commit_queue_savepoint(modules->commits);
    uint64_t plays = anima_world_play_count(call->world);
    anima_status status = handler(call);
    if (status != ANIMA_OK)
        anima_commit_queue_roll_back(modules->commits, savepoint);
    if (status != ANIMA_OK || handler != apply)
        anima_journal_plays(modules->journal, plays);
    return status;
}

/* The daemon's own calls do not come here, because their callers may hold pointers to avatars. */
static void settle_disconnects(const anima_call *call)
{
    anima_metadata_settle(call->modules->metadata, anima_call_avatar_name(call),
                          call->method->creates == ANIMA_CREATES_AVATAR);
}

static anima_status check_tick(const anima_call *call, anima_tick at)
{
    if (call->method->immediate)
        return anima_fail(call->err, ANIMA_BAD_REQUEST, "at: %s cannot be scheduled",
                          call->method->name);
    if (at < call->tick - (call->request ? call->request->reply->caller.waited : 0))
        return anima_fail(call->err, ANIMA_BAD_VALUE,
                          "at: tick %" PRId64 " is in the past; the next is %" PRId64, at,
                          call->tick);
    return ANIMA_OK;
}

anima_status anima_dispatch(anima_call *call, const cJSON *params, const anima_tick *at)
{
    if (!call->args.fields) /* a call that was offered for routing is checked already */
        ANIMA_TRY(anima_check_call(call, params));
    if (call->request)
        settle_disconnects(call);
    if (!anima_call_progress(call))
        anima_out_object(call->out, "result");
    if (at) {
        ANIMA_TRY(check_tick(call, *at));
        anima_out_bool(call->out, "scheduled", true);
        if (*at < call->tick)
            anima_out_integer(call->out, "late", call->tick - *at);
    }
    if (at && *at > call->tick) {
        call->tick = *at;
        ANIMA_TRY(attempt(schedule, call));
    } else {
        ANIMA_TRY(attempt(apply, call));
    }
    if (call->request && call->request->paused)
        return ANIMA_OK;
    if (call->method->after_step)
        return anima_call_await_step(call);
    if (call->method->bare)
        anima_out_end_object(call->out);
    else
        anima_end_result(call->modules->env, call->out, call->tick);
    return ANIMA_OK;
}

/* Saved calls --------------------------------------------------------------------------------- */

static anima_status load_saved(anima_call *call, const anima_saved_call *saved)
{
    call->method = saved->method;
    call->connection = saved->connection;
    call->play = saved->play;
    const cJSON *params = call->prepared ? anima_prepared_params(call->prepared) : NULL;
    if (!params)
        ANIMA_TRY(anima_read_json(saved->params, strlen(saved->params), UINT_MAX, call->arena,
                                  &params, call->err));
    ANIMA_TRY(anima_check_call(call, params));
    if (!*saved->token)
        return ANIMA_OK;
    call->token = anima_tokens_find(call->modules->tokens, saved->token);
    return call->token ? ANIMA_OK
                       : anima_fail(call->err, ANIMA_UNAUTHORIZED, "its token has been revoked");
}

static anima_status run_scheduled(anima_call *call, const anima_scheduled *command)
{
    call->prepared = command->prepared;
    ANIMA_TRY(load_saved(call, &command->call));
    if (call->work > call->limits->tick_work)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "the commands before it have passed the limit of %u units of work in one "
                          "tick (limits.tick_work)",
                          call->limits->tick_work);
    if (command->orphaned && ends_with_connection(call))
        return anima_fail(call->err, ANIMA_UNAVAILABLE, "its connection has closed");
    if (!call->implied)
        settle_disconnects(call);
    return attempt(apply, call);
}

/* No client waits for such a command's reply, so a failure is sent as an event. `work` is what
 * the handlers have counted for its tick so far. Returns that with its own added. */
static size_t run_unattended(const anima_modules *modules, const anima_scheduled *command,
                             bool implied, size_t work)
{
    ANIMA_ACTIVITY("a scheduled", command->call.method->name, command->call.connection);
    anima_activity_set_token(command->call.token);
    anima_arena arena = {0};
    anima_out discarded = {.failed = true}; /* so that writing to it does nothing */
    anima_error err;
    anima_call call = anima_new_call(modules, &arena, &discarded, &err);
    call.implied = implied;
    call.work = work;
    if (run_scheduled(&call, command) != ANIMA_OK) {
        anima_send_failure(&call);
        if (command->stored) /* after a restart, nobody may be there to get the event */
            anima_commit_queue_warn(modules->commits, "a scheduled %s failed: %s",
                                    command->call.method->name, err.message);
    }
    anima_arena_free(&arena);
    return call.work;
}

void anima_run_due_commands(const anima_modules *modules)
{
    anima_tick tick = 0; /* after a restart, the commands of many ticks may be due at once */
    size_t work = 0;
    const anima_scheduled *due;
    while ((due = anima_schedule_due(modules->schedule, anima_world_tick(modules->env->world)))) {
        anima_prepared *prepared = anima_prepared_retain(due->prepared);
        anima_scheduled command = anima_schedule_take(modules->schedule, due);
        command.prepared = prepared;
        work = run_unattended(modules, &command, false, command.tick == tick ? work : 0);
        tick = command.tick;
        anima_prepared_release(prepared);
        if (command.stored)
            anima_unstore_scheduled(modules->commits, &command);
        free(command.call.params);
    }
}

anima_status anima_withdraw_play(anima_call *call, uint64_t play, bool *withdrawn)
{
    const anima_modules *modules = call->modules;
    const anima_scheduled *command = anima_schedule_find_play(modules->schedule, play);
    *withdrawn = false;
    if (!command)
        return ANIMA_OK;
    anima_call start = anima_new_call(modules, call->arena, call->out, call->err);
    ANIMA_TRY(load_saved(&start, &command->call));
    if (strcmp(anima_call_avatar_name(&start), call->avatar->name) != 0)
        return ANIMA_OK;
    if (command->stored) {
        ANIMA_TRY(anima_commit_queue_require(call));
        anima_unstore_scheduled(modules->commits, command);
    }
    anima_announce(modules, (anima_event){.kind = ANIMA_MOTION_INTERRUPTED,
                                          .avatar = call->avatar,
                                          .play = play,
                                          .motion = anima_text(&start.args, "motion"),
                                          .layer = anima_whole(&start.args, "layer")});
    free(anima_schedule_take(modules->schedule, command).call.params);
    *withdrawn = true;
    return ANIMA_OK;
}

anima_status anima_prepare_cue(anima_call *call, const cJSON *params, anima_saved_call *saved)
{
    ANIMA_TRY(anima_check_call(call, params));
    ANIMA_TRY(call->modules->hooks->resolve(call));
    if (call->method->precheck)
        ANIMA_TRY(call->method->precheck(call));
    return anima_save_call(call, saved);
}

void anima_run_cue(const anima_modules *modules, const anima_saved_call *saved)
{
    run_unattended(modules, &(anima_scheduled){.call = *saved}, true, 0);
}

static anima_status resume(anima_call *call, const anima_saved_call *saved)
{
    ANIMA_TRY(load_saved(call, saved));
    ANIMA_TRY(anima_resolve_args(call, &call->args));
    anima_out_object(call->out, "result");
    ANIMA_TRY(call->method->after_step(call));
    anima_end_result(call->modules->env, call->out, call->tick);
    return ANIMA_OK;
}

void anima_resume_calls(const anima_modules *modules)
{
    for (anima_pending *pending; (pending = anima_replies_awaiting_step(modules->replies, NULL));) {
        anima_tick made;
        const anima_saved_call *saved = anima_pending_call(pending, &made);
        if (made >= anima_world_tick(modules->env->world))
            return; /* an earlier answer brought this call, which waits for the step after */
        anima_arena arena = {0};
        anima_out outcome = {0};
        anima_error err;
        anima_call call = anima_new_call(modules, &arena, &outcome, &err);
        call.tick = made;
        if (resume(&call, saved) == ANIMA_OK)
            anima_pending_end(pending, &outcome, true);
        else
            anima_service_finish(pending, NULL, &err);
        anima_out_free(&outcome);
        anima_arena_free(&arena);
    }
}
