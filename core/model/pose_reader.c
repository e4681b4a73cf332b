/* Samples a clip on its own rig, and brings the bones into neutral space. */
#include "core/model/pose_reader.h"

#include <string.h>

/* The first stands for model space, and is the parent of every root. */
typedef struct anima_read_joint {
    const anima_joint *joint;
    int32_t parent;
    int bone;
    bool placed;    /* its position is needed */
    bool flips;     /* its scale is negative on some axis */
    anima_rot flip; /* what that does to the axes of the rotations below it */

    int32_t driver; /* the nearest joint at or above it with a track, or 0 */
    anima_track_cursor *cursors[ANIMA_JOINT_PATHS]; /* NULL where it does not change */
    anima_transform local;
    anima_rot rotation; /* this and the matrix are in neutral space */
    anima_affine matrix;
} read_joint;

enum { UNUSED, TURNED, PLACED };

/* Leaves in `places` how much of each joint is needed. Returns how many joints are. */
static uint32_t mark_joints(const anima_rig *rig, int32_t *places)
{
    uint32_t count = 0;
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++) {
        int need = anima_bone_is_finger(bone) ? TURNED : PLACED;
        for (int32_t joint = rig->t_pose->bones[bone].joint; joint >= 0 && places[joint] < need;
             joint = rig->joints[joint].parent) {
            count += places[joint] == UNUSED;
            places[joint] = need;
        }
    }
    return count;
}

static void add_joint(anima_pose_reader *reader, uint32_t index)
{
    const anima_joint *joint = &reader->rig->joints[index];
    const float *scale = joint->rest.s;
    anima_affine signs = anima_affine_signs(scale);
    reader->joints[reader->joint_count] =
        (read_joint){.joint = joint,
                     .parent = joint->parent < 0 ? 0 : reader->places[joint->parent],
                     .bone = anima_bone_find(joint->bone),
                     .placed = reader->places[index] == PLACED,
                     .flips = scale[0] < 0 || scale[1] < 0 || scale[2] < 0,
                     .flip = anima_affine_rotation(&signs),
                     .local = *anima_t_pose_local(reader->rig->t_pose, joint)};
    reader->places[index] = (int32_t)reader->joint_count++;
}

bool anima_pose_reader_init(anima_pose_reader *reader, const anima_rig *rig, anima_arena *arena)
{
    *reader = (anima_pose_reader){rig, .places = ANIMA_NEW(arena, int32_t, rig->joint_count)};
    if (!reader->places)
        return false;
    size_t count = 1 + mark_joints(rig, reader->places);
    reader->joints = ANIMA_NEW(arena, read_joint, count);
    reader->cursors = ANIMA_NEW(arena, anima_track_cursor, ANIMA_JOINT_PATHS * count);
    if (!reader->joints || !reader->cursors)
        return false;
    const anima_affine *axes = &rig->t_pose->axes;
    reader->joints[reader->joint_count++] =
        (read_joint){.rotation = anima_affine_rotation(axes), .matrix = *axes};
    for (uint32_t joint = 0; joint < rig->joint_count; joint++)
        if (reader->places[joint] == UNUSED)
            reader->places[joint] = -1;
        else
            add_joint(reader, joint);

    anima_bone_pose t_pose = {0};
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        reader->from_t_pose[bone] = ANIMA_NO_ROT;
    anima_pose_reader_read(reader, 0, &t_pose);
    for (int bone = 0; bone < ANIMA_BONE_COUNT; bone++)
        reader->from_t_pose[bone] = anima_rot_inverse(t_pose.rotations[bone]);
    return true;
}

static float *part_of(anima_transform *transform, anima_track_path path)
{
    return path == ANIMA_TRANSLATION ? transform->t
           : path == ANIMA_ROTATION  ? transform->r
                                     : transform->s;
}

static void add_track(anima_pose_reader *reader, const anima_track *track, int32_t place,
                      uint32_t most_keys)
{
    read_joint *joint = &reader->joints[place];
    joint->driver = place;
    if (track->path != ANIMA_ROTATION && !joint->placed)
        return;
    if (track->key_count <= most_keys && anima_track_is_constant(track)) {
        anima_track_sample(track, 0, part_of(&joint->local, track->path));
        return;
    }
    joint->cursors[track->path] = &reader->cursors[reader->cursor_count++];
    *joint->cursors[track->path] = (anima_track_cursor){track};
}

void anima_pose_reader_start(anima_pose_reader *reader, const anima_rig_binding *clip,
                             uint32_t most_keys)
{
    read_joint *joints = reader->joints;
    reader->cursor_count = 0;
    for (uint32_t i = 1; i < reader->joint_count; i++) {
        joints[i].local = joints[i].joint->rest;
        joints[i].driver = 0;
        memset(joints[i].cursors, 0, sizeof joints[i].cursors);
    }
    for (uint32_t i = 0; i < clip->track_count; i++) {
        int32_t place = reader->places[clip->tracks[i].joint];
        if (place >= 0)
            add_track(reader, &clip->tracks[i].track, place, most_keys);
    }
    for (uint32_t i = 1; i < reader->joint_count; i++)
        if (joints[i].driver == 0)
            joints[i].driver = joints[joints[i].parent].driver;
}

static int32_t driver_of(const anima_pose_reader *reader, int bone)
{
    if (bone == ANIMA_NO_BONE)
        return 0;
    return reader->joints[reader->places[reader->rig->t_pose->bones[bone].joint]].driver;
}

bool anima_pose_reader_moves(const anima_pose_reader *reader, int bone, int other)
{
    return driver_of(reader, bone) != driver_of(reader, other);
}

void anima_pose_reader_read(anima_pose_reader *reader, double time, anima_bone_pose *pose)
{
    for (uint32_t i = 1; i < reader->joint_count; i++) {
        read_joint *joint = &reader->joints[i];
        const read_joint *parent = &reader->joints[joint->parent];
        for (anima_track_path path = 0; path <= ANIMA_SCALE; path++)
            if (joint->cursors[path])
                anima_cursor_sample(joint->cursors[path], time, part_of(&joint->local, path));
        joint->rotation = anima_rot_mul(parent->rotation, anima_rot_of(joint->local.r));
        if (joint->flips)
            joint->rotation = anima_rot_mul(joint->rotation, joint->flip);
        if (joint->placed)
            anima_affine_extend(&parent->matrix, &joint->local, &joint->matrix);
        if (joint->bone == ANIMA_NO_BONE)
            continue;
        pose->rotations[joint->bone] =
            anima_rot_mul(joint->rotation, reader->from_t_pose[joint->bone]);
        if (joint->placed)
            pose->positions[joint->bone] = anima_affine_column(&joint->matrix, 3);
    }
}

void anima_pose_reader_rest(anima_pose_reader *reader, anima_bone_pose *pose)
{
    anima_pose_reader_start(reader, &(anima_rig_binding){0}, 0);
    anima_pose_reader_read(reader, 0, pose);
}
