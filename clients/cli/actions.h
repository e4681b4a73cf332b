/* `animactl export`, `import` and `replay`: between a daemon and files. */
#ifndef ANIMA_CLIENTS_CLI_ACTIONS_H
#define ANIMA_CLIENTS_CLI_ACTIONS_H

#include "clients/c/anima_client.h"
#include "clients/cli/parse.h"
#include "protocol/json_out.h"

/* Parses a whole file, or with "-" standard input. Errors do not name it. */
anima_status read_json_input(const char *path, cJSON **document, anima_error *err);

void print_document(const cJSON *result);
void print_imported(const cJSON *result);

/* Writes the params of `avatar.import` for each document in the line's file, one a line. */
anima_status write_import_params(const cli_line *line, anima_out *out, anima_error *err);

/* Goes on past an avatar that is refused, and then fails. */
bool import_avatars(anima_client *client, const cli_line *line, const char *params,
                    anima_client_error *err);

/* For a pattern it leaves out avatars that do not last, which an import would make lasting. */
bool export_avatars(anima_client *client, const cli_line *line, const char *params,
                    anima_client_error *err);

bool replay(anima_client *client, const cli_line *line, anima_client_error *err);

#endif
