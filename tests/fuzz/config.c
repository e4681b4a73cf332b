#include "daemon/config/config.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Any bytes give settings inside their ranges, or an error that names the file. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    if (!file)
        return 0;
    anima_config config;
    anima_error err;
    if (anima_config_init(&config, &err) != ANIMA_OK)
        abort();
    bool read = anima_config_read_file(&config, file, "a.conf", &err) == ANIMA_OK;
    if (read ? !(config.rate >= 1 && config.rate <= 1000 && config.threads >= 1)
             : strncmp(err.message, "a.conf:", strlen("a.conf:")) != 0)
        abort();
    anima_config_free(&config);
    fclose(file);
    return 0;
}
