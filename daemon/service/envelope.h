/* The JSON-RPC 2.0 envelope: splits a message into requests, and joins their outcomes in a reply.
 */
#ifndef ANIMA_DAEMON_SERVICE_ENVELOPE_H
#define ANIMA_DAEMON_SERVICE_ENVELOPE_H

#include "daemon/service/rpc/replies.h"
#include "daemon/service/service.h"

/* Parses a request or a batch into the arena. On failure, it writes the error to the reply and
 * returns NULL. */
const cJSON *anima_read_message(anima_service *service, anima_rpc_reply *reply, const char *bytes,
                                size_t size, anima_arena *arena);

/* Runs each request and writes its response. If `refusal` is not NULL, no request
 * runs, and each gets that error. */
void anima_run_message(anima_service *service, anima_rpc_reply *reply, const cJSON *message,
                       const anima_error *refusal);

#endif
