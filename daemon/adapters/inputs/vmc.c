/* VMC: OSC messages, loose or in bundles. Bundles are walked here, since liblo opens them only in a
 * server of its own, which would also wait for their time tags. Weights and bones in their usual
 * form are read in place, since liblo allocates four times for each. liblo reads the rest. */
#include "core/base/bytes.h"
#include "daemon/adapters/inputs/decoders.h"

#include <lo/lo.h>

#define BUNDLE_MARK "#bundle"
#define MAX_METRES 1000.0F
enum { BUNDLE_HEADER_BYTES = 16, MAX_BUNDLE_DEPTH = 8 };

enum { MAX_ARGUMENTS = 8 };

/* A message's first arguments, of the types that are used. */
typedef struct {
    const char *types;
    union {
        const char *text;
        float number;
        int32_t whole;
    } values[MAX_ARGUMENTS];
} arguments;

static bool read_weight(const arguments *in, anima_sample *sample)
{
    sample->holds = true;
    anima_mocap_frame_set_weight(&sample->mocap, in->values[0].text, in->values[1].number);
    return true;
}

static bool read_apply(const arguments *in, anima_sample *sample)
{
    (void)in;
    sample->commits = true;
    return true;
}

static bool read_bone(const arguments *in, anima_sample *sample)
{
    int bone = anima_unity_bone_find(in->values[0].text);
    if (bone == ANIMA_NO_BONE)
        return true;
    float place[3], turn[4], size = 0;
    for (int i = 0; i < 4; i++) {
        turn[i] = in->values[4 + i].number;
        size += turn[i] * turn[i];
    }
    for (int i = 0; i < 3; i++) {
        place[i] = in->values[1 + i].number;
        if (fabsf(place[i]) > MAX_METRES)
            return false;
    }
    if (!isnormal(size))
        return false;
    anima_quat_normalise(turn);
    anima_turn_reflect(turn);
    anima_body *body = &sample->mocap.body;
    anima_body_set(body, bone, turn);
    place[0] = -place[0];
    body->offsets[bone] = anima_vec_of(place);
    if (bone == ANIMA_HIPS)
        memcpy(body->hips, place, sizeof place);
    return true;
}

/* The root is checked, though where an avatar stands is its renderer's business. */
static bool read_root(const arguments *in, anima_sample *sample)
{
    (void)in, (void)sample;
    return true;
}

static bool read_status(const arguments *in, anima_sample *sample)
{
    if (strncmp(in->types, "iiii", 4) == 0)
        sample->face_status = in->values[3].whole ? ANIMA_FACE_FOUND : ANIMA_FACE_LOST;
    return true;
}

static bool read_time(const arguments *in, anima_sample *sample)
{
    sample->timed = true;
    sample->time = in->values[0].number;
    return true;
}

/* Every other address is passed over unread, such as those that name a file. */
static const struct {
    const char *address, *types;
    bool (*read)(const arguments *in, anima_sample *sample);
} messages[] = {
    {"/VMC/Ext/Blend/Val", "sf", read_weight}, {"/VMC/Ext/Bone/Pos", "sfffffff", read_bone},
    {"/VMC/Ext/Blend/Apply", "", read_apply},  {"/VMC/Ext/Root/Pos", "sfffffff", read_root},
    {"/VMC/Ext/OK", "i", read_status},         {"/VMC/Ext/T", "f", read_time},
};

/* Further arguments are allowed. */
static bool suits(const arguments *in, const char *types)
{
    for (int i = 0; types[i]; i++)
        if (in->types[i] != types[i] || (types[i] == 'f' && !isfinite(in->values[i].number)))
            return false;
    return true;
}

/* True if the message is exactly `head`, which ends with the types, then a name and the floats. */
static inline bool read_in_place(const uint8_t *bytes, size_t size, const char *head,
                                 size_t head_size, size_t floats, arguments *in)
{
    if (size < head_size + 4 + 4 * floats || memcmp(bytes, head, head_size) != 0)
        return false;
    const uint8_t *name = bytes + head_size, *numbers = bytes + size - 4 * floats;
    const uint8_t *padding = memchr(name, '\0', (size_t)(numbers - name));
    if (!padding || numbers - padding > 4 ||
        memcmp(padding, "\0\0\0", (size_t)(numbers - padding)) != 0)
        return false;
    in->types = "sfffffff";
    in->values[0].text = (const char *)name;
    for (size_t i = 0; i < floats; i++)
        in->values[1 + i].number = anima_float_from((uint32_t)anima_big_endian(numbers + 4 * i, 4));
    return true;
}

/* False if memory runs out. Texts last as long as the message. */
static bool take_arguments(lo_message message, arguments *in)
{
    lo_arg **values = lo_message_get_argv(message);
    in->types = lo_message_get_types(message);
    for (int i = 0; values && i < MAX_ARGUMENTS && in->types[i]; i++) {
        /* liblo's values lie four bytes apart, which is too close for their union's alignment. */
        if (in->types[i] == 's')
            in->values[i].text = (const char *)values[i];
        else if (in->types[i] == 'f' || in->types[i] == 'i')
            memcpy(&in->values[i], (const void *)values[i], sizeof(int32_t));
    }
    return values || !*in->types;
}

static bool read_message(const uint8_t *bytes, size_t size, anima_sample *sample)
{
    static const char weight[] = "/VMC/Ext/Blend/Val\0\0,sf";
    static const char bone[] = "/VMC/Ext/Bone/Pos\0\0\0,sfffffff\0\0";
    if (size == 0 || size % 4 != 0 || bytes[0] != '/')
        return false;
    arguments in = {0};
    if (read_in_place(bytes, size, weight, sizeof weight, 1, &in))
        return suits(&in, "sf") && read_weight(&in, sample);
    if (read_in_place(bytes, size, bone, sizeof bone, 7, &in))
        return suits(&in, "sfffffff") && read_bone(&in, sample);
    if (!memchr(bytes, '\0', size))
        return false;
    for (size_t i = 0; i < ANIMA_COUNT(messages); i++) {
        if (strcmp((const char *)bytes, messages[i].address) != 0)
            continue;
        lo_message message = lo_message_deserialise((void *)bytes, size, NULL);
        if (!message)
            return false;
        bool good = take_arguments(message, &in) && suits(&in, messages[i].types) &&
                    messages[i].read(&in, sample);
        lo_message_free(message);
        return good;
    }
    return true;
}

/* Seconds, or 0 for the tag that means "at once". */
static double read_time_tag(const uint8_t *tag)
{
    uint32_t seconds = (uint32_t)anima_big_endian(tag, 4);
    return seconds ? seconds + ldexp((uint32_t)anima_big_endian(tag + 4, 4), -32) : 0;
}

/* A bad message in a bundle costs only itself. */
static bool read_packet(const uint8_t *bytes, size_t size, int depth, anima_sample *sample)
{
    if (size < BUNDLE_HEADER_BYTES || memcmp(bytes, BUNDLE_MARK, sizeof BUNDLE_MARK) != 0)
        return read_message(bytes, size, sample);
    if (depth == MAX_BUNDLE_DEPTH)
        return false;
    if (sample->stamp == 0)
        sample->stamp = read_time_tag(bytes + sizeof BUNDLE_MARK);
    for (size_t at = BUNDLE_HEADER_BYTES; at < size;) {
        if (size - at < 4 || (uint32_t)anima_big_endian(bytes + at, 4) > size - at - 4)
            return false;
        size_t length = (uint32_t)anima_big_endian(bytes + at, 4);
        if (!read_packet(bytes + at + 4, length, depth + 1, sample))
            sample->flawed = true;
        at += 4 + length;
    }
    return true;
}

bool anima_decode_vmc(const uint8_t *bytes, size_t size, anima_sample *sample)
{
    return read_packet(bytes, size, 0, sample);
}
