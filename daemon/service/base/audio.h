/* Audio that arrives in pieces. The host decodes it, since that takes libraries. */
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
    ANIMA_MAX_AUDIO_WARNINGS = 8, /* of one piece; the last then says that there are more */
};

/* What one piece leaves for the next: plain bytes that only the reader understands, so that they
 * can be compared, and sent to another node. Empty before the first piece; free `items`. */
typedef ANIMA_LIST(char) anima_audio_state;

typedef struct {
    const unsigned char *bytes;
    size_t size;
    unsigned sample_rate, channels; /* of raw 16-bit PCM; else 0 */
    bool flush;                     /* the samples that do not fill a level make a shorter one */
    bool last;                      /* no more bytes will come */
    const atomic_bool *cancelled;   /* another thread may set it to end the work early; or NULL */
} anima_audio_piece;

/* Starts zeroed. */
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

/* Leaves it zeroed. */
void anima_decoded_audio_free(anima_decoded_audio *decoded);

/* `to` must be empty. False when memory runs out. */
bool anima_audio_state_copy(anima_audio_state *to, const char *bytes, uint32_t size);

#endif
