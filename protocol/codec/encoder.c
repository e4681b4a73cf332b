/* Writes the binary format's numbers, texts and lists, and puts a message together. */
#include "protocol/codec/encoder.h"

#include <string.h>

static void put_little_endian(anima_out *out, uint64_t bits, size_t size)
{
    for (size_t i = 0; i < size; i++)
        anima_out_byte(out, (uint8_t)(bits >> (8 * i)));
}

static void put_float(anima_out *out, float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_little_endian(out, bits, sizeof bits);
}

void anima_put_double(anima_out *out, double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    put_little_endian(out, bits, sizeof bits);
}

void anima_put_uint(anima_out *out, uint64_t number)
{
    for (; number >= 0x80; number >>= 7)
        anima_out_byte(out, (uint8_t)(number | 0x80));
    anima_out_byte(out, (uint8_t)number);
}

void anima_put_text(anima_out *out, const char *text)
{
    size_t size = strlen(text);
    anima_put_uint(out, size);
    anima_out_raw(out, text, size);
}

static void put_texts(anima_out *out, const char *const *texts, uint32_t count)
{
    anima_put_uint(out, count);
    for (uint32_t i = 0; i < count; i++)
        anima_put_text(out, texts[i]);
}

static void put_written(anima_out *out, const anima_out *written)
{
    out->failed |= written->failed;
    if (written->size > 0)
        anima_out_raw(out, written->bytes, written->size);
}

void anima_put_span(anima_out *out, const anima_out *span)
{
    anima_put_uint(out, span->size);
    put_written(out, span);
}

void anima_put_list(anima_out *out, const anima_encoded_list *list)
{
    anima_put_uint(out, list->count);
    put_written(out, &list->bytes);
}

anima_out *anima_encoded_list_add(anima_encoded_list *list)
{
    list->count++;
    return &list->bytes;
}

void anima_encoded_list_clear(anima_encoded_list *list)
{
    anima_out_clear(&list->bytes);
    list->count = 0;
}

void anima_encoder_clear(anima_encoder *encoder)
{
    anima_encoded_list_clear(&encoder->gone);
    anima_encoded_list_clear(&encoder->descriptions);
    anima_encoded_list_clear(&encoder->poses);
    anima_encoded_list_clear(&encoder->events);
}

void anima_encoder_free(anima_encoder *encoder)
{
    anima_out_free(&encoder->gone.bytes);
    anima_out_free(&encoder->descriptions.bytes);
    anima_out_free(&encoder->poses.bytes);
    anima_out_free(&encoder->events.bytes);
    *encoder = (anima_encoder){0};
}

void anima_encode_gone(anima_encoder *encoder, uint64_t handle)
{
    anima_put_uint(anima_encoded_list_add(&encoder->gone), handle);
}

static void put_param(anima_out *out, const anima_described_param *param)
{
    anima_put_text(out, param->id);
    anima_out_byte(out, (param->only_steps ? ANIMA_PARAM_ONLY_STEPS : 0) |
                            (param->repeats ? ANIMA_PARAM_REPEATS : 0) |
                            (param->bounded ? ANIMA_PARAM_BOUNDED : 0));
    anima_out_byte(out, param->shift);
    if (param->bounded) {
        put_float(out, param->min);
        put_float(out, param->max);
    }
}

void anima_put_description(anima_out *out, const anima_description *description)
{
    anima_put_text(out, description->avatar);
    anima_put_text(out, description->model);
    anima_out_byte(out, description->placed);
    anima_out_byte(out, description->translation_shift);

    anima_put_uint(out, description->param_count);
    for (uint32_t i = 0; i < description->param_count; i++)
        put_param(out, &description->params[i]);
    put_texts(out, description->parts, description->part_count);

    anima_put_uint(out, description->channel_count);
    for (uint32_t i = 0; i < description->channel_count; i++) {
        anima_put_text(out, description->channels[i].name);
        anima_out_byte(out, description->channels[i].width);
        anima_out_byte(out, description->channels[i].boolean);
    }

    anima_put_uint(out, description->joint_count);
    for (uint32_t i = 0; i < description->joint_count; i++) {
        anima_put_text(out, description->joints[i].name);
        anima_put_text(out, description->joints[i].bone);
        anima_put_uint(out, (uint32_t)(description->joints[i].parent + 1));
    }
    put_texts(out, description->props, description->prop_count);
}

void anima_encode_description(anima_encoder *encoder, uint64_t handle,
                              const anima_description *description)
{
    anima_out *out = anima_encoded_list_add(&encoder->descriptions);
    anima_put_uint(out, handle);
    anima_put_description(out, description);
}

void anima_encode_pose(anima_encoder *encoder, const anima_pose_head *head,
                       const anima_out *numbers)
{
    anima_out *out = anima_encoded_list_add(&encoder->poses);
    anima_put_uint(
        out, head->handle << ANIMA_POSE_FLAG_BITS | (head->whole ? ANIMA_POSE_WHOLE : 0) |
                 (head->age ? ANIMA_POSE_HAS_AGE : 0) | (head->has_held ? ANIMA_POSE_HAS_HELD : 0));
    if (head->age)
        anima_put_uint(out, head->age);
    if (head->has_held)
        anima_put_uint(out, head->held);
    put_written(out, numbers);
}

void anima_encode_event(anima_encoder *encoder, uint64_t number, int64_t tick,
                        const anima_out *json)
{
    anima_out *out = anima_encoded_list_add(&encoder->events);
    anima_put_uint(out, number);
    anima_put_uint(out, (uint64_t)tick);
    anima_put_span(out, json);
}

void anima_encode_message(const anima_encoder *encoder, const anima_message_head *head,
                          anima_out *out)
{
    bool starts = head->base == 0;
    bool names_base = !starts && head->base != head->seq - 1;
    anima_out_byte(out, ANIMA_FORMAT_MARK + ANIMA_FORMAT_VERSION);
    anima_out_byte(out, (head->has_id ? ANIMA_HAS_ID : 0) | (starts ? ANIMA_HAS_START : 0) |
                            (names_base ? ANIMA_HAS_BASE : 0) |
                            (encoder->gone.count ? ANIMA_HAS_GONE : 0) |
                            (encoder->descriptions.count ? ANIMA_HAS_DESCRIPTIONS : 0) |
                            (encoder->events.count ? ANIMA_HAS_EVENTS : 0));
    if (head->has_id)
        anima_put_uint(out, head->id);
    anima_put_uint(out, head->seq);
    anima_put_uint(out, (uint64_t)head->tick);
    if (starts) {
        anima_put_uint(out, head->stream);
        anima_put_uint(out, head->epoch);
        anima_put_double(out, head->tick_rate);
    }
    if (names_base)
        anima_put_uint(out, head->base);

    if (encoder->gone.count)
        anima_put_list(out, &encoder->gone);
    if (encoder->descriptions.count)
        anima_put_list(out, &encoder->descriptions);
    anima_put_list(out, &encoder->poses);
    if (encoder->events.count)
        anima_put_list(out, &encoder->events);
}
