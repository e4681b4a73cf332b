/* Parses a command line by the command table. */
#include "clients/cli/parse.h"

#include "core/base/names.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    cli_line *line;
    char *const *words;      /* those not yet read */
    const cli_arg *expected; /* the next positional argument; NULL before the command */
    const cli_arg *mode;     /* the option that chose the method */
    anima_error *err;
} word_parser;

/* Takes `item`, which may be NULL for want of memory. */
static anima_status put(cJSON *object, const char *key, cJSON *item, anima_error *err)
{
    cJSON_DeleteItemFromObjectCaseSensitive(object, key);
    if (cJSON_AddItemToObject(object, key, item))
        return ANIMA_OK;
    cJSON_Delete(item);
    return anima_no_memory(err);
}

static anima_status put_number(cJSON *object, const char *key, const char *what, const char *word,
                               anima_error *err)
{
    char *end;
    double number = strtod(word, &end);
    if (end == word || *end || !isfinite(number))
        return anima_fail(err, ANIMA_BAD_VALUE, "%s must be a number, not \"%s\"", what, word);
    return put(object, key, cJSON_CreateNumber(number), err);
}

static anima_status put_point(cJSON *object, const char *key, const char *what, const char *word,
                              anima_error *err)
{
    if (strcmp(word, "none") == 0)
        return put(object, key, cJSON_CreateNull(), err);
    double point[3];
    const char *next = word;
    for (int i = 0; i < 3; i++) {
        char *end;
        point[i] = strtod(next, &end);
        if (end == next || *end != (i < 2 ? ',' : '\0') || !isfinite(point[i]))
            return anima_fail(err, ANIMA_BAD_VALUE,
                              "%s must be three numbers, such as 0.3,1.4,0.3, not \"%s\"", what,
                              word);
        next = end + 1;
    }
    return put(object, key, cJSON_CreateDoubleArray(point, 3), err);
}

static anima_status put_word(cJSON *object, const char *key, const char *word, anima_error *err)
{
    cJSON *list = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!list)
        list = cJSON_AddArrayToObject(object, key);
    if (!list || !cJSON_AddItemToArray(list, cJSON_CreateString(word)))
        return anima_no_memory(err);
    return ANIMA_OK;
}

/* The last equals sign divides, since an id may hold one and a number may not. */
static anima_status put_value(cJSON *object, const char *key, const char *word, anima_error *err)
{
    static const char PART[] = "part:";
    const char *id = word, *equals = strrchr(word, '=');
    if (strncmp(word, PART, strlen(PART)) == 0) {
        id += strlen(PART);
        key = "parts";
    }
    if (!equals || equals == id)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "expected ID=VALUE, such as ParamAngleX=20, not \"%s\"", word);
    cJSON *values = cJSON_GetObjectItemCaseSensitive(object, key);
    if (!values)
        values = cJSON_AddObjectToObject(object, key);
    char *name = values ? strndup(id, (size_t)(equals - id)) : NULL;
    if (!name)
        return anima_no_memory(err);
    anima_status status = put_number(values, name, name, equals + 1, err);
    free(name);
    return status;
}

/* `what` is how an error calls the argument. */
static anima_status put_arg(cJSON *object, const cli_arg *arg, const char *what, const char *word,
                            anima_error *err)
{
    switch (arg->kind) {
    case ARG_NUMBER:
        return put_number(object, arg->field, what, word, err);
    case ARG_POINT:
        return put_point(object, arg->field, what, word, err);
    case ARG_WORDS:
        return put_word(object, arg->field, word, err);
    case ARG_VALUES:
        return put_value(object, arg->field, word, err);
    default:
        return put(object, arg->field, cJSON_CreateString(word), err);
    }
}

void cli_option_name(const cli_arg *option, char name[OPTION_NAME_BYTES])
{
    snprintf(name, OPTION_NAME_BYTES, "--%s", option->field);
    for (char *underscore = name; (underscore = strchr(underscore, '_'));)
        *underscore = '-';
}

static bool names_field(const char *typed, const char *field)
{
    for (; *field; typed++, field++)
        if (*typed != *field && !(*typed == '-' && *field == '_'))
            return false;
    return *typed == '\0' || *typed == '=';
}

/* `typed` is what follows the dashes. */
static const cli_arg *find_option(const cli_arg *options, const char *typed)
{
    bool negative = strncmp(typed, "no-", 3) == 0;
    for (const cli_arg *option = options; option->field; option++)
        if (names_field(typed, option->field) ||
            (negative && option->kind == ARG_SWITCH && names_field(typed + 3, option->field)))
            return option;
    return NULL;
}

static anima_status refuse_option(const word_parser *p, const char *word)
{
    char typed[ANIMA_ERROR_BYTES / 4], nearest[OPTION_NAME_BYTES];
    const char *bare = word + strspn(word, "-");
    snprintf(typed, sizeof typed, "%.*s", (int)strcspn(bare, "="), bare);
    anima_suggestion suggestion = {.wanted = typed};
    for (const cli_arg *option = cli_global_options; option->field; option++)
        anima_suggest(&suggestion, option->field);
    if (p->line->command)
        for (const cli_arg *option = p->line->command->options; option->field; option++)
            anima_suggest(&suggestion, option->field);
    suggestion.wanted = word;
    if (suggestion.nearest) {
        cli_option_name(&(cli_arg){.field = suggestion.nearest}, nearest);
        suggestion.nearest = nearest;
    }
    return anima_fail_unknown(p->err, ANIMA_UNKNOWN_FIELD, "option", &suggestion);
}

static anima_status choose_method(word_parser *p, const cli_arg *option, const char *word)
{
    if (p->mode && strcmp(p->mode->method, option->method) != 0)
        return anima_fail(p->err, ANIMA_BAD_VALUE, "%s cannot go with --%s", word, p->mode->field);
    p->mode = option;
    return ANIMA_OK;
}

static anima_status read_option(word_parser *p, const char *word)
{
    const char *typed = word + 2, *equals = strchr(word, '=');
    const cli_arg *option = find_option(cli_global_options, typed);
    cJSON *object = option ? p->line->globals : p->line->params;
    if (!option && p->line->command)
        option = find_option(p->line->command->options, typed);
    if (!option)
        return refuse_option(p, word);
    char name[OPTION_NAME_BYTES];
    cli_option_name(option, name);
    if (option->method)
        ANIMA_TRY(choose_method(p, option, name));

    if (option->kind == ARG_SWITCH || option->kind == ARG_MODE) {
        if (equals)
            return anima_fail(p->err, ANIMA_BAD_VALUE, "%s takes no value", name);
        if (option->kind == ARG_MODE)
            return ANIMA_OK;
        return put(object, option->field, cJSON_CreateBool(names_field(typed, option->field)),
                   p->err);
    }
    if (equals)
        return put_arg(object, option, name, equals + 1, p->err);
    if (!*p->words || strncmp(*p->words, "--", 2) == 0)
        return anima_fail(p->err, ANIMA_BAD_VALUE, "%s needs its %s", name, option->label);
    return put_arg(object, option, name, *p->words++, p->err);
}

anima_status cli_find_command(const char *name, const char *next, const cli_command **command,
                              anima_error *err)
{
    char both[ANIMA_ERROR_BYTES / 4];
    snprintf(both, sizeof both, "%s %s", name, next ? next : "");
    for (const cli_command *known = cli_commands; known->name; known++)
        if (strchr(known->name, ' ') &&
            strncmp(known->name, both, strcspn(known->name, " ") + 1) == 0)
            name = both;
    anima_suggestion suggestion = {.wanted = name};
    for (const cli_command *known = cli_commands; known->name; known++) {
        if (strcmp(known->name, name) == 0) {
            *command = known;
            return ANIMA_OK;
        }
        anima_suggest(&suggestion, known->name);
    }
    if (strchr(name, '.'))
        return anima_fail(err, ANIMA_UNKNOWN_METHOD,
                          "unknown command \"%s\"; for a method, use \"call %s\"", name, name);
    return anima_fail_unknown(err, ANIMA_UNKNOWN_METHOD, "command", &suggestion);
}

static anima_status read_positional(word_parser *p, const char *word)
{
    cli_line *line = p->line;
    if (!p->expected) {
        ANIMA_TRY(cli_find_command(word, *p->words, &line->command, p->err));
        p->words += strchr(line->command->name, ' ') && !strchr(word, ' ');
        line->method = line->command->method;
        p->expected = line->command->positional;
        return ANIMA_OK;
    }
    const cli_arg *arg = p->expected;
    if (!arg->field)
        return anima_fail(p->err, ANIMA_BAD_VALUE, "\"%s\" is one word too many", word);
    if (arg->method)
        line->method = arg->method;
    if (arg->kind != ARG_WORDS && arg->kind != ARG_VALUES)
        p->expected++;
    return put_arg(line->params, arg, arg->label, word, p->err);
}

static anima_status finish(const word_parser *p)
{
    cli_line *line = p->line;
    if (!p->expected || cli_switch(line, "help"))
        return ANIMA_OK;
    const cli_arg *arg = p->expected;
    bool given = arg->field && (cJSON_HasObjectItem(line->params, arg->field) ||
                                cJSON_HasObjectItem(line->params, "parts"));
    if (arg->field && !arg->optional && !given)
        return anima_fail(p->err, ANIMA_BAD_VALUE, "%s is missing", arg->label);
    if (p->mode)
        line->method = p->mode->method;
    return ANIMA_OK;
}

/* One dash and a letter. A negative number and a lone dash are ordinary words. */
static bool is_short_option(const char *word)
{
    return word[0] == '-' && word[1] >= 'a' && word[1] <= 'z';
}

anima_status cli_parse(char *const *words, cli_line *line, anima_error *err)
{
    *line = (cli_line){.params = cJSON_CreateObject(), .globals = cJSON_CreateObject()};
    if (!line->params || !line->globals)
        return anima_no_memory(err);
    word_parser p = {.line = line, .words = words, .err = err};
    bool options_ended = false;
    while (*p.words) {
        const char *word = *p.words++;
        if (options_ended || (strncmp(word, "--", 2) != 0 && !is_short_option(word)))
            ANIMA_TRY(read_positional(&p, word));
        else if (strcmp(word, "--") == 0)
            options_ended = true;
        else if (is_short_option(word) && strcmp(word, "-h") != 0)
            return refuse_option(&p, word);
        else
            ANIMA_TRY(read_option(&p, is_short_option(word) ? "--help" : word));
    }
    return finish(&p);
}

void cli_line_free(cli_line *line)
{
    cJSON_Delete(line->params);
    cJSON_Delete(line->globals);
}

bool cli_switch(const cli_line *line, const char *name)
{
    return cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(line->globals, name));
}
