/* Audio of any format, whole and in three pieces. */
#include "daemon/audio/audio.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static void check_levels(const anima_voice *voice)
{
    for (uint32_t i = 0; i < voice->keys.count; i++) {
        const anima_mouth_key *key = &voice->keys.items[i];
        if (!(key->level >= 0 && key->level <= 1 && key->time < voice->length))
            abort();
    }
}

/* A refused piece leaves the state as it was, as in the service. */
static void read_pieces(const uint8_t *bytes, size_t size, unsigned count, unsigned sample_rate)
{
    anima_decoded_audio before = {0};
    for (size_t i = 0; i < count; i++) {
        size_t from = size * i / count, to = size * (i + 1) / count;
        anima_audio_piece piece = {bytes + from, to - from, sample_rate, sample_rate ? 1 : 0,
                                   .last = i + 1 == count};
        anima_decoded_audio decoded = {0};
        anima_error err;
        bool read = anima_read_audio(&before.state, &piece, &decoded, &err) == ANIMA_OK;
        check_levels(&decoded.voice);
        anima_decoded_audio_free(read ? &before : &decoded);
        if (read)
            before = decoded;
    }
    anima_decoded_audio_free(&before);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    read_pieces(bytes, size, 1, 0);
    read_pieces(bytes, size, 3, size % 4 == 0 ? 8000 : 0);
    return 0;
}
