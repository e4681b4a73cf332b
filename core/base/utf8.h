/* Checks and repairs UTF-8. Overlong forms, surrogates and codes past U+10FFFF are invalid. */
#ifndef ANIMA_BASE_UTF8_H
#define ANIMA_BASE_UTF8_H

#include "core/base/arena.h"

#include <stdbool.h>
#include <stdint.h>

enum { ANIMA_UTF8_REPLACEMENT = 0xFFFD };

/* How many of these bytes, from the start, are whole and valid characters. */
size_t anima_utf8_span(const char *text, size_t size);

static inline bool anima_utf8_valid(const char *text, size_t size)
{
    return anima_utf8_span(text, size) == size;
}

static inline bool anima_utf8_is_ascii(const char *text)
{
    while (*text && (unsigned char)*text < 0x80)
        text++;
    return !*text;
}

/* Writes one character, of up to 4 bytes, and returns its length. */
size_t anima_utf8_encode(uint32_t code, char *out);

/* Copies text with U+FFFD for each invalid byte, and returns the copy's length. It adds no NUL.
 * If `out` is NULL, it only measures. */
size_t anima_utf8_mend(const char *text, size_t size, char *out);

/* As anima_utf8_mend, into a string in the arena. NULL when memory runs out. */
char *anima_utf8_copy(anima_arena *arena, const char *text);

#endif
