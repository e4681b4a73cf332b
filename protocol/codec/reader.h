/* Reads the parts of a binary message, for the decoder. After the first fault every read gives
 * nothing, so check once, at the end. */
#ifndef ANIMA_CODEC_READER_H
#define ANIMA_CODEC_READER_H

#include "core/base/arena.h"
#include "protocol/codec/format.h"
#include "protocol/codec/history.h"
#include "protocol/description.h"

typedef struct {
    const uint8_t *bytes;
    size_t size, at;
    anima_status status;
    anima_error *err;
} anima_reader;

/* Unless `holds`, records a fault and its offset. Returns false if the reader has had any fault. */
bool anima_read_expect(anima_reader *reader, bool holds, const char *fault);
bool anima_read_allocated(anima_reader *reader, bool allocated);

uint64_t anima_read_uint(anima_reader *reader);
double anima_read_double(anima_reader *reader);

/* Skips a length and that many bytes, and gives a reader of just those bytes. */
anima_reader anima_read_span(anima_reader *reader);

/* Reads the length of a list, which is never more than the bytes left. */
uint32_t anima_read_count(anima_reader *reader);

/* Returns a copy in the arena, or "" after a fault. */
const char *anima_read_text(anima_reader *reader, anima_arena *arena);

/* Returns the message's flags. */
unsigned anima_read_head(anima_reader *reader, anima_message_head *head);

/* Reads the part of a description that follows its handle. Its arrays and names go in the arena. */
void anima_read_description(anima_reader *reader, anima_arena *arena,
                            anima_description *description);

/* Fills the history's row 0 from the bits of a pose. */
void anima_read_numbers(anima_reader *reader, anima_history *history, unsigned depth);

#endif
