/* glTF 2.0 (.gltf and .glb), VRM 0.x, VRM 1.0 and VRMA. docs/gltf.md says what is read. */
#ifndef ANIMA_IMPORT_GLTF_GLTF_H
#define ANIMA_IMPORT_GLTF_GLTF_H

#include "core/import/files.h"
#include "core/model/model.h"

enum {
    ANIMA_GLTF_MAX_JSON_BYTES = 256 << 20,
    ANIMA_GLTF_MAX_ANIMATION_BYTES = 256 << 20, /* decoded, counting shared data at each use */
    ANIMA_GLTF_MAX_NODES = 16384,
    ANIMA_GLTF_MAX_NODE_DEPTH = 1024,
    ANIMA_GLTF_MAX_CLIPS = 4096,
    ANIMA_GLTF_MAX_BUFFERS = 4096,
    ANIMA_GLTF_MAX_NAME_BYTES = 1024, /* a longer name counts as none */
};

/* Loads and bakes a model, reading no mesh or image data. The file's content decides its format.
 * Release *model with anima_model_release; on failure it is NULL. */
anima_status anima_import_gltf(const anima_files *files, const char *path, const char *name,
                               anima_model **model, anima_error *err);

#endif
