/* Scheduled commands and idempotency keys as stored records, so that both outlive a restart. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_STORED_COMMANDS_H
#define ANIMA_DAEMON_SERVICE_STATE_STORED_COMMANDS_H

#include "daemon/service/rpc/schedule.h"
#include "daemon/service/state/commit_queue.h"

/* Queues the record of a lasting call. Call it just before the call is added to the schedule. */
anima_status anima_store_scheduled(anima_call *call);

/* Queues the deletion of a stored command's record, once it has run or been withdrawn. */
void anima_unstore_scheduled(anima_commit_queue *commits, const anima_scheduled *command);

/* Schedules a command from another node, and stores it under this service's numbering. It takes
 * ownership of the command's params, even if it fails. */
anima_status anima_schedule_anew(const anima_modules *modules, anima_scheduled command,
                                 anima_error *err);

/* Puts a stored command back in the schedule. An `adopted` record comes from another node, and is
 * stored again under a new name. */
anima_status anima_restore_scheduled(const anima_modules *modules, const anima_record *record,
                                     bool adopted, anima_error *err);

/* Call once a call with a key has written its result. It stores the key if the call lasts, and
 * with a shared store also if the method `triggers`. */
void anima_store_key(anima_call *call, anima_known_key *key);

/* An anima_key_expiry_hook, whose context is the commit queue. */
void anima_unstore_key(void *commits, const anima_known_key *key);

anima_status anima_restore_key(anima_keys *keys, const anima_record *record, anima_error *err);

#endif
