/* How a host makes a service's state last. The service says what to commit, and the host commits it
 * wherever it keeps records, one group at a time. state/records.h describes records. */
#ifndef ANIMA_DAEMON_SERVICE_STORE_H
#define ANIMA_DAEMON_SERVICE_STORE_H

#include "daemon/service/service.h"
#include "daemon/service/state/commit_queue.h"

/* The host gives this queue its store before any command, and then commits its groups. */
anima_commit_queue *anima_service_commits(const anima_service *service);

/* Reads every record of a kind, in the order that they were first put. Use it only at start, before
 * any listener opens. */
anima_status anima_records_read(anima_service *service, const char *kind, anima_record_reader *read,
                                void *context, anima_error *err);

/* Brings back tokens, avatars, scheduled commands and keys. Call it once the models are loaded. It
 * fails only if a record is damaged: an avatar that cannot be rebuilt becomes dormant. */
anima_status anima_service_restore(anima_service *service, anima_error *err);

/* Tries to rebuild the dormant avatars. Call it after models have been loaded. Of hundreds, the
 * coming steps try some each: see anima_service_await_models. */
void anima_service_revive(anima_service *service);

/* Whether an avatar of this name is in the world or dormant. */
bool anima_service_has_avatar(const anima_service *service, const char *name);

/* For an adapter that adds changes to the commit queue itself, and whose own reply must wait for
 * them. `caller`, which needs a connection, is answered as for a lasting command: when the next
 * commit ends, or at once if the state is off or failing. That commit holds every change that is
 * made before control returns to the loop. */
void anima_records_await(anima_service *service, const anima_caller *caller);

#endif
