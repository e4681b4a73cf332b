/* Calls a method for a command, and shows what comes of it. */
#ifndef ANIMA_CLI_CALLS_H
#define ANIMA_CLI_CALLS_H

#include "clients/c/failure.h"
#include "clients/c/rpc.h"
#include "clients/cli/parse.h"

/* Calls the line's method, at the line's tick if it has one, and shows the result. */
bool call_method(anima_client *client, const cli_line *line, const char *params,
                 anima_client_error *err);

/* Shows a result as the line asks, and frees it. For NULL it only gives false. */
bool show_result(const cli_line *line, char *json, anima_client_error *err);

enum { AT_ONCE = -1 };

/* Calls a method at the tick `at`, or AT_ONCE, and shows nothing. `params` may be NULL. Returns the
 * result, which the caller frees with cJSON_Delete, or NULL on failure. */
cJSON *fetch_result(anima_client *client, double at, const char *method, const anima_out *params,
                    anima_client_error *err);

/* Writes an error to stderr, as the line asks. */
void complain(const cli_line *line, const char *code, const char *message);

#endif
