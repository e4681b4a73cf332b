/* The schedule holds the commands that were sent with `at`, until their tick comes. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_SCHEDULE_H
#define ANIMA_DAEMON_SERVICE_RPC_SCHEDULE_H

#include "daemon/service/rpc/prepared.h"
#include "daemon/service/rpc/saved_call.h"

typedef struct {
    anima_tick tick;
    uint64_t order; /* counts arrivals; it breaks ties, and names the command's stored record */
    anima_saved_call call;
    bool stored;              /* the command has a record in the store */
    bool orphaned;            /* its connection has closed */
    anima_prepared *prepared; /* its params, or NULL; the schedule holds this reference */
} anima_scheduled;

/* For one avatar, indexed by anima_creation: the first tick at which a scheduled command will
 * create new names in the avatar, or the avatar itself. 0 means that no command will. */
typedef struct {
    anima_tick from[ANIMA_CREATES_AVATAR + 1];
} anima_creation_ticks;

typedef struct anima_schedule anima_schedule;

/* Told of each command that enters with no `prepared`. It must not change the schedule. */
typedef void anima_schedule_hook(void *context, const anima_scheduled *command);

/* Commands are charged to `tokens`. Returns NULL when memory runs out. */
anima_schedule *anima_schedule_new(const anima_tokens *tokens, anima_schedule_hook *on_unprepared,
                                   void *context);
void anima_schedule_free(anima_schedule *schedule);
uint32_t anima_schedule_count(const anima_schedule *schedule);

/* Adds a checked call for call->tick, unless that would pass the limits or its token's share.
 * One of the limits is on the work that is due at that tick. */
anima_status anima_schedule_add(anima_schedule *schedule, const anima_call *call);

/* Adds a command whatever the limits, and gives it the next `order`. It takes ownership of the
 * params even when memory runs out, in which case it returns false. */
bool anima_schedule_put(anima_schedule *schedule, anima_scheduled command);

/* Gives a command that has no `prepared` a reference to this one, which may be NULL. */
void anima_scheduled_set_prepared(const anima_scheduled *command, anima_prepared *prepared);

/* The `order` that the next command will get. Restoring sets it from the stored record's name. */
uint64_t anima_schedule_next_order(const anima_schedule *schedule);
void anima_schedule_set_next_order(anima_schedule *schedule, uint64_t order);

/* Returns the soonest command that is due by `tick`, or NULL. */
const anima_scheduled *anima_schedule_due(const anima_schedule *schedule, anima_tick tick);

/* Returns the command that has reserved a play id, or NULL. */
const anima_scheduled *anima_schedule_find_play(const anima_schedule *schedule, uint64_t play);

/* These walk an avatar's commands in order of arrival, and return NULL after the last. */
const anima_scheduled *anima_schedule_of(const anima_schedule *schedule, const char *avatar);
const anima_scheduled *anima_scheduled_next(const anima_scheduled *command);

/* Removes a command that a lookup gave, and returns a copy with no `prepared`. The caller frees the
 * copy's params. */
anima_scheduled anima_schedule_take(anima_schedule *schedule, const anima_scheduled *command);

/* Drops all of an avatar's commands. */
void anima_schedule_forget(anima_schedule *schedule, const char *avatar);

/* While the schedule is half full, brings a few commands of revoked tokens forward to `tick`, where
 * they fail. They could otherwise hold their room for ever. Call it on each tick. */
void anima_schedule_expire_revoked(anima_schedule *schedule, const anima_service_limits *limits,
                                   anima_tick tick);

/* Marks a connection's commands as orphaned. */
void anima_schedule_orphan(anima_schedule *schedule, uint64_t connection);

/* Returns NULL if the avatar has no commands. */
anima_creation_ticks *anima_schedule_creations(const anima_schedule *schedule, const char *avatar);

/* For a call that failed to resolve a name: whether the name may be created by a scheduled command
 * that runs no later than the call. */
bool anima_schedule_may_create(const anima_schedule *schedule, const anima_call *call,
                               anima_status failure);

#endif
