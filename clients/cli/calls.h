/* Calls a method for a command line, and prints the outcome as text or, with --json, as JSON. */
#ifndef ANIMA_CLI_CALLS_H
#define ANIMA_CLI_CALLS_H

#include "clients/c/failure.h"
#include "clients/c/rpc.h"
#include "clients/cli/parse.h"

/* Calls the command's method, at the tick of --at if that was given, and prints the result. */
bool call_method(anima_client *client, const cli_line *line, const char *params,
                 anima_client_error *err);

/* Prints a result and frees it. For NULL, which stands for a failed call, it only returns false. */
bool show_result(const cli_line *line, char *json, anima_client_error *err);

enum { AT_ONCE = -1 };

/* Calls a method at the tick `at`, or AT_ONCE, and shows nothing. `params` may be NULL. Returns the
 * result, which the caller frees with cJSON_Delete, or NULL on failure. */
cJSON *fetch_result(anima_client *client, double at, const char *method, const anima_out *params,
                    anima_client_error *err);

/* Prints an error to stderr. */
void complain(const cli_line *line, const char *code, const char *message);

#endif
