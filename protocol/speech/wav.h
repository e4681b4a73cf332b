/* A WAV that arrives in pieces. The host reads it, since that takes a library. */
#ifndef ANIMA_PROTOCOL_WAV_H
#define ANIMA_PROTOCOL_WAV_H

#include "core/anima.h"

enum { ANIMA_MAX_WAV_CHANNELS = 16, ANIMA_MIN_WAV_RATE = 1000, ANIMA_MAX_WAV_RATE = 384000 };

/* What one piece leaves for the next. It owns nothing, and starts zeroed. */
typedef struct {
    int rate, channels, format; /* all 0 until a header has come */
    unsigned frame_bytes;
    uint64_t bytes_left; /* of its samples, by its header */
    unsigned char cut_frame[ANIMA_MAX_WAV_CHANNELS * sizeof(double)];
    unsigned cut_bytes;
    double sum, sum_of_squares; /* of the frames that do not yet make a level */
    unsigned frames;
} anima_wav;

/* Adds a piece's levels to the voice. The piece starts a new WAV, or goes on from any byte of the
 * last one's samples. With `last`, the frames that are left over make a level too. */
typedef anima_status anima_wav_reader(anima_wav *wav, const unsigned char *bytes, size_t size,
                                      bool last, anima_voice *voice, anima_error *err);

#endif
