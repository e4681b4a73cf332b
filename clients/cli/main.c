/* animactl: the daemon's methods as commands. */
#include "clients/c/client.h"
#include "clients/cli/actions.h"
#include "clients/cli/admin_token.h"
#include "clients/cli/help.h"

#include "core/import/json.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_USAGE = 2, TOKEN_BYTES = 256 };

static int usage_error(const cli_line *line, const char *message)
{
    complain(line, "usage", message);
    if (cli_switch(line, "json"))
        return EXIT_USAGE;
    if (line->command) {
        help_usage(stderr, line->command);
        fprintf(stderr, "See `animactl help %s`.\n", line->command->name);
    } else {
        fputs("See `animactl --help`.\n", stderr);
    }
    return EXIT_USAGE;
}

static int failure(const cli_line *line, const anima_client_error *err)
{
    complain(line, err->code, err->message);
    if (strcmp(err->code, "unreachable") == 0 && !cli_switch(line, "json"))
        fputs("Start one with `animad` (in the source folder, `make run`), or give its address "
              "with --url.\n",
              stderr);
    if (strcmp(err->code, "unauthorized") == 0 && !cli_switch(line, "json"))
        fputs("Give one with --token or ANIMA_TOKEN, or on the daemon's machine name its state "
              "folder with --state.\n",
              stderr);
    return strcmp(err->code, "bad_url") == 0 ? EXIT_USAGE : EXIT_FAILURE;
}

static int show_help(const cli_line *line)
{
    const cli_command *command = line->command;
    if (command && command->is_help) {
        const cJSON *words = anima_json_get(line->params, "command");
        const char *name = cJSON_GetStringValue(cJSON_GetArrayItem(words, 0));
        const char *next = cJSON_GetStringValue(cJSON_GetArrayItem(words, 1));
        anima_error err;
        command = NULL;
        if (name && cli_find_command(name, next, &command, &err) != ANIMA_OK)
            return usage_error(line, err.message);
    }
    if (command)
        help_command(stdout, command);
    else
        help_overview(stdout);
    return EXIT_SUCCESS;
}

/* The parameters as the method takes them. Those of `call` are one word of JSON. */
static anima_status write_params(const cli_line *line, anima_out *out, anima_error *err)
{
    cJSON *given = NULL;
    if (line->command->run == run_import)
        return write_import_params(line, out, err);
    if (line->command->takes_json) {
        const char *json = anima_json_text(line->params, "params", "{}");
        anima_status status = strcmp(json, "-") == 0
                                  ? read_json_input(json, &given, err)
                                  : anima_json_parse(json, strlen(json), &given, err);
        if (status != ANIMA_OK)
            return anima_error_within(err, "JSON");
    }
    bool is_object = !given || cJSON_IsObject(given);
    anima_out_value(out, NULL, given ? given : line->params);
    cJSON_Delete(given);
    if (!is_object)
        return anima_fail(err, ANIMA_BAD_JSON,
                          "JSON must be an object, like {\"avatar\":\"demo\"}");
    return out->failed ? anima_no_memory(err) : ANIMA_OK;
}

/* Leaves *client for the caller to close. */
static bool attempt(const cli_line *line, const char *params, const char *token,
                    anima_client **client, anima_client_error *err)
{
    *client = anima_client_open_secure(anima_json_text(line->globals, "url", NULL), token,
                                       anima_json_text(line->globals, "ca", NULL), err);
    if (!*client)
        return false;
    anima_client_set_timeout(*client, anima_rpc_number(line->globals, "timeout", 0));
    return (line->command->run ? line->command->run : call_method)(*client, line, params, err);
}

/* Tries again with the admin token only if the daemon asks for a token. A daemon that needs none
 * might not know this one, and would refuse it. */
static int run_with(const cli_line *line, const char *params)
{
    anima_client *client;
    anima_client_error err;
    bool worked =
        attempt(line, params, anima_json_text(line->globals, "token", NULL), &client, &err);
    char token[TOKEN_BYTES];
    if (!worked && client && !client->to.token && strcmp(err.code, "unauthorized") == 0 &&
        read_admin_token(&client->to, anima_json_text(line->globals, "state", NULL), token,
                         sizeof token)) {
        anima_client_close(client);
        worked = attempt(line, params, token, &client, &err);
    }
    anima_client_close(client);
    return worked ? EXIT_SUCCESS : failure(line, &err);
}

static bool is_whole(double number)
{
    return number >= 0 && number <= 0x1p53 && number == floor(number);
}

/* Checks the numbers that we use ourselves. The daemon checks the rest. */
static const char *fault_in_numbers(const cli_line *line)
{
    if (!is_whole(anima_rpc_number(line->globals, "at", 0)))
        return "--at must be a tick: a whole number, 0 or more";
    if (anima_rpc_number(line->globals, "timeout", 1) <= 0)
        return "--timeout must be more than 0";
    if (!is_whole(anima_rpc_number(line->params, "count", 1) - 1))
        return "--count must be a whole number, 1 or more";
    if (anima_rpc_number(line->params, "rate", 1) <= 0)
        return "--rate must be more than 0";
    return NULL;
}

static int run(const cli_line *line)
{
    if (cli_switch(line, "help") || (line->command && line->command->is_help))
        return show_help(line);
    if (!line->command) {
        help_overview(stderr);
        return EXIT_USAGE;
    }
    const char *fault = fault_in_numbers(line);
    if (fault)
        return usage_error(line, fault);

    anima_out params = {0};
    anima_error err;
    int status = write_params(line, &params, &err) == ANIMA_OK ? run_with(line, params.bytes)
                                                               : usage_error(line, err.message);
    anima_out_free(&params);
    return status;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8"); /* for the widths of characters; names are always UTF-8 */
    signal(SIGPIPE, SIG_IGN);

    cli_line line;
    anima_error err;
    int status = cli_parse(argv + (argc > 0), &line, &err) == ANIMA_OK
                     ? run(&line)
                     : usage_error(&line, err.message);
    /* A reader that has seen enough, such as `head`, is no failure. */
    if (fflush(stdout) != 0 && errno != EPIPE) {
        complain(&line, "io", strerror(errno));
        status = EXIT_FAILURE;
    }
    cli_line_free(&line);
    return status;
}
