/* The interface of an audio decoder. Speech audio arrives in pieces, and the host turns each piece
 * into loudness levels, because the codecs need libraries that the service does not link. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_AUDIO_H
#define ANIMA_DAEMON_SERVICE_BASE_AUDIO_H

#include "core/anima.h"

#include <stdatomic.h>

enum {
    ANIMA_MAX_AUDIO_CHANNELS = 16,
    ANIMA_MIN_AUDIO_RATE = 1000,
    ANIMA_MAX_AUDIO_RATE = 384000,
    /* What one piece may decode to. Samples are counted over all channels. */
    ANIMA_MAX_AUDIO_SECONDS = 3600,
    ANIMA_MAX_AUDIO_SAMPLES = 400000000,
    ANIMA_MAX_AUDIO_WARNINGS = 8, /* for one piece; the last says if more were dropped */
};

/* The decoder's state between two pieces. It is plain bytes that only the decoder understands, so
 * it can be compared and serialized. It is empty before the first piece. Free `items`. */
typedef ANIMA_LIST(char) anima_audio_state;

typedef struct {
    const unsigned char *bytes;
    size_t size;
    unsigned sample_rate, channels; /* of raw 16-bit PCM; else 0 */
    bool flush;                     /* turn leftover samples into a last, shorter level */
    bool last;                      /* no more bytes will come */
    unsigned most_samples;          /* a limit below ANIMA_MAX_AUDIO_SAMPLES, or 0 */
    const atomic_bool *cancelled;   /* another thread may set it to end the work early; or NULL */
} anima_audio_piece;

/* The result of decoding one piece. It must start zeroed. */
typedef struct {
    anima_voice voice;
    anima_audio_state state;
    ANIMA_LIST(char *) warnings;
} anima_decoded_audio;

/* Turns a piece into levels. The outcome depends on the arguments alone, and any thread may call
 * it. Free `decoded` even after a failure. */
typedef anima_status anima_audio_reader(const anima_audio_state *before,
                                        const anima_audio_piece *piece,
                                        anima_decoded_audio *decoded, anima_error *err);

/* Leaves `decoded` zeroed. */
void anima_decoded_audio_free(anima_decoded_audio *decoded);

/* `to` must be empty. Returns false when memory runs out. */
bool anima_audio_state_copy(anima_audio_state *to, const char *bytes, uint32_t size);

#endif
