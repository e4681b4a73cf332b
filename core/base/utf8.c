/* Validation, encoding and repair of UTF-8. */
#include "core/base/utf8.h"

#include <string.h>

static bool is_character(uint32_t code)
{
    return code <= 0x10FFFF && (code < 0xD800 || code > 0xDFFF);
}

/* The length of the character beyond ASCII that starts here, or 0 if it is invalid. */
static size_t sequence_length(const unsigned char *at, size_t left)
{
    static const uint32_t smallest[] = {[2] = 0x80, [3] = 0x800, [4] = 0x10000};
    size_t length = at[0] >= 0xF0 ? 4 : at[0] >= 0xE0 ? 3 : 2;
    if (at[0] < 0xC0 || at[0] > 0xF4 || length > left)
        return 0;
    uint32_t code = at[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((at[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (at[i] & 0x3FU);
    }
    return code >= smallest[length] && is_character(code) ? length : 0;
}

size_t anima_utf8_span(const char *text, size_t size)
{
    const unsigned char *bytes = (const unsigned char *)text;
    size_t at = 0;
    while (at < size) {
        uint64_t eight;
        if (size - at >= sizeof eight) {
            memcpy(&eight, bytes + at, sizeof eight);
            if (!(eight & UINT64_C(0x8080808080808080))) {
                at += sizeof eight;
                continue;
            }
        }
        size_t length = bytes[at] < 0x80 ? 1 : sequence_length(bytes + at, size - at);
        if (length == 0)
            break;
        at += length;
    }
    return at;
}

size_t anima_utf8_encode(uint32_t code, char *out)
{
    static const unsigned char lead[] = {[1] = 0, [2] = 0xC0, [3] = 0xE0, [4] = 0xF0};
    if (!is_character(code))
        code = ANIMA_UTF8_REPLACEMENT;
    size_t length = code < 0x80 ? 1 : code < 0x800 ? 2 : code < 0x10000 ? 3 : 4;
    for (size_t i = length - 1; i > 0; i--, code >>= 6)
        out[i] = (char)(0x80 | (code & 0x3F));
    out[0] = (char)(lead[length] | code);
    return length;
}

size_t anima_utf8_mend(const char *text, size_t size, char *out)
{
    size_t length = 0;
    for (size_t at = 0; at < size; at++) {
        size_t span = anima_utf8_span(text + at, size - at);
        if (out)
            memcpy(out + length, text + at, span);
        length += span;
        at += span;
        char unused[4];
        if (at < size)
            length += anima_utf8_encode(ANIMA_UTF8_REPLACEMENT, out ? out + length : unused);
    }
    return length;
}

char *anima_utf8_copy(anima_arena *arena, const char *text)
{
    size_t size = strlen(text);
    char *copy = ANIMA_NEW(arena, char, anima_utf8_mend(text, size, NULL) + 1);
    if (copy)
        anima_utf8_mend(text, size, copy);
    return copy;
}
