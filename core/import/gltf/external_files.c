/* Finds the files that a glTF document refers to, and lists them as the model's assets. */
#include "core/import/assets.h"
#include "core/import/gltf/reader.h"
#include "core/import/gltf/uri.h"

#include <string.h>

anima_status anima_gltf_find_file(anima_gltf *gltf, const char *uri, const char **path,
                                  bool *inexact)
{
    char *unescaped = anima_arena_text(&gltf->scratch, uri);
    if (!unescaped)
        return anima_no_memory(gltf->err);
    size_t length = anima_uri_unescape(unescaped);
    bool escaped = length < strlen(uri) && length == strlen(unescaped);
    anima_status status = escaped ? anima_files_resolve(gltf->files, gltf->path, unescaped,
                                                        &gltf->scratch, path, inexact, gltf->err)
                                  : ANIMA_IO;
    if (status == ANIMA_IO) /* some tools write a % in a file's name as it is */
        status = anima_files_resolve(gltf->files, gltf->path, uri, &gltf->scratch, path, inexact,
                                     gltf->err);
    ANIMA_TRY(status);
    return anima_assets_add(gltf->model, escaped ? unescaped : uri, *path, gltf->err);
}

anima_status anima_gltf_find_images(anima_gltf *gltf)
{
    uint32_t count = 0;
    ANIMA_GLTF_EACH (image, anima_gltf_array(gltf->document, "images")) {
        const char *uri = anima_json_text(image, "uri", ""), *path;
        bool inexact;
        if (!*uri || anima_uri_is_data(uri))
            continue;
        if (++count > ANIMA_MAX_ASSETS)
            break;
        if (anima_gltf_find_file(gltf, uri, &path, &inexact) == ANIMA_NO_MEMORY)
            return ANIMA_NO_MEMORY;
    }
    return ANIMA_OK;
}
