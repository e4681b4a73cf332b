/* Group commit. The queue holds the changes that the store has yet to write, and the replies that
 * wait for them. The host takes everything queued as one group, so the commands that arrive during
 * one write share the next. Until a store is set, nothing is queued and no reply waits. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_COMMIT_QUEUE_H
#define ANIMA_DAEMON_SERVICE_STATE_COMMIT_QUEUE_H

#include "daemon/service/rpc/replies.h"
#include "daemon/service/state/records.h"

typedef struct anima_commit_queue anima_commit_queue;

/* Bounds the work of saving avatars in one turn of the loop. */
typedef struct {
    size_t bytes;    /* of JSON, that may still be written */
    bool unfinished; /* the last avatar has had only some of its parts queued */
} anima_save_budget;

/* Queues the records of a dirty avatar as it is now, and takes their size off the budget. Each call
 * makes some progress, however small the budget is. */
typedef anima_status anima_avatar_saver(void *context, const char *name, anima_save_budget *budget,
                                        anima_error *err);

/* Returns NULL when memory runs out. */
anima_commit_queue *anima_commit_queue_new(const anima_service_env *env,
                                           anima_avatar_saver *save_avatar, void *context);

/* Drops whatever is queued. Replies that still wait must be failed first. */
void anima_commit_queue_free(anima_commit_queue *queue);

/* The store ----------------------------------------------------------------------------------- */

/* The store is copied. The getter returns NULL until one is set. */
void anima_commit_queue_use_store(anima_commit_queue *queue, const anima_store *store);
const anima_store *anima_commit_queue_store(const anima_commit_queue *queue);

/* Logs a warning through the store. */
void anima_commit_queue_warn(const anima_commit_queue *queue, const char *format, ...)
    ANIMA_PRINTF(2);

/* A tick's time in seconds on the store's clock, or on the world's if there is no store. */
double anima_commit_queue_time(anima_commit_queue *queue, anima_tick tick);

/* Changes ------------------------------------------------------------------------------------- */

/* Queues a copy of a change. */
anima_status anima_commit_queue_add(anima_commit_queue *queue, const anima_record *change,
                                    anima_error *err);

/* Queues a record whose JSON is the text in `json`, and frees `json` whatever the outcome. A
 * zeroed `json` deletes the record. */
anima_status anima_commit_queue_add_json(anima_commit_queue *queue, anima_record record,
                                         anima_out *json, anima_error *err);

/* A dirty avatar is saved once for the next group, however many commands changed it. */
anima_status anima_commit_queue_mark_dirty(anima_commit_queue *queue, const char *name,
                                           anima_error *err);
bool anima_commit_queue_is_dirty(const anima_commit_queue *queue, const char *name);
void anima_commit_queue_unmark_dirty(anima_commit_queue *queue, const char *name);

/* Rolling back to a savepoint drops the changes that were queued since. */
uint32_t anima_commit_queue_savepoint(const anima_commit_queue *queue);
void anima_commit_queue_roll_back(anima_commit_queue *queue, uint32_t savepoint);

/* Drops the queued changes that belong to an avatar. No savepoint may be in use. */
void anima_commit_queue_drop_changes_of(anima_commit_queue *queue, const char *avatar);

/* Whether the store is working and not far behind, so that optional changes may be added. */
bool anima_commit_queue_is_healthy(const anima_commit_queue *queue);

/* Replies ------------------------------------------------------------------------------------- */

/* Call before a command makes a lasting change. It sets call->lasts and reserves what the reply
 * needs in order to wait. It refuses the command while the store is failing or too far behind. */
anima_status anima_commit_queue_require(anima_call *call);

/* Call once the outcome is written. If the call lasts, its reply waits for the next commit. */
void anima_commit_queue_delay_reply(anima_call *call);

/* Writes a reply with an empty result to `caller`, and has it wait for the next commit. */
void anima_commit_queue_await(const anima_modules *modules, const anima_caller *caller);

/* Groups -------------------------------------------------------------------------------------- */

/* Groups are numbered from 1. The next group is the one that will hold what is queued now. */
uint64_t anima_commit_queue_next_group(const anima_commit_queue *queue);
bool anima_commit_queue_has_committed(const anima_commit_queue *queue, uint64_t group);

bool anima_commit_queue_wants_commit(const anima_commit_queue *queue);

/* Saves a few milliseconds' worth of the dirty avatars. Call it once in each turn of the loop until
 * it returns true, and then begin the group at once. An avatar that changes meanwhile is saved
 * again, so the group holds the state of one moment. */
bool anima_commit_queue_prepare(anima_commit_queue *queue);

/* Whoever takes in commands calls this first, in each turn. If commands have outrun the saving, it
 * spends the turn on saving and returns true, and the commands must wait for a later turn. */
bool anima_commit_queue_catch_up(anima_commit_queue *queue);

/* Saves the avatars that are still dirty. Gives the next group of changes, which any thread may
 * read until the commit is ended. End the commit even if this fails. The changes of a failed group
 * come again at the head of the next. */
anima_status anima_commit_queue_begin(anima_commit_queue *queue, const anima_record **changes,
                                      size_t *count, anima_error *err);

/* Answers the commands that waited for the group. `failure` is NULL if the group was stored; if
 * thousands waited, the queue then wants another commit, whose preparation answers the rest. */
void anima_commit_queue_end(anima_commit_queue *queue, const anima_error *failure);

#endif
