/* iFacialMocap: a line of text, as in jawOpen-12|eyeBlink_L-7|=head#1,2,3,0,0,0|leftEye#0,0,0| */
#include "daemon/adapters/inputs/decoders.h"

#include "core/base/maths.h"

#include <stdlib.h>
#include <string.h>

#define CENTIMETRES 100.0F

void anima_greet_ifacialmocap(unsigned port, anima_out *out)
{
    (void)port;
    anima_out_format(out, "iFacialMocap_sahuasouryya9218sauhuiayeta91555dy3719");
}

/* As strtof, but quick for the small whole numbers that weights are. */
static float read_float(const char *text, char **end)
{
    enum { EXACT_DIGITS = 7 };
    int digits = 0, whole = 0;
    for (; digits < EXACT_DIGITS && text[digits] >= '0' && text[digits] <= '9'; digits++)
        whole = 10 * whole + (text[digits] - '0');
    *end = (char *)text + digits;
    return **end == '\0' || **end == ',' ? (float)whole : strtof(text, end);
}

/* Returns how many there are, or 0 unless it is a list of finite numbers. */
static int read_numbers(const char *text, float *numbers, int most)
{
    for (int count = 0; count < most;) {
        char *end;
        numbers[count] = read_float(text, &end);
        if (end == text || !isfinite(numbers[count++]) || (*end && *end != ','))
            return 0;
        if (!*end || count == most)
            return count;
        text = end + 1;
    }
    return 0;
}

typedef struct {
    anima_sample *sample;
    float eyes[2][3]; /* right, then left */
    bool has_eye[2], understood;
} phone_frame;

/* Angles are degrees downward, to the left, and leaning right. The head's position is in metres to
 * the right, upward, and toward the phone. */
static bool read_pose(const char *name, const char *text, phone_frame *into)
{
    bool left = strcmp(name, "leftEye") == 0;
    if (left || strcmp(name, "rightEye") == 0)
        return into->has_eye[left] = read_numbers(text, into->eyes[left], 3) == 3;
    if (strcmp(name, "head") != 0)
        return true;
    float head[6];
    int count = read_numbers(text, head, 6);
    if (count != 3 && count != 6)
        return false;
    anima_signals *face = &into->sample->mocap.face;
    anima_set_head_angles(face, head[1], -head[0], -head[2]);
    if (count == 6)
        anima_set_head_position(face, -head[3] * CENTIMETRES, head[4] * CENTIMETRES,
                                -head[5] * CENTIMETRES);
    into->understood = true;
    return true;
}

static bool read_field(char *field, phone_frame *into)
{
    field += *field == '=';
    char *value = field + strcspn(field, "-&#"), separator = *value;
    if (separator)
        *value++ = '\0';
    if (separator == '#')
        return read_pose(field, value, into);
    anima_signal weight = anima_weight_find(field);
    if (weight == ANIMA_NO_SIGNAL)
        return true;
    float percent;
    if (read_numbers(value, &percent, 1) != 1)
        return false;
    anima_signals_set(&into->sample->mocap.face, weight, anima_clamp(percent / 100, 0, 1));
    into->understood = true;
    return true;
}

bool anima_decode_ifacialmocap(const uint8_t *bytes, size_t size, anima_sample *sample)
{
    while (size > 0 && bytes[size - 1] <= ' ')
        size--;
    if (size > ANIMA_MAX_PHONE_BYTES || memchr(bytes, '\0', size))
        return false;
    char text[ANIMA_MAX_PHONE_BYTES + 1], *field = memcpy(text, bytes, size);
    text[size] = '\0';
    phone_frame read = {sample};
    for (char *end; (end = strchr(field, '|')); field = end + 1) {
        *end = '\0';
        if (!read_field(field, &read))
            return false;
    }
    /* A weight with no end may have lost digits, whereas a pose shows whether it is whole. */
    if (*field && (!strchr(field, '#') || !read_field(field, &read)))
        return false;
    for (int left = 0; left < 2; left++)
        if (read.has_eye[left])
            anima_set_eye_angles(&sample->mocap.face, left, read.eyes[left][1],
                                 -read.eyes[left][0]);
    sample->face_status = ANIMA_FACE_FOUND;
    return read.understood;
}
