/* Commands that wait for their tick. They are kept as text, since the names in them may come to
 * mean other things before they run. */
#ifndef ANIMA_PROTOCOL_SCHEDULE_H
#define ANIMA_PROTOCOL_SCHEDULE_H

#include "protocol/table/method.h"

/* A call, saved to be made later. */
typedef struct {
    const anima_method *method;
    uint64_t connection, play;
    char *params;                          /* JSON */
    char token[ANIMA_TOKEN_ID_DIGITS + 1]; /* the id of its token, or empty */
} anima_saved_call;

/* Free saved->params when done. */
anima_status anima_save_call(const anima_call *call, anima_saved_call *saved);

typedef struct {
    anima_tick tick;
    uint64_t order; /* of arrival */
    anima_saved_call call;
    struct anima_promise *promise; /* or NULL, if it creates nothing */
    bool stored;
    bool orphaned; /* its connection has closed */
} anima_scheduled;

/* A zeroed one is empty. */
typedef struct {
    ANIMA_LIST(anima_scheduled) heap; /* soonest first */
    anima_names promises;             /* by avatar: what its scheduled commands will create */
    uint64_t arrivals;
    size_t bytes;
} anima_schedule;

/* Adds a checked call, for its `tick`. */
anima_status anima_schedule_add(anima_schedule *schedule, const anima_call *call);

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

#endif
