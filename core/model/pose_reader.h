/* Plays a clip on the humanoid that it was made for, and reads the pose of the bones. */
#ifndef ANIMA_MODEL_POSE_READER_H
#define ANIMA_MODEL_POSE_READER_H

#include "core/model/key_times.h"
#include "core/model/spatial.h"
#include "core/model/t_pose.h"

/* A humanoid's pose in neutral space. Unlike a turn, a rotation here is not relative to the parent:
 * it is all that the bone has turned from the T-pose. */
typedef struct {
    anima_rot rotations[ANIMA_BONE_COUNT];
    anima_vec positions[ANIMA_BONE_COUNT]; /* a reader gives none for the fingers */
} anima_bone_pose;

typedef struct {
    const anima_rig *rig;
    struct anima_read_joint *joints; /* those that are bones or carry one, parents first */
    int32_t *places;                 /* for each joint of the rig, its place among those, or -1 */
    uint32_t joint_count;
    anima_rot from_t_pose[ANIMA_BONE_COUNT];
    anima_track_cursor *cursors; /* the clip's tracks that change */
    uint32_t cursor_count;
} anima_pose_reader;

/* The rig must have a T-pose. The reader lives in `arena`. False when memory runs out. */
bool anima_pose_reader_init(anima_pose_reader *reader, const anima_rig *rig, anima_arena *arena);

/* Starts on a clip. A track of up to `most_keys` keys is checked for never changing. */
void anima_pose_reader_start(anima_pose_reader *reader, const anima_rig_binding *clip,
                             uint32_t most_keys);

/* Whether the clip has a track that acts on one bone and not on the other, which may be
 * ANIMA_NO_BONE. */
bool anima_pose_reader_moves(const anima_pose_reader *reader, int bone, int other);

/* Times must never go back. */
void anima_pose_reader_read(anima_pose_reader *reader, double time, anima_bone_pose *pose);

/* The rig at rest. It ends the clip. */
void anima_pose_reader_rest(anima_pose_reader *reader, anima_bone_pose *pose);

#endif
