/* Reads the command line. */
#include "daemon/config/settings.h"

#include "core/base/names.h"
#include "core/import/files.h"

#include <errno.h>
#include <string.h>
#include <uv.h>

enum { FLAG_BYTES = 64 };

typedef struct {
    anima_config *config;
    char *const *next, *const *end;
    bool given[ANIMA_MAX_SETTINGS];
} argument_parser;

static anima_status find_flag(anima_program program, const char *name, const anima_setting **found,
                              anima_error *err)
{
    anima_suggestion suggestion = {.wanted = name};
    for (*found = anima_settings; (*found)->doc; ++*found) {
        if (!((*found)->programs & program))
            continue;
        if (strcmp(name, (*found)->flag) == 0)
            return ANIMA_OK;
        anima_suggest(&suggestion, (*found)->flag);
    }
    if (!suggestion.nearest)
        return anima_fail(err, ANIMA_BAD_VALUE, "unknown flag --%s", name);
    return anima_fail(err, ANIMA_BAD_VALUE, "unknown flag --%s; did you mean --%s?", name,
                      suggestion.nearest);
}

/* `text` is what follows the dashes: NAME or NAME=VALUE. */
static anima_status read_flag(argument_parser *p, const char *text, anima_error *err)
{
    char name[FLAG_BYTES];
    size_t length = strcspn(text, "=");
    snprintf(name, sizeof name, "%.*s", (int)length, text);
    const anima_setting *setting;
    ANIMA_TRY(find_flag(p->config->program, strcmp(name, "h") == 0 ? "help" : name, &setting, err));

    const char *value = "";
    if (text[length])
        value = text + length + 1;
    else if (setting->kind == ANIMA_SETTING_SWITCH)
        value = "on";
    else if (p->next < p->end && strncmp(*p->next, "--", 2) != 0)
        value = *p->next++;

    bool *given = &p->given[setting - anima_settings];
    anima_assignment to = {.arena = &p->config->arena, .record = p->config, .repeated = *given};
    *given = true;
    if (anima_setting_assign(setting, value, &to, err) != ANIMA_OK)
        return anima_error_within(err, "--%s", setting->flag);
    return ANIMA_OK;
}

static anima_status read_flags(argument_parser p, anima_error *err)
{
    anima_texts *operands = &p.config->operands;
    operands->count = 0;
    for (bool flags_ended = false; p.next < p.end;) {
        const char *argument = *p.next++;
        if (flags_ended || argument[0] != '-' || argument[1] == '\0') {
            if (!ANIMA_APPEND(operands, argument))
                return anima_no_memory(err);
        } else if (strcmp(argument, "--") == 0) {
            flags_ended = true;
        } else {
            ANIMA_TRY(read_flag(&p, argument + (argument[1] == '-' ? 2 : 1), err));
        }
    }
    return ANIMA_OK;
}

static anima_status check_operands(const anima_config *config, anima_error *err)
{
    uint32_t count = config->operands.count;
    if (config->program == ANIMA_SIMULATE && count != 1)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "simulate takes one script: a file, or - for standard input");
    if (config->program == ANIMA_CHECK && count == 0)
        return anima_fail(err, ANIMA_BAD_VALUE, "check takes the files or folders of some models");
    if (config->program == ANIMA_SERVE && count > 0)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "unexpected \"%s\"; the commands are simulate and check, and they come "
                          "before any flag",
                          config->operands.items[0]);
    return ANIMA_OK;
}

static anima_status read_named_file(anima_config *config, anima_error *err)
{
    FILE *file = fopen(config->file, "rb");
    if (!file) {
        anima_fail_system(err, errno);
        return anima_error_within(err, "%s", config->file);
    }
    anima_status status = anima_config_read_file(config, file, config->file, err);
    fclose(file);
    return status;
}

static anima_status complete_cluster(anima_config *config, anima_error *err)
{
    if (!config->cluster && (config->node || config->relay))
        return anima_fail(err, ANIMA_BAD_VALUE, "--%s needs --cluster",
                          config->relay ? "relay" : "node");
    if (config->cluster && config->record)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "--record cannot go with --cluster, where no node sees every command");
    if (!config->cluster || config->node)
        return ANIMA_OK;
    char name[UV_MAXHOSTNAMESIZE];
    size_t size = sizeof name;
    if (uv_os_gethostname(name, &size) != 0 || size == 0 || size > ANIMA_NODE_NAME_BYTES)
        return anima_fail(err, ANIMA_BAD_VALUE, "this machine's name will not do; give --node");
    config->node = anima_arena_text(&config->arena, name);
    return config->node ? ANIMA_OK : anima_no_memory(err);
}

anima_status anima_config_read_arguments(anima_config *config, int count, char *const *arguments,
                                         anima_error *err)
{
    argument_parser p = {
        .config = config, .next = arguments + (count > 0), .end = arguments + count};
    config->argument_count = count;
    config->arguments = arguments;
    if (count > 1 && strcmp(*p.next, "simulate") == 0)
        config->program = ANIMA_SIMULATE;
    if (count > 1 && strcmp(*p.next, "check") == 0)
        config->program = ANIMA_CHECK;
    p.next += config->program != ANIMA_SERVE;

    ANIMA_TRY(read_flags(p, err));
    if (config->help || config->version)
        return ANIMA_OK;
    ANIMA_TRY(check_operands(config, err));
    if (config->file) {
        ANIMA_TRY(read_named_file(config, err));
        ANIMA_TRY(read_flags(p, err)); /* again, since flags outrank the file */
    }
    if (config->require_token && config->publish == config->default_publish)
        config->publish = NULL; /* PUB cannot check tokens, so the user must ask for it */
    return complete_cluster(config, err);
}
