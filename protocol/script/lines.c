/* Decodes a text file into lines of UTF-8. */
#include "protocol/script/lines.h"

#include "core/base/utf8.h"
#include "core/import/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

static void detect_encoding(anima_lines *lines)
{
    int first = lines->ahead[0] = getc(lines->file);
    int second = lines->ahead[1] = first == EOF ? EOF : getc(lines->file);
    lines->encoding = anima_detect_encoding(first, second);
}

static int next_byte(anima_lines *lines)
{
    if (lines->ahead_taken < ANIMA_COUNT(lines->ahead))
        return lines->ahead[lines->ahead_taken++];
    return getc_unlocked(lines->file);
}

static int next_utf16_unit(anima_lines *lines)
{
    int first = next_byte(lines), second = next_byte(lines);
    if (first == EOF || second == EOF)
        return first == EOF ? EOF : ANIMA_UTF8_REPLACEMENT;
    return (int)anima_utf16_unit(lines->encoding, (uint8_t)first, (uint8_t)second);
}

/* A byte of UTF-8, a whole character of UTF-16, or EOF. */
static int next_code(anima_lines *lines)
{
    if (lines->encoding == ANIMA_UTF8)
        return next_byte(lines);
    int high = next_utf16_unit(lines);
    if (!anima_is_high_surrogate((uint32_t)high))
        return high;
    uint32_t low = (uint32_t)next_utf16_unit(lines);
    return anima_is_low_surrogate(low) ? (int)anima_join_surrogates((uint32_t)high, low)
                                       : ANIMA_UTF8_REPLACEMENT;
}

static anima_status read_line(anima_lines *lines, bool *at_end, anima_error *err)
{
    enum { ROOM_FOR_ONE_MORE = 5 }; /* the longest character, and a NUL */
    lines->text.count = 0;
    lines->number++;
    int code = next_code(lines);
    if (code == '\n' && lines->after_carriage_return)
        code = next_code(lines);
    for (;; code = next_code(lines)) {
        if (!ANIMA_RESERVE(&lines->text, ROOM_FOR_ONE_MORE))
            return anima_no_memory(err);
        char *end = lines->text.items + lines->text.count;
        *end = '\0';
        if (code == EOF || code == '\n' || code == '\r')
            break;
        if (code == 0)
            return anima_fail(err, ANIMA_BAD_FILE, "this is not text: it holds a NUL byte");
        *end = (char)code;
        lines->text.count +=
            lines->encoding == ANIMA_UTF8 ? 1 : (uint32_t)anima_utf8_encode((uint32_t)code, end);
        if (lines->text.count > lines->max_bytes)
            return anima_fail(err, ANIMA_LIMIT, "the line is longer than the limit of %zu bytes",
                              lines->max_bytes);
    }
    lines->after_carriage_return = code == '\r';
    *at_end = code == EOF;
    return *at_end && ferror(lines->file) ? anima_fail_system(err, errno) : ANIMA_OK;
}

/* Files that were joined end to end may have a byte-order mark on any line. */
static char *trim(char *line)
{
    static const char mark[] = "\xEF\xBB\xBF", space[] = " \t\f\v";
    while (strncmp(line, mark, sizeof mark - 1) == 0)
        line += sizeof mark - 1;
    line += strspn(line, space);
    size_t length = strlen(line);
    while (length > 0 && strchr(space, line[length - 1]))
        line[--length] = '\0';
    return line;
}

anima_status anima_lines_next(anima_lines *lines, char **line, anima_error *err)
{
    if (lines->number == 0)
        detect_encoding(lines);
    *line = NULL;
    for (bool at_end = false; !*line && !at_end;) {
        ANIMA_TRY(read_line(lines, &at_end, err));
        char *text = trim(lines->text.items);
        *line = *text ? text : NULL;
    }
    return ANIMA_OK;
}

void anima_lines_free(anima_lines *lines)
{
    free(lines->text.items);
    *lines = (anima_lines){0};
}
