/* Reads and writes the files that hold secrets. */
#include "daemon/platform/secret_file.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <uv.h>

enum { MAX_BYTES = 1 << 20, PRIVATE = 0600 };

anima_status anima_read_secret(const char *path, anima_out *text, anima_error *err)
{
    FILE *file = fopen(path, "rb");
    if (!file)
        return anima_fail(err, ANIMA_IO, "cannot read %s: %s", path, strerror(errno));
    char piece[BUFSIZ];
    size_t size;
    do {
        size = fread(piece, 1, sizeof piece, file);
        anima_out_raw(text, piece, size);
    } while (size == sizeof piece && text->size <= MAX_BYTES && !text->failed);
    int failure = ferror(file) ? errno : text->size > MAX_BYTES ? EFBIG : 0;
    fclose(file);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot read %s: %s", path, strerror(failure));
    return text->failed ? anima_no_memory(err) : ANIMA_OK;
}

/* Cleans up after a synchronous libuv call, and returns that call's result. */
static int finish(uv_fs_t *request, int result)
{
    uv_fs_req_cleanup(request);
    return result;
}

static int write_new(const char *path, const char *line)
{
    uv_fs_t r;
    finish(&r, uv_fs_unlink(NULL, &r, path, NULL));
    int flags = UV_FS_O_WRONLY | UV_FS_O_CREAT | UV_FS_O_EXCL;
    int file = finish(&r, uv_fs_open(NULL, &r, path, flags, PRIVATE, NULL));
    if (file < 0)
        return file;
    uv_buf_t parts[] = {uv_buf_init((char *)line, (unsigned)strlen(line)), uv_buf_init("\n", 1)};
    int result = finish(&r, uv_fs_write(NULL, &r, file, parts, 2, 0, NULL));
    if (result >= 0)
        result = (size_t)result > strlen(line) ? finish(&r, uv_fs_fsync(NULL, &r, file, NULL))
                                               : UV_ENOSPC;
    finish(&r, uv_fs_close(NULL, &r, file, NULL));
    return result;
}

anima_status anima_write_secret(const char *path, const char *line, anima_error *err)
{
    char draft[PATH_MAX];
    if (snprintf(draft, sizeof draft, "%s.new", path) >= (int)sizeof draft)
        return anima_fail(err, ANIMA_LIMIT, "the path %s is too long", path);
    uv_fs_t r;
    int failure = write_new(draft, line);
    if (!failure)
        failure = finish(&r, uv_fs_rename(NULL, &r, draft, path, NULL));
    if (!failure)
        return ANIMA_OK;
    finish(&r, uv_fs_unlink(NULL, &r, draft, NULL));
    return anima_fail(err, ANIMA_IO, "cannot write %s: %s", path, uv_strerror(failure));
}

anima_status anima_make_private(const char *path, anima_error *err)
{
    uv_fs_t r;
    int failure = finish(&r, uv_fs_chmod(NULL, &r, path, PRIVATE, NULL));
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot make %s private: %s", path, uv_strerror(failure));
    return ANIMA_OK;
}
