#include "daemon/store/folder.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static int make_folder(const char *path)
{
    uv_fs_t request;
    int failure = uv_fs_stat(NULL, &request, path, NULL);
    bool is_folder = !failure && S_ISDIR(request.statbuf.st_mode);
    uv_fs_req_cleanup(&request);
    if (!failure)
        return is_folder ? 0 : UV_ENOTDIR;
    failure = uv_fs_mkdir(NULL, &request, path, 0700, NULL);
    uv_fs_req_cleanup(&request);
    return failure == UV_EEXIST ? 0 : failure;
}

anima_status anima_make_state_folder(const char *path, anima_error *err)
{
    char *parent = strdup(path);
    if (!parent)
        return anima_no_memory(err);
    int failure = 0;
    for (char *end = strchr(parent + 1, '/'); end && !failure; end = strchr(end + 1, '/')) {
        *end = '\0';
        failure = make_folder(parent);
        *end = '/';
    }
    free(parent);
    if (!failure)
        failure = make_folder(path);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot make the folder %s: %s", path,
                          uv_strerror(failure));
    return ANIMA_OK;
}
