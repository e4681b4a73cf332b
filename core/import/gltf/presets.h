/* The preset expressions of VRM. */
#ifndef ANIMA_IMPORT_GLTF_PRESETS_H
#define ANIMA_IMPORT_GLTF_PRESETS_H

#include "core/model/face.h"

/* The VRM 1.0 name for a VRM 0.x presetName, or NULL if that is no preset. */
const char *anima_preset_from_vrm0(const char *name);

/* The VRM 1.0 name of the preset that has this name in either version, in any case, or NULL. */
const char *anima_preset_named(const char *name);

/* The kind of the preset with exactly this VRM 1.0 name. Any other name gives ANIMA_FACE_OTHER. */
anima_face_kind anima_preset_kind(const char *name);

#endif
