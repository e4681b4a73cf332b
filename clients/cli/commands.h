/* The command table, which drives parsing, help and the check of the manual. */
#ifndef ANIMA_CLI_COMMANDS_H
#define ANIMA_CLI_COMMANDS_H

#include "clients/c/anima_client.h"

#include <cjson/cJSON.h>

typedef enum {
    ARG_TEXT,
    ARG_NUMBER,
    ARG_POINT,  /* X,Y,Z, or none for null */
    ARG_SWITCH, /* --name sets it true, --no-name false */
    ARG_WORDS,  /* a list: every remaining word, or one from each use of an option */
    ARG_VALUES, /* every remaining word, each ID=NUMBER or part:ID=NUMBER */
    ARG_MODE,   /* an option that only chooses the method */
} arg_kind;

/* One parameter of the method, given by position or as an option. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): ordered for the table's reader */
typedef struct {
    const char *field; /* an option is named after it: fade_in is --fade-in */
    arg_kind kind;
    const char *label; /* what help calls its value */
    const char *doc;
    bool optional;      /* only for a positional argument */
    const char *method; /* giving it chooses this method over the command's own */
} cli_arg;

typedef struct cli_line cli_line;

/* Carries out a parsed command and prints its outcome. `params` is its parameters as JSON. */
typedef bool cli_action(anima_client *client, const cli_line *line, const char *params,
                        anima_client_error *err);

enum { MAX_POSITIONAL = 3, MAX_OPTIONS = 14, MAX_EXAMPLES = 3 };

/* Each array ends at a zeroed item. */
typedef struct {
    const char *name;
    const char *heading; /* if set, a section of the help starts at this command */
    const char *summary;
    const char *method;
    cli_action *run; /* NULL to call the method and print the result */
    bool takes_json; /* the user gives the method, and its parameters as JSON */
    bool is_help;
    cli_arg positional[MAX_POSITIONAL + 1];
    cli_arg options[MAX_OPTIONS + 1];
    const char *examples[MAX_EXAMPLES + 1];
    void (*print)(const cJSON *result); /* NULL to print only the warnings */
} cli_command;

extern const cli_command cli_commands[];
extern const cli_arg cli_global_options[];

#endif
