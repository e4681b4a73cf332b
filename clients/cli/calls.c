/* Calls the daemon's methods, and prints their results and errors. */
#include "clients/cli/calls.h"

#include "clients/cli/results.h"
#include "clients/cli/text.h"

/* Frees `json`. */
static cJSON *parse_result(char *json, anima_client_error *err)
{
    cJSON *result = json ? cJSON_Parse(json) : NULL;
    if (json && !result)
        (void)anima_failure_no_memory(err);
    anima_client_free(json);
    return result;
}

bool show_result(const cli_line *line, char *json, anima_client_error *err)
{
    if (json && cli_switch(line, "json")) {
        TEXT_LINE(stdout, json);
        anima_client_free(json);
        return true;
    }
    cJSON *result = parse_result(json, err);
    if (!result)
        return false;
    if (line->command->print)
        line->command->print(result);
    else
        print_warnings(result);
    cJSON_Delete(result);
    return true;
}

static char *call_at(anima_client *client, double at, const char *method, const char *params,
                     anima_client_error *err)
{
    return at < 0 ? anima_client_call(client, method, params, err)
                  : anima_client_call_at(client, (int64_t)at, method, params, err);
}

bool call_method(anima_client *client, const cli_line *line, const char *params,
                 anima_client_error *err)
{
    const char *method = line->method ? line->method : anima_json_text(line->params, "method", "");
    double at = anima_rpc_number(line->globals, "at", AT_ONCE);
    return show_result(line, call_at(client, at, method, params, err), err);
}

cJSON *fetch_result(anima_client *client, double at, const char *method, const anima_out *params,
                    anima_client_error *err)
{
    if (params && params->failed) {
        (void)anima_failure_no_memory(err);
        return NULL;
    }
    return parse_result(call_at(client, at, method, params ? params->bytes : NULL, err), err);
}

void complain(const cli_line *line, const char *code, const char *message)
{
    anima_out json = {0};
    if (cli_switch(line, "json")) {
        anima_out_object(&json, NULL);
        anima_out_text(&json, "code", code);
        anima_out_text(&json, "message", message);
        anima_out_end_object(&json);
    }
    bool as_json = json.bytes && !json.failed;
    TEXT_LINE(stderr, as_json ? "" : "animactl: ", as_json ? json.bytes : message);
    anima_out_free(&json);
}
