/* The params of a request that brings motions, with all the work that grows with those done ahead
 * of the request, in a job. Each motion has been read, printed and bound to the model that it is
 * expected to meet. A request that meets another model binds it again, so a wrong guess costs time,
 * but never changes the outcome. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_PREPARED_H
#define ANIMA_DAEMON_SERVICE_RPC_PREPARED_H

#include "daemon/service/table/method.h"

typedef struct anima_prepared anima_prepared;

/* Whether a request with this method can bring motions, and whether with these params it does. */
bool anima_may_bring_motions(const anima_method *method);
bool anima_brings_motions(const anima_method *method, const cJSON *params);

/* Begins to prepare params, which must last until anima_prepared_fill has returned. `model` may be
 * NULL. *total counts the bytes of all prepared motions; a motion that would take it past `limit`
 * is refused when its request runs. Returns NULL when memory runs out. */
anima_prepared *anima_prepared_new(const cJSON *params, const anima_model *model,
                                   atomic_size_t *total, size_t limit);

/* Does the work, on any thread. Returns false when memory runs out; release it then. */
bool anima_prepared_fill(anima_prepared *prepared);

/* On the service's thread. Both take NULL. */
anima_prepared *anima_prepared_retain(anima_prepared *prepared);
void anima_prepared_release(anima_prepared *prepared);

/* A copy of the params, in which each motion is an object with no members that prints as its whole
 * text. */
const cJSON *anima_prepared_params(const anima_prepared *prepared);

/* anima_json_hash of the params as they came. */
uint64_t anima_prepared_hash(const anima_prepared *prepared);

/* Gives the clip that a call's `motion` document holds: the prepared one, or else one that is read
 * now. Release *given even after a failure. */
anima_status anima_given_clip_of(const anima_call *call, const cJSON *document, const char *name,
                                 anima_given_clip **given);

#endif
