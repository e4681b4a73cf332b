#include "daemon/transport/site/renderers.h"

#include "daemon/platform/log.h"
#include "daemon/transport/http/file_response.h"
#include "daemon/transport/site/media_types.h"
#include "daemon/transport/site/site.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define CORE_NAME "live2d-core.js"

/* A worker obeys the policy that comes with its script. The KTX2 transcoder needs eval, so it runs
 * where it can reach no host, not even the daemon. */
#define WORKER_POLICY                                                                              \
    "Content-Security-Policy: default-src 'none'; script-src blob: 'unsafe-eval'\r\n"

typedef struct {
    const char *name;
    const char *headers; /* may be NULL */
} renderer_file;

/* All that is served from the folder. It counts as built if it holds the first. */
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

/* From the program's folder: as built, then as installed. */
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

static bool take_folder(anima_renderers *renderers, const char *folder)
{
    char path[PATH_MAX];
    if (join(path, folder, bundles[0].name) && access(path, R_OK) == 0 &&
        realpath(folder, renderers->folder))
        return true;
    *renderers->folder = '\0';
    return false;
}

static void take_usual_folder(anima_renderers *renderers)
{
    char home[PATH_MAX], folder[PATH_MAX];
    size_t size = sizeof home;
    if (uv_exepath(home, &size) != 0)
        return;
    cut_to_folder(home);
    for (size_t i = 0; i < ANIMA_COUNT(usual_folders); i++)
        if (join(folder, home, usual_folders[i]) && take_folder(renderers, folder))
            return;
}

void anima_renderers_find(anima_renderers *renderers, const anima_config *config)
{
    if (!config->renderers)
        take_usual_folder(renderers);
    else if (!take_folder(renderers, config->renderers))
        anima_log(ANIMA_LOG_WARNING, "there are no renderers in %s", config->renderers);

    if (config->live2d_core && !realpath(config->live2d_core, renderers->core)) {
        anima_log(ANIMA_LOG_WARNING, "cannot find Live2D's Core at %s", config->live2d_core);
        *renderers->core = '\0';
    }
    memcpy(renderers->core_folder, renderers->core, sizeof renderers->core);
    cut_to_folder(renderers->core_folder);
}

static void serve_offer(anima_connection *connection, const anima_renderers *renderers)
{
    anima_out json = {0};
    anima_out_object(&json, NULL);
    anima_out_bool(&json, "built", *renderers->folder);
    anima_out_bool(&json, "live2d_core", *renderers->core);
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
    anima_respond_with_file(connection, &files, path, anima_media_type(file->name, true),
                            file->headers);
}

void anima_serve_renderer(anima_connection *connection)
{
    const anima_renderers *renderers = &anima_http_of(connection)->renderers;
    const char *name = connection->request.path + strlen(connection->request.route->path);
    const renderer_file *bundle = find_bundle(name);
    char path[PATH_MAX];
    if (!*name) {
        serve_offer(connection, renderers);
    } else if (*renderers->core && strcmp(name, CORE_NAME) == 0) {
        serve_file(connection, renderers->core_folder, renderers->core, &(renderer_file){name});
    } else if (*renderers->folder && bundle && join(path, renderers->folder, name)) {
        serve_file(connection, renderers->folder, path, bundle);
    } else {
        anima_error err;
        anima_error_set(&err, ANIMA_NOT_FOUND, "there is nothing at %s", connection->request.path);
        anima_respond_error(connection, 404, NULL, &err);
    }
}
