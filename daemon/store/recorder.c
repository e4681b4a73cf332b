#include "daemon/store/recorder.h"

#include "daemon/platform/log.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>

/* A buffer that has grown past this many bytes is freed once it is written. */
enum { MOST_KEPT_BYTES = 1 << 20 };

static void give_up(anima_recorder *recorder, const char *why)
{
    anima_log(ANIMA_LOG_ERROR, "the recording %s ends here: %s", recorder->path, why);
    anima_journal_write_to(recorder->journal, NULL);
    anima_out_free(&recorder->filling);
    recorder->ended = true;
}

/* Swaps the two buffers and starts a write, unless there is nothing to write now. */
static void flush(anima_recorder *recorder)
{
    if (recorder->filling.failed)
        give_up(recorder, "out of memory");
    else if (recorder->filling.size > ANIMA_MAX_UNRECORDED_BYTES)
        give_up(recorder, "the disk does not keep up");
    if (recorder->writer.busy || recorder->ended || !recorder->file || recorder->filling.size == 0)
        return;
    anima_out lines = recorder->filling;
    recorder->filling = recorder->writing;
    recorder->writing = lines;
    anima_job_thread_run(&recorder->writer);
}

static void write_lines(void *context)
{
    anima_recorder *recorder = context;
    anima_out *lines = &recorder->writing;
    bool written = fwrite(lines->bytes, 1, lines->size, recorder->file) == lines->size &&
                   fflush(recorder->file) == 0;
    recorder->failure = written ? 0 : errno;
    (lines->capacity > MOST_KEPT_BYTES ? anima_out_free : anima_out_clear)(lines);
}

static void on_written(void *context)
{
    anima_recorder *recorder = context;
    if (recorder->failure && !recorder->ended)
        give_up(recorder, strerror(recorder->failure));
}

static void before_wait(uv_prepare_t *handle)
{
    flush(handle->data);
}

void anima_recorder_begin(anima_recorder *recorder, uv_loop_t *loop, anima_service *service,
                          const char *path)
{
    *recorder = (anima_recorder){.journal = anima_service_journal(service),
                                 .path = path,
                                 .writer = {write_lines, on_written, recorder}};
    uv_prepare_init(loop, &recorder->before_wait);
    recorder->before_wait.data = recorder;
    uv_prepare_start(&recorder->before_wait, before_wait);
    anima_journal_write_to(recorder->journal, &recorder->filling);
}

/* A daemon that is restarted after a crash must not wipe the recording of that crash. */
static anima_status move_aside(const char *path, anima_error *err)
{
    struct stat found;
    if (lstat(path, &found) != 0 || !S_ISREG(found.st_mode) || found.st_size == 0)
        return ANIMA_OK;
    anima_out name = {0};
    unsigned number = 0;
    do {
        anima_out_clear(&name);
        anima_out_format(&name, "%s.%u", path, ++number);
    } while (!name.failed && lstat(name.bytes, &found) == 0);
    anima_status status = ANIMA_OK;
    if (name.failed)
        status = anima_no_memory(err);
    else if (rename(path, name.bytes) != 0)
        status = anima_fail(err, ANIMA_IO, "cannot move %s aside: %s", path, strerror(errno));
    else
        anima_log(ANIMA_LOG_INFO, "moved the earlier %s to %s", path, name.bytes);
    anima_out_free(&name);
    return status;
}

anima_status anima_recorder_open(anima_recorder *recorder, anima_error *err)
{
    ANIMA_TRY(anima_job_thread_start(&recorder->writer, recorder->before_wait.loop, err));
    ANIMA_TRY(move_aside(recorder->path, err));
    recorder->file = fopen(recorder->path, "wb");
    if (!recorder->file)
        return anima_fail(err, ANIMA_IO, "cannot write %s: %s", recorder->path, strerror(errno));
    return ANIMA_OK;
}

void anima_recorder_close(anima_recorder *recorder)
{
    if (!recorder->journal)
        return;
    uv_close((uv_handle_t *)&recorder->before_wait, NULL);
    anima_job_thread_wait(&recorder->writer);
    anima_journal_write_to(recorder->journal, NULL);
    flush(recorder);
    anima_job_thread_stop(&recorder->writer);
    if (recorder->file)
        fclose(recorder->file);
    anima_out_free(&recorder->filling);
    anima_out_free(&recorder->writing);
    recorder->journal = NULL;
}
