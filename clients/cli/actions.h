/* The commands that do more than call one method and print its result. */
#ifndef ANIMA_CLIENTS_CLI_ACTIONS_H
#define ANIMA_CLIENTS_CLI_ACTIONS_H

#include "clients/cli/calls.h"

/* Starts or undoes a drain, then waits until the node is empty or avatars stop leaving it. */
cli_action run_drain;

/* For a pattern, leaves out temporary avatars, which an import would turn into lasting ones. */
cli_action run_export;

/* `params` has a line for each avatar. Goes on past an avatar that is refused, and then fails. */
cli_action run_import;

cli_action run_replay, run_speak, run_watch;

/* Writes the params of `avatar.import` for each document in the command's file, one a line. */
anima_status write_import_params(const cli_line *line, anima_out *out, anima_error *err);

/* Parses a whole file, or standard input for "-". Errors do not name the file. */
anima_status read_json_input(const char *path, cJSON **document, anima_error *err);

/* Print the results of `cluster.status`, `avatar.export` and `avatar.import`. */
void print_nodes(const cJSON *result);
void print_document(const cJSON *result);
void print_imported(const cJSON *result);

#endif
