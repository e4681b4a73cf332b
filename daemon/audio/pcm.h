/* Uncompressed samples of any depth, which libsndfile turns into floats. */
#ifndef ANIMA_DAEMON_AUDIO_PCM_H
#define ANIMA_DAEMON_AUDIO_PCM_H

#include "daemon/audio/internal.h"

/* As a WAV numbers them. */
enum { ANIMA_PCM_INTEGERS = 1, ANIMA_PCM_FLOATS = 3, ANIMA_PCM_ALAW = 6, ANIMA_PCM_ULAW = 7 };

/* A file's `encoding` for samples of this kind and size, or 0 if there is none. */
uint32_t anima_pcm_encoding(unsigned kind, unsigned sample_bytes);
size_t anima_pcm_frame_bytes(const anima_audio_file *file);

/* Hears and consumes this many of the reader's frames. */
anima_status anima_read_pcm(anima_audio_parser *r, size_t frames);

#endif
