/* Commands that wait for their tick. They are kept as text, since the names in them may come to
 * mean other things before they run. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_SCHEDULE_H
#define ANIMA_DAEMON_SERVICE_RPC_SCHEDULE_H

#include "daemon/service/table/method.h"

/* A call, saved to be made later. */
typedef struct {
    const anima_method *method;
    uint64_t connection, play;
    char *params;                          /* JSON */
    char token[ANIMA_TOKEN_ID_DIGITS + 1]; /* the id of its token, or empty */
    const char *avatar;                    /* that it names, or empty; freed with `params` */
} anima_saved_call;

/* Free saved->params when done. */
anima_status anima_save_call(const anima_call *call, anima_saved_call *saved);

/* Copies these two into it. False when memory runs out. */
bool anima_saved_call_fill(anima_saved_call *saved, const char *params, const char *avatar);

typedef struct {
    anima_tick tick;
    uint64_t order; /* of arrival */
    anima_saved_call call;
    struct anima_agenda *agenda; /* its avatar's */
    uint32_t place;              /* in that */
    bool stored;
    bool orphaned; /* its connection has closed */
} anima_scheduled;

/* A zeroed one is empty. */
typedef struct {
    ANIMA_LIST(anima_scheduled) heap; /* soonest first */
    anima_names agendas;              /* by avatar: its commands, and what they will create */
    uint64_t arrivals;
    size_t bytes;
} anima_schedule;

/* Adds a checked call, for its `tick`. */
anima_status anima_schedule_add(anima_schedule *schedule, const anima_call *call);

/* Adds a command whatever the limits, as the newest to arrive. It takes the params, even if memory
 * runs out, and is then false. */
bool anima_schedule_put(anima_schedule *schedule, anima_scheduled command);

/* One of an avatar's commands, in no order; NULL past the last. */
const anima_scheduled *anima_schedule_of(const anima_schedule *schedule, const char *avatar,
                                         uint32_t index);
void anima_schedule_forget(anima_schedule *schedule, const char *avatar);

/* The ticks from which an avatar's commands promise each kind of creation; 0 for none. */
typedef struct {
    anima_tick from[ANIMA_CREATES_AVATAR + 1];
} anima_creation_ticks;

/* NULL if it has no commands. */
anima_creation_ticks *anima_schedule_creations(const anima_schedule *schedule, const char *avatar);

/* Whether a command scheduled no later than this call may create the name that it failed on. */
bool anima_schedule_may_create(const anima_schedule *schedule, const anima_call *call,
                               anima_status failure);

/* Takes the next command that is due by `tick`, if any. The caller frees its params. */
bool anima_schedule_take(anima_schedule *schedule, anima_tick tick, anima_scheduled *due);

/* The index in the heap of the command that has reserved this play, or the heap's count. */
uint32_t anima_schedule_find_play(const anima_schedule *schedule, uint64_t play);
void anima_schedule_take_at(anima_schedule *schedule, uint32_t index, anima_scheduled *due);

void anima_schedule_orphan(anima_schedule *schedule, uint64_t connection);
void anima_schedule_free(anima_schedule *schedule);

/* The `avatar` among a call's params, or "". */
const char *anima_call_avatar_name(const anima_call *call);
const char *anima_avatar_in(const cJSON *params);

#endif
