#include "daemon/service/dispatch/dispatch.h"

#include "daemon/service/access.h"
#include "daemon/service/state/journal.h"
#include "protocol/frame.h"

#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

anima_call anima_new_call(anima_service *service, anima_arena *arena, anima_out *out,
                          anima_error *err)
{
    return (anima_call){.service = service,
                        .world = service->world,
                        .limits = &service->limits,
                        .arena = arena,
                        .tick = anima_world_tick(service->world),
                        .out = out,
                        .err = err};
}

anima_status anima_check_call(anima_call *call, const cJSON *params)
{
    ANIMA_TRY(anima_authorize(call, params));
    call->context = anima_table_context(&call->service->table, call->method);
    return anima_check_args(call, call->method->fields, params, &call->args);
}

/* Every change to the world passes here, at the tick that it applies to. */
static anima_status apply(anima_call *call)
{
    ANIMA_TRY(anima_resolve_with_kept(call));
    ANIMA_TRY(anima_commit_queue_admit(call, false));
    /* In a cluster even an avatar that does not last is listed in the store. */
    if (call->service->cluster.map && call->request && anima_changes_presence(call->method))
        ANIMA_TRY(anima_commit_queue_require(call));
    ANIMA_TRY(anima_run_with_kept(call));
    anima_journal_call(call);
    return ANIMA_OK;
}

/* Runs `apply` or `schedule`, and leaves no record behind if that fails. */
static anima_status attempt(anima_handler *handler, anima_call *call)
{
    anima_service *service = call->service;
    uint32_t staged = service->ledger.staged.count;
    uint64_t plays = anima_world_play_count(call->world);
    anima_status status = handler(call);
    if (status != ANIMA_OK)
        anima_commit_queue_roll_back(&service->ledger, staged);
    if (status != ANIMA_OK || handler != apply)
        anima_journal_plays(service, plays);
    return status;
}

static bool ends_with_connection(const anima_call *call)
{
    return cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(call->args.json, "until_disconnect"));
}

static anima_status schedule(anima_call *call)
{
    anima_service *service = call->service;
    anima_status status = anima_resolve_with_kept(call);
    if (status != ANIMA_OK && !anima_schedule_may_create(&service->schedule, call, status))
        return status;
    if (status != ANIMA_OK)
        call->avatar = NULL;
    status = call->method->precheck ? call->method->precheck(call) : ANIMA_OK;
    if (status != ANIMA_OK && (status != ANIMA_UNKNOWN_NAME ||
                               !anima_schedule_may_create(&service->schedule, call, status)))
        return status;
    if (ends_with_connection(call) && !anima_metadata_add_owner(&service->holds, call->connection))
        return anima_no_memory(call->err);
    ANIMA_TRY(anima_commit_queue_admit(call, true));
    if (call->lasts)
        ANIMA_TRY(anima_stage_scheduled(call));
    return anima_schedule_add(&service->schedule, call);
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
    if (!call->args.fields) /* else it was checked to be routed */
        ANIMA_TRY(anima_check_call(call, params));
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
    if (call->method->after_step)
        return anima_call_await_step(call);
    if (call->method->bare)
        anima_out_end_object(call->out);
    else
        anima_end_result(call->service, call->out, call->tick);
    return ANIMA_OK;
}

static anima_status restore(anima_call *call, const anima_saved_call *saved)
{
    call->method = saved->method;
    call->connection = saved->connection;
    call->play = saved->play;
    const cJSON *params;
    ANIMA_TRY(anima_read_json(saved->params, strlen(saved->params), UINT_MAX, call->arena, &params,
                              call->err));
    ANIMA_TRY(anima_check_call(call, params));
    if (!*saved->token)
        return ANIMA_OK;
    call->token = anima_names_find(&call->service->tokens.by_id, saved->token);
    return call->token ? ANIMA_OK
                       : anima_fail(call->err, ANIMA_UNAUTHORIZED, "its token has been revoked");
}

static anima_status run_scheduled(anima_call *call, const anima_scheduled *command)
{
    ANIMA_TRY(restore(call, &command->call));
    if (command->orphaned && ends_with_connection(call))
        return anima_fail(call->err, ANIMA_UNAVAILABLE, "its connection has closed");
    return attempt(apply, call);
}

void anima_run_due_commands(anima_service *service)
{
    anima_scheduled command;
    while (anima_schedule_take(&service->schedule, anima_world_tick(service->world), &command)) {
        anima_arena arena = {0};
        anima_out unheard = {.failed = true}; /* so that writing to it does nothing */
        anima_error err;
        anima_call call = anima_new_call(service, &arena, &unheard, &err);
        bool failed = run_scheduled(&call, &command) != ANIMA_OK;
        if (failed)
            anima_send_failure(&call);
        if (command.stored)
            anima_unstage_scheduled(&call, &command, failed);
        anima_arena_free(&arena);
        free(command.call.params);
    }
}

anima_status anima_withdraw_play(anima_call *call, uint64_t play, bool *withdrawn)
{
    anima_schedule *waiting = &call->service->schedule;
    uint32_t index = anima_schedule_find_play(waiting, play);
    *withdrawn = false;
    if (index == waiting->heap.count)
        return ANIMA_OK;
    anima_call start = anima_new_call(call->service, call->arena, call->out, call->err);
    ANIMA_TRY(restore(&start, &waiting->heap.items[index].call));
    if (strcmp(anima_call_avatar_name(&start), call->avatar->name) != 0)
        return ANIMA_OK;
    if (waiting->heap.items[index].stored) {
        ANIMA_TRY(anima_commit_queue_require(call));
        anima_unstage_scheduled(call, &waiting->heap.items[index], false);
    }
    anima_service_announce(call->service,
                           (anima_event){.kind = ANIMA_MOTION_INTERRUPTED,
                                         .avatar = call->avatar,
                                         .play = play,
                                         .motion = anima_text(&start.args, "motion"),
                                         .layer = anima_whole(&start.args, "layer")});
    anima_scheduled command;
    anima_schedule_take_at(waiting, index, &command);
    free(command.call.params);
    *withdrawn = true;
    return ANIMA_OK;
}

anima_status anima_prepare_cue(anima_call *call, const cJSON *params, anima_saved_call *saved)
{
    ANIMA_TRY(anima_authorize(call, params));
    ANIMA_TRY(anima_check_call(call, params));
    ANIMA_TRY(anima_resolve_with_kept(call));
    if (call->method->precheck)
        ANIMA_TRY(call->method->precheck(call));
    return anima_save_call(call, saved);
}

void anima_run_cue(anima_service *service, const anima_saved_call *saved)
{
    anima_arena arena = {0};
    anima_out unheard = {.failed = true};
    anima_error err;
    anima_call call = anima_new_call(service, &arena, &unheard, &err);
    call.implied = true;
    if (run_scheduled(&call, &(anima_scheduled){.call = *saved}) != ANIMA_OK)
        anima_send_failure(&call);
    anima_arena_free(&arena);
}

static anima_status resume(anima_call *call, const anima_pending *pending)
{
    call->tick = pending->tick;
    ANIMA_TRY(restore(call, &pending->resume));
    ANIMA_TRY(anima_resolve_args(call, &call->args));
    anima_out_object(call->out, "result");
    ANIMA_TRY(call->method->after_step(call));
    anima_end_result(call->service, call->out, call->tick);
    return ANIMA_OK;
}

void anima_resume_calls(anima_service *service)
{
    /* An answer may bring new calls, which wait for the step after. */
    anima_pending *pending;
    while ((pending = TAILQ_FIRST(&service->replies.for_step)) &&
           pending->tick < anima_world_tick(service->world)) {
        anima_arena arena = {0};
        anima_out outcome = {0};
        anima_error err;
        anima_call call = anima_new_call(service, &arena, &outcome, &err);
        bool succeeded = resume(&call, pending) == ANIMA_OK;
        if (!succeeded) {
            anima_out_clear(&outcome);
            anima_write_error(&outcome, &err);
        }
        anima_pending_end(pending, &outcome, succeeded);
        anima_out_free(&outcome);
        anima_arena_free(&arena);
    }
}
