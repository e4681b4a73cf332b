/* Writes the binary messages of docs/binary-format.md. As with all writing to an anima_out, running
 * out of memory sets its `failed`. */
#ifndef ANIMA_CODEC_ENCODER_H
#define ANIMA_CODEC_ENCODER_H

#include "protocol/codec/format.h"
#include "protocol/codec/history.h"
#include "protocol/description.h"
#include "protocol/json_out.h"

/* Rounds finite values to whole numbers of steps. Results are clamped to ANIMA_MAX_STEPS. */
void anima_quantise(const float *values, const float *steps, uint32_t width, int64_t *row);

/* Adds the bits of the history's row 0, for a renderer that holds `depth` poses before it. */
void anima_encode_numbers(anima_out *out, const anima_history *history, unsigned depth);

/* A list whose items are encoded as they are added. Its count is written in front of them later. */
typedef struct {
    anima_out bytes;
    uint32_t count;
} anima_encoded_list;

/* Counts one more item, and returns the buffer to write that item to. */
anima_out *anima_encoded_list_add(anima_encoded_list *list);
void anima_encoded_list_clear(anima_encoded_list *list); /* keeps its memory */

/* These write the parts of a message. The messages between nodes are made of the same parts. */
void anima_put_uint(anima_out *out, uint64_t number);
void anima_put_double(anima_out *out, double value);
void anima_put_text(anima_out *out, const char *text);
void anima_put_span(anima_out *out, const anima_out *span); /* a length, then the bytes */
void anima_put_list(anima_out *out, const anima_encoded_list *list);
void anima_put_description(anima_out *out, const anima_description *description);

/* Gathers the parts of one message, in any order. A zeroed encoder is ready. */
typedef struct {
    anima_encoded_list gone, descriptions, poses, events;
} anima_encoder;

void anima_encoder_clear(anima_encoder *encoder); /* keeps its memory */
void anima_encoder_free(anima_encoder *encoder);

typedef struct {
    uint64_t handle;
    bool whole;   /* the pose builds on no earlier pose */
    uint64_t age; /* ticks from the pose to the message */
    bool has_held;
    uint64_t held; /* ticks since the previous pose was last known to be unchanged */
} anima_pose_head;

void anima_encode_gone(anima_encoder *encoder, uint64_t handle);
void anima_encode_description(anima_encoder *encoder, uint64_t handle,
                              const anima_description *description);
void anima_encode_pose(anima_encoder *encoder, const anima_pose_head *head,
                       const anima_out *numbers);
void anima_encode_event(anima_encoder *encoder, uint64_t number, int64_t tick,
                        const anima_out *json);

/* Adds the whole message to `out`. */
void anima_encode_message(const anima_encoder *encoder, const anima_message_head *head,
                          anima_out *out);

#endif
