/* What the encoder and the decoder of docs/binary-format.md share. */
#ifndef ANIMA_CODEC_FORMAT_H
#define ANIMA_CODEC_FORMAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The first byte of a message is the mark plus the version. */
enum { ANIMA_FORMAT_MARK = 0xA0, ANIMA_FORMAT_VERSION = 1 };

enum {
    ANIMA_HAS_ID = 0x01,
    ANIMA_HAS_START = 0x02,
    ANIMA_HAS_BASE = 0x04,
    ANIMA_HAS_GONE = 0x08,
    ANIMA_HAS_DESCRIPTIONS = 0x10,
    ANIMA_HAS_EVENTS = 0x20,
    ANIMA_MESSAGE_FLAGS = 0x3F,
};

enum {
    ANIMA_POSE_WHOLE = 0x01,
    ANIMA_POSE_HAS_AGE = 0x02,
    ANIMA_POSE_HAS_HELD = 0x04,
    ANIMA_POSE_FLAG_BITS = 3,
};

enum {
    ANIMA_PARAM_ONLY_STEPS = 0x01,
    ANIMA_PARAM_REPEATS = 0x02,
    ANIMA_PARAM_BOUNDED = 0x04,
    ANIMA_PARAM_FLAGS = 0x07,
};

typedef struct {
    uint64_t seq, base;
    int64_t tick;
    bool has_id;
    uint32_t id; /* of the request that it answers */

    /* Sent only when `base` is 0. */
    uint64_t stream, epoch;
    double tick_rate;
} anima_message_head;

/* Whether an answer is a binary message, of any version, and not JSON. */
static inline bool anima_is_binary_message(const void *bytes, size_t size)
{
    return size > 0 && (*(const uint8_t *)bytes & 0xF0) == ANIMA_FORMAT_MARK;
}

#endif
