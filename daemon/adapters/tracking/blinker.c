/* Times the blinks for a model's own mappings. */
#include "daemon/adapters/tracking/blinker.h"

#include <math.h>

float anima_blinker_step(anima_blinker *blinker, const anima_blink_settings *settings,
                         double seconds)
{
    blinker->elapsed += seconds;
    if (blinker->phase == ANIMA_BLINKER_WAITING) {
        if (!settings->automatic ||
            blinker->elapsed < settings->mean + blinker->deviation * settings->max_deviation)
            return 1;
        blinker->phase = ANIMA_BLINKER_CLOSING;
        blinker->elapsed = 0;
    }
    double time = blinker->elapsed * settings->time_scale;
    if (blinker->phase == ANIMA_BLINKER_CLOSING) {
        if (time < settings->closing)
            return (float)(1 - time / settings->closing);
        blinker->phase = ANIMA_BLINKER_OPENING;
        return 0;
    }
    double opening_for = fmax(0, time - settings->closing - settings->closed);
    if (opening_for == 0)
        return 0;
    if (opening_for < settings->opening)
        return (float)(opening_for / settings->opening);
    blinker->phase = ANIMA_BLINKER_WAITING;
    blinker->elapsed = 0;
    blinker->deviation = 2 * anima_random_unit(&blinker->random) - 1;
    return 1;
}
