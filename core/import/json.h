/* JSON as people really save it. */
#ifndef ANIMA_IMPORT_JSON_H
#define ANIMA_IMPORT_JSON_H

#include "core/import/files.h"

#include <cjson/cJSON.h>

/* Accepts a byte-order mark, UTF-16, comments and trailing commas. An error gives line and column.
 * Free *document with cJSON_Delete; on failure it is NULL. */
anima_status anima_json_parse(const void *bytes, size_t size, cJSON **document, anima_error *err);

/* Reads and parses a whole file, which may be at most `max_bytes` long. */
anima_status anima_json_load(const anima_files *files, const char *path, size_t max_bytes,
                             cJSON **document, anima_error *err);

#endif
