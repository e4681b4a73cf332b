/* Fills and merges mocap frames. */
#include "daemon/adapters/tracking/mocap_frame.h"

#include "core/base/maths.h"

#include <string.h>
#define MAX_POSITION 1000.0F

void anima_mocap_frame_clear(anima_mocap_frame *mocap)
{
    memset(mocap, 0, offsetof(anima_mocap_frame, customs));
}

void anima_sample_clear(anima_sample *sample)
{
    memset(sample, 0, offsetof(anima_sample, mocap));
    anima_mocap_frame_clear(&sample->mocap);
}

static void give_custom(anima_mocap_frame *mocap, const char *name, float value)
{
    size_t size = strlen(name) + 1;
    uint32_t i = 0;
    while (i < mocap->custom_count && strcmp(mocap->customs[i].name, name) != 0)
        i++;
    if (i == ANIMA_MAX_CUSTOM_WEIGHTS || size > ANIMA_CUSTOM_NAME_BYTES)
        return;
    mocap->custom_count += i == mocap->custom_count;
    memcpy(mocap->customs[i].name, name, size);
    mocap->customs[i].value = value;
}

void anima_mocap_frame_set_weight(anima_mocap_frame *mocap, const char *name, float value)
{
    anima_signal weight = anima_weight_find(name);
    if (weight == ANIMA_NO_SIGNAL)
        give_custom(mocap, name, anima_clamp(value, 0, 1));
    else
        anima_signals_set(&mocap->face, weight, anima_clamp(value, 0, 1));
}

void anima_set_head_angles(anima_signals *face, float left, float up, float lean)
{
    anima_signals_set(face, ANIMA_SIGNAL_FaceAngleX, remainderf(left, 360));
    anima_signals_set(face, ANIMA_SIGNAL_FaceAngleY, remainderf(up, 360));
    anima_signals_set(face, ANIMA_SIGNAL_FaceAngleZ, remainderf(lean, 360));
}

void anima_set_head_position(anima_signals *face, float x, float y, float z)
{
    anima_signals_set(face, ANIMA_SIGNAL_FacePositionX,
                      anima_clamp(x, -MAX_POSITION, MAX_POSITION));
    anima_signals_set(face, ANIMA_SIGNAL_FacePositionY,
                      anima_clamp(y, -MAX_POSITION, MAX_POSITION));
    anima_signals_set(face, ANIMA_SIGNAL_FacePositionZ,
                      anima_clamp(z, -MAX_POSITION, MAX_POSITION));
}

void anima_set_eye_angles(anima_signals *face, bool left_eye, float left, float up)
{
    int first = left_eye ? ANIMA_SIGNAL_eyeLookDownLeft : ANIMA_SIGNAL_eyeLookDownRight;
    float out = left_eye ? left : -left;
    const float degrees[] = {-up, -out, out, up}; /* down, in, out and up, as the shapes stand */
    for (int i = 0; i < 4; i++)
        if (face->values[first + i] != 0)
            return;
    for (int i = 0; i < 4; i++)
        anima_signals_set(face, (anima_signal)(first + i),
                          anima_clamp(degrees[i] / ANIMA_FULL_EYE_DEGREES, 0, 1));
}

void anima_mocap_frame_merge_face(anima_mocap_frame *to, const anima_mocap_frame *from)
{
    for (int signal = 0; signal < ANIMA_SIGNAL_COUNT; signal++)
        if (from->face.given[signal])
            anima_signals_set(&to->face, (anima_signal)signal, from->face.values[signal]);
    for (uint32_t i = 0; i < from->custom_count; i++)
        give_custom(to, from->customs[i].name, from->customs[i].value);
}

void anima_mocap_frame_merge_body(anima_mocap_frame *to, const anima_mocap_frame *from)
{
    for (int bone = 0; from->body.given >> bone; bone++) {
        if (!anima_body_has(&from->body, bone))
            continue;
        anima_body_set(&to->body, bone, from->body.turns[bone]);
        to->body.offsets[bone] = from->body.offsets[bone];
    }
    if (anima_body_has(&from->body, ANIMA_HIPS))
        memcpy(to->body.hips, from->body.hips, sizeof to->body.hips);
}

void anima_mocap_frame_reverse_head(anima_mocap_frame *mocap, const bool reversed[3])
{
    for (int axis = 0; axis < 3; axis++) {
        if (!reversed[axis])
            continue;
        mocap->face.values[ANIMA_SIGNAL_FaceAngleX + axis] *= -1;
        mocap->face.values[ANIMA_SIGNAL_BodyAngleX + axis] *= -1;
        for (int bone = ANIMA_NECK; bone <= ANIMA_HEAD; bone++) {
            if (!anima_body_has(&mocap->body, bone))
                continue;
            float angles[3], *turn = mocap->body.turns[bone];
            anima_turn_to_angles(turn, angles);
            angles[axis] *= -1;
            anima_turn_from_angles(angles, turn);
        }
    }
}
