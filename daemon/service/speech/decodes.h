/* The queue of audio that is decoded before its request runs, so that the host can do the work on
 * another thread.
 *
 * A piece's levels depend only on the piece, and on the decoder state that the previous piece left.
 * So each piece is decoded ahead from the state that it is expected to meet, and its request then
 * takes the result. A request that meets another state decodes for itself: a wrong guess costs
 * time, but never changes the outcome.
 *
 * A "ticket" is a number that stands for all the pieces in one message. */
#ifndef ANIMA_DAEMON_SERVICE_SPEECH_DECODES_H
#define ANIMA_DAEMON_SERVICE_SPEECH_DECODES_H

#include "daemon/service/speech/audio_request.h"
#include "daemon/service/speech/utterances.h"

typedef struct anima_decodes anima_decodes;

/* `on_done` is called whenever the host has finished a piece. Returns NULL when memory runs out. */
anima_decodes *anima_decodes_new(const anima_service_env *env, const anima_utterances *utterances,
                                 void (*on_done)(void *context), void *context);

/* No piece may be running. */
void anima_decodes_free(anima_decodes *decodes);

/* The memory that finished pieces hold, which `scheduled_bytes` limits. */
size_t anima_decodes_bytes(const anima_decodes *decodes);

/* Before a request runs ----------------------------------------------------------------------- */

/* Queues a checked call's audio. The piece is kept until its ticket is released, or with ticket 0
 * until call->tick. `admitted` is as in anima_caller. Returns false if there is nothing to decode,
 * or if memory runs out. */
bool anima_decodes_add(const anima_call *call, bool admitted, uint64_t ticket);

/* Hands the host as many of the queued pieces as may run at once. */
void anima_decodes_start(anima_decodes *decodes);

/* Whether a message from this connection has a piece that is not finished. */
bool anima_decodes_are_busy(const anima_decodes *decodes, uint64_t connection);

/* Drops a ticket's pieces, except those of scheduled commands. Ticket 0 is ignored. */
void anima_decodes_release(anima_decodes *decodes, uint64_t ticket);

/* Drops the pieces of scheduled commands whose tick has passed. */
void anima_decodes_expire(anima_decodes *decodes);

/* For the host's `start_decode` --------------------------------------------------------------- */

/* Decodes a piece, on any thread. It gives up early once `cancelled`, which may be NULL, is set. */
void anima_decode_run(anima_decode *decode, const atomic_bool *cancelled);

/* Call afterwards on the service's thread. It runs the messages that waited for the piece. */
void anima_decode_finish(anima_decode *decode);

/* When a request runs ------------------------------------------------------------------------- */

/* Gives the call's audio, decoded from the state `before`. Free `decoded` even after a failure. */
anima_status anima_decode_audio(anima_call *call, const anima_audio_state *before,
                                anima_decoded_audio *decoded);

/* For a call that is being scheduled: keeps its piece until its tick and writes its warnings, or
 * refuses the call if it is sure to fail. */
anima_status anima_schedule_audio(anima_call *call);

#endif
