/* Parses a setting's text and stores its value. */
#include "daemon/config/settings.h"

#include "core/import/path.h"

#include <limits.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <uv.h>

static anima_status read_switch(const char *text, bool *value, anima_error *err)
{
    static const char *const words[] = {"off", "on", "false", "true", "no", "yes", "0", "1"};
    for (size_t i = 0; i < ANIMA_COUNT(words); i++) {
        if (anima_same_but_case(text, words[i])) {
            *value = i % 2 == 1;
            return ANIMA_OK;
        }
    }
    return anima_fail(err, ANIMA_BAD_VALUE, "\"%s\" is not on or off", text);
}

static anima_status read_number(const anima_setting *setting, const char *text, double *value,
                                anima_error *err)
{
    bool whole = setting->kind == ANIMA_SETTING_INTEGER;
    char *end;
    double number = strtod(text, &end);
    if (*end || text[strspn(text, "0123456789+-.eE")] || number < setting->min ||
        number > setting->max || (whole && number != floor(number)))
        return anima_fail(err, ANIMA_BAD_VALUE, "\"%s\" is not a %snumber from %.16g to %.16g",
                          text, whole ? "whole " : "", setting->min, setting->max);
    *value = number;
    return ANIMA_OK;
}

static anima_status read_integer(const anima_setting *setting, const char *text, int64_t *value,
                                 anima_error *err)
{
    double number;
    ANIMA_TRY(read_number(setting, text, &number, err));
    *value = (int64_t)number;
    return ANIMA_OK;
}

static anima_status read_choice(const anima_setting *setting, const char *text, int *value,
                                anima_error *err)
{
    anima_error_set(err, ANIMA_BAD_VALUE, "\"%.100s\" is not one of", text);
    for (int i = 0; setting->choices[i]; i++) {
        if (anima_same_but_case(text, setting->choices[i])) {
            *value = i;
            return ANIMA_OK;
        }
        anima_error_set(err, ANIMA_BAD_VALUE, "%s%s %s", err->message, i ? "," : "",
                        setting->choices[i]);
    }
    return ANIMA_BAD_VALUE;
}

static const char *in_state_home(const char *rest, anima_arena *arena)
{
    const char *given = getenv("XDG_STATE_HOME");
    if (given && given[0] == '/')
        return anima_arena_format(arena, "%s%s", given, rest);
    char home[PATH_MAX];
    size_t size = sizeof home;
    bool known = uv_os_homedir(home, &size) == 0;
    return anima_arena_format(arena, "%s/.local/state%s", known ? home : ".", rest);
}

/* Expands ~ and $XDG_STATE_HOME, and resolves a relative path. NULL when memory runs out. */
static const char *full_path(const char *text, const anima_assignment *to)
{
    if (strncmp(text, ANIMA_STATE_HOME "/", sizeof ANIMA_STATE_HOME) == 0)
        return in_state_home(text + strlen(ANIMA_STATE_HOME), to->arena);
    const char *home = getenv("HOME");
    if (home && text[0] == '~' && (text[1] == '/' || text[1] == '\0'))
        return anima_arena_format(to->arena, "%s%s", home, text + 1);
    if (text[0] == '/' || !to->file)
        return anima_arena_text(to->arena, text);
    return anima_arena_format(to->arena, "%.*s%s", (int)anima_path_folder_length(to->file),
                              to->file, text);
}

/* `copy` is NULL if there was no memory for it. */
static anima_status store_text(const char *copy, const char **value, anima_error *err)
{
    *value = copy;
    return copy ? ANIMA_OK : anima_no_memory(err);
}

static anima_status append(const char *copy, anima_texts *list, anima_error *err)
{
    return copy && ANIMA_APPEND(list, copy) ? ANIMA_OK : anima_no_memory(err);
}

/* A comma that ends a word is taken for punctuation. */
static anima_status append_words(const char *text, anima_arena *arena, anima_texts *list,
                                 anima_error *err)
{
    while (*(text += strspn(text, " \t"))) {
        size_t length = strcspn(text, " \t");
        int word_length = (int)length - (text[length - 1] == ',');
        if (word_length > 0)
            ANIMA_TRY(append(anima_arena_format(arena, "%.*s", word_length, text), list, err));
        text += length;
    }
    return ANIMA_OK;
}

anima_status anima_setting_assign(const anima_setting *setting, const char *text,
                                  const anima_assignment *to, anima_error *err)
{
    void *value = (char *)to->record + setting->offset;
    if (!*text)
        return anima_fail(err, ANIMA_BAD_VALUE, "the value is missing");
    if (setting->may_be_off && anima_same_but_case(text, "off")) {
        *(const char **)value = NULL;
        return ANIMA_OK;
    }
    if (setting->check)
        ANIMA_TRY(setting->check(text, err));
    if (anima_setting_is_list(setting) && !to->repeated)
        ((anima_texts *)value)->count = 0;

    switch (setting->kind) {
    case ANIMA_SETTING_SWITCH:
        return read_switch(text, value, err);
    case ANIMA_SETTING_NUMBER:
        return read_number(setting, text, value, err);
    case ANIMA_SETTING_INTEGER:
        return read_integer(setting, text, value, err);
    case ANIMA_SETTING_CHOICE:
        return read_choice(setting, text, value, err);
    case ANIMA_SETTING_TEXT:
        return store_text(anima_arena_text(to->arena, text), value, err);
    case ANIMA_SETTING_PATH:
        return store_text(full_path(text, to), value, err);
    case ANIMA_SETTING_WORDS:
        return append_words(text, to->arena, value, err);
    default:
        return append(full_path(text, to), value, err);
    }
}

anima_status anima_settings_assign_defaults(const anima_assignment *to, bool of_avatar,
                                            anima_error *err)
{
    for (const anima_setting *setting = anima_settings; setting->doc; setting++)
        if (setting->fallback && anima_setting_is_in(setting, ANIMA_AVATAR_SECTION) == of_avatar)
            ANIMA_TRY(anima_setting_assign(setting, setting->fallback, to, err));
    return ANIMA_OK;
}

anima_status anima_config_init(anima_config *config, anima_error *err)
{
    *config = (anima_config){.program = ANIMA_SERVE};
    anima_assignment to = {.arena = &config->arena, .record = config};
    ANIMA_TRY(anima_settings_assign_defaults(&to, false, err));
    config->default_publish = config->publish;
    return ANIMA_OK;
}

void anima_config_free(anima_config *config)
{
    for (const anima_setting *setting = anima_settings; setting->doc; setting++)
        if (anima_setting_is_list(setting))
            free(((anima_texts *)((char *)config + setting->offset))->items);
    free(config->operands.items);
    free(config->avatars.items);
    anima_arena_free(&config->arena);
    *config = (anima_config){0};
}
