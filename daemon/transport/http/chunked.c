/* A state machine that decodes a chunked request body as its bytes arrive. */
#include "daemon/transport/http/chunked.h"

#include <string.h>

static int hex_value(char c)
{
    static const char digits[] = "0123456789abcdef0123456789ABCDEF";
    const char *found = c ? strchr(digits, c) : NULL;
    return found ? (int)(found - digits) % 16 : -1;
}

/* Takes one byte of the framing around the data. Returns false if the byte is malformed. */
static bool step(anima_chunked *d, char c)
{
    if (d->place <= ANIMA_CHUNK_SIZE && hex_value(c) >= 0) {
        d->left = d->left * 16 + (uint64_t)hex_value(c);
        d->place = ANIMA_CHUNK_SIZE;
        return true;
    }
    switch (d->place) {
    case ANIMA_CHUNK_SIZE:
    case ANIMA_CHUNK_EXTENSION:
        if (d->place == ANIMA_CHUNK_SIZE && (!c || !strchr("; \t\r\n", c)))
            return false;
        d->place = c != '\n' ? ANIMA_CHUNK_EXTENSION
                   : d->left ? ANIMA_CHUNK_DATA
                             : ANIMA_CHUNK_TRAILER_START;
        return true;
    case ANIMA_CHUNK_DATA_END:
        if (c == '\n')
            d->place = ANIMA_CHUNK_START;
        return c == '\r' || c == '\n';
    case ANIMA_CHUNK_TRAILER_START:
        if (c != '\r')
            d->place = c == '\n' ? ANIMA_CHUNKS_DONE : ANIMA_CHUNK_TRAILER;
        return true;
    case ANIMA_CHUNK_TRAILER:
        if (c == '\n')
            d->place = ANIMA_CHUNK_TRAILER_START;
        return true;
    default:
        return false;
    }
}

anima_status anima_chunked_feed(anima_chunked *decoder, const char *bytes, size_t size,
                                size_t limit, anima_out *body, anima_error *err)
{
    for (size_t at = 0; at < size && decoder->place != ANIMA_CHUNKS_DONE;) {
        if (decoder->place == ANIMA_CHUNK_DATA) {
            size_t taken = size - at < decoder->left ? size - at : (size_t)decoder->left;
            anima_out_raw(body, bytes + at, taken);
            at += taken;
            decoder->left -= taken;
            if (decoder->left == 0)
                decoder->place = ANIMA_CHUNK_DATA_END;
        } else if (!step(decoder, bytes[at++])) {
            return anima_fail(err, ANIMA_BAD_REQUEST, "the body's chunks are malformed");
        } else if (decoder->left > limit - body->size) {
            return anima_fail(err, ANIMA_LIMIT, "the body is longer than %zu bytes", limit);
        }
    }
    return ANIMA_OK;
}
