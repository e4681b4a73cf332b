/* Serves /renderers/: the bundles that `make web` builds, and the user's copy of Live2D's Core. */
#include "daemon/transport/site/internal.h"

#include "daemon/platform/log.h"

#include <fcntl.h>
#include <string.h>

#define CORE_NAME "live2d-core.js"

/* A worker obeys the policy that comes with its script. The KTX2 transcoder needs eval, so it runs
 * where it can reach no host, not even the daemon. */
#define WORKER_POLICY                                                                              \
    "Content-Security-Policy: default-src 'none'; script-src blob: 'unsafe-eval'\r\n"

typedef struct {
    const char *name;
    const char *headers; /* may be NULL */
} renderer_file;

/* Only these files are served. A folder counts as built if it holds the first of them. */
static const renderer_file bundles[] = {
    {"gltf.js"},
    {"live2d.js"},
    {"licences.txt"},
    {"basis_transcoder.js"},
    {"basis_transcoder.wasm"},
    {"draco_decoder.wasm"},
    {"draco_wasm_wrapper.js"},
    {"ktx2-worker.js", WORKER_POLICY},
};

/* Relative to the program's folder: where a build puts the bundles, then where an install does. */
static const char *const usual_folders[] = {"web", "../share/anima/web"};

static bool join(char path[PATH_MAX], const char *folder, const char *name)
{
    return snprintf(path, PATH_MAX, "%s/%s", folder, name) < PATH_MAX;
}

static void cut_to_folder(char *absolute)
{
    char *slash = strrchr(absolute, '/');
    if (slash)
        slash[slash == absolute] = '\0';
}

/* Resolves symbolic links. Leaves `real` empty, and returns false, if the path leads nowhere. */
static bool resolve(const char *path, char real[PATH_MAX])
{
    uv_fs_t request;
    bool found = uv_fs_realpath(NULL, &request, path, NULL) == 0;
    snprintf(real, PATH_MAX, "%s", found ? (const char *)request.ptr : "");
    uv_fs_req_cleanup(&request);
    return found;
}

static bool try_folder(anima_http *http, const char *folder)
{
    char path[PATH_MAX];
    uv_fs_t request = {0};
    bool is_built =
        join(path, folder, bundles[0].name) && uv_fs_access(NULL, &request, path, R_OK, NULL) == 0;
    uv_fs_req_cleanup(&request);
    return is_built && resolve(folder, http->renderers_folder);
}

static void try_usual_folders(anima_http *http)
{
    char home[PATH_MAX], folder[PATH_MAX];
    size_t size = sizeof home;
    if (uv_exepath(home, &size) != 0)
        return;
    cut_to_folder(home);
    for (size_t i = 0; i < ANIMA_COUNT(usual_folders); i++)
        if (join(folder, home, usual_folders[i]) && try_folder(http, folder))
            return;
}

void anima_renderers_find(anima_http *http, const anima_config *config)
{
    if (!config->renderers)
        try_usual_folders(http);
    else if (!try_folder(http, config->renderers))
        anima_log(ANIMA_LOG_WARNING, "there are no renderers in %s", config->renderers);

    if (config->live2d_core && !resolve(config->live2d_core, http->live2d_core))
        anima_log(ANIMA_LOG_WARNING, "cannot find Live2D's Core at %s", config->live2d_core);
    memcpy(http->live2d_core_folder, http->live2d_core, sizeof http->live2d_core);
    cut_to_folder(http->live2d_core_folder);
}

static void serve_availability(anima_connection *connection, const anima_http *http)
{
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_bool(&json, "built", *http->renderers_folder);
    anima_out_bool(&json, "live2d_core", *http->live2d_core);
    anima_out_end_object(&json);
    anima_respond_json(connection, &json);
}

static const renderer_file *find_bundle(const char *name)
{
    for (size_t i = 0; i < ANIMA_COUNT(bundles); i++)
        if (strcmp(name, bundles[i].name) == 0)
            return &bundles[i];
    return NULL;
}

static void serve_file(anima_connection *connection, const char *folder, const char *path,
                       const renderer_file *file)
{
    anima_files files = {.roots = &folder, .root_count = 1};
    const char *type = anima_media_type(file->name, true);
    anima_respond_with_file(connection, anima_file_response_new(&files, path, type, file->headers));
}

void anima_serve_renderer(anima_connection *connection)
{
    const anima_http *http = anima_http_of(connection);
    const char *name = anima_request_subpath(connection);
    const renderer_file *bundle = find_bundle(name);
    char path[PATH_MAX];
    if (!*name) {
        serve_availability(connection, http);
    } else if (*http->live2d_core && strcmp(name, CORE_NAME) == 0) {
        serve_file(connection, http->live2d_core_folder, http->live2d_core, &(renderer_file){name});
    } else if (*http->renderers_folder && bundle && join(path, http->renderers_folder, name)) {
        serve_file(connection, http->renderers_folder, path, bundle);
    } else {
        anima_respond_not_found(connection);
    }
}
