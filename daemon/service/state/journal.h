/* The journal records every change to the world as a line of a script that replays it. A command is
 * written when it applies, so a scheduled command has no `at`, and a refused command is left out.
 * docs/state.md gives the format. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_JOURNAL_H
#define ANIMA_DAEMON_SERVICE_STATE_JOURNAL_H

#include "daemon/service/table/method.h"
#include "protocol/script/script.h"

/* Start it as {env}. The members are private. */
typedef struct anima_journal {
    const anima_service_env *env;
    anima_out *lines; /* the host's, or NULL */
} anima_journal;

/* Starts appending lines to `lines`, which the host empties as it likes. NULL ends the journal.
 * While no journal is being kept, the functions below do nothing. */
void anima_journal_write_to(anima_journal *journal, anima_out *lines);
bool anima_journal_is_on(const anima_journal *journal);

/* Adds a command that did not come through the method table. `texts` holds its params as pairs of a
 * name and a value, and ends with a NULL name. A pair with a NULL value is left out. */
void anima_journal_add(anima_journal *journal, const char *method, const char *const *texts);

/* Adds a call that has been applied, if it changed the world. */
void anima_journal_call(anima_journal *journal, const anima_call *call);

/* Call after a call that is not journalled, with the world's count of plays from before it. If the
 * call used up play ids, this records the new count, so that a replay gives the same ids. */
void anima_journal_plays(anima_journal *journal, uint64_t count_before);

#endif
