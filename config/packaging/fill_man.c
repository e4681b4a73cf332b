#include "config/packaging/fill.h"

#include "clients/cli/help.h"
#include "clients/cli/parse.h"
#include "daemon/config/settings.h"

/* Prints plain text within a line of roff. */
static void print_text(const char *text)
{
    fputs("\\&", stdout);
    for (; *text; text++) {
        const char *escape = *text == '-'    ? "\\-"
                             : *text == '\\' ? "\\e"
                             : *text == '\'' ? "\\(aq"
                                             : NULL;
        if (escape)
            fputs(escape, stdout);
        else
            putchar(*text);
    }
}

/* `value` may be NULL. The item's last line is left open. */
static void print_item(const char *prefix, const char *name, const char *value, const char *doc)
{
    printf(".TP\n\\fB%s", prefix);
    print_text(name);
    fputs("\\fI ", stdout);
    print_text(value ? value : "");
    puts("\\fR");
    print_text(doc);
}

static void end_setting(const anima_setting *setting)
{
    anima_setting_print_bounds(setting, stdout);
    if (setting->fallback) {
        fputs(" Default: ", stdout);
        print_text(setting->fallback);
    }
    putchar('\n');
}

static void print_flags(anima_program program)
{
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (setting->programs & program) {
            print_item("\\-\\-", setting->flag, setting->value_name, setting->doc);
            end_setting(setting);
        }
    }
}

static void print_serve_flags(void)
{
    print_flags(ANIMA_SERVE);
}

static void print_simulate_flags(void)
{
    print_flags(ANIMA_SIMULATE);
}

static void print_check_flags(void)
{
    print_flags(ANIMA_CHECK);
}

static void print_keys(void)
{
    const char *section = "";
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!setting->key)
            continue;
        if (!anima_setting_is_in(setting, section))
            printf(".SS [%s%s]\n", setting->section,
                   anima_setting_is_in(setting, ANIMA_AVATAR_SECTION) ? " NAME" : "");
        section = setting->section;
        print_item("", setting->key, NULL, setting->doc);
        if (setting->live)
            fputs(" A reload applies it.", stdout);
        end_setting(setting);
    }
}

static void print_options(const cli_arg *options)
{
    for (; options->field; options++) {
        char name[OPTION_NAME_BYTES];
        cli_option_name(options, name);
        print_item("", name, options->label, options->doc);
        putchar('\n');
    }
}

static void print_global_options(void)
{
    print_options(cli_global_options);
}

static void print_commands(void)
{
    for (const cli_command *command = cli_commands; command->name; command++) {
        fputs(".SS ", stdout);
        help_synopsis(stdout, command);
        putchar('\n');
        print_text(command->summary);
        putchar('\n');
        for (const cli_arg *arg = command->positional; arg->field; arg++) {
            print_item("", "", arg->label, arg->doc);
            putchar('\n');
        }
        print_options(command->options);
        fputs(".PP\nExample: animactl ", stdout);
        print_text(command->examples[0]);
        putchar('\n');
    }
}

const filling man_fillings[] = {
    {"@SERVE_FLAGS@\n", print_serve_flags},
    {"@SIMULATE_FLAGS@\n", print_simulate_flags},
    {"@CHECK_FLAGS@\n", print_check_flags},
    {"@KEYS@\n", print_keys},
    {"@GLOBAL_OPTIONS@\n", print_global_options},
    {"@COMMANDS@\n", print_commands},
    {0},
};
