/* Writes JSON into a growing buffer, far faster than building a tree to print.
 * A zeroed one is empty and ready. Running out of memory sets `failed` and makes later calls do
 * nothing, so check once, at the end. Commas are put in as needed. */
#ifndef ANIMA_PROTOCOL_JSON_OUT_H
#define ANIMA_PROTOCOL_JSON_OUT_H

#include "core/base/error.h"

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct {
    char *bytes; /* ends in a NUL, once anything is written */
    size_t size, capacity;
    bool failed;
    bool needs_comma;
} anima_out;

void anima_out_clear(anima_out *out); /* keeps its memory */
void anima_out_free(anima_out *out);

/* Appends bytes unchanged, with no comma before them. */
void anima_out_raw(anima_out *out, const void *bytes, size_t size);
void anima_out_byte(anima_out *out, int byte); /* its lowest 8 bits */
void anima_out_format(anima_out *out, const char *format, ...) ANIMA_PRINTF(2);

/* Forgets all but the first `size` bytes, and a failure to write the rest. */
void anima_out_rewind(anima_out *out, size_t size, bool needs_comma);

/* `key` names the member of an object. In an array, or at the top, it is NULL. */
void anima_out_object(anima_out *out, const char *key);
void anima_out_end_object(anima_out *out);
void anima_out_array(anima_out *out, const char *key);
void anima_out_end_array(anima_out *out);
void anima_out_text(anima_out *out, const char *key, const char *text); /* NULL gives null */
void anima_out_bool(anima_out *out, const char *key, bool value);
void anima_out_integer(anima_out *out, const char *key, int64_t value);
void anima_out_json(anima_out *out, const char *key, const char *json); /* already valid JSON */

/* Short digits that read back as the same number. One that is not finite gives null. */
void anima_out_float(anima_out *out, const char *key, float value);
void anima_out_double(anima_out *out, const char *key, double value);
void anima_out_floats(anima_out *out, const char *key, const float *values, size_t count);

/* Writes a parsed value with every finite number exact. cJSON's own printer rounds to 15 digits.
 * A value that is no string may bring its own JSON text, in `valuestring`. */
void anima_out_value(anima_out *out, const char *key, const cJSON *value);

#endif
