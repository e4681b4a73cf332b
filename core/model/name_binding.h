/* Whether one humanoid's clips are bound to another by name, and how well they then fit it. */
#ifndef ANIMA_MODEL_NAME_BINDING_H
#define ANIMA_MODEL_NAME_BINDING_H

#include "core/model/rig.h"

/* How the rig that a clip was made for differs from the one that it is bound to by name. */
typedef enum {
    ANIMA_NO_MISMATCH,
    ANIMA_ONLY_SOURCE_IS_HUMANOID,
    ANIMA_ONLY_TARGET_IS_HUMANOID,
    ANIMA_OTHER_SIZE,
    ANIMA_OTHER_AXES,
    ANIMA_OTHER_REST,
} anima_mismatch;

/* Whether `target` has the names that the clips of `source` need. Both must have T-poses. */
bool anima_binds_by_name(const anima_rig *source, const anima_rig *target);

/* The first difference that is large enough to show. The rigs may be of any kind. */
anima_mismatch anima_find_mismatch(const anima_rig *source, const anima_rig *target);

#endif
