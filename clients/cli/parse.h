/* From the words of a command line to a method and its parameters. */
#ifndef ANIMA_CLI_PARSE_H
#define ANIMA_CLI_PARSE_H

#include "clients/cli/commands.h"
#include "core/base/error.h"

struct cli_line {
    const cli_command *command; /* NULL if none was named */
    const char *method;
    cJSON *params;
    cJSON *globals; /* the global options that were given */
};

/* `words` ends with NULL. Free the line even if this fails; it is then filled up to the fault. */
anima_status cli_parse(char *const *words, cli_line *line, anima_error *err);
void cli_line_free(cli_line *line);

/* Whether a global switch, such as "json", is on. */
bool cli_switch(const cli_line *line, const char *name);

/* Finds a command by name. Some names have two words, so `next` is the following word, or NULL. */
anima_status cli_find_command(const char *name, const char *next, const cli_command **command,
                              anima_error *err);

enum { OPTION_NAME_BYTES = 32 };

/* Writes "--fade-in" for the field fade_in. */
void cli_option_name(const cli_arg *option, char name[OPTION_NAME_BYTES]);

#endif
