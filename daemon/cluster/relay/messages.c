/* The rates and the lossless numbers that messages between nodes carry. */
#include "daemon/cluster/relay/messages.h"

#include <string.h>

#define SIGN_BIT UINT32_C(0x80000000)

static bool covers(const anima_rates *rates, double rate)
{
    for (uint32_t i = 0; i < rates->count; i++)
        if (rates->items[i] == rate)
            return true;
    return false;
}

void anima_rates_add(anima_rates *rates, double rate, double tick_rate)
{
    if (covers(rates, rate) || covers(rates, tick_rate))
        return;
    if (rate == tick_rate || rates->count == ANIMA_MAX_RATES)
        *rates = (anima_rates){{tick_rate}, 1};
    else
        rates->items[rates->count++] = rate;
}

bool anima_rates_equal(const anima_rates *a, const anima_rates *b)
{
    for (uint32_t i = 0; i < a->count; i++)
        if (!covers(b, a->items[i]))
            return false;
    return a->count == b->count;
}

anima_tick anima_rates_next(const anima_rates *rates, anima_tick tick, double tick_rate)
{
    anima_tick first = INT64_MAX;
    for (uint32_t i = 0; i < rates->count; i++) {
        anima_tick next = anima_next_step(tick, rates->items[i], tick_rate);
        first = next < first ? next : first;
    }
    return first;
}

void anima_to_ordinals(const float *values, uint32_t width, int64_t *row)
{
    for (uint32_t i = 0; i < width; i++) {
        uint32_t bits;
        memcpy(&bits, &values[i], sizeof bits);
        row[i] = bits & SIGN_BIT ? -1 - (int64_t)(bits & ~SIGN_BIT) : (int64_t)bits;
    }
}

void anima_from_ordinals(const int64_t *row, uint32_t width, float *values)
{
    for (uint32_t i = 0; i < width; i++) {
        uint32_t bits = row[i] < 0 ? (uint32_t)(-1 - row[i]) | SIGN_BIT : (uint32_t)row[i];
        memcpy(&values[i], &bits, sizeof bits);
    }
}
