#include "protocol/json_out.h"

#include "core/base/utf8.h"
#include "protocol/digits.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_CAPACITY = 256, LONGEST_ESCAPE = 6 };

void anima_out_rewind(anima_out *out, size_t size, bool needs_comma)
{
    out->size = size;
    out->failed = false;
    out->needs_comma = needs_comma;
    if (out->bytes)
        out->bytes[size] = '\0';
}

void anima_out_clear(anima_out *out)
{
    anima_out_rewind(out, 0, false);
}

void anima_out_free(anima_out *out)
{
    free(out->bytes);
    *out = (anima_out){0};
}

static bool grow(anima_out *out, size_t needed)
{
    size_t capacity = out->capacity ? 2 * out->capacity : FIRST_CAPACITY;
    if (capacity < needed)
        capacity = needed;
    char *bytes = realloc(out->bytes, capacity);
    if (!bytes) {
        out->failed = true;
        return false;
    }
    out->bytes = bytes;
    out->capacity = capacity;
    return true;
}

/* Where up to `size` bytes and a NUL may go, or NULL. Follow it with `written`. */
static inline char *room(anima_out *out, size_t size)
{
    if (out->failed || (size >= out->capacity - out->size && !grow(out, out->size + size + 1)))
        return NULL;
    return out->bytes + out->size;
}

static inline void written(anima_out *out, char *end)
{
    *end = '\0';
    out->size = (size_t)(end - out->bytes);
}

void anima_out_raw(anima_out *out, const void *bytes, size_t size)
{
    char *at = room(out, size);
    if (!at)
        return;
    if (size > 0)
        memcpy(at, bytes, size);
    written(out, at + size);
}

void anima_out_byte(anima_out *out, int byte)
{
    char *at = room(out, 1);
    if (!at)
        return;
    *at = (char)byte;
    written(out, at + 1);
}

void anima_out_format(anima_out *out, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *at = length >= 0 ? room(out, (size_t)length) : NULL;
    if (!at)
        return;
    va_start(args, format);
    (void)vsnprintf(at, (size_t)length + 1, format, args);
    va_end(args);
    written(out, at + length);
}

static char *escape(char *at, unsigned char c)
{
    *at++ = '\\';
    if (c == '"' || c == '\\' || c == '\n') {
        *at++ = (char)(c == '\n' ? 'n' : c);
        return at;
    }
    return at + snprintf(at, LONGEST_ESCAPE, "u%04x", c);
}

/* `at` has room for quoted_size(size) bytes. */
static char *quote(char *at, const char *text, size_t size)
{
    *at++ = '"';
    for (size_t i = 0, valid_until = 0; i < size; i++) {
        unsigned char c = (unsigned char)text[i];
        if (c >= 0x80 && i >= valid_until)
            valid_until = i + anima_utf8_span(text + i, size - i);
        if (c >= 0x80 && i == valid_until)
            at += anima_utf8_encode(ANIMA_UTF8_REPLACEMENT, at);
        else if (c < ' ' || c == '"' || c == '\\')
            at = escape(at, c);
        else
            *at++ = (char)c;
    }
    *at++ = '"';
    return at;
}

static size_t quoted_size(size_t size)
{
    return LONGEST_ESCAPE * size + 2;
}

/* Writes any comma and the key, and returns where a value of up to `size` bytes goes, or NULL. */
static char *begin(anima_out *out, const char *key, size_t size)
{
    size_t key_size = key ? strlen(key) : 0;
    char *at = room(out, quoted_size(key_size) + 2 + size);
    if (!at)
        return NULL;
    if (out->needs_comma)
        *at++ = ',';
    out->needs_comma = true;
    if (key) {
        at = quote(at, key, key_size);
        *at++ = ':';
    }
    return at;
}

void anima_out_json(anima_out *out, const char *key, const char *json)
{
    char *at = begin(out, key, strlen(json));
    if (at)
        written(out, stpcpy(at, json));
}

void anima_out_object(anima_out *out, const char *key)
{
    anima_out_json(out, key, "{");
    out->needs_comma = false;
}

void anima_out_end_object(anima_out *out)
{
    anima_out_raw(out, "}", 1);
    out->needs_comma = true;
}

void anima_out_array(anima_out *out, const char *key)
{
    anima_out_json(out, key, "[");
    out->needs_comma = false;
}

void anima_out_end_array(anima_out *out)
{
    anima_out_raw(out, "]", 1);
    out->needs_comma = true;
}

void anima_out_text(anima_out *out, const char *key, const char *text)
{
    if (!text) {
        anima_out_json(out, key, "null");
        return;
    }
    size_t size = strlen(text);
    char *at = begin(out, key, quoted_size(size));
    if (at)
        written(out, quote(at, text, size));
}

void anima_out_bool(anima_out *out, const char *key, bool value)
{
    anima_out_json(out, key, value ? "true" : "false");
}

void anima_out_integer(anima_out *out, const char *key, int64_t value)
{
    char *at = begin(out, key, ANIMA_DIGITS_BYTES);
    if (at)
        written(out, at + anima_integer_digits(value, at));
}

void anima_out_float(anima_out *out, const char *key, float value)
{
    char *at = begin(out, key, ANIMA_DIGITS_BYTES);
    if (at)
        written(out, isfinite(value) ? at + anima_float_digits(value, at) : stpcpy(at, "null"));
}

void anima_out_double(anima_out *out, const char *key, double value)
{
    char *at = begin(out, key, ANIMA_DIGITS_BYTES);
    if (at)
        written(out, isfinite(value) ? at + anima_double_digits(value, at) : stpcpy(at, "null"));
}

void anima_out_floats(anima_out *out, const char *key, const float *values, size_t count)
{
    anima_out_array(out, key);
    for (size_t i = 0; i < count; i++)
        anima_out_float(out, NULL, values[i]);
    anima_out_end_array(out);
}

void anima_out_value(anima_out *out, const char *key, const cJSON *value)
{
    if (!value) {
        anima_out_text(out, key, NULL);
    } else if (value->valuestring && !cJSON_IsString(value)) {
        anima_out_json(out, key, value->valuestring);
    } else if (cJSON_IsObject(value) || cJSON_IsArray(value)) {
        bool keyed = cJSON_IsObject(value);
        (keyed ? anima_out_object : anima_out_array)(out, key);
        for (const cJSON *member = value->child; member; member = member->next)
            anima_out_value(out, member->string, member);
        (keyed ? anima_out_end_object : anima_out_end_array)(out);
    } else if (cJSON_IsNumber(value)) {
        anima_out_double(out, key, value->valuedouble);
    } else if (cJSON_IsBool(value)) {
        anima_out_bool(out, key, cJSON_IsTrue(value));
    } else {
        anima_out_text(out, key, cJSON_GetStringValue(value));
    }
}
