#include "daemon/store/sqlite_store.h"

#include "daemon/platform/folder_lock.h"
#include "daemon/platform/log.h"
#include "daemon/store/folder.h"

#define FILE_NAME "state.db"

enum { RETRY_MS = 250 };

static void begin_group(uv_timer_t *timer);

/* Committing ---------------------------------------------------------------------------------- */

static void wake(void *context)
{
    anima_sqlite_store *keeper = context;
    if (keeper->sound && !keeper->busy && !keeper->stopping &&
        !uv_is_active((uv_handle_t *)&keeper->timer))
        uv_timer_start(&keeper->timer, begin_group, keeper->failing ? RETRY_MS : 0, 0);
}

static void take_group(anima_sqlite_store *keeper)
{
    keeper->busy = true;
    keeper->outcome.code = anima_service_begin_commit(keeper->service, &keeper->changes,
                                                      &keeper->change_count, &keeper->outcome);
}

static void write_group(uv_work_t *work)
{
    anima_sqlite_store *keeper = work->data;
    if (keeper->outcome.code == ANIMA_OK)
        keeper->outcome.code = anima_database_commit(&keeper->database, keeper->changes,
                                                     keeper->change_count, &keeper->outcome);
}

static void end_group(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    anima_sqlite_store *keeper = work->data;
    bool failed = keeper->outcome.code != ANIMA_OK;
    if (failed && !keeper->failing)
        anima_log(ANIMA_LOG_ERROR, "cannot write %s, so lasting commands are refused: %s",
                  keeper->path, keeper->outcome.message);
    else if (!failed && keeper->failing)
        anima_log(ANIMA_LOG_INFO, "%s can be written again", keeper->path);
    keeper->failing = failed;
    keeper->commits += !failed;
    keeper->failures += failed;
    anima_service_end_commit(keeper->service, failed ? &keeper->outcome : NULL);
    keeper->busy = false;
    if (anima_service_wants_commit(keeper->service))
        wake(keeper);
}

static void begin_group(uv_timer_t *timer)
{
    anima_sqlite_store *keeper = timer->data;
    take_group(keeper);
    uv_queue_work(timer->loop, &keeper->work, write_group, end_group);
}

static void commit_now(anima_sqlite_store *keeper)
{
    if (!anima_service_wants_commit(keeper->service))
        return;
    take_group(keeper);
    write_group(&keeper->work);
    end_group(&keeper->work, 0);
}

/* The rest of the store ----------------------------------------------------------------------- */

static anima_status refuse_file(const anima_sqlite_store *keeper, anima_error *err)
{
    if (err->code == ANIMA_BAD_FILE)
        anima_error_set(err, ANIMA_BAD_FILE,
                        "%s. It was left as it is; to start afresh, move the folder away",
                        err->message);
    return anima_error_within(err, "%s", keeper->path);
}

static anima_status read_records(void *context, const char *kind, anima_record_reader *read,
                                 void *reader_context, anima_error *err)
{
    anima_sqlite_store *keeper = context;
    if (anima_database_read(&keeper->database, kind, read, reader_context, err) != ANIMA_OK)
        return refuse_file(keeper, err);
    return ANIMA_OK;
}

static double now(void *context)
{
    (void)context;
    uv_timeval64_t time = {0};
    uv_gettimeofday(&time);
    return (double)time.tv_sec + time.tv_usec / 1e6;
}

static void warn(void *context, const char *message)
{
    (void)context;
    anima_log(ANIMA_LOG_WARNING, "%s", message);
}

anima_status anima_sqlite_store_open(anima_sqlite_store *keeper, uv_loop_t *loop,
                                     anima_service *service, const char *folder, anima_error *err)
{
    ANIMA_TRY(anima_make_state_folder(folder, err));
    ANIMA_TRY(anima_lock_state_folder(folder, &keeper->lock, err));
    keeper->service = service;
    uv_timer_init(loop, &keeper->timer);
    keeper->timer.data = keeper->work.data = keeper;
    /* SQLite would take a relative path that starts with "file:" for a URI. */
    keeper->path = sqlite3_mprintf("%s%s/" FILE_NAME, folder[0] == '/' ? "" : "./", folder);
    if (!keeper->path)
        return anima_no_memory(err);
    if (anima_database_open(&keeper->database, keeper->path, err) != ANIMA_OK)
        return refuse_file(keeper, err);
    anima_service_use_store(service, &(anima_store){keeper, read_records, wake, now, warn});
    return ANIMA_OK;
}

void anima_sqlite_store_start(anima_sqlite_store *keeper)
{
    keeper->sound = keeper->service != NULL;
    if (keeper->sound)
        commit_now(keeper);
}

void anima_sqlite_store_write_status(const anima_sqlite_store *keeper, anima_out *out)
{
    anima_out_object(out, "state");
    anima_out_text(out, "status", !keeper->service ? "off" : keeper->failing ? "failing" : "ok");
    anima_out_integer(out, "commits", (int64_t)keeper->commits);
    anima_out_integer(out, "failures", (int64_t)keeper->failures);
    anima_out_end_object(out);
}

void anima_sqlite_store_close(anima_sqlite_store *keeper)
{
    if (!keeper->service)
        return;
    keeper->stopping = true;
    uv_close((uv_handle_t *)&keeper->timer, NULL);
    while (keeper->busy)
        uv_run(keeper->timer.loop, UV_RUN_ONCE);
    if (keeper->sound)
        commit_now(keeper);
    if (keeper->failing)
        anima_log(ANIMA_LOG_ERROR, "the changes that were answered with not_durable are lost");
    anima_database_close(&keeper->database, keeper->sound);
    anima_unlock_state_folder(keeper->lock);
    sqlite3_free(keeper->path);
    keeper->service = NULL;
}
