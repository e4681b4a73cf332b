/* Decodes audio before its request runs, so that the host can do the work on another thread.
 *
 * A piece's levels depend only on the piece and on the state that the one before left. So each is
 * decoded ahead from the state that it is expected to meet, and its request then takes the result.
 * One that meets another state decodes for itself: a wrong guess costs time, and changes nothing.
 */
#ifndef ANIMA_DAEMON_SERVICE_SPEECH_DECODES_H
#define ANIMA_DAEMON_SERVICE_SPEECH_DECODES_H

#include "daemon/service/table/method.h"

#include <sys/queue.h>

/* Half of libuv's threads, which also serve the disk. */
enum { ANIMA_MAX_RUNNING_DECODES = 2 };

typedef struct {
    TAILQ_HEAD(anima_decode_list, anima_decode) all; /* oldest first */
    anima_decode *running[ANIMA_MAX_RUNNING_DECODES];
    uint64_t newest_ticket;
    size_t bytes; /* of the results that are held */
} anima_decodes;

/* Starts on the audio in a request or a batch, where the caller may send it. Gives a ticket for
 * anima_service_release_audio, or 0 if there is none. */
uint64_t anima_decode_ahead(anima_service *service, const anima_caller *caller,
                            const cJSON *message);

/* Likewise for a scheduled command that has come from another node. */
void anima_decode_scheduled(anima_service *service, const char *method, const char *params,
                            anima_tick tick);

/* Decodes the call's audio, which goes on from `before`. Free `decoded` even after a failure. */
anima_status anima_decode_audio(anima_call *call, const anima_audio_state *before,
                                anima_decoded_audio *decoded);

/* For a call that is being scheduled: keeps its result until its tick, writes its warnings, and
 * refuses it if it is sure to fail. */
anima_status anima_schedule_audio(anima_call *call);

/* Whether the call brings audio, or says what its audio will be. */
bool anima_call_has_audio(const anima_call *call);

/* The member `warnings`, if there are any. `further` goes after the audio's, and may be NULL. */
void anima_write_audio_warnings(const anima_decoded_audio *decoded, const char *further,
                                anima_out *out);

/* Drops what was kept for ticks that have passed. */
void anima_decodes_expire(anima_service *service);

/* None may be running. */
void anima_decodes_free(anima_decodes *decodes);

#endif
