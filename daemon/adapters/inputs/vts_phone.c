/* The VTube Studio phone app: one JSON object for each frame. */
#include "daemon/adapters/inputs/decoders.h"

#include "protocol/json_in.h"

#include <string.h>

enum { MAX_NESTING = 8, STREAM_SECONDS = 5, MAX_BUTTON = 1000 };

void anima_greet_vts_phone(unsigned port, anima_out *out)
{
    anima_out_format(out,
                     "{\"messageType\":\"iOSTrackingDataRequest\",\"time\":%d,"
                     "\"sendForSeconds\":%d,\"sentBy\":\"Anima\",\"ports\":[%u]}",
                     STREAM_SECONDS, STREAM_SECONDS, port);
}

static inline const cJSON *member(const cJSON *object, const char *key)
{
    const cJSON *found = object->type == cJSON_Object ? object->child : NULL;
    while (found && (found->string[0] != key[0] || strcmp(found->string, key) != 0))
        found = found->next;
    return found && found->type != cJSON_NULL ? found : NULL;
}

static inline bool read_number(const cJSON *object, const char *key, float *number)
{
    const cJSON *found = member(object, key);
    if (!found || found->type != cJSON_Number || !(fabs(found->valuedouble) <= ANIMA_MAX_VALUE))
        return false;
    *number = (float)found->valuedouble;
    return true;
}

static bool read_weights(const cJSON *list, anima_mocap_frame *mocap)
{
    if (list && !cJSON_IsArray(list))
        return false;
    for (const cJSON *item = list ? list->child : NULL; item; item = item->next) {
        const char *name = cJSON_GetStringValue(member(item, "k"));
        float value;
        if (!name || !read_number(item, "v", &value))
            return false;
        anima_mocap_frame_set_weight(mocap, name, value);
    }
    return true;
}

/* The head's angles run to the left, downward and leaning right, and its position to the right,
 * upward and away. An eye's angles run downward, then to the left. */
static bool read_poses(const cJSON *frame, anima_signals *face)
{
    enum { ROTATION, POSITION, LEFT_EYE, RIGHT_EYE };
    static const char *const keys[] = {"Rotation", "Position", "EyeLeft", "EyeRight"};
    for (int part = ROTATION; part <= RIGHT_EYE; part++) {
        const cJSON *vector = member(frame, keys[part]);
        float x, y, z;
        if (!vector)
            continue;
        if (!read_number(vector, "x", &x) || !read_number(vector, "y", &y) ||
            !read_number(vector, "z", &z))
            return false;
        if (part == ROTATION)
            anima_set_head_angles(face, x, -y, -z);
        else if (part == POSITION)
            anima_set_head_position(face, -x, y, z);
        else
            anima_set_eye_angles(face, part == LEFT_EYE, y, -x);
    }
    return true;
}

static bool read_frame(const cJSON *frame, anima_sample *sample)
{
    const cJSON *found = member(frame, "FaceFound"), *time = member(frame, "Timestamp");
    float button = 0;
    if (!cJSON_IsBool(found) || (time && !isfinite(cJSON_GetNumberValue(time))) ||
        (member(frame, "Hotkey") && !read_number(frame, "Hotkey", &button)))
        return false;
    sample->face_status = cJSON_IsTrue(found) ? ANIMA_FACE_FOUND : ANIMA_FACE_LOST;
    sample->timed = time != NULL;
    sample->time = time ? time->valuedouble / 1000 : 0;
    sample->button = button >= 1 && button <= MAX_BUTTON ? (int)button : 0;
    return read_weights(member(frame, "BlendShapes"), &sample->mocap) &&
           read_poses(frame, &sample->mocap.face);
}

bool anima_decode_vts_phone(const uint8_t *bytes, size_t size, anima_sample *sample)
{
    anima_arena arena = {0};
    anima_error err;
    const cJSON *frame;
    bool good =
        size <= ANIMA_MAX_PHONE_BYTES &&
        anima_read_json((const char *)bytes, size, MAX_NESTING, &arena, &frame, &err) == ANIMA_OK &&
        read_frame(frame, sample);
    anima_arena_free(&arena);
    return good;
}
