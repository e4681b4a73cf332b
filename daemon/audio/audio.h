/* From the bytes of WAV, MP3, Ogg and FLAC files, or of raw PCM, to levels for the mouth. */
#ifndef ANIMA_DAEMON_AUDIO_AUDIO_H
#define ANIMA_DAEMON_AUDIO_AUDIO_H

#include "daemon/service/base/audio.h"

anima_audio_reader anima_read_audio;

#endif
