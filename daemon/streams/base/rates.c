/* Sets of rates. */
#include "daemon/streams/base/rates.h"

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
