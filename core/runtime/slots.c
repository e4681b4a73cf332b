/* Copies and remaps lists of slots. */
#include "core/runtime/slots.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

uint32_t anima_remap(void *to, const void *from, uint32_t count, size_t size, const uint32_t *map)
{
    uint32_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t *slot = memcpy((char *)to + kept * size, (const char *)from + i * size, size);
        *slot = map ? map[*slot] : *slot;
        kept += *slot != ANIMA_NO_SLOT;
    }
    return kept;
}

anima_status anima_slots_copy(anima_slots *to, anima_slots from, const uint32_t *map,
                              anima_error *err)
{
    *to = (anima_slots){0};
    if (!from.slots)
        return ANIMA_OK;
    to->slots = calloc((size_t)from.count + 1, sizeof *to->slots);
    if (!to->slots)
        return anima_no_memory(err);
    for (uint32_t i = 0; i < from.count; i++) {
        uint32_t slot = map ? map[from.slots[i]] : from.slots[i];
        if (slot != ANIMA_NO_SLOT && !anima_slots_have(*to, slot))
            to->slots[to->count++] = slot;
    }
    return ANIMA_OK;
}

anima_status anima_slots_replace(anima_slots *ids, const anima_slots *with, anima_error *err)
{
    if (!with)
        return ANIMA_OK;
    uint32_t none;
    anima_slots copy;
    ANIMA_TRY(anima_slots_copy(&copy, with->count ? *with : (anima_slots){&none, 0}, NULL, err));
    free(ids->slots);
    *ids = copy;
    return ANIMA_OK;
}

float anima_wrap(float x, float low, float high)
{
    if (x > high)
        x = low + fmodf(x - high, high - low);
    else if (x < low)
        x = high - fmodf(low - x, high - low);
    return anima_clamp(x, low, high);
}
