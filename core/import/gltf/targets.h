/* What a channel of a glTF animation moves, given directly or by KHR_animation_pointer. */
#ifndef ANIMA_IMPORT_GLTF_TARGETS_H
#define ANIMA_IMPORT_GLTF_TARGETS_H

#include "core/import/gltf/reader.h"

typedef enum {
    ANIMA_GLTF_TO_NOTHING,
    ANIMA_GLTF_TO_RENDERER, /* such as a colour; it only sets the clip's duration */
    ANIMA_GLTF_TO_JOINT,
    ANIMA_GLTF_TO_WEIGHTS,
    ANIMA_GLTF_TO_EXTRAS,
} anima_gltf_target_kind;

typedef struct {
    anima_gltf_target_kind kind;
    uint32_t node;
    const char *property;  /* of that node, as the file spells it; NULL if no node is named */
    anima_track_path path; /* of a joint */
    uint32_t weight;       /* the one morph target that it moves, or ANIMA_GLTF_NONE for all */
    const char *channel;   /* the user channel's name, which the model owns */
    bool boolean;
} anima_gltf_target;

/* Call this before anima_gltf_read_target. It finds the short names that several user channels
 * share. */
anima_status anima_gltf_survey_targets(anima_gltf *gltf, const cJSON *animations);

/* Finds a channel's target without changing or warning of anything. A user channel comes out as
 * ANIMA_GLTF_TO_RENDERER. */
anima_status anima_gltf_parse_target(const anima_gltf *gltf, const cJSON *channel,
                                     anima_gltf_target *target, anima_error *err);

/* As anima_gltf_parse_target, but also names a user channel, and warns of an unknown path. */
anima_status anima_gltf_read_target(anima_gltf *gltf, const cJSON *channel,
                                    anima_gltf_target *target);

/* Gives the shapes whose weights the target keys, and returns how many: 0 if it keys none. */
uint32_t anima_gltf_keyed_shapes(const anima_gltf *gltf, const anima_gltf_target *target,
                                 struct anima_gltf_shape **shapes);

#endif
