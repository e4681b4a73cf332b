/* The JSON reader, and the motion that a command could carry in what it reads. */
#include "core/import/json.h"
#include "core/base/utf8.h"
#include "core/import/import.h"
#include "tests/support/live2d_promises.h"

#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    cJSON *document;
    anima_error err;
    if (anima_json_parse(data, size, &document, &err) != ANIMA_OK)
        return 0;
    char *printed = cJSON_PrintUnformatted(document);
    if (printed && !anima_utf8_valid(printed, strlen(printed)))
        abort();
    cJSON_free(printed);

    anima_arena arena = {0};
    anima_clip clip;
    if (anima_import_motion(document, &arena, &clip, &err) == ANIMA_OK)
        live2d_check_clip(&clip);
    anima_arena_free(&arena);
    cJSON_Delete(document);
    return 0;
}
