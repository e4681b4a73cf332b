/* Prints each method's result for a person to read. */
#include "clients/cli/results.h"

#include "clients/c/rpc.h"
#include "clients/cli/outline.h"
#include "clients/cli/text.h"

#define HIDING(...) ((const char *const[]){"tick", "epoch", __VA_ARGS__})

enum { INDENT = 2, LABEL_WIDTH = 12 };

const cJSON *first_of(const cJSON *object, const char *key)
{
    const cJSON *items = anima_json_get(object, key);
    return items ? items->child : NULL;
}

void print_names(const cJSON *first)
{
    for (const cJSON *item = first; item; item = item->next) {
        text_print(stdout,
                   anima_json_text(item, "name", item->valuestring ? item->valuestring : "?"));
        fputs(item->next ? ", " : "", stdout);
    }
    puts(first ? "" : "-");
}

static void print_label(const char *label)
{
    size_t width = text_width(label);
    text_print_fitted(stdout, label, 1 + (width > LABEL_WIDTH ? width : LABEL_WIDTH));
}

void print_result(const cJSON *result)
{
    outline_object(stdout, result, HIDING(NULL));
}

static void print_plays(const cJSON *result)
{
    cJSON *rows = cJSON_CreateArray();
    for (const cJSON *layer = first_of(result, "layers"); layer; layer = layer->next) {
        for (const cJSON *play = first_of(layer, "playing"); play; play = play->next) {
            static const char *const SHOWN[] = {"play",  "motion",   "time", "duration",
                                                "speed", "presence", "loop", NULL};
            cJSON *row = cJSON_AddObjectToObject(rows, "");
            cJSON_AddNumberToObject(row, "layer", anima_rpc_number(layer, "layer", 0));
            for (const char *const *key = SHOWN; *key; key++)
                cJSON_AddItemReferenceToObject(row, *key, (cJSON *)anima_json_get(play, *key));
        }
    }
    puts(cJSON_GetArraySize(rows) > 0 ? "playing:" : "playing nothing");
    outline_table(stdout, rows, INDENT);
    cJSON_Delete(rows);
}

/* Leaves the stages' settings to --json. */
void print_avatar(const cJSON *result)
{
    outline_object(
        stdout, result,
        HIDING("frame", "layers", "blink", "look", "breath", "lipsync", "physics", "pose", NULL));
    print_plays(result);
}

void print_avatars(const cJSON *result)
{
    outline_table(stdout, anima_json_get(result, "avatars"), 0);
    if (!first_of(result, "avatars"))
        puts(cJSON_IsNumber(anima_json_get(result, "next")) ? "none so far" : "no avatars");
    if (first_of(result, "dormant")) {
        puts("dormant:");
        outline_table(stdout, anima_json_get(result, "dormant"), INDENT);
    }
    if (cJSON_IsNumber(anima_json_get(result, "next")))
        printf("and more with --after %.0f\n", anima_rpc_number(result, "next", 0));
}

void print_explanation(const cJSON *result)
{
    print_label("STAGE");
    printf("%12s  WRITTEN BY\n", "VALUE");
    for (const cJSON *stage = first_of(result, "stages"); stage; stage = stage->next) {
        print_label(anima_json_text(stage, "stage", "?"));
        printf("%12g  ", anima_rpc_number(stage, "value", 0));
        print_names(first_of(stage, "writers"));
    }
}

void print_model(const cJSON *result)
{
    outline_object(stdout, result, HIDING("model", "groups", NULL));
    if (first_of(result, "groups"))
        puts("motion groups:");
    for (const cJSON *group = first_of(result, "groups"); group; group = group->next) {
        printf("%*s", INDENT, "");
        print_label(anima_json_text(group, "name", "?"));
        print_names(first_of(group, "motions"));
    }
}

void print_models(const cJSON *result)
{
    outline_table(stdout, anima_json_get(result, "models"), 0);
    if (first_of(result, "refused"))
        outline_object(stdout, result, HIDING("models", NULL));
}

void print_count(const cJSON *result)
{
    if (anima_rpc_number(result, "count", 1) == 0)
        puts("nothing is playing there");
}

void print_overridden(const cJSON *result)
{
    for (const cJSON *id = first_of(result, "overridden"); id && id->string; id = id->next) {
        text_print(stdout, id->string);
        fputs(" is stored, but is now also written by: ", stdout);
        print_names(id->child);
    }
}

void print_warnings(const cJSON *result)
{
    for (const cJSON *warning = first_of(result, "warnings"); warning; warning = warning->next)
        TEXT_LINE(stderr, "warning: ", warning->valuestring ? warning->valuestring : "?");
}

void print_play(const cJSON *result)
{
    if (cJSON_IsFalse(anima_json_get(result, "started")))
        puts("not started: a motion of the same or higher priority is playing");
    else if (cJSON_IsNumber(anima_json_get(result, "play")))
        printf("play %.0f\n", anima_rpc_number(result, "play", 0));
    if (anima_rpc_number(result, "unbound_count", 0) > 0) {
        printf("%.0f unbound: ", anima_rpc_number(result, "unbound_count", 0));
        print_names(first_of(result, "unbound"));
    }
    print_warnings(result);
}

void print_released(const cJSON *result)
{
    if (cJSON_IsFalse(anima_json_get(result, "released")))
        puts("nothing was held");
}

void print_toggled(const cJSON *result)
{
    if (cJSON_IsBool(anima_json_get(result, "on")))
        puts(cJSON_IsTrue(anima_json_get(result, "on")) ? "on" : "off");
}

void print_token(const cJSON *result)
{
    TEXT_LINE(stdout, anima_json_text(result, "token", ""));
}

void print_inputs(const cJSON *result)
{
    if (first_of(result, "inputs"))
        print_result(result);
    else
        puts("no inputs");
}

void print_listening(const cJSON *result)
{
    TEXT_LINE(stdout, "listening on UDP ", anima_json_text(result, "listen", ""));
    print_warnings(result);
}
