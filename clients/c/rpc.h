/* The client's side of JSON-RPC: writing requests and reading replies. */
#ifndef ANIMA_CLIENT_RPC_H
#define ANIMA_CLIENT_RPC_H

#include "clients/c/channel.h"
#include "core/base/json_fields.h"
#include "protocol/json_out.h"

/* Empties `out` and leaves a request's object open in it. `token` may be NULL. */
void anima_rpc_begin_request(anima_out *out, const char *method, const char *token);

/* Parses a reply and returns its result, which the caller frees with cJSON_Delete. Returns NULL and
 * sets `err` if the reply is an error, or is not JSON-RPC. */
cJSON *anima_rpc_read_result(const char *bytes, size_t size, anima_client_error *err);

/* The number under `key`, or the fallback if that member is missing or not a number. */

double anima_rpc_number(const cJSON *object, const char *key, double fallback);

/* Sends `server.ping`. Returns the request's number, or 0 if it could not be queued. */
uint32_t anima_rpc_ping(anima_rpc_channel *channel);

#endif
