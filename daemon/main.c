/* animad: the daemon, and its offline commands `simulate` and `check`. */
#include "core/anima.h"
#include "daemon/offline/check.h"
#include "daemon/offline/simulate.h"
#include "daemon/platform/log.h"
#include "daemon/platform/systemd.h"
#include "daemon/server.h"

#include <stdlib.h>

enum { EXIT_BAD_SETTINGS = 2 };

static anima_status run(anima_config *config, anima_error *err)
{
    anima_log_set_level((anima_log_level)config->log_level);
    if (config->help)
        anima_config_print_help(config->program, stdout);
    else if (config->version)
        puts("animad " ANIMA_VERSION);
    else if (config->program == ANIMA_SIMULATE)
        ANIMA_TRY(anima_simulate(config, err));
    else if (config->program == ANIMA_CHECK)
        ANIMA_TRY(anima_check(config, err));
    else
        ANIMA_TRY(anima_serve(config, err));
    if (fflush(stdout) != 0)
        return anima_fail(err, ANIMA_IO, "cannot write to standard output");
    return ANIMA_OK;
}

int main(int count, char **arguments)
{
    if (anima_stderr_is_journal())
        anima_log_write_for_journal();
    anima_config config;
    anima_error err;
    int exit_status = EXIT_BAD_SETTINGS;
    if (anima_config_init(&config, &err) == ANIMA_OK &&
        anima_config_read_arguments(&config, count, arguments, &err) == ANIMA_OK)
        exit_status = run(&config, &err) == ANIMA_OK ? EXIT_SUCCESS : EXIT_FAILURE;
    if (exit_status != EXIT_SUCCESS) {
        fflush(stdout);
        anima_log(ANIMA_LOG_ERROR, "%s", err.message);
    }
    anima_config_free(&config);
    return exit_status;
}
