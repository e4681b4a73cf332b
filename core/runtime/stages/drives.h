/* Drives: live values that a source, such as a tracker, holds over the motions. They never reach
 * the store. A pin is a drive that is applied last, and so outranks the other stages. */
#ifndef ANIMA_RUNTIME_DRIVES_H
#define ANIMA_RUNTIME_DRIVES_H

#include "core/runtime/types.h"

/* The fade of one held value. Each fades by itself, so a source may add and release values as it
 * runs. */
typedef struct {
    float presence; /* from 0 to 1, linear in time */
    float pace;     /* how far `presence` moves in a tick */
    bool released;
} anima_hold;

typedef struct {
    uint32_t slot;
    float target, smoothed;
    anima_hold hold;
} anima_held_value;

/* A local transform. `paths` has the bit 1 << anima_track_path for each part that it gives. */
typedef struct {
    uint32_t joint, paths;
    anima_transform transform;
} anima_joint_value;

typedef struct {
    anima_joint_value target;
    anima_transform smoothed;
    anima_hold hold;
} anima_held_joint;

/* The parts of a shift. The offsets are added to the avatar's place, and the zoom multiplies its
 * scale. */
enum { ANIMA_OFFSET_X, ANIMA_OFFSET_Y, ANIMA_ZOOM, ANIMA_SHIFT_WIDTH };

typedef struct {
    bool present; /* held, or fading out */
    float target[ANIMA_SHIFT_WIDTH], smoothed[ANIMA_SHIFT_WIDTH];
    anima_hold hold;
} anima_held_shift;

typedef struct {
    anima_blend_mode blend;
    float weight;     /* 0 to 1 */
    bool pin;         /* outranks every other stage */
    double smoothing; /* seconds to close 63% of a gap; 0 for none */
    double ttl;       /* seconds without an update after which it is released; 0 for never */
    double fade;      /* seconds */
    uint64_t owner;   /* the host's own, such as a connection; 0 for none */
} anima_drive_settings;

#define ANIMA_DEFAULT_DRIVE                                                                        \
    ((anima_drive_settings){.blend = ANIMA_OVERWRITE, .weight = 1, .fade = 0.25})

/* One source's drive. A drive that holds nothing has faded out, and a later command will free
 * it. */
typedef struct {
    char *source;
    anima_drive_settings settings;
    float follow; /* the share of a gap that one tick closes */
    anima_tick updated;
    ANIMA_LIST(anima_held_value) values;
    ANIMA_LIST(anima_held_joint) joints;
    anima_held_shift shift;
} anima_drive;

static inline bool anima_drive_is_empty(const anima_drive *drive)
{
    return drive->values.count + drive->joints.count == 0 && !drive->shift.present;
}

/* Oldest first. Later drives write over earlier drives. */
typedef ANIMA_LIST(anima_drive) anima_drives;

typedef struct {
    const char *source;
    anima_drive_settings settings;
    const anima_value *values;
    const anima_joint_value *joints; /* rotations of unit length */
    uint32_t value_count, joint_count;
    const float *offset, *zoom; /* two numbers, and one; each may be NULL */
} anima_drive_update;

/* Starts or updates a drive. Whatever the drive held, and this update does not name, stays held. */
anima_status anima_drive_set(anima_avatar *avatar, const anima_drive_update *update,
                             anima_error *err);

/* NULL unless the source holds something that it has not released. */
const anima_drive *anima_drive_find(const anima_avatar *avatar, const char *source);

/* Fades out the slots in `only`, or all that is held if `only` is NULL. It applies to one source,
 * or to every source if `source` is NULL. `fade` may be ANIMA_UNSET. Returns whether anything was
 * held. */
bool anima_drive_release(anima_avatar *avatar, const char *source, const anima_slots *only,
                         double fade);

#endif
