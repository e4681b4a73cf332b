/* Prints the table of settings as text: the settings in force, and the help. */
#include "daemon/config/settings.h"

#include "daemon/config/nats_urls.h"
#include "daemon/platform/log.h"

#include <inttypes.h>

/* The settings in force ---------------------------------------------------------------------- */

static void print_value(const anima_setting *setting, const void *record, FILE *file)
{
    const void *value = (const char *)record + setting->offset;
    const char *key = setting->key;
    switch (setting->kind) {
    case ANIMA_SETTING_SWITCH:
        anima_print_line(file, "%s = %s", key, *(const bool *)value ? "on" : "off");
        break;
    case ANIMA_SETTING_NUMBER:
        anima_print_line(file, "%s = %.15g", key, *(const double *)value);
        break;
    case ANIMA_SETTING_INTEGER:
        if ((double)*(const int64_t *)value >= setting->min)
            anima_print_line(file, "%s = %" PRId64, key, *(const int64_t *)value);
        break;
    case ANIMA_SETTING_CHOICE:
        anima_print_line(file, "%s = %s", key, setting->choices[*(const int *)value]);
        break;
    case ANIMA_SETTING_TEXT:
    case ANIMA_SETTING_PATH: {
        const char *text = *(const char *const *)value;
        anima_nats_urls urls; /* a NATS URL may hold a password, which must not be shown */
        anima_error other_text;
        if (text && anima_nats_urls_parse(text, &urls, &other_text) == ANIMA_OK)
            text = urls.shown;
        if (text || setting->may_be_off)
            anima_print_line(file, "%s = %s", key, text ? text : "off");
        break;
    }
    default: {
        const anima_texts *list = value;
        for (uint32_t i = 0; i < list->count; i++)
            anima_print_line(file, "%s = %s", key, list->items[i]);
    }
    }
}

void anima_config_print(const anima_config *config, FILE *file)
{
    const char *section = "";
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!setting->section || anima_setting_is_in(setting, ANIMA_AVATAR_SECTION))
            continue;
        if (!anima_setting_is_in(setting, section))
            fprintf(file, "%s[%s]\n", *section ? "\n" : "", setting->section);
        section = setting->section;
        print_value(setting, config, file);
    }
    for (uint32_t i = 0; i < config->avatars.count; i++) {
        fputc('\n', file);
        anima_print_line(file, "[%s %s]", ANIMA_AVATAR_SECTION, config->avatars.items[i].name);
        for (const anima_setting *setting = anima_settings; setting->doc; setting++)
            if (anima_setting_is_in(setting, ANIMA_AVATAR_SECTION))
                print_value(setting, &config->avatars.items[i], file);
    }
    for (const anima_declared_device *device = config->devices; device; device = device->next) {
        fputc('\n', file);
        anima_print_line(file, "[%s %s]", device->kind, device->name);
        for (const anima_device_key *key = device->keys; key; key = key->next)
            anima_print_line(file, "%s = %s", key->key, key->value);
    }
}

/* The help ----------------------------------------------------------------------------------- */

void anima_setting_print_flag(const anima_setting *setting, FILE *file)
{
    fprintf(file, "--%s", setting->flag);
    if (setting->value_name)
        fprintf(file, " %s", setting->value_name);
}

void anima_setting_print_bounds(const anima_setting *setting, FILE *file)
{
    if (setting->max > 0 && setting->max <= UINT32_MAX)
        fprintf(file, " From %.16g to %.16g.", setting->min, setting->max);
    for (const char *const *choice = setting->choices; choice && *choice; choice++)
        fprintf(file, "%s%s%s", choice == setting->choices ? " One of " : "", *choice,
                choice[1] ? ", " : ".");
}

static const char *usage_of(anima_program program)
{
    switch (program) {
    case ANIMA_SIMULATE:
        return "Usage: animad simulate [FLAG]... SCRIPT\n\n"
               "Runs a script with no clock or sockets, and prints every avatar's frames.\n"
               "SCRIPT is a file, or - for standard input. It has one command a line:\n\n"
               "  {\"tick\":0,\"method\":\"avatar.spawn\",\"params\":{\"avatar\":\"a\","
               "\"model\":\"demo\"}}\n";
    case ANIMA_CHECK:
        return "Usage: animad check [--json] PATH...\n\n"
               "Loads the models in these files and folders, and reports on each.\n"
               "Exits with 1 if any is refused.\n";
    default:
        return "Usage: animad [FLAG]...\n"
               "       animad simulate [FLAG]... SCRIPT\n"
               "       animad check [--json] PATH...\n\n"
               "Animates avatars: takes JSON-RPC commands and sends out a frame for each tick.\n"
               "Port 0 in an address picks a free port. `animad simulate --help` and\n"
               "`animad check --help` describe those commands.\n";
    }
}

void anima_config_print_help(anima_program program, FILE *file)
{
    fprintf(file, "%s\n", usage_of(program));
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!(setting->programs & program))
            continue;
        fputs("  ", file);
        anima_setting_print_flag(setting, file);
        if (setting->fallback)
            fprintf(file, " (default: %s)", setting->fallback);
        fputs("\n      ", file);
        fputs(setting->doc, file);
        anima_setting_print_bounds(setting, file);
        fputc('\n', file);
    }
}
