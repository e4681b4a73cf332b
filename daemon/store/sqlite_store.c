#include "daemon/store/sqlite_store.h"

#include "daemon/platform/folder_lock.h"
#include "daemon/platform/log.h"
#include "daemon/store/folder.h"

#define FILE_NAME "state.db"

enum { RETRY_MS = 250 };

/* Committing ---------------------------------------------------------------------------------- */

static void begin_group(anima_sqlite_store *store)
{
    store->outcome.code = anima_commit_queue_begin(store->queue, &store->changes,
                                                   &store->change_count, &store->outcome);
    anima_job_thread_run(&store->writer);
}

static void prepare_group(uv_idle_t *idle)
{
    anima_sqlite_store *store = idle->data;
    if (!anima_commit_queue_prepare(store->queue))
        return;
    begin_group(store);
    uv_idle_stop(idle);
}

static void wake(void *context)
{
    anima_sqlite_store *store = context;
    if (store->verified && !store->writer.busy && !store->stopping &&
        !uv_is_active((uv_handle_t *)&store->retry))
        uv_idle_start(&store->preparing, prepare_group);
}

static void retry(uv_timer_t *timer)
{
    wake(timer->data);
}

static void write_group(void *context)
{
    anima_sqlite_store *store = context;
    if (store->outcome.code == ANIMA_OK)
        store->outcome.code = anima_database_commit(&store->database, store->changes,
                                                    store->change_count, &store->outcome);
}

static void end_group(void *context)
{
    anima_sqlite_store *store = context;
    bool failed = store->outcome.code != ANIMA_OK;
    if (failed && !store->failing)
        anima_log(ANIMA_LOG_ERROR, "cannot write %s, so lasting commands are refused: %s",
                  store->path, store->outcome.message);
    else if (!failed && store->failing)
        anima_log(ANIMA_LOG_INFO, "%s can be written again", store->path);
    store->failing = failed;
    store->commits += !failed;
    store->failures += failed;
    if (failed && !store->stopping)
        uv_timer_start(&store->retry, retry, RETRY_MS, 0);
    anima_commit_queue_end(store->queue, failed ? &store->outcome : NULL);
    if (anima_commit_queue_wants_commit(store->queue))
        wake(store);
}

static void commit_now(anima_sqlite_store *store)
{
    if (!anima_commit_queue_wants_commit(store->queue))
        return;
    begin_group(store);
    uv_idle_stop(&store->preparing);
    anima_job_thread_wait(&store->writer);
}

/* Reading, opening and closing ---------------------------------------------------------------- */

static anima_status refuse_file(const anima_sqlite_store *store, anima_error *err)
{
    if (err->code == ANIMA_BAD_FILE)
        anima_error_set(err, ANIMA_BAD_FILE,
                        "%s. It was left as it is; to start afresh, move the folder away",
                        err->message);
    return anima_error_within(err, "%s", store->path);
}

static anima_status read_records(void *context, const char *kind, anima_record_reader *read,
                                 void *reader_context, anima_error *err)
{
    anima_sqlite_store *store = context;
    if (anima_database_read(&store->database, kind, read, reader_context, err) != ANIMA_OK)
        return refuse_file(store, err);
    return ANIMA_OK;
}

/* Its caller is a reader of read_records, which adds the file's name to an error. */
static anima_status get_record(void *context, const char *kind, const char *name,
                               anima_record_reader *read, void *reader_context, anima_error *err)
{
    anima_sqlite_store *store = context;
    return anima_database_get(&store->database, kind, name, read, reader_context, err);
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

anima_status anima_sqlite_store_open(anima_sqlite_store *store, uv_loop_t *loop,
                                     anima_service *service, const char *folder, anima_error *err)
{
    ANIMA_TRY(anima_make_state_folder(folder, err));
    ANIMA_TRY(anima_lock_state_folder(folder, &store->lock, err));
    store->queue = anima_service_commits(service);
    uv_idle_init(loop, &store->preparing);
    uv_timer_init(loop, &store->retry);
    store->preparing.data = store->retry.data = store;
    store->writer = (anima_job_thread){write_group, end_group, store};
    ANIMA_TRY(anima_job_thread_start(&store->writer, loop, err));
    /* SQLite would take a relative path that starts with "file:" for a URI. */
    store->path = sqlite3_mprintf("%s%s/" FILE_NAME, folder[0] == '/' ? "" : "./", folder);
    if (!store->path)
        return anima_no_memory(err);
    if (anima_database_open(&store->database, store->path, err) != ANIMA_OK)
        return refuse_file(store, err);
    anima_commit_queue_use_store(store->queue,
                                 &(anima_store){store, read_records, wake, now, warn, get_record});
    return ANIMA_OK;
}

void anima_sqlite_store_start(anima_sqlite_store *store)
{
    store->verified = store->queue != NULL;
    if (store->verified)
        commit_now(store);
}

void anima_sqlite_store_write_status(const anima_sqlite_store *store, anima_out *out)
{
    anima_out_object(out, "state");
    anima_out_text(out, "status", !store->queue ? "off" : store->failing ? "failing" : "ok");
    anima_out_integer(out, "commits", (int64_t)store->commits);
    anima_out_integer(out, "failures", (int64_t)store->failures);
    anima_out_end_object(out);
}

void anima_sqlite_store_close(anima_sqlite_store *store)
{
    if (!store->queue)
        return;
    store->stopping = true;
    anima_job_thread_wait(&store->writer);
    if (store->verified)
        commit_now(store);
    anima_job_thread_stop(&store->writer);
    uv_close((uv_handle_t *)&store->preparing, NULL);
    uv_close((uv_handle_t *)&store->retry, NULL);
    if (store->failing)
        anima_log(ANIMA_LOG_ERROR, "the changes that were answered with not_durable are lost");
    anima_database_close(&store->database, store->verified);
    anima_unlock_state_folder(store->lock);
    sqlite3_free(store->path);
    store->queue = NULL;
}
