/* Keeps a service's records in the state folder. Groups are committed on a thread of its own, one
 * at a time, so whatever arrives during one commit shares the next. */
#ifndef ANIMA_DAEMON_STORE_SQLITE_STORE_H
#define ANIMA_DAEMON_STORE_SQLITE_STORE_H

#include "daemon/platform/job_thread.h"
#include "daemon/service/store.h"
#include "daemon/store/database.h"

#include <uv.h>

/* Its members are private to sqlite_store.c. A zeroed store may be closed. */
typedef struct {
    anima_commit_queue *queue;
    char *path;
    int lock;
    anima_database database;
    bool verified; /* the whole file has been read without error, so it may be written */

    uv_idle_t preparing;     /* runs in each turn of the loop until the next group can begin */
    uv_timer_t retry;        /* runs between a failed group and the next */
    anima_job_thread writer; /* uses the database, the changes and the outcome while it is busy */
    bool failing, stopping;
    const anima_record *changes;
    size_t change_count;
    anima_error outcome;
    uint64_t commits, failures;
} anima_sqlite_store;

/* Makes and locks the folder, opens the file, and makes it the service's store. */
anima_status anima_sqlite_store_open(anima_sqlite_store *store, uv_loop_t *loop,
                                     anima_service *service, const char *folder, anima_error *err);

/* Call once every record has been read, before any listener opens. Commits what starting has
 * changed; if that fails, the daemon starts as on a full disk. */
void anima_sqlite_store_start(anima_sqlite_store *store);

/* Writes the member `state` of a `server.status` result. */
void anima_sqlite_store_write_status(const anima_sqlite_store *store, anima_out *out);

/* Commits what is left. Call it before the service is freed. */
void anima_sqlite_store_close(anima_sqlite_store *store);

#endif
