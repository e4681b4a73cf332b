/* Records in one SQLite file. One thread at a time may use it. */
#ifndef ANIMA_DAEMON_STORE_DATABASE_H
#define ANIMA_DAEMON_STORE_DATABASE_H

#include "daemon/service/state/records.h"

#include <sqlite3.h>

typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *put, *remove;
} anima_database;

/* Makes the file, or brings an older one up to date. One that is newer, damaged or someone else's
 * is refused and left as it is. Close it whatever the outcome. Errors do not name the file. */
anima_status anima_database_open(anima_database *database, const char *path, anima_error *err);

anima_status anima_database_read(anima_database *database, const char *kind,
                                 anima_record_reader *read, void *context, anima_error *err);

/* All the changes or none, and on the disk when it returns. */
anima_status anima_database_commit(anima_database *database, const anima_record *changes,
                                   size_t count, anima_error *err);

/* With `tidy`, the write-ahead log is first folded into the file. Without, neither is touched. */
void anima_database_close(anima_database *database, bool tidy);

#endif
