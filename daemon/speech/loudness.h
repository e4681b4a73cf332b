/* From the bytes of a WAV to levels for the mouth, with libsndfile. */
#ifndef ANIMA_DAEMON_SPEECH_LOUDNESS_H
#define ANIMA_DAEMON_SPEECH_LOUDNESS_H

#include "protocol/speech/wav.h"

/* Call it from one thread only. */
anima_wav_reader anima_read_loudness;

#endif
