/* Which joint is which bone of a humanoid, and how an importer came to think so. */
#ifndef ANIMA_MODEL_BONE_MAP_H
#define ANIMA_MODEL_BONE_MAP_H

#include "core/model/humanoid.h"
#include "core/model/rig.h"

/* Each bone's joint, or -1. No joint is two bones. */
typedef struct {
    int32_t joints[ANIMA_BONE_COUNT];
} anima_bone_map;

anima_bone_map anima_bone_map_empty(void);

/* The bone that a joint is, or ANIMA_NO_BONE. */
int anima_bone_map_find(const anima_bone_map *map, int32_t joint);

/* The joint of the nearest bone above this one that the map has, or -1. */
int32_t anima_bone_map_above(const anima_bone_map *map, int bone);

/* Whether a humanoid must have this bone, by the rules of VRM 1.0. */
bool anima_bone_is_required(int bone);

/* The first required bone that the map lacks, or ANIMA_NO_BONE. */
int anima_bone_map_first_missing(const anima_bone_map *map);

typedef enum {
    ANIMA_BONE_GUESSED,
    ANIMA_BONE_FROM_VRM,
    ANIMA_BONE_FROM_SIDE_FILE
} anima_bone_source;

typedef enum {
    ANIMA_IS_HUMANOID,
    ANIMA_LACKS_BONES,
    ANIMA_IS_QUADRUPED,
    ANIMA_DECLARED_NO_HUMANOID, /* by its side file */
} anima_humanoid_verdict;

/* For telling the user. The rig's joints have the map's bones only if it is a humanoid. */
typedef struct {
    anima_humanoid_verdict verdict;
    anima_bone_map map;
    anima_bone_source sources[ANIMA_BONE_COUNT];
} anima_bone_report;

#endif
