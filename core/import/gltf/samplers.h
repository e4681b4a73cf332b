/* The keys of a glTF animation's channels. */
#ifndef ANIMA_IMPORT_GLTF_SAMPLERS_H
#define ANIMA_IMPORT_GLTF_SAMPLERS_H

#include "core/import/gltf/reader.h"

typedef struct {
    uint32_t input, output; /* accessors */
    anima_interpolation interpolation;
    uint32_t width; /* of the output's elements */
} anima_gltf_sampler;

/* Reads the samplers of one animation into scratch memory. */
anima_status anima_gltf_read_samplers(anima_gltf *gltf, const cJSON *animation,
                                      anima_gltf_sampler **samplers, uint32_t *count);

/* Fills in the keys of a track whose width the caller has set; a width of 0 reads only the times.
 * The keys last as long as the model if `keep` is set. *flaw is NULL, or says why they cannot be
 * played. */
anima_status anima_gltf_read_keys(anima_gltf *gltf, const anima_gltf_sampler *sampler, bool keep,
                                  anima_track *track, const char **flaw);

/* Whether every value of a track of width 4 has a length within about `tolerance` of 1. */
bool anima_gltf_has_unit_keys(const anima_track *track, double tolerance);

/* Scales a rotation track's keys to length 1, which keys stored as integers only come near. */
anima_status anima_gltf_normalise_keys(anima_gltf *gltf, anima_track *track);

/* Makes a curve for the parameter `id` from one column of a track, in the model's memory. Keys
 * inside flat stretches are left out. */
anima_status anima_gltf_make_curve(anima_gltf *gltf, const anima_track *track, uint32_t column,
                                   const char *id, anima_curve *curve);

#endif
