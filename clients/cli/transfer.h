/* `animactl export`, `import` and `replay`: between a daemon and files. */
#ifndef ANIMA_CLI_TRANSFER_H
#define ANIMA_CLI_TRANSFER_H

#include "clients/c/anima_client.h"
#include "clients/cli/parse.h"

/* Parses a whole file, or with "-" standard input. Errors do not name it. */
anima_status read_json_input(const char *path, cJSON **document, anima_error *err);

void print_document(const cJSON *result);
void print_imported(const cJSON *result);

/* The params of `avatar.import`, with the document from the line's file. Free them with
 * cJSON_Delete. */
anima_status read_import_params(const cli_line *line, cJSON **params, anima_error *err);

bool replay(anima_client *client, const cli_line *line, anima_client_error *err);

#endif
