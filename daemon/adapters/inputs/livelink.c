/* Live Link Face in ARKit mode: a version, two names, a frame time, and 61 big-endian floats. */
#include "core/base/bytes.h"
#include "daemon/adapters/inputs/decoders.h"

#include "core/base/maths.h"

#define MAX_RADIANS 100.0F
enum { VERSION = 6, MAX_NAME_BYTES = 512, TIME_BYTES = 16 };

/* After the shapes come yaw, pitch and roll for each of these. */
enum { HEAD = ANIMA_SHAPE_COUNT, LEFT_EYE = HEAD + 3, RIGHT_EYE = HEAD + 6, VALUES = HEAD + 9 };

static bool skip_name(const uint8_t *bytes, size_t size, size_t *at)
{
    if (size - *at < 4)
        return false;
    uint32_t length = (uint32_t)anima_big_endian(bytes + *at, 4);
    *at += 4 + (size_t)length;
    return length <= MAX_NAME_BYTES && *at <= size;
}

static void read_time(const uint8_t *at, anima_sample *sample)
{
    double frame = (int32_t)anima_big_endian(at, 4),
           part = anima_float_from((uint32_t)anima_big_endian(at + 4, 4));
    double frames = (uint32_t)anima_big_endian(at + 8, 4),
           seconds = (uint32_t)anima_big_endian(at + 12, 4);
    sample->timed = frames > 0;
    if (sample->timed)
        sample->time = (frame + (part >= 0 && part < 1 ? part : 0)) * seconds / frames;
}

static bool read_values(const uint8_t *at, anima_signals *face)
{
    float values[VALUES];
    for (int i = 0; i < VALUES; i++, at += 4) {
        values[i] = anima_float_from((uint32_t)anima_big_endian(at, 4));
        if (!isfinite(values[i]) || (i >= HEAD && fabsf(values[i]) > MAX_RADIANS))
            return false;
        if (i < HEAD)
            anima_signals_set(face, (anima_signal)i, anima_clamp(values[i], 0, 1));
        else
            values[i] *= (float)(180 / ANIMA_PI);
    }
    anima_set_head_angles(face, values[HEAD], values[HEAD + 1], values[HEAD + 2]);
    /* Unlike the head's, the eyes' angles grow to the right and downward. */
    anima_set_eye_angles(face, true, -values[LEFT_EYE], -values[LEFT_EYE + 1]);
    anima_set_eye_angles(face, false, -values[RIGHT_EYE], -values[RIGHT_EYE + 1]);
    return true;
}

bool anima_decode_livelink(const uint8_t *bytes, size_t size, anima_sample *sample)
{
    size_t at = 1;
    if (size == 0 || bytes[0] != VERSION)
        return false;
    for (int name = 0; name < 2; name++) /* the device's, then the subject's */
        if (!skip_name(bytes, size, &at))
            return false;
    if (size - at >= TIME_BYTES)
        read_time(bytes + at, sample);
    /* Without a face, the app ends the packet before its values. */
    if (size - at <= TIME_BYTES + 1) {
        sample->face_status = ANIMA_FACE_LOST;
        return true;
    }
    at += TIME_BYTES;
    sample->face_status = ANIMA_FACE_FOUND;
    return bytes[at] == VALUES && size - at - 1 == VALUES * sizeof(float) &&
           read_values(bytes + at + 1, &sample->mocap.face);
}
