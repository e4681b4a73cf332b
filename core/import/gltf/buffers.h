/* glTF buffers and buffer views. Every view has been checked against its buffer's real size. */
#ifndef ANIMA_IMPORT_GLTF_BUFFERS_H
#define ANIMA_IMPORT_GLTF_BUFFERS_H

#include "core/import/gltf/reader.h"

typedef struct anima_gltf_view {
    uint32_t buffer;
    uint64_t offset, size;
    uint64_t stride;      /* 0 when packed */
    const cJSON *meshopt; /* its extension, if it can only be read by decompressing it */
    const char *decoded;  /* the decompressed view in scratch memory, after its first read */
} anima_gltf_view;

/* Copies a range, which must lie in the view. A compressed view is decoded whole, and that counts
 * toward ANIMA_GLTF_MAX_ANIMATION_BYTES. */
anima_status anima_gltf_read_view(anima_gltf *gltf, uint32_t view, uint64_t offset, size_t size,
                                  void *into);

#endif
