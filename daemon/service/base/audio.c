#include "daemon/service/base/audio.h"

#include <stdlib.h>
#include <string.h>

void anima_decoded_audio_free(anima_decoded_audio *decoded)
{
    for (uint32_t i = 0; i < decoded->warnings.count; i++)
        free(decoded->warnings.items[i]);
    free(decoded->warnings.items);
    free(decoded->state.items);
    free(decoded->voice.keys.items);
    *decoded = (anima_decoded_audio){0};
}

bool anima_audio_state_copy(anima_audio_state *to, const char *bytes, uint32_t size)
{
    if (size == 0)
        return true;
    if (!ANIMA_RESERVE(to, size))
        return false;
    memcpy(to->items, bytes, size);
    to->count = size;
    return true;
}
