/* Builds error messages, cutting long ones at a character boundary. */
#include "core/base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

const char *anima_status_word(anima_status status)
{
#define WORD(code, word) [code] = (word),
    static const char *const words[] = {ANIMA_STATUSES(WORD)};
#undef WORD
    return words[status];
}

/* Drops the last character of a text that was truncated, since the cut may have split it. */
static void drop_last_character(char *text)
{
    size_t end = strlen(text);
    while (end > 0 && ((unsigned char)text[end - 1] & 0xC0) == 0x80)
        end--;
    text[end > 0 ? end - 1 : 0] = '\0';
}

__attribute__((format(printf, 2, 0))) static void format_to_fit(char text[ANIMA_ERROR_BYTES],
                                                                const char *format, va_list args)
{
    if (vsnprintf(text, ANIMA_ERROR_BYTES, format, args) >= ANIMA_ERROR_BYTES)
        drop_last_character(text);
}

void anima_error_set(anima_error *err, anima_status code, const char *format, ...)
{
    char message[ANIMA_ERROR_BYTES]; /* the arguments may point into err */
    va_list args;
    va_start(args, format);
    format_to_fit(message, format, args);
    va_end(args);
    err->code = code;
    memcpy(err->message, message, strlen(message) + 1);
}

anima_status anima_error_within(anima_error *err, const char *format, ...)
{
    char place[ANIMA_ERROR_BYTES];
    va_list args;
    va_start(args, format);
    format_to_fit(place, format, args);
    va_end(args);
    anima_error_set(err, err->code, "%s: %s", place, err->message);
    return err->code;
}
