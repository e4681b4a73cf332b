/* A WAV in two pieces. */
#include "daemon/speech/loudness.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size)
{
    anima_wav wav = {0};
    anima_voice voice = {0};
    anima_error err;
    size_t cut = size / 2;
    if (anima_read_loudness(&wav, bytes, cut, false, &voice, &err) == ANIMA_OK)
        anima_read_loudness(&wav, bytes + cut, size - cut, true, &voice, &err);
    for (uint32_t i = 0; i < voice.keys.count; i++) {
        const anima_mouth_key *key = &voice.keys.items[i];
        if (!(key->level >= 0 && key->level <= 1 && key->time < voice.length))
            abort();
    }
    free(voice.keys.items);
    return 0;
}
