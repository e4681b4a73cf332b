/* Prints animactl's help from the command table. */
#include "clients/cli/help.h"

#include "clients/cli/parse.h"

enum { SUMMARY_COLUMN = 32, DOC_COLUMN = 27 };

/* Ends a line, of which `used` columns are filled, with a sentence that starts at `column`. */
static void print_beside(FILE *out, int used, int column, const char *sentence)
{
    fprintf(out, "%*s%s\n", used + 2 < column ? column - used : 2, "", sentence);
}

int help_synopsis(FILE *out, const cli_command *command)
{
    int used = fprintf(out, "%s", command->name);
    for (const cli_arg *arg = command->positional; arg->field; arg++) {
        bool repeats = arg->kind == ARG_WORDS || arg->kind == ARG_VALUES;
        used += fprintf(out, arg->optional ? " [%s%s]" : " %s%s", arg->label, repeats ? "..." : "");
    }
    return used;
}

static void print_options(FILE *out, const cli_arg *options)
{
    if (options->field)
        fputs("\nOptions:\n", out);
    for (const cli_arg *option = options; option->field; option++) {
        char name[OPTION_NAME_BYTES];
        cli_option_name(option, name);
        int used = fprintf(out, "  %s %s", name, option->label ? option->label : "");
        print_beside(out, used, DOC_COLUMN, option->doc);
    }
}

void help_usage(FILE *out, const cli_command *command)
{
    fputs("Usage: animactl ", out);
    help_synopsis(out, command);
    fputs(command->options[0].field ? " [OPTION...]\n" : "\n", out);
}

void help_command(FILE *out, const cli_command *command)
{
    help_usage(out, command);
    fprintf(out, "%s\n%s", command->summary, command->positional[0].field ? "\n" : "");
    for (const cli_arg *arg = command->positional; arg->field; arg++)
        print_beside(out, fprintf(out, "  %s", arg->label), DOC_COLUMN, arg->doc);
    print_options(out, command->options);
    fputs("\nExamples:\n", out);
    for (const char *const *example = command->examples; *example; example++)
        fprintf(out, "  animactl %s\n", *example);
}

void help_overview(FILE *out)
{
    fputs("Usage: animactl [OPTION...] COMMAND...\nControls the avatars of a running animad.\n",
          out);
    for (const cli_command *command = cli_commands; command->name; command++) {
        if (command->heading)
            fprintf(out, "\n%s:\n", command->heading);
        int used = fprintf(out, "  ");
        used += help_synopsis(out, command);
        print_beside(out, used, SUMMARY_COLUMN, command->summary);
    }
    print_options(out, cli_global_options);
    fputs("\nExamples:\n", out);
    for (const cli_command *command = cli_commands; command->name; command++)
        if (command->heading)
            fprintf(out, "  animactl %s\n", command->examples[0]);
}
