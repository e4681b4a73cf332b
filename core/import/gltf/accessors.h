/* glTF accessors: the arrays of numbers in a file. All are checked at the start, but each is read
 * only when needed. */
#ifndef ANIMA_IMPORT_GLTF_ACCESSORS_H
#define ANIMA_IMPORT_GLTF_ACCESSORS_H

#include "core/import/gltf/reader.h"

/* Evenly spaced elements in a view. */
typedef struct {
    uint32_t view;      /* ANIMA_GLTF_NONE for all zeros */
    uint32_t component; /* glTF's code for the type */
    uint64_t offset, stride, count;
} anima_gltf_run;

typedef struct anima_gltf_accessor {
    uint32_t width; /* numbers in an element; 0 if its type is unknown */
    bool normalised;
    anima_gltf_run base, sparse_indices, sparse_values;
    const float *decoded[2]; /* cached: [0] in scratch memory, [1] in the model's arena */
} anima_gltf_accessor;

/* Gives base.count * width numbers. They last as long as the model if `keep` is set, and otherwise
 * until the import ends. */
anima_status anima_gltf_read_accessor(anima_gltf *gltf, uint32_t index, bool keep,
                                      const float **numbers);

#endif
