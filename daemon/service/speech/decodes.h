/* The queue of audio that is decoded before its request runs, so that the host can do the work on
 * another thread.
 *
 * A piece's levels depend only on the piece, and on the decoder state that the previous piece left.
 * So each piece is decoded ahead from the state that it is expected to meet, and its request then
 * takes the result. A request that meets another state decodes for itself, so a wrong guess never
 * changes the levels. But it is refused if that would hold up the ticks.
 *
 * The pieces of one avatar are decoded one at a time, and so are those of one message. */
#ifndef ANIMA_DAEMON_SERVICE_SPEECH_DECODES_H
#define ANIMA_DAEMON_SERVICE_SPEECH_DECODES_H

#include "daemon/service/rpc/jobs.h"
#include "daemon/service/speech/audio_request.h"
#include "daemon/service/speech/utterances.h"

typedef struct anima_decodes anima_decodes;

/* Stands for all the pieces in one message. Only decodes.c uses the members. */
typedef struct anima_ticket {
    TAILQ_HEAD(anima_decode_list, anima_decode) pieces; /* oldest first */
    void (*on_done)(struct anima_ticket *ticket);
} anima_ticket;

/* Returns NULL when memory runs out. */
anima_decodes *anima_decodes_new(const anima_service_env *env, const anima_utterances *utterances,
                                 anima_jobs *jobs);

/* No piece may be running. */
void anima_decodes_free(anima_decodes *decodes);

/* The memory that finished pieces hold, which `scheduled_bytes` limits. */
size_t anima_decodes_bytes(const anima_decodes *decodes);

/* Before a request runs ----------------------------------------------------------------------- */

/* `on_done` is called when a job has finished the ticket's last piece. */
void anima_ticket_init(anima_ticket *ticket, void (*on_done)(anima_ticket *));

/* Queues a checked call's audio, if it has any and there is room. The piece is kept until its
 * ticket is released, or with no ticket until call->tick. `admitted` is as in anima_caller. */
void anima_decodes_add(const anima_call *call, bool admitted, anima_ticket *ticket);

/* Whether a piece is not finished. */
bool anima_ticket_is_busy(const anima_ticket *ticket);

/* Drops a ticket's pieces, except those of scheduled commands. */
void anima_ticket_release(anima_ticket *ticket);

/* Drops the pieces of scheduled commands whose tick has passed. */
void anima_decodes_expire(anima_decodes *decodes);

/* When a request runs ------------------------------------------------------------------------- */

/* Gives the call's audio, decoded from the state `before`. Free `decoded` even after a failure. */
anima_status anima_decode_audio(anima_call *call, const anima_audio_state *before,
                                anima_decoded_audio *decoded);

/* For a call that is being scheduled: keeps its piece until its tick and writes its warnings, or
 * refuses the call if it is sure to fail. */
anima_status anima_schedule_audio(anima_call *call);

#endif
