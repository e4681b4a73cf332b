/* JSON-RPC 2.0: from a message to its requests, and from their outcomes to its reply. */
#ifndef ANIMA_DAEMON_SERVICE_ENVELOPE_H
#define ANIMA_DAEMON_SERVICE_ENVELOPE_H

#include "daemon/service/rpc/replies.h"

/* One request or one batch, in the arena. If it is neither: NULL, and the reply says why. */
const cJSON *anima_read_message(anima_service *service, anima_reply *reply, const char *bytes,
                                size_t size, anima_arena *arena);

/* Runs each request and writes its response. With `refusal`, each gets that error instead. */
void anima_run_message(anima_service *service, anima_reply *reply, const cJSON *message,
                       const anima_error *refusal);

/* A member of a request that has not been checked; NULL unless it is there, and is text. */
const char *anima_request_text(const cJSON *request, const char *name);

#endif
