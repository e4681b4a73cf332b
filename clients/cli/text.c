/* Measures and prints UTF-8, with control characters escaped. */
#include "clients/cli/text.h"

#include "core/base/utf8.h"

#include <string.h>
#include <wchar.h>

typedef struct {
    char bytes[12];
    size_t width;
} glyph;

static bool is_control(uint32_t code)
{
    return code < 0x20 || (code >= 0x7F && code < 0xA0) || (code >= 0x2028 && code <= 0x202E) ||
           (code >= 0x2066 && code <= 0x2069);
}

/* Reads one character, and moves past it. */
static uint32_t next_code(const char **text)
{
    const unsigned char *bytes = (const unsigned char *)*text;
    size_t length = 1 + (bytes[0] >= 0xC0) + (bytes[0] >= 0xE0) + (bytes[0] >= 0xF0);
    if (anima_utf8_span(*text, strnlen(*text, length)) != length) {
        ++*text;
        return ANIMA_UTF8_REPLACEMENT;
    }
    *text += length;
    uint32_t code = length == 1 ? bytes[0] : bytes[0] & (0x7FU >> length);
    for (size_t i = 1; i < length; i++)
        code = code << 6 | (bytes[i] & 0x3FU);
    return code;
}

static glyph next_glyph(const char **text)
{
    glyph shown = {0};
    uint32_t code = next_code(text);
    if (is_control(code)) {
        shown.width = (size_t)snprintf(shown.bytes, sizeof shown.bytes, "\\u%04x", code);
    } else {
        int width = wcwidth((wchar_t)code);
        shown.width = width < 0 ? 1 : (size_t)width;
        anima_utf8_encode(code, shown.bytes);
    }
    return shown;
}

void text_print(FILE *out, const char *text)
{
    while (*text) {
        glyph shown = next_glyph(&text);
        fputs(shown.bytes, out);
    }
}

size_t text_width(const char *text)
{
    size_t width = 0;
    while (*text)
        width += next_glyph(&text).width;
    return width;
}

void text_print_fitted(FILE *out, const char *text, size_t width)
{
    bool cut = width > 0 && text_width(text) > width;
    size_t room = width - cut;
    while (*text) {
        glyph shown = next_glyph(&text);
        if (shown.width > room)
            break;
        fputs(shown.bytes, out);
        room -= shown.width;
    }
    fprintf(out, "%s%*s", cut ? "…" : "", (int)room, "");
}

void text_print_line(FILE *out, const char *const *texts)
{
    while (*texts)
        text_print(out, *texts++);
    fputc('\n', out);
}
