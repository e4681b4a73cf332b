#include "tests/support/settings_tables.h"

#include "daemon/config/settings.h"

static void print_row_end(const anima_setting *setting, FILE *file)
{
    if (setting->fallback)
        fprintf(file, "`%s` ", setting->fallback);
    fputs("| ", file);
    fputs(setting->doc, file);
    anima_setting_print_bounds(setting, file);
    fputs(" |\n", file);
}

static void print_key_row(const anima_setting *setting, FILE *file)
{
    bool named = anima_setting_is_in(setting, ANIMA_AVATAR_SECTION);
    fprintf(file, "| `[%s%s]` | `%s` | ", setting->section, named ? " NAME" : "", setting->key);
    if (setting->flag) {
        fputc('`', file);
        anima_setting_print_flag(setting, file);
        fputs("` ", file);
    }
    fputs("| ", file);
    print_row_end(setting, file);
}

static void print_flag_row(const anima_setting *setting, FILE *file)
{
    const char *command = setting->programs == ANIMA_SIMULATE ? "simulate "
                          : setting->programs == ANIMA_CHECK  ? "check "
                                                              : "";
    fprintf(file, "| `%s", command);
    anima_setting_print_flag(setting, file);
    fputs("` | ", file);
    print_row_end(setting, file);
}

void print_settings_table(FILE *file)
{
    fputs("| Section | Key | Flag | Default | Meaning |\n|---|---|---|---|---|\n", file);
    for (const anima_setting *setting = anima_settings; setting->doc; setting++)
        if (setting->key && !anima_setting_is_in(setting, "limits"))
            print_key_row(setting, file);
    fputs("\nThese are flags only:\n\n| Flag | Default | Meaning |\n|---|---|---|\n", file);
    for (const anima_setting *setting = anima_settings; setting->doc; setting++)
        if (!setting->key)
            print_flag_row(setting, file);
}

void print_limits_table(FILE *file)
{
    fputs("| Key | Default | What it bounds |\n|---|---|---|\n", file);
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!anima_setting_is_in(setting, "limits"))
            continue;
        fprintf(file, "| `%s` | ", setting->key);
        print_row_end(setting, file);
    }
}
