/* Keeps records in one SQLite file. Only one thread at a time may use a database. */
#ifndef ANIMA_DAEMON_STORE_DATABASE_H
#define ANIMA_DAEMON_STORE_DATABASE_H

#include "daemon/service/state/records.h"

#include <sqlite3.h>

typedef struct {
    sqlite3 *connection;
    sqlite3_stmt *get, *put, *remove;
    int version; /* of the file */
} anima_database;

/* Opens or creates the file. An older one is upgraded by the first commit. A file that is newer,
 * damaged or not Anima's is refused and left untouched. Close the database even after a failure.
 * Errors omit the path. */
anima_status anima_database_open(anima_database *database, const char *path, anima_error *err);

/* Reads every record of a kind, in the order that they were first put. */
anima_status anima_database_read(anima_database *database, const char *kind,
                                 anima_record_reader *read, void *context, anima_error *err);

/* Reads one record, if it is there. A reader of anima_database_read may call this. */
anima_status anima_database_get(anima_database *database, const char *kind, const char *name,
                                anima_record_reader *read, void *context, anima_error *err);

/* Writes all the changes or none. When it succeeds, they are on the disk. */
anima_status anima_database_commit(anima_database *database, const anima_record *changes,
                                   size_t count, anima_error *err);

/* With `tidy`, the write-ahead log is first folded into the file. Otherwise neither is touched. */
void anima_database_close(anima_database *database, bool tidy);

#endif
