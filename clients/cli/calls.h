/* Calls a method for a command, and shows what comes of it. */
#ifndef ANIMA_CLI_CALLS_H
#define ANIMA_CLI_CALLS_H

#include "clients/c/anima_client.h"
#include "clients/cli/parse.h"

/* Calls the line's method, at the line's tick if it has one, and shows the result. */
bool call_method(anima_client *client, const cli_line *line, const char *params,
                 anima_client_error *err);

/* Shows a result as the line asks, and frees it. For NULL it only gives false. */
bool show_result(const cli_line *line, char *json, anima_client_error *err);

/* A result for the command's own use, and for cJSON_Delete. NULL on failure. */
cJSON *fetch_result(anima_client *client, const char *method, const char *params,
                    anima_client_error *err);

/* Writes an error to stderr, as the line asks. */
void complain(const cli_line *line, const char *code, const char *message);

#endif
