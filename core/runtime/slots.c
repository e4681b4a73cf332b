#include "core/runtime/slots.h"

#include <math.h>
#include <stdlib.h>

bool anima_slots_copy(anima_slots *to, anima_slots from, const uint32_t *map)
{
    *to = (anima_slots){0};
    if (!from.slots)
        return true;
    to->slots = calloc((size_t)from.count + 1, sizeof *to->slots);
    if (!to->slots)
        return false;
    for (uint32_t i = 0; i < from.count; i++) {
        uint32_t slot = map ? map[from.slots[i]] : from.slots[i];
        if (slot != ANIMA_NO_SLOT && !anima_slots_have(*to, slot))
            to->slots[to->count++] = slot;
    }
    return true;
}

anima_status anima_slots_replace(anima_slots *ids, const anima_slots *with, anima_error *err)
{
    if (!with)
        return ANIMA_OK;
    uint32_t none;
    anima_slots copy;
    if (!anima_slots_copy(&copy, with->count ? *with : (anima_slots){&none, 0}, NULL))
        return anima_no_memory(err);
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
