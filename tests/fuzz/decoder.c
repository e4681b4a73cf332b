/* The stream decoder. The input is a run of messages, each after a 16-bit little-endian length. */
#include "protocol/codec/decoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void require(bool holds)
{
    if (!holds)
        abort();
}

/* Each avatar owns some memory, so that one never reported as gone shows as a leak. */
static void on_description(void *context, anima_decoded_avatar *avatar)
{
    (void)context;
    if (!avatar->user)
        avatar->user = malloc(1);
    for (uint32_t i = 0; i < avatar->description.joint_count; i++)
        require(avatar->description.joints[i].parent < (int32_t)i);
}

static void on_gone(void *context, anima_decoded_avatar *avatar)
{
    (void)context;
    require(avatar->user);
    free(avatar->user);
}

static void on_pose(void *context, anima_decoded_avatar *avatar)
{
    (void)context;
    require(avatar->user && avatar->tick >= 0 && avatar->held <= avatar->tick);
    for (uint32_t i = 0; i < avatar->layout.width; i++)
        require(isfinite(avatar->values[i]));
    for (uint32_t i = 0; i < avatar->description.param_count; i++) {
        const anima_described_param *param = &avatar->description.params[i];
        float value = avatar->values[i];
        require(!param->bounded || (value >= param->min && value <= param->max));
    }
}

static void on_event(void *context, const anima_decoded_event *event)
{
    uint64_t *last_number = context;
    require(event->number > *last_number && event->json);
    *last_number = event->number;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint64_t last_number = 0;
    anima_decoder *decoder = anima_decoder_new(
        &(anima_decoder_sink){&last_number, NULL, on_gone, on_description, on_pose, on_event});
    for (size_t at = 2; decoder && at < size; at += 2) {
        size_t length = data[at - 2] | (size_t)data[at - 1] << 8;
        length = length < size - at ? length : size - at;
        /* A copy, so that a read past its end is caught. */
        void *message = length > 0 ? malloc(length) : NULL;
        anima_error err;
        if (message)
            (void)anima_decoder_feed(decoder, memcpy(message, data + at, length), length, &err);
        free(message);
        at += length;
    }
    anima_decoder_free(decoder);
    return 0;
}
