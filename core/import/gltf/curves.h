/* Converts one column of a glTF sampler's keys to a curve. */
#ifndef ANIMA_IMPORT_GLTF_CURVES_H
#define ANIMA_IMPORT_GLTF_CURVES_H

#include "core/import/gltf/reader.h"

/* Makes a curve for the parameter `id`, in the model's memory. The track may be of any width. */
anima_status anima_gltf_make_curve(anima_gltf *gltf, const anima_track *track, uint32_t column,
                                   const char *id, anima_curve *curve);

#endif
