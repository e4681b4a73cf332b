/* How a host makes a service's state last. The service says what to commit, and the host commits it
 * wherever it keeps records, one group at a time. state/records.h describes records. */
#ifndef ANIMA_DAEMON_SERVICE_STORE_H
#define ANIMA_DAEMON_SERVICE_STORE_H

#include "daemon/service/service.h"
#include "daemon/service/state/records.h"

/* Start-up ------------------------------------------------------------------------------------ */

/* Call before any command. */
void anima_service_use_store(anima_service *service, const anima_store *store);

/* Reads every record of a kind, in the order that they were first put. Use it only at start, before
 * any listener opens. */
anima_status anima_records_read(anima_service *service, const char *kind, anima_record_reader *read,
                                void *context, anima_error *err);

/* Brings back avatars, scheduled commands and keys. Call it once the models are loaded. It fails
 * only if a record is damaged: an avatar that cannot be rebuilt becomes dormant. */
anima_status anima_service_restore(anima_service *service, anima_error *err);

/* Tries to rebuild the dormant avatars. Call it after models have been loaded. */
void anima_service_revive(anima_service *service);

/* Whether an avatar of this name is in the world or dormant. */
bool anima_service_has_avatar(const anima_service *service, const char *name);

/* Changes outside a handler ------------------------------------------------------------------- */

/* Queues a change that no reply waits for. A change made at start is committed before any listener
 * opens. */
anima_status anima_records_change(anima_service *service, const anima_record *change,
                                  anima_error *err);

/* For an adapter whose own reply must wait for such changes. `caller`, which needs a connection, is
 * answered as for a lasting command: when the next commit ends, or at once if the state is off or
 * failing. That commit holds every change that is made before control returns to the loop. */
void anima_records_await(anima_service *service, const anima_caller *caller);

/* Committing ---------------------------------------------------------------------------------- */

bool anima_service_wants_commit(const anima_service *service);

/* Gives the next group of changes, which any thread may read until the commit is ended. End the
 * commit even if this fails. The changes of a failed group come again at the head of the next. */
anima_status anima_service_begin_commit(anima_service *service, const anima_record **changes,
                                        size_t *count, anima_error *err);

/* Answers the commands that waited for the group. `failure` is NULL if the group is safely stored.
 */
void anima_service_end_commit(anima_service *service, const anima_error *failure);

#endif
