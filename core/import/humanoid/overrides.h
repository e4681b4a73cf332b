/* The `humanoid` member of a side file. */
#ifndef ANIMA_IMPORT_HUMANOID_OVERRIDES_H
#define ANIMA_IMPORT_HUMANOID_OVERRIDES_H

#include "core/import/side_file.h"

typedef struct {
    bool is_no_humanoid;
    bool names_a_joint;
    bool is_given[ANIMA_BONE_COUNT]; /* a bone that is given with no joint is removed */
    anima_bone_map map;
} anima_bone_overrides;

/* The model's joints must have their names, and no bones yet. A wrong entry is skipped with a
 * warning. */
anima_status anima_bone_overrides_read(const anima_side_file *side,
                                       anima_bone_overrides *overrides);

/* Puts the overrides in the report. Its other bones give way where they disagree. */
void anima_bone_overrides_apply(const anima_bone_overrides *overrides, const anima_rig *rig,
                                anima_bone_report *report);

#endif
