/* VTube Studio's microphone inputs. Anima has no microphone, so unless a plugin or a sender gives
 * one of them, the tracked mouth stands in for it. */
#ifndef ANIMA_DAEMON_ADAPTERS_TRACKING_VOICE_INPUTS_H
#define ANIMA_DAEMON_ADAPTERS_TRACKING_VOICE_INPUTS_H

#include "daemon/adapters/tracking/signals.h"

typedef enum {
    ANIMA_NOT_VOICE,
    ANIMA_VOICE_A, /* the vowels are in the order of VRM's presets */
    ANIMA_VOICE_I,
    ANIMA_VOICE_U,
    ANIMA_VOICE_E,
    ANIMA_VOICE_O,
    ANIMA_VOICE_VOLUME,
    ANIMA_VOICE_SILENCE,
    ANIMA_VOICE_FREQUENCY,
} anima_voice_input;

/* Returns ANIMA_NOT_VOICE for any other name, and for NULL. */
anima_voice_input anima_voice_find(const char *name);

/* Estimates the input from the face, from 0 to 1. Returns false if the face lacks the signals for
 * it. */
bool anima_voice_estimate(anima_voice_input input, const anima_signals *face, float *value);

#endif
