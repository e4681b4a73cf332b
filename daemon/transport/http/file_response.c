/* Responds with a file on disk. libuv's thread pool opens the file, and reads each chunk when the
 * client has taken the one before. */
#include "daemon/transport/http/internal.h"

#include <inttypes.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 64 << 10 };

/* While `busy` is set, the thread pool owns every member but `stopped`. */
typedef struct anima_file_response {
    uv_work_t work;
    anima_connection *connection;
    const char *type, *headers;
    bool busy, stopped;

    anima_arena arena; /* holds copies of the paths, since a reload may free the originals */
    anima_files files;
    const char *path;
    anima_file file;
    char etag[80];
    anima_status status;
    anima_error error;
    uint64_t offset;
    size_t chunk_size;
    unsigned char *chunk; /* NULL until the body is wanted */
} file_response;

static void stop(void *context)
{
    file_response *t = context;
    t->stopped = true;
    if (t->busy)
        return;
    anima_file_close(&t->file);
    anima_arena_free(&t->arena);
    if (t->connection)
        anima_connection_release(t->connection);
    free(t->chunk);
    free(t);
}

static void queue(file_response *t, uv_work_cb work, uv_after_work_cb after)
{
    t->busy = true;
    t->work.data = t;
    uv_queue_work(&t->connection->shard->thread->loop, &t->work, work, after);
}

static void read_chunk(uv_work_t *work)
{
    file_response *t = work->data;
    uint64_t left = t->file.size - t->offset;
    t->chunk_size = left < CHUNK_BYTES ? (size_t)left : CHUNK_BYTES;
    t->status = anima_file_read(&t->file, t->offset, t->chunk_size, t->chunk, &t->error);
    t->offset += t->chunk_size;
}

static void after_read(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    file_response *t = work->data;
    t->busy = false;
    if (t->stopped)
        stop(t);
    else if (t->status == ANIMA_OK)
        anima_respond_more(t->connection, t->chunk, t->chunk_size);
    else
        anima_connection_drop(t->connection); /* only a short body can still signal the failure */
}

static void more(void *context)
{
    file_response *t = context;
    if (t->chunk || (t->chunk = malloc(CHUNK_BYTES)))
        queue(t, read_chunk, after_read);
    else
        anima_connection_drop(t->connection);
}

/* The ETag holds ctime and not mtime, since copying a file over this one can preserve mtime. */
static void open_file(uv_work_t *work)
{
    file_response *t = work->data;
    t->status = anima_file_open(&t->files, t->path, &t->file, &t->error);
    if (t->status != ANIMA_OK)
        return;
    uv_fs_t look;
    if (uv_fs_fstat(work->loop, &look, t->file.descriptor, NULL) == 0)
        snprintf(t->etag, sizeof t->etag, "\"%" PRIx64 "-%" PRIx64 "-%lx-%lx\"",
                 look.statbuf.st_ino, t->file.size, (unsigned long)look.statbuf.st_ctim.tv_sec,
                 (unsigned long)look.statbuf.st_ctim.tv_nsec);
    uv_fs_req_cleanup(&look);
}

static void after_open(uv_work_t *work, int cancelled)
{
    (void)cancelled;
    file_response *t = work->data;
    t->busy = false;
    if (t->status != ANIMA_OK) {
        anima_respond_error(t->connection, t->status == ANIMA_IO ? 404 : 500, NULL, &t->error);
        stop(t);
        return;
    }
    anima_respond(t->connection, &(anima_http_response){.status = 200,
                                                        .type = t->type,
                                                        .etag = *t->etag ? t->etag : NULL,
                                                        .headers = t->headers,
                                                        .size = t->file.size,
                                                        .source = {more, stop, t}});
}

static bool copy_paths(file_response *t, const anima_files *files, const char *path)
{
    const char **roots = ANIMA_NEW(&t->arena, const char *, files->root_count);
    t->files = (anima_files){.roots = roots, .root_count = files->root_count};
    t->path = anima_arena_text(&t->arena, path);
    bool copied = roots && t->path;
    for (size_t i = 0; copied && i < files->root_count; i++) {
        roots[i] = anima_arena_text(&t->arena, files->roots[i]);
        copied = roots[i];
    }
    return copied;
}

anima_file_response *anima_file_response_new(const anima_files *files, const char *path,
                                             const char *type, const char *headers)
{
    file_response *t = malloc(sizeof *t);
    if (!t)
        return NULL;
    *t = (file_response){.type = type, .headers = headers, .file = {.descriptor = -1}};
    if (copy_paths(t, files, path))
        return t;
    stop(t);
    return NULL;
}

void anima_respond_with_file(anima_connection *connection, anima_file_response *response)
{
    if (!response) {
        anima_respond_no_memory(connection);
        return;
    }
    response->connection = connection;
    anima_connection_retain(connection);
    queue(response, open_file, after_open);
}
