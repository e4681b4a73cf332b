/* Numbers, texts and runs of bytes, as bus messages and avatar records hold them. A number is
 * written by anima_put_uint, but may take all 64 bits. A run is its size, its bytes and a NUL, so
 * it can be used where it lies. */
#ifndef ANIMA_DAEMON_CLUSTER_NATS_PACKING_H
#define ANIMA_DAEMON_CLUSTER_NATS_PACKING_H

#include "protocol/codec/encoder.h"

void anima_pack_bytes(anima_out *out, const void *bytes, size_t size);
void anima_pack_text(anima_out *out, const char *text);

/* A position in bytes that are being read. Once it has `failed`, reads return zeros and empty
 * texts, so check once, at the end. */
typedef struct {
    const char *next;
    size_t left;
    bool failed;
} anima_cursor;

uint64_t anima_unpack_number(anima_cursor *cursor);
const char *anima_unpack_bytes(anima_cursor *cursor, size_t *size);
const char *anima_unpack_text(anima_cursor *cursor);

static inline bool anima_cursor_has_more(const anima_cursor *cursor)
{
    return !cursor->failed && cursor->left > 0;
}

#endif
