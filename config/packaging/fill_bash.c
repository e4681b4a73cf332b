#include "config/packaging/fill.h"

#include "clients/cli/parse.h"
#include "daemon/config/settings.h"

static void print_flag_value_cases(void)
{
    for (const anima_setting *setting = anima_settings; setting->doc; setting++) {
        if (!setting->value_name)
            continue;
        printf("    --%s) offers='%s", setting->flag, setting->may_be_off ? " off" : "");
        for (const char *const *choice = setting->choices; choice && *choice; choice++)
            printf(" %s", *choice);
        puts("' ;;");
    }
}

static void print_flag_case(const char *name, anima_program program)
{
    printf("        %s:-*) offers='", name);
    for (const anima_setting *setting = anima_settings; setting->doc; setting++)
        if (setting->programs & program)
            printf(" --%s", setting->flag);
    puts("' ;;");
}

static void print_flag_cases(void)
{
    print_flag_case("serve", ANIMA_SERVE);
    print_flag_case("simulate", ANIMA_SIMULATE);
    print_flag_case("check", ANIMA_CHECK);
}

static void print_option_names(const cli_arg *options)
{
    for (; options->field; options++) {
        char name[OPTION_NAME_BYTES];
        cli_option_name(options, name);
        printf(" %s", name);
    }
}

static void print_command_variables(void)
{
    fputs("    local commands='", stdout);
    for (const cli_command *command = cli_commands; command->name; command++)
        printf(" %s", command->name);
    fputs("'\n    local global_options='", stdout);
    print_option_names(cli_global_options);
    puts("'");
}

static void print_command_cases(void)
{
    for (const cli_command *command = cli_commands; command->name; command++) {
        printf("    '%s':-*) offers='", command->name);
        print_option_names(command->options);
        puts("' ;;");
    }
}

const filling bash_fillings[] = {
    {"@FLAG_VALUE_CASES@\n", print_flag_value_cases},
    {"@FLAG_CASES@\n", print_flag_cases},
    {"@COMMAND_VARIABLES@\n", print_command_variables},
    {"@COMMAND_CASES@\n", print_command_cases},
    {0},
};
