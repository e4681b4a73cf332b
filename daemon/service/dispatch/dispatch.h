/* The dispatcher is the one way from a method and its params to the method's handler. It authorizes
 * the call, checks and resolves the arguments, and then runs or schedules it, with the store and
 * the journal kept in step. */
#ifndef ANIMA_DAEMON_SERVICE_DISPATCH_DISPATCH_H
#define ANIMA_DAEMON_SERVICE_DISPATCH_DISPATCH_H

#include "daemon/service/rpc/saved_call.h"
#include "daemon/service/state/journal.h"

/* The dispatcher's calls up to the code that handles the items which an avatar's model lacks. */
typedef struct anima_dispatch_hooks {
    anima_handler *resolve; /* looks up the names in the call's arguments */
    anima_handler *run;     /* runs the handler of a resolved call */
    /* Whether a call changes lasting state although its row's `is_live` says that it does not. */
    bool (*lasts_anyway)(const anima_call *call);
} anima_dispatch_hooks;

/* Authorizes a call, checks its fields, and fills in call->args. It does not resolve any name. */
anima_status anima_check_call(anima_call *call, const cJSON *params);

/* Checks a call, runs it, and writes its `result` member. If `at` is not NULL and is still to come,
 * the call is scheduled for that tick. */
anima_status anima_dispatch(anima_call *call, const cJSON *params, const anima_tick *at);

/* Runs the commands that are scheduled for the coming tick. */
void anima_run_due_commands(const anima_modules *modules);

/* If a scheduled command was to start this play on the call's avatar, drops that command and sends
 * the play's `motion.interrupted`. */
anima_status anima_withdraw_play(anima_call *call, uint64_t play, bool *withdrawn);

/* Checks a speech's cue as far as can be done ahead of time, and saves it for anima_run_cue. */
anima_status anima_prepare_cue(anima_call *call, const cJSON *params, anima_saved_call *saved);
void anima_run_cue(const anima_modules *modules, const anima_saved_call *saved);

/* Answers the calls that waited for the step which the world has just made. */
void anima_resume_calls(const anima_modules *modules);

#endif
