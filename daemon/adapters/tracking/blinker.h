/* The blinks of a .vtube.json's mappings. They keep to an avatar's blink settings, but not to its
 * own blinks, which stand aside for a tracker and move only the eyes. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_BLINKER_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_BLINKER_H

#include "core/runtime/stages/blink.h"

/* A zeroed one begins with a wait. */
typedef struct {
    anima_random random;
    enum { ANIMA_BLINKER_WAITING, ANIMA_BLINKER_CLOSING, ANIMA_BLINKER_OPENING } phase;
    double elapsed;   /* seconds of the wait, or of the blink */
    double deviation; /* where this wait lies within the deviation, from -1 to 1 */
} anima_blinker;

/* Moves on by `seconds`. Returns how open it is, from 0 to 1. Every blink gives a 0. */
float anima_blinker_step(anima_blinker *blinker, const anima_blink_settings *settings,
                         double seconds);

#endif
