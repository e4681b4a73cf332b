/* Guesses which joints of a rig are a humanoid's bones, from their names and hierarchy. */
#ifndef ANIMA_IMPORT_HUMANOID_GUESS_H
#define ANIMA_IMPORT_HUMANOID_GUESS_H

#include "core/model/bone_map.h"
#include "core/model/rig.h"

/* What the file says about a joint. */
typedef struct {
    const char *name; /* its node's, which need not be unique */
    bool is_skin_joint, holds_mesh;
} anima_joint_clues;

/* Finds as many bones of one character as it can, which may be too few for a humanoid. `clues` has
 * an item for each joint. The joints in `known` count as if they were named for their bones. */
anima_status anima_guess_bones(const anima_rig *rig, const anima_joint_clues *clues,
                               const anima_bone_map *known, anima_arena *scratch,
                               anima_bone_map *map, anima_error *err);

/* Whether the rig stands as a four-legged animal does: in its bind pose if that has been read, or
 * else at rest. The map must have the required bones. */
bool anima_stands_on_all_fours(const anima_rig *rig, const anima_bone_map *map);

#endif
