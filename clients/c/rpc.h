/* The client's side of JSON-RPC: writing requests and reading replies. */
#ifndef ANIMA_CLIENT_RPC_H
#define ANIMA_CLIENT_RPC_H

#include "clients/c/anima_client.h"
#include "protocol/json_out.h"

#include <cjson/cJSON.h>

/* Empties `out` and leaves a request's object open in it. `token` may be NULL. */
void anima_rpc_begin_request(anima_out *out, const char *method, const char *token);

/* The reply's result, for cJSON_Delete. NULL if the reply is an error, or no reply at all. */
cJSON *anima_rpc_read_result(const char *bytes, size_t size, anima_client_error *err);

/* Writes a parsed value. cJSON's own printer rounds numbers of 16 digits, such as an epoch. */
void anima_write_parsed(anima_out *out, const char *key, const cJSON *value);

/* A member of an object, or the fallback if it is missing or of another type. */
const char *anima_reply_text(const cJSON *object, const char *key, const char *fallback);
double anima_reply_number(const cJSON *object, const char *key, double fallback);

#endif
