#include "daemon/store/database.h"

#include <fcntl.h>
#include <string.h>
#include <uv.h>

/* "Anim", which marks the file as ours. */
enum { APPLICATION_ID = 0x416E696D };

/* How long to wait for another program that has the file open, such as a backup. */
enum { BUSY_MS = 2000 };

/* SQLite starts the write-ahead log afresh at about 4 MB, and keeps the file for reuse. That file
 * is emptied once it is larger than this many bytes, or than this share of the disk's free space.
 */
enum { MOST_LOG_BYTES = 8 << 20, FREE_BYTES_PER_LOG_BYTE = 8 };

/* Step N takes a file from version N to N + 1. Add steps; never change one that is released. The
 * steps after the first wait for a commit, so this file's queries must also fit those versions. */
static const char *const migrations[] = {
    "CREATE TABLE records (id INTEGER PRIMARY KEY, kind TEXT NOT NULL, name TEXT NOT NULL, "
    "json TEXT NOT NULL, UNIQUE (kind, name))",
    /* An avatar may be split into parts, which version 1 would misread. Whole ones stay valid. */
    "",
};
enum { VERSION = ANIMA_COUNT(migrations) };

static anima_status fail(sqlite3 *connection, anima_error *err)
{
    int code = sqlite3_errcode(connection), system = sqlite3_system_errno(connection);
    const char *message = sqlite3_errmsg(connection);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB)
        return anima_fail(err, ANIMA_BAD_FILE, "it is damaged: %s", message);
    if (system != 0 && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN))
        return anima_fail(err, ANIMA_IO, "%s (%s)", message,
                          uv_strerror(uv_translate_sys_error(system)));
    return anima_fail(err, ANIMA_IO, "%s", message);
}

static anima_status run(sqlite3 *connection, const char *sql, anima_error *err)
{
    return sqlite3_exec(connection, sql, NULL, NULL, NULL) == SQLITE_OK ? ANIMA_OK
                                                                        : fail(connection, err);
}

static anima_status prepare(sqlite3 *connection, const char *sql, sqlite3_stmt **statement,
                            anima_error *err)
{
    return sqlite3_prepare_v2(connection, sql, -1, statement, NULL) == SQLITE_OK
               ? ANIMA_OK
               : fail(connection, err);
}

/* Opening ------------------------------------------------------------------------------------- */

static anima_status check_header(sqlite3_stmt *row, int *version, anima_error *err)
{
    int application = sqlite3_column_int(row, 0), tables = sqlite3_column_int(row, 2);
    const char *integrity = (const char *)sqlite3_column_text(row, 3);
    *version = sqlite3_column_int(row, 1);
    if (*version > VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "version %d is from a newer Anima; this one reads up to version %d",
                          *version, VERSION);
    bool is_new = application == 0 && *version == 0 && tables == 0;
    if (!is_new && (application != APPLICATION_ID || *version < 1))
        return anima_fail(err, ANIMA_BAD_FILE, "it is not Anima's database");
    if (!integrity)
        return anima_no_memory(err);
    if (strcmp(integrity, "ok") != 0)
        return anima_fail(err, ANIMA_BAD_FILE, "it is damaged: %s", integrity);
    return ANIMA_OK;
}

/* Checks the file and gives its version, without writing to it. */
static anima_status inspect(sqlite3 *connection, int *version, anima_error *err)
{
    sqlite3_stmt *query;
    ANIMA_TRY(prepare(connection,
                      "SELECT (SELECT * FROM pragma_application_id), "
                      "(SELECT * FROM pragma_user_version), (SELECT count(*) FROM sqlite_master), "
                      "(SELECT * FROM pragma_integrity_check(1))",
                      &query, err));
    anima_status status = sqlite3_step(query) == SQLITE_ROW ? check_header(query, version, err)
                                                            : fail(connection, err);
    sqlite3_finalize(query);
    return status;
}

/* Call inside a transaction. */
static anima_status migrate(const anima_database *database, anima_error *err)
{
    if (database->version == VERSION)
        return ANIMA_OK;
    for (int version = database->version; version < VERSION; version++)
        ANIMA_TRY(run(database->connection, migrations[version], err));
    char stamp[100];
    sqlite3_snprintf(sizeof stamp, stamp, "PRAGMA application_id = %d; PRAGMA user_version = %d",
                     APPLICATION_ID, VERSION);
    return run(database->connection, stamp, err);
}

static uint64_t size_of(const char *path)
{
    uv_fs_t request;
    uint64_t size = uv_fs_stat(NULL, &request, path, NULL) == 0 ? request.statbuf.st_size : 0;
    uv_fs_req_cleanup(&request);
    return size;
}

/* SQLite would take an empty file for a new one, and delete the log beside it. */
static anima_status check_not_emptied(const char *path, anima_error *err)
{
    char *log = sqlite3_mprintf("%s-wal", path);
    if (!log)
        return anima_no_memory(err);
    bool emptied = size_of(path) == 0 && size_of(log) > 0;
    sqlite3_free(log);
    if (emptied)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "it is damaged: it is empty or missing, but its -wal file is not");
    return ANIMA_OK;
}

/* Creates the file so that only this user can read it. SQLite gives its other files the same mode.
 * A failure is left for SQLite to report when it opens the file. */
static void create(const char *path)
{
    uv_fs_t request;
    int file = uv_fs_open(NULL, &request, path, O_WRONLY | O_CREAT | O_EXCL, 0600, NULL);
    uv_fs_req_cleanup(&request);
    if (file >= 0)
        uv_fs_close(NULL, &request, file, NULL);
}

anima_status anima_database_open(anima_database *database, const char *path, anima_error *err)
{
    ANIMA_TRY(check_not_emptied(path, err));
    create(path);
    if (sqlite3_open_v2(path, &database->connection, SQLITE_OPEN_READWRITE, NULL) != SQLITE_OK)
        return fail(database->connection, err);
    sqlite3 *connection = database->connection;
    sqlite3_busy_timeout(connection, BUSY_MS);
    ANIMA_TRY(inspect(connection, &database->version, err));
    ANIMA_TRY(run(connection, "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL", err));
    if (database->version == 0)
        ANIMA_TRY(anima_database_commit(database, NULL, 0, err));
    ANIMA_TRY(prepare(connection, "SELECT name, json FROM records WHERE kind = ?1 AND name = ?2",
                      &database->get, err));
    ANIMA_TRY(prepare(connection,
                      "INSERT INTO records (kind, name, json) VALUES (?1, ?2, ?3) "
                      "ON CONFLICT (kind, name) DO UPDATE SET json = ?3",
                      &database->put, err));
    return prepare(connection, "DELETE FROM records WHERE kind = ?1 AND name = ?2",
                   &database->remove, err);
}

void anima_database_close(anima_database *database, bool tidy)
{
    if (database->connection)
        sqlite3_db_config(database->connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, !tidy, NULL);
    sqlite3_finalize(database->get);
    sqlite3_finalize(database->put);
    sqlite3_finalize(database->remove);
    sqlite3_close(database->connection);
    *database = (anima_database){0};
}

/* Reading ------------------------------------------------------------------------------------- */

static anima_status read_rows(sqlite3_stmt *query, const char *kind, anima_record_reader *read,
                              void *context, anima_error *err)
{
    int outcome = sqlite3_bind_text(query, 1, kind, -1, SQLITE_STATIC);
    while (outcome == SQLITE_OK && (outcome = sqlite3_step(query)) == SQLITE_ROW) {
        anima_record record = {kind, (const char *)sqlite3_column_text(query, 0),
                               (const char *)sqlite3_column_text(query, 1)};
        ANIMA_TRY(record.name && record.json ? read(context, &record, err) : anima_no_memory(err));
        outcome = SQLITE_OK;
    }
    return outcome == SQLITE_DONE ? ANIMA_OK : fail(sqlite3_db_handle(query), err);
}

anima_status anima_database_read(anima_database *database, const char *kind,
                                 anima_record_reader *read, void *context, anima_error *err)
{
    /* The unary plus stops SQLite from using the index. That would need a sort, which needs disk
     * space. */
    sqlite3_stmt *query;
    ANIMA_TRY(prepare(database->connection,
                      "SELECT name, json FROM records WHERE +kind = ?1 ORDER BY id", &query, err));
    anima_status status = read_rows(query, kind, read, context, err);
    sqlite3_finalize(query);
    return status;
}

anima_status anima_database_get(anima_database *database, const char *kind, const char *name,
                                anima_record_reader *read, void *context, anima_error *err)
{
    anima_status status = sqlite3_bind_text(database->get, 2, name, -1, SQLITE_STATIC) == SQLITE_OK
                              ? read_rows(database->get, kind, read, context, err)
                              : fail(database->connection, err);
    sqlite3_reset(database->get);
    return status;
}

/* The write-ahead log ------------------------------------------------------------------------- */

static uint64_t most_log_bytes(const char *path)
{
    uv_fs_t request;
    const uv_statfs_t *disk = uv_fs_statfs(NULL, &request, path, NULL) == 0 ? request.ptr : NULL;
    /* Some file systems do not tell their size. */
    uint64_t share = disk && disk->f_blocks > 0
                         ? disk->f_bavail * disk->f_bsize / FREE_BYTES_PER_LOG_BYTE
                         : MOST_LOG_BYTES;
    uv_fs_req_cleanup(&request);
    return share < MOST_LOG_BYTES ? share : MOST_LOG_BYTES;
}

static bool log_is_too_large(sqlite3 *connection)
{
    const char *path = sqlite3_db_filename(connection, "main");
    return size_of(sqlite3_filename_wal(path)) > most_log_bytes(path);
}

/* Copies the log into the file, and gives its space back. It does not wait for a reader such as a
 * backup, but returns false. */
static bool empty_log(sqlite3 *connection)
{
    sqlite3_busy_timeout(connection, 0);
    int outcome =
        sqlite3_wal_checkpoint_v2(connection, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    sqlite3_busy_timeout(connection, BUSY_MS);
    return outcome == SQLITE_OK;
}

/* Committing ---------------------------------------------------------------------------------- */

static anima_status write_change(anima_database *database, const anima_record *change,
                                 anima_error *err)
{
    sqlite3_stmt *statement = change->json ? database->put : database->remove;
    const char *texts[] = {change->kind, change->name, change->json};
    bool bound = true;
    for (int i = 0; i < sqlite3_bind_parameter_count(statement) && i < 3; i++)
        bound &= sqlite3_bind_text(statement, i + 1, texts[i], -1, SQLITE_STATIC) == SQLITE_OK;
    anima_status status = bound && sqlite3_step(statement) == SQLITE_DONE
                              ? ANIMA_OK
                              : fail(database->connection, err);
    sqlite3_reset(statement);
    return status;
}

static anima_status write_changes(anima_database *database, const anima_record *changes,
                                  size_t count, anima_error *err)
{
    ANIMA_TRY(run(database->connection, "BEGIN IMMEDIATE", err));
    ANIMA_TRY(migrate(database, err));
    for (size_t i = 0; i < count; i++)
        ANIMA_TRY(write_change(database, &changes[i], err));
    ANIMA_TRY(run(database->connection, "COMMIT", err));
    database->version = VERSION;
    return ANIMA_OK;
}

/* A write that fails may have lacked only the space that the log took, so it is tried once more
 * with the log empty. What a failed write left in the log is given back too. */
anima_status anima_database_commit(anima_database *database, const anima_record *changes,
                                   size_t count, anima_error *err)
{
    sqlite3 *connection = database->connection;
    for (bool may_retry = true; write_changes(database, changes, count, err) != ANIMA_OK;
         may_retry = false) {
        sqlite3_exec(connection, "ROLLBACK", NULL, NULL, NULL);
        if (!empty_log(connection) || !may_retry)
            return err->code;
    }
    if (log_is_too_large(connection))
        (void)empty_log(connection);
    return ANIMA_OK;
}
