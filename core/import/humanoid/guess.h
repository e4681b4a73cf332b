/* Guesses which joints of a rig are a humanoid's bones, from their names and hierarchy. */
#ifndef ANIMA_IMPORT_HUMANOID_GUESS_H
#define ANIMA_IMPORT_HUMANOID_GUESS_H

#include "core/model/humanoid.h"
#include "core/model/rig.h"

/* What the file says about a joint. */
typedef struct {
    const char *name; /* its node's, which need not be unique */
    bool is_skin_joint, holds_mesh;
} anima_joint_clues;

/* Each bone's joint, or -1. */
typedef struct {
    int32_t joints[ANIMA_BONE_COUNT];
} anima_bone_map;

anima_bone_map anima_bone_map_empty(void);

/* Finds as many bones of one character as it can, which may be too few for a humanoid. `clues` has
 * an item for each joint. The joints in `known` count as if they were named for their bones. */
anima_status anima_guess_bones(const anima_rig *rig, const anima_joint_clues *clues,
                               const anima_bone_map *known, anima_arena *scratch,
                               anima_bone_map *map, anima_error *err);

/* Whether a humanoid must have this bone, by the rules of VRM 1.0. */
bool anima_bone_is_required(int bone);

int anima_bone_map_count_missing(const anima_bone_map *map); /* of the required bones */

/* Whether the rig rests as a four-legged animal does. The map must have the required bones. */
bool anima_stands_on_all_fours(const anima_rig *rig, const anima_bone_map *map);

#endif
