/* The Content-Type for each file extension. */
#include "daemon/transport/site/internal.h"

#include "core/base/list.h"
#include "core/import/path.h"

#include <string.h>

static const struct {
    const char *ending, *type;
    bool runs; /* a browser may run code from a file of this type */
} types[] = {
    {".html", "text/html; charset=utf-8", true},
    {".js", "text/javascript; charset=utf-8", true},
    {".mjs", "text/javascript; charset=utf-8", true},
    {".css", "text/css; charset=utf-8", true},
    {".svg", "image/svg+xml", true},
    {".wasm", "application/wasm", true},
    {".json", "application/json"},
    {".map", "application/json"},
    {".webmanifest", "application/manifest+json"},
    {".txt", "text/plain; charset=utf-8"},
    {".png", "image/png"},
    {".jpg", "image/jpeg"},
    {".jpeg", "image/jpeg"},
    {".webp", "image/webp"},
    {".avif", "image/avif"},
    {".ktx2", "image/ktx2"},
    {".ico", "image/x-icon"},
    {".woff2", "font/woff2"},
    {".gltf", "model/gltf+json"},
    {".glb", "model/gltf-binary"},
    {".vrm", "model/gltf-binary"},
    {".vrma", "model/gltf-binary"},
};

const char *anima_media_type(const char *path, bool is_our_own)
{
    const char *ending = strrchr(path, '.');
    for (size_t i = 0; ending && i < ANIMA_COUNT(types); i++)
        if (anima_same_but_case(ending, types[i].ending) && (is_our_own || !types[i].runs))
            return types[i].type;
    return "application/octet-stream";
}
