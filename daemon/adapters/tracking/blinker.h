/* Automatic blinks for the mappings in a .vtube.json that ask for them. They follow the avatar's
 * blink settings. The avatar's own blink stage cannot serve, since it yields to a tracker and moves
 * only the eyes. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_BLINKER_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_BLINKER_H

#include "core/runtime/stages/blink.h"

/* A zeroed blinker begins by waiting. */
typedef struct {
    anima_random random;
    enum { ANIMA_BLINKER_WAITING, ANIMA_BLINKER_CLOSING, ANIMA_BLINKER_OPENING } phase;
    double elapsed;   /* seconds of the wait, or of the blink */
    double deviation; /* where this wait lies within the deviation, from -1 to 1 */
} anima_blinker;

/* Advances by `seconds`, and returns how open the eyes are, from 0 to 1. Every blink returns 0 at
 * least once. */
float anima_blinker_step(anima_blinker *blinker, const anima_blink_settings *settings,
                         double seconds);

#endif
