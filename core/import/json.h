/* A lenient JSON parser for model files, which people often edit by hand. */
#ifndef ANIMA_IMPORT_JSON_H
#define ANIMA_IMPORT_JSON_H

#include "core/import/files.h"

#include <cjson/cJSON.h>

/* A parsed value takes about 80 bytes, so the count bounds memory where a file's size would not. */
enum { ANIMA_MAX_JSON_DEPTH = 128, ANIMA_MAX_JSON_VALUES = 4000000 };

/* Accepts a byte-order mark, UTF-16, comments and trailing commas. An error gives line and column.
 * Every string is valid UTF-8, with U+FFFD for what was not. A number may be infinite (1e999).
 * Free *document with cJSON_Delete; on failure it is NULL. */
anima_status anima_json_parse(const void *bytes, size_t size, cJSON **document, anima_error *err);

/* Reads and parses a whole file, which may be at most `max_bytes` long. */
anima_status anima_json_read(const anima_file *file, size_t max_bytes, cJSON **document,
                             anima_error *err);
/* As anima_json_read, but opens the file too. */
anima_status anima_json_load(const anima_files *files, const char *path, size_t max_bytes,
                             cJSON **document, anima_error *err);

#endif
