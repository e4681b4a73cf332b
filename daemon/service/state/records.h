/* Lasting records: (kind, name) to JSON text. Whatever must outlive a restart is kept as these.
 *
 * The owner of a kind reads its records once, at start, and keeps its own copy in memory. Changes
 * are committed in groups, each whole or not at all, in the order that they were made. With the
 * state off there are no records, and every change succeeds and is dropped. */
#ifndef ANIMA_DAEMON_SERVICE_STATE_RECORDS_H
#define ANIMA_DAEMON_SERVICE_STATE_RECORDS_H

#include "daemon/service/table/method.h"

typedef struct {
    const char *kind, *name;
    const char *json;   /* in a change, NULL deletes the record */
    const char *avatar; /* whose it is, or NULL; a store need not keep this */
} anima_record;

/* The copy is one allocation, which starts at its `kind`. False when memory runs out. */
bool anima_record_copy(const anima_record *record, anima_record *copy);

/* The record lasts only for the call. A failure ends the reading. */
typedef anima_status anima_record_reader(void *context, const anima_record *record,
                                         anima_error *err);

/* Reads every record of a kind, in the order that they were first put. Only for use at start,
 * before any listener opens. */
anima_status anima_records_read(anima_service *service, const char *kind, anima_record_reader *read,
                                void *context, anima_error *err);

/* For a handler: the reply then waits for the commit, and is `not_durable` if that fails. While the
 * store is failing, these refuse with that code. If the handler goes on to fail they are taken
 * back, so call them before changing anything else. They copy their arguments. */
anima_status anima_record_put(anima_call *call, const char *kind, const char *name,
                              const char *json);
anima_status anima_record_delete(anima_call *call, const char *kind, const char *name);

/* For a change that no command asked for, so that nobody waits for it. One made at start is
 * committed before any listener opens. */
anima_status anima_records_change(anima_service *service, const anima_record *change,
                                  anima_error *err);

/* For an adapter whose own reply must wait for such changes. Answers `caller`, which needs a
 * connection, as a lasting command is answered: when the next commit ends, or at once if the state
 * is off or failing. That commit holds every change made before control returns to the loop. */
void anima_records_await(anima_service *service, const anima_caller *caller);

#endif
