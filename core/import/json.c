/* Parses JSON leniently. The text is decoded to UTF-8 and then made strict JSON in place, so that
 * every character keeps its line and column. Only then does cJSON read it. */
#include "core/import/json.h"

#include "core/base/utf16.h"
#include "core/base/utf8.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static size_t decode_utf16(const unsigned char *bytes, size_t size, anima_text_encoding form,
                           char *out)
{
    size_t length = 0;
    for (size_t at = 0; at + 2 <= size; at += 2) {
        uint32_t code = anima_utf16_unit(form, bytes[at], bytes[at + 1]);
        uint32_t next = at + 4 <= size ? anima_utf16_unit(form, bytes[at + 2], bytes[at + 3]) : 0;
        if (anima_is_high_surrogate(code) && anima_is_low_surrogate(next)) {
            code = anima_join_surrogates(code, next);
            at += 2;
        }
        length += anima_utf8_encode(code, out + length);
    }
    return length;
}

/* Valid UTF-8 on the heap, with a NUL after it. NULL when memory runs out. */
static char *decode(const void *bytes, size_t size, size_t *length)
{
    const unsigned char *start = bytes;
    anima_text_encoding form = size < 2 ? ANIMA_UTF8 : anima_detect_encoding(start[0], start[1]);
    char *text =
        calloc((form == ANIMA_UTF8 ? anima_utf8_mend(bytes, size, NULL) : size / 2 * 3) + 1, 1);
    if (text)
        *length = form == ANIMA_UTF8 ? anima_utf8_mend(bytes, size, text)
                                     : decode_utf16(bytes, size, form, text);
    return text;
}

static anima_status fail_at(const char *text, const char *place, anima_status code,
                            const char *cause, anima_error *err)
{
    size_t line = 1, column = 1;
    for (const char *c = text; c < place; c++) {
        if (*c == '\n' || (*c == '\r' && c[1] != '\n')) {
            line++;
            column = 1;
        } else if ((*c & 0xC0) != 0x80) {
            column++;
        }
    }
    anima_error_set(err, code, "line %zu, column %zu: %s", line, column, cause);
    return code;
}

/* The unit that a \uXXXX escape here stands for, or UINT32_MAX if there is no such escape. */
static uint32_t escaped_unit(const char *at)
{
    char digits[5] = {0};
    if (at[0] != '\\' || at[1] != 'u' || strnlen(at + 2, 4) < 4)
        return UINT32_MAX;
    memcpy(digits, at + 2, 4);
    if (strspn(digits, "0123456789abcdefABCDEF") < 4)
        return UINT32_MAX;
    return (uint32_t)strtoul(digits, NULL, 16);
}

/* The length of the escape here, or 0 if JSON has none like it. A NUL would cut a C string short
 * and cJSON refuses half a surrogate pair, so both become U+FFFD. */
static size_t mend_escape(char *at)
{
    static const char replacement[4] = {'F', 'F', 'F', 'D'};
    if (at[1] && strchr("\"\\/bfnrt", at[1]))
        return 2;
    uint32_t unit = escaped_unit(at);
    if (unit == UINT32_MAX)
        return 0;
    if (anima_is_high_surrogate(unit) && anima_is_low_surrogate(escaped_unit(at + 6)))
        return 12;
    if (unit == 0 || anima_is_high_surrogate(unit) || anima_is_low_surrogate(unit))
        memcpy(at + 2, replacement, sizeof replacement);
    return 6;
}

/* Moves *at from a string's opening quote to its closing one. */
static anima_status pass_string(const char *text, char **at, anima_error *err)
{
    char *c = *at + 1;
    while (*(c += strcspn(c, "\"\\")) == '\\') {
        size_t length = mend_escape(c);
        if (length == 0)
            return fail_at(text, c, ANIMA_BAD_JSON,
                           "not valid JSON: a backslash in a string must be written \\\\", err);
        c += length;
    }
    if (!*c)
        return fail_at(text, *at, ANIMA_BAD_JSON, "not valid JSON: this string never ends", err);
    *at = c;
    return ANIMA_OK;
}

/* Overwrites the comment that starts here, if one does, with spaces. */
static void blank_comment(char *at)
{
    const char *end = at;
    if (at[1] == '/') {
        end += strcspn(at, "\r\n");
    } else if (at[1] == '*') {
        for (end += 2; *end && (end[0] != '*' || end[1] != '/');)
            end++;
        end = *end ? end + 2 : at;
    }
    for (; at < end; at++)
        if (*at != '\r' && *at != '\n')
            *at = ' ';
}

/* Blanks comments and trailing commas, and checks the limits before cJSON allocates anything. */
static anima_status make_strict(char *text, anima_error *err)
{
    char *comma = NULL; /* the last token, if it is a comma that follows a value */
    char previous = '[';
    long depth = 0, values = 0;
    for (char *c = text; *c; c++) {
        if (*c == '/')
            blank_comment(c);
        if ((unsigned char)*c <= ' ')
            continue;
        bool opens = *c == '[' || *c == '{', closes = *c == ']' || *c == '}';
        if (*c == '"')
            ANIMA_TRY(pass_string(text, &c, err));
        if (closes && comma)
            *comma = ' ';
        depth += opens - closes;
        values += opens || *c == ',';
        if (depth > ANIMA_MAX_JSON_DEPTH)
            return fail_at(text, c, ANIMA_LIMIT, "JSON is nested deeper than the limit", err);
        if (values > ANIMA_MAX_JSON_VALUES)
            return anima_fail(err, ANIMA_LIMIT, "more JSON values than the limit of %d",
                              ANIMA_MAX_JSON_VALUES);
        comma = *c == ',' && previous != '[' && previous != '{' ? c : NULL;
        previous = *c;
    }
    return ANIMA_OK;
}

static anima_status fail_syntax(const char *text, const char *place, anima_error *err)
{
    enum { QUOTED_BYTES = 16 };
    size_t length = 0;
    while (length < QUOTED_BYTES && (unsigned char)place[length] >= ' ')
        length++;
    char cause[2 * QUOTED_BYTES + 16];
    snprintf(cause, sizeof cause, "not valid JSON near '%.*s'", (int)anima_utf8_span(place, length),
             place);
    return fail_at(text, place, ANIMA_BAD_JSON, *place ? cause : "not valid JSON: it ends too soon",
                   err);
}

static anima_status parse_text(char *text, size_t length, cJSON **document, anima_error *err)
{
    static const char mark[] = "\xEF\xBB\xBF";
    for (; strncmp(text, mark, strlen(mark)) == 0; text += strlen(mark))
        length -= strlen(mark);
    while (length > 0 && (unsigned char)text[length - 1] <= ' ')
        text[--length] = '\0';
    if (length == 0)
        return anima_fail(err, ANIMA_BAD_JSON, "not valid JSON: it is empty");
    if (strlen(text) < length)
        return fail_at(text, text + strlen(text), ANIMA_BAD_JSON,
                       "not valid JSON: it holds binary data", err);
    ANIMA_TRY(make_strict(text, err));

    const char *end = text; /* cJSON_GetErrorPtr is shared between threads; this is not */
    errno = 0;
    *document = cJSON_ParseWithLengthOpts(text, length + 1, &end, true);
    if (*document)
        return ANIMA_OK;
    if (errno == ENOMEM) /* cJSON has no other way to tell */
        return anima_no_memory(err);
    return fail_syntax(text, end, err);
}

anima_status anima_json_parse(const void *bytes, size_t size, cJSON **document, anima_error *err)
{
    *document = NULL;
    size_t length = 0;
    char *text = decode(bytes, size, &length);
    if (!text)
        return anima_no_memory(err);
    anima_status status = parse_text(text, length, document, err);
    free(text);
    return status;
}

anima_status anima_json_read(const anima_file *file, size_t max_bytes, cJSON **document,
                             anima_error *err)
{
    *document = NULL;
    if (file->size > max_bytes)
        return anima_fail(err, ANIMA_LIMIT, "the file has %llu bytes, and the limit is %zu",
                          (unsigned long long)file->size, max_bytes);
    size_t size = (size_t)file->size;
    void *bytes = calloc(size + 1, 1);
    if (!bytes)
        return anima_no_memory(err);
    anima_status status = anima_file_read(file, 0, size, bytes, err);
    if (status == ANIMA_OK)
        status = anima_json_parse(bytes, size, document, err);
    free(bytes);
    return status;
}

anima_status anima_json_load(const anima_files *files, const char *path, size_t max_bytes,
                             cJSON **document, anima_error *err)
{
    *document = NULL;
    anima_file file;
    ANIMA_TRY(anima_file_open(files, path, &file, err));
    anima_status status = anima_json_read(&file, max_bytes, document, err);
    anima_file_close(&file);
    return status;
}
