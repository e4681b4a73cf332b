/* OpenSeeFace: one fixed record for each face that the camera sees. */
#include "core/base/bytes.h"
#include "daemon/adapters/inputs/decoders.h"

#include "core/base/maths.h"

/* Where each part of a record starts. */
enum {
    TIME = 0,
    FACE_ID = 8,
    CAMERA = 12,
    RIGHT_EYE_OPEN = 20,
    LEFT_EYE_OPEN = 24,
    FITTED = 28,
    FIT_ERROR = 29,
    EULER = 49,
    TRANSLATION = 61,
    POINTS = 889,
    FEATURES = 1729,
    RECORD_BYTES = 1785,
};

/* Among the 3D points. Each eyeball's centre comes two after its pupil. */
enum { RIGHT_PUPIL = 66, LEFT_PUPIL = 67 };

/* Among the features, which run from -1 to 1 about the person's own median. */
enum { LEFT_BROW = 3, RIGHT_BROW = 6, LEFT_CORNER = 8, RIGHT_CORNER = 10, OPEN = 12, WIDE = 13 };

static float float_at(const uint8_t *record, int start, int index)
{
    return anima_float_from(
        (uint32_t)anima_little_endian(record + start + (ptrdiff_t)index * 4, 4));
}

static bool are_finite(const uint8_t *record, int start, int end)
{
    for (; start < end; start += 4)
        if (!isfinite(float_at(record, start, 0)))
            return false;
    return true;
}

static void give(anima_signals *face, anima_signal weight, float value)
{
    anima_signals_set(face, weight, anima_clamp(value, 0, 1));
}

static void read_features(const uint8_t *record, anima_signals *face)
{
    static const struct {
        int feature;
        anima_signal above, below;
    } features[] = {
        {LEFT_BROW, ANIMA_SIGNAL_browOuterUpLeft, ANIMA_SIGNAL_browDownLeft},
        {RIGHT_BROW, ANIMA_SIGNAL_browOuterUpRight, ANIMA_SIGNAL_browDownRight},
        {LEFT_CORNER, ANIMA_SIGNAL_mouthSmileLeft, ANIMA_SIGNAL_mouthFrownLeft},
        {RIGHT_CORNER, ANIMA_SIGNAL_mouthSmileRight, ANIMA_SIGNAL_mouthFrownRight},
    };
    for (size_t i = 0; i < ANIMA_COUNT(features); i++) {
        give(face, features[i].above, float_at(record, FEATURES, features[i].feature));
        give(face, features[i].below, -float_at(record, FEATURES, features[i].feature));
    }
    give(face, ANIMA_SIGNAL_jawOpen, float_at(record, FEATURES, OPEN));
    give(face, ANIMA_SIGNAL_mouthPucker, -float_at(record, FEATURES, WIDE));
    give(face, ANIMA_SIGNAL_eyeBlinkLeft, 1 - float_at(record, LEFT_EYE_OPEN, 0));
    give(face, ANIMA_SIGNAL_eyeBlinkRight, 1 - float_at(record, RIGHT_EYE_OPEN, 0));
}

/* The points' X runs to the person's right, and their Y downward. */
static void read_gaze(const uint8_t *record, int pupil, anima_signals *face)
{
    double line[3];
    for (int axis = 0; axis < 3; axis++)
        line[axis] = (double)float_at(record, POINTS, pupil * 3 + axis) -
                     float_at(record, POINTS, (pupil + 2) * 3 + axis);
    double depth = fabs(line[2]), degrees = 180 / ANIMA_PI;
    anima_set_eye_angles(face, pupil == LEFT_PUPIL, (float)(-atan2(line[0], depth) * degrees),
                         (float)(-atan2(line[1], depth) * degrees));
}

/* A face that looks straight ahead is at (180, 0, 90). The first angle falls as it looks up, and
 * the last as it leans left. The translation runs upward, to the right and toward the camera. */
static void read_head(const uint8_t *record, anima_signals *face)
{
    anima_set_head_angles(face, float_at(record, EULER, 1), 180 - float_at(record, EULER, 0),
                          90 - float_at(record, EULER, 2));
    anima_set_head_position(face, -float_at(record, TRANSLATION, 1),
                            float_at(record, TRANSLATION, 0), -float_at(record, TRANSLATION, 2));
    read_gaze(record, LEFT_PUPIL, face);
    read_gaze(record, RIGHT_PUPIL, face);
}

/* Of several faces, it follows the one with the lowest id. */
bool anima_decode_openseeface(const uint8_t *bytes, size_t size, anima_sample *sample)
{
    if (size == 0 || size % RECORD_BYTES != 0)
        return false;
    const uint8_t *record = bytes;
    for (const uint8_t *other = bytes; other < bytes + size; other += RECORD_BYTES)
        if (anima_little_endian(other + FACE_ID, 4) < anima_little_endian(record + FACE_ID, 4))
            record = other;
    uint64_t time = anima_little_endian(record + TIME, 8);
    memcpy(&sample->time, &time, sizeof time);
    if (!isfinite(sample->time) || !are_finite(record, CAMERA, FITTED) ||
        !are_finite(record, FIT_ERROR, RECORD_BYTES))
        return false;
    sample->timed = true;
    sample->face_status = ANIMA_FACE_FOUND;
    read_features(record, &sample->mocap.face);
    if (record[FITTED])
        read_head(record, &sample->mocap.face);
    return true;
}
