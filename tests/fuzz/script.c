#include "protocol/script/script.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* What is passed on is still JSON, with one member fewer, and ticks never go back. */
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    FILE *file = fmemopen((void *)data, size, "rb");
    if (!file)
        return 0;
    anima_script script = anima_script_open(file);
    anima_error err;
    for (int64_t last = 0; anima_script_next(&script, &err) == ANIMA_OK && script.request;) {
        cJSON *request = cJSON_ParseWithOpts(script.request, NULL, true);
        if (!request || script.tick < last ||
            cJSON_GetArraySize(request) != cJSON_GetArraySize(script.parsed) - 1)
            abort();
        cJSON_Delete(request);
        last = script.tick;
    }
    anima_script_close(&script);
    fclose(file);
    return 0;
}
