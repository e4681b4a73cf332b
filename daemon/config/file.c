/* Reads the config file. libinih parses keys, values and comments. Headings are read here before
 * libinih sees them, since it cuts long ones short and says nothing of a section with no keys. */
#include "daemon/config/settings.h"

#include "core/base/names.h"
#include "core/import/path.h"
#include "protocol/script/lines.h"

#include <ini.h>
#include <string.h>

typedef struct {
    anima_config *config;
    anima_lines lines;
    anima_assignment to;
    const char *section;               /* NULL before the first heading */
    size_t set_on[ANIMA_MAX_SETTINGS]; /* the line that gave each setting, or 0 */
    anima_names avatar_names;
    anima_declared_device **next_device;
    anima_device_key **next_key; /* NULL unless the section is a device's */
    bool awaits_key;             /* libinih has a line that must turn out to be `key = value` */
    anima_status status;
    anima_error *err;
} file_parser;

static char *trim(char *text)
{
    text += strspn(text, " \t");
    for (size_t length = strlen(text); length > 0 && strchr(" \t", text[length - 1]);)
        text[--length] = '\0';
    return text;
}

/* A copy without the quotes around it, if it has any. NULL when memory runs out. */
static const char *unquote(anima_arena *arena, const char *text)
{
    size_t length = strlen(text);
    bool quoted = length >= 2 && strchr("\"'", text[0]) && text[length - 1] == text[0];
    return anima_arena_format(arena, "%.*s", (int)(quoted ? length - 2 : length), text + quoted);
}

static anima_status begin_avatar(file_parser *r, const char *written_name)
{
    anima_config *config = r->config;
    const char *name = unquote(&config->arena, written_name);
    if (!name || !ANIMA_RESERVE(&config->avatars, 1))
        return anima_no_memory(r->err);
    if (!*name)
        return anima_fail(r->err, ANIMA_BAD_FILE, "an avatar needs a name, as in [avatar demo]");
    if (anima_names_find(&r->avatar_names, name))
        return anima_fail(r->err, ANIMA_BAD_FILE, "the avatar \"%s\" is declared twice", name);
    if (!anima_names_put(&r->avatar_names, name, name))
        return anima_no_memory(r->err);

    anima_declared_avatar *avatar = &config->avatars.items[config->avatars.count++];
    *avatar =
        (anima_declared_avatar){.name = name, .line = r->lines.number, .model = name, .seed = -1};
    r->to.record = avatar;
    for (size_t i = 0; anima_settings[i].doc; i++)
        if (anima_setting_is_in(&anima_settings[i], ANIMA_AVATAR_SECTION))
            r->set_on[i] = 0;
    return anima_settings_assign_defaults(&r->to, true, r->err);
}

static const char *const device_kinds[] = {"input", "output"};

static anima_status begin_device(file_parser *r, const char *kind, const char *written_name)
{
    anima_declared_device *device = ANIMA_NEW(&r->config->arena, anima_declared_device, 1);
    const char *name = unquote(&r->config->arena, written_name);
    if (!device || !name)
        return anima_no_memory(r->err);
    if (!*name)
        return anima_fail(r->err, ANIMA_BAD_FILE, "an %s needs a name, as in [%s phone]", kind,
                          kind);
    *device = (anima_declared_device){kind, name, r->lines.number};
    *r->next_device = device;
    r->next_device = &device->next;
    r->next_key = &device->keys;
    return ANIMA_OK;
}

static anima_status add_device_key(file_parser *r, const char *key, const char *written_value)
{
    anima_arena *arena = &r->config->arena;
    anima_device_key *added = ANIMA_NEW(arena, anima_device_key, 1);
    if (!added)
        return anima_no_memory(r->err);
    *added = (anima_device_key){anima_arena_text(arena, key), unquote(arena, written_value)};
    if (!added->key || !added->value)
        return anima_no_memory(r->err);
    *r->next_key = added;
    r->next_key = &added->next;
    return ANIMA_OK;
}

static anima_status find_section(file_parser *r, const char *name)
{
    anima_suggestion suggestion = {.wanted = name};
    for (size_t i = 0; i < ANIMA_COUNT(device_kinds); i++)
        anima_suggest(&suggestion, device_kinds[i]);
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!setting->section)
            continue;
        r->section = setting->section;
        if (anima_same_but_case(name, setting->section))
            return ANIMA_OK;
        anima_suggest(&suggestion, setting->section);
    }
    return anima_fail_unknown(r->err, ANIMA_BAD_FILE, "section", &suggestion);
}

static bool is_comment_or_empty(const char *text)
{
    return *text == '\0' || *text == '#' || *text == ';';
}

static anima_status read_heading(file_parser *r, char *line)
{
    char *end = strchr(line, ']');
    while (end && !is_comment_or_empty(end + 1 + strspn(end + 1, " \t")))
        end = strchr(end + 1, ']');
    if (!end)
        return anima_fail(r->err, ANIMA_BAD_FILE, "a heading must end with ]");
    *end = '\0';
    char *section = trim(line + 1), *name = section + strcspn(section, " \t");
    if (*name)
        *name++ = '\0';
    r->next_key = NULL;
    for (size_t i = 0; i < ANIMA_COUNT(device_kinds); i++)
        if (anima_same_but_case(section, device_kinds[i]))
            return begin_device(r, device_kinds[i], trim(name));
    ANIMA_TRY(find_section(r, section));
    if (strcmp(r->section, ANIMA_AVATAR_SECTION) == 0)
        return begin_avatar(r, trim(name));
    r->to.record = r->config;
    return *name ? anima_fail(r->err, ANIMA_BAD_FILE, "[%s] takes no name", r->section) : ANIMA_OK;
}

static anima_status find_key(const file_parser *r, const char *key, const anima_setting **found)
{
    anima_suggestion suggestion = {.wanted = key};
    const anima_setting *elsewhere = NULL;
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!setting->key)
            continue;
        bool here = r->section && anima_setting_is_in(setting, r->section);
        bool same = anima_same_but_case(key, setting->key);
        *found = setting;
        if (here && same)
            return ANIMA_OK;
        if (!elsewhere && (same || (setting->flag && anima_same_but_case(key, setting->flag))))
            elsewhere = setting;
        if (here || !r->section)
            anima_suggest(&suggestion, setting->key);
    }
    if (elsewhere)
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "unknown key \"%s\"; did you mean \"%s\" under [%s]?", key,
                          elsewhere->key, elsewhere->section);
    return anima_fail_unknown(r->err, ANIMA_BAD_FILE, "key", &suggestion);
}

static anima_status read_key(file_parser *r, const char *key, const char *written_value)
{
    const anima_setting *setting;
    ANIMA_TRY(find_key(r, key, &setting));
    size_t *set_on = &r->set_on[setting - anima_settings];
    r->to.repeated = *set_on != 0;
    if (r->to.repeated && !anima_setting_is_list(setting))
        return anima_fail(r->err, ANIMA_BAD_FILE, "%s.%s: already set on line %zu",
                          setting->section, setting->key, *set_on);
    *set_on = r->lines.number;
    const char *value = unquote(r->to.arena, written_value);
    if (!value)
        return anima_no_memory(r->err);
    if (anima_setting_assign(setting, value, &r->to, r->err) != ANIMA_OK)
        return anima_error_within(r->err, "%s.%s", setting->section, setting->key);
    return ANIMA_OK;
}

static int on_key(void *context, const char *section, const char *key, const char *value)
{
    (void)section;
    file_parser *r = context;
    r->awaits_key = false;
    r->status = r->next_key ? add_device_key(r, key, value) : read_key(r, key, value);
    return r->status == ANIMA_OK;
}

/* Text pasted from a web page has no-break spaces, which look like any other. */
static char *with_plain_spaces(char *line)
{
    char *to = line;
    for (const char *from = line; *from; to++) {
        bool no_break = strncmp(from, "\xC2\xA0", 2) == 0;
        *to = *from;
        if (no_break)
            *to = ' ';
        from += no_break ? 2 : 1;
    }
    *to = '\0';
    return trim(line);
}

static anima_status next_key_line(file_parser *r, char **line)
{
    if (r->awaits_key)
        return anima_fail(r->err, ANIMA_BAD_FILE,
                          "expected key = value, a [section] or a # comment");
    for (;;) {
        ANIMA_TRY(anima_lines_next(&r->lines, line, r->err));
        if (!*line)
            return ANIMA_OK;
        if (r->lines.number > ANIMA_MAX_CONFIG_LINES)
            return anima_fail(r->err, ANIMA_LIMIT, "the file is longer than the limit of %d lines",
                              ANIMA_MAX_CONFIG_LINES);
        *line = with_plain_spaces(*line);
        if (**line == '[')
            ANIMA_TRY(read_heading(r, *line));
        else if (!is_comment_or_empty(*line))
            return ANIMA_OK;
    }
}

static char *feed_parser(char *buffer, int size, void *context)
{
    file_parser *r = context;
    char *line = NULL;
    if (r->status == ANIMA_OK)
        r->status = next_key_line(r, &line);
    if (r->status != ANIMA_OK || !line)
        return NULL;
    r->awaits_key = true;
    snprintf(buffer, (size_t)size, "%s", line);
    return buffer;
}

anima_status anima_config_read_file(anima_config *config, FILE *file, const char *path,
                                    anima_error *err)
{
    static char comment_starts[] = ";#";
    ini_inline_comment_prefixes = comment_starts;
    ini_allow_multiline = false;
    ini_max_line = ANIMA_MAX_CONFIG_LINE_BYTES + sizeof "\r\n";

    file_parser r = {.config = config,
                     .lines = {.file = file, .max_bytes = ANIMA_MAX_CONFIG_LINE_BYTES},
                     .to = {.arena = &config->arena, .record = config, .file = path},
                     .next_device = &config->devices,
                     .err = err};
    if (ini_parse_stream(feed_parser, &r, on_key, &r) < 0)
        r.status = anima_no_memory(err);
    if (r.status != ANIMA_OK)
        anima_error_within(err, "%s:%zu", path, r.lines.number);
    anima_lines_free(&r.lines);
    anima_names_free(&r.avatar_names);
    return r.status;
}
