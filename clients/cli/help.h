/* Help, made from the command table. */
#ifndef ANIMA_CLI_HELP_H
#define ANIMA_CLI_HELP_H

#include "clients/cli/commands.h"

#include <stdio.h>

void help_overview(FILE *out);
void help_command(FILE *out, const cli_command *command);

/* Prints the command's name and positional arguments. Returns how many columns that filled. */
int help_synopsis(FILE *out, const cli_command *command);

/* The one line that says what a command takes. */
void help_usage(FILE *out, const cli_command *command);

#endif
