/* The audio in one `speech.play` or `speech.append` call, and how to decode it. */
#ifndef ANIMA_DAEMON_SERVICE_SPEECH_AUDIO_REQUEST_H
#define ANIMA_DAEMON_SERVICE_SPEECH_AUDIO_REQUEST_H

#include "daemon/service/table/method.h"

/* It borrows its strings from the call. */
typedef struct {
    const char *field; /* the name of the field that the audio came in */
    const char *base64;
    anima_audio_piece piece; /* without its bytes */
    bool starts;             /* it starts a speech, so no decoder state comes before it */
} anima_audio_request;

/* Whether the call brings audio, or says what format its audio will have. */
bool anima_call_has_audio(const anima_call *call);

anima_audio_request anima_audio_request_of(const anima_call *call);

/* A hash by which a request is matched with a result that was decoded ahead. */
uint64_t anima_audio_request_digest(const anima_audio_request *request);

/* Any thread may call this. Free `decoded` even after a failure. */
anima_status anima_audio_request_decode(const anima_host *host, const anima_audio_request *request,
                                        const anima_audio_state *before,
                                        anima_decoded_audio *decoded, anima_error *err);

/* Writes the member `warnings`, if there are any. `further` is one more warning, or NULL. */
void anima_write_audio_warnings(const anima_decoded_audio *decoded, const char *further,
                                anima_out *out);

#endif
