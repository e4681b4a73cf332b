/* The blend shapes of a file. The format gives each node's morph targets weights of their own, and
 * names are only a convention. Shapes of one name share a parameter as long as the file drives them
 * alike: the same weight at rest, the same binds and the same keys. */
#ifndef ANIMA_IMPORT_GLTF_SHAPES_H
#define ANIMA_IMPORT_GLTF_SHAPES_H

#include "core/base/digest.h"
#include "core/import/gltf/reader.h"

/* A name that morph targets have, in one mesh or in several. */
typedef struct anima_gltf_shape_name {
    const char *text;
    struct anima_gltf_shape **shapes; /* the shapes in the scene that have this name */
    uint32_t shape_count;
} anima_gltf_shape_name;

/* One morph target of one mesh. */
typedef struct anima_gltf_morph {
    anima_gltf_shape_name *name;
    bool is_flat; /* by the bounds that the file states, it moves no vertex */
} anima_gltf_morph;

/* One morph target of one node of the scene. */
typedef struct anima_gltf_shape {
    const anima_gltf_morph *morph;
    uint32_t node, target;
    float rest;
    uint64_t fingerprint; /* a hash of the binds and keys that move it */
    uint32_t keyed_by;    /* the last clip added to `fingerprint`, counted from 1 */
    uint32_t slot;
    const struct anima_gltf_shape *leader; /* the first of the shapes that share its slot */
} anima_gltf_shape;

/* A VRM expression moves a shape by this weight. */
typedef struct anima_gltf_bind {
    anima_gltf_shape *shape;
    uint32_t expression;
    float weight;
} anima_gltf_bind;

static inline void anima_gltf_add_to_fingerprint(anima_gltf_shape *shape, const void *bytes,
                                                 size_t size)
{
    shape->fingerprint = anima_digest(shape->fingerprint, bytes, size);
}

#endif
