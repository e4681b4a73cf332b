/* Serves the pages and the JavaScript client, which are built into the program. */
#include "daemon/transport/site/internal.h"

#include "core/import/files.h"

#include <string.h>

extern const anima_memory_file anima_web_files[], anima_client_files[];
extern const size_t anima_web_files_count, anima_client_files_count;

/* Model renderers unpack textures into blob: and data: addresses, and their decoders are
 * WebAssembly. Draco's workers start from a blob, and so inherit this policy. */
#define POLICY                                                                                     \
    "Referrer-Policy: no-referrer\r\n"                                                             \
    "Content-Security-Policy: default-src 'self'; script-src 'self' 'wasm-unsafe-eval'; "          \
    "img-src 'self' blob: data:; connect-src 'self' blob: data:; object-src 'none'; "              \
    "worker-src 'self' blob:; base-uri 'none'; form-action 'self'"

/* The view has no controls to be tricked into clicking, so an overlay may put it in a frame. */
static const char view_headers[] = POLICY "\r\n";
static const char page_headers[] = POLICY "; frame-ancestors 'self'\r\n";

static void serve(anima_connection *connection, const anima_memory_file *files, size_t count,
                  const char *name, const char *headers)
{
    for (const anima_memory_file *file = files; file < files + count; file++) {
        if (strcmp(file->path, name) == 0) {
            anima_respond_with_bytes(connection, file->bytes, file->size,
                                     anima_media_type(name, true), headers);
            return;
        }
    }
    anima_respond_not_found(connection);
}

void anima_serve_page(anima_connection *connection)
{
    const char *name = anima_request_subpath(connection);
    serve(connection, anima_web_files, anima_web_files_count, *name ? name : "index.html",
          page_headers);
}

void anima_serve_view(anima_connection *connection)
{
    serve(connection, anima_web_files, anima_web_files_count, "view.html", view_headers);
}

void anima_serve_client(anima_connection *connection)
{
    serve(connection, anima_client_files, anima_client_files_count,
          anima_request_subpath(connection), page_headers);
}
