/* Decodes a request body in the chunked transfer coding (RFC 9112, section 7.1), which
 * libwebsockets passes on undecoded. */
#ifndef ANIMA_DAEMON_TRANSPORT_HTTP_CHUNKED_H
#define ANIMA_DAEMON_TRANSPORT_HTTP_CHUNKED_H

#include "protocol/json_out.h"

/* Starts zeroed. */
typedef struct {
    enum {
        ANIMA_CHUNK_START,
        ANIMA_CHUNK_SIZE,
        ANIMA_CHUNK_EXTENSION,
        ANIMA_CHUNK_DATA,
        ANIMA_CHUNK_DATA_END,
        ANIMA_CHUNK_TRAILER_START,
        ANIMA_CHUNK_TRAILER,
        ANIMA_CHUNKS_DONE
    } place;
    uint64_t left; /* bytes of the current chunk that have yet to arrive */
} anima_chunked;

/* Adds the data in these bytes to `body`, and ignores any that follow the end. Fails with
 * ANIMA_LIMIT as soon as a chunk is announced that would take the body past `limit`. */
anima_status anima_chunked_feed(anima_chunked *decoder, const char *bytes, size_t size,
                                size_t limit, anima_out *body, anima_error *err);

#endif
