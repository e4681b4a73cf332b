/* The one way from a method's name and params to its handler. */
#ifndef ANIMA_DAEMON_SERVICE_DISPATCH_DISPATCH_H
#define ANIMA_DAEMON_SERVICE_DISPATCH_DISPATCH_H

#include "daemon/service/internal.h"

/* A call that lacks only its method and arguments. */
anima_call anima_new_call(anima_service *service, anima_arena *arena, anima_out *out,
                          anima_error *err);

/* Checks its role and its fields, and fills in its `args`. No name is resolved yet. */
anima_status anima_check_call(anima_call *call, const cJSON *params);

/* Checks a call and writes its `result` member. With `at`, which may be NULL, it is scheduled. */
anima_status anima_dispatch(anima_call *call, const cJSON *params, const anima_tick *at);

/* Runs the commands scheduled for the coming tick. */
void anima_run_due_commands(anima_service *service);

/* Drops the scheduled command that was to start this play on the call's avatar, if there is one,
 * and sends the play's motion.interrupted. */
anima_status anima_withdraw_play(anima_call *call, uint64_t play, bool *withdrawn);

/* Checks a call as far as can be done ahead of time, and saves it for anima_run_cue. */
anima_status anima_prepare_cue(anima_call *call, const cJSON *params, anima_saved_call *saved);
void anima_run_cue(anima_service *service, const anima_saved_call *saved);

/* Answers the calls that waited for the step just made. */
void anima_resume_calls(anima_service *service);

#endif
