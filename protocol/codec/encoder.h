/* Writes the binary messages of docs/binary-format.md. As with all writing to an anima_out, running
 * out of memory sets its `failed`. */
#ifndef ANIMA_CODEC_ENCODER_H
#define ANIMA_CODEC_ENCODER_H

#include "protocol/codec/format.h"
#include "protocol/codec/history.h"
#include "protocol/description.h"
#include "protocol/json_out.h"

/* Rounds finite values to whole numbers of steps. Those beyond ANIMA_MAX_STEPS stop there. */
void anima_quantise(const float *values, const float *steps, uint32_t width, int64_t *row);

/* Adds the bits of the history's row 0, for a renderer that holds `depth` poses before it. */
void anima_encode_numbers(anima_out *out, const anima_history *history, unsigned depth);

typedef struct {
    anima_out bytes;
    uint32_t count;
} anima_section;

/* Counts one more item, and gives where to write it. */
anima_out *anima_section_add(anima_section *section);
void anima_section_clear(anima_section *section); /* keeps its memory */

/* The parts of a message, which the messages between nodes are made of too. */
void anima_put_uint(anima_out *out, uint64_t number);
void anima_put_double(anima_out *out, double value);
void anima_put_text(anima_out *out, const char *text);
void anima_put_written(anima_out *out, const anima_out *written);
void anima_put_section(anima_out *out, const anima_section *section);
void anima_put_description(anima_out *out, const anima_description *description);

/* Whether the two have the same bytes in a message. False when memory runs out. */
bool anima_descriptions_equal(const anima_description *a, const anima_description *b);

/* Gathers the parts of one message, in any order. A zeroed encoder is ready. */
typedef struct {
    anima_section gone, descriptions, poses, events;
} anima_encoder;

void anima_encoder_clear(anima_encoder *encoder); /* keeps its memory */
void anima_encoder_free(anima_encoder *encoder);

typedef struct {
    uint64_t handle;
    bool whole;
    uint64_t age; /* ticks from the pose to the message */
    bool has_held;
    uint64_t held; /* ticks from the end of the stillness before it to the pose */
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
