/* The journal: every change to the world, as the lines of a script that makes it again. Commands
 * go in when they apply, so one that was scheduled has no `at`, and one that was refused is left
 * out. docs/state.md gives the format. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_JOURNAL_H
#define ANIMA_DAEMON_SERVICE_STATE_JOURNAL_H

#include "daemon/service/table/method.h"
#include "protocol/script/script.h"

/* From now on lines are added to `lines`, which the host empties as it likes. NULL ends that. */
void anima_service_keep_journal(anima_service *service, anima_out *lines);

/* Adds a command that did not come through the method table. `texts` holds its params: each name
 * and then its value, up to a NULL name. One with a NULL value is left out. */
void anima_journal_note(anima_service *service, const char *method, const char *const *texts);

/* Adds a call that has been applied, if it changed the world. */
void anima_journal_call(const anima_call *call);

/* Says how many play ids have been given, if a call that is not in the journal took some. */
void anima_journal_plays(anima_service *service, uint64_t count_before);

/* For a reader: follows such a line. */
void anima_service_count_plays(anima_service *service, uint64_t count);

#endif
