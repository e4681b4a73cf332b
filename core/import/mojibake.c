/* Garbles file names as unzip tools do, and undoes that. */
#include "core/import/mojibake.h"

#include "core/base/list.h"
#include "core/base/utf8.h"
#include "core/import/path.h"
#include "core/model/unicode.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

typedef enum {
    JAPANESE,
    SIMPLIFIED_CHINESE,
    TRADITIONAL_CHINESE,
    KOREAN,
    UNIX_JAPANESE,
    DOS_US, /* from here on, a byte is a character */
    DOS_EUROPE,
    WINDOWS_EUROPE,
    LATIN_1,
    MAC_ROMAN,
    DOS_CYRILLIC,
    UTF_8,
    DECOMPOSED_UTF_8, /* the rest are not iconv's */
    INFO_ZIP,
    INFO_ZIP_ESCAPES,
} code_page;

static const char *const iconv_names[ANIMA_CODE_PAGES] = {
    [JAPANESE] = "CP932",      [SIMPLIFIED_CHINESE] = "GBK", [TRADITIONAL_CHINESE] = "CP950",
    [KOREAN] = "CP949",        [UNIX_JAPANESE] = "EUC-JP",   [DOS_US] = "CP437",
    [DOS_EUROPE] = "CP850",    [WINDOWS_EUROPE] = "CP1252",  [LATIN_1] = "ISO-8859-1",
    [MAC_ROMAN] = "MACINTOSH", [DOS_CYRILLIC] = "CP866",     [UTF_8] = "UTF-8",
};

static const code_page written_in[] = {
    JAPANESE, SIMPLIFIED_CHINESE, KOREAN,        TRADITIONAL_CHINESE,
    UTF_8,    DECOMPOSED_UTF_8,   UNIX_JAPANESE,
};

/* To read bytes as UTF-8 is to keep them as they are. */
static const code_page read_as[] = {
    UTF_8,
    DOS_US,
    DOS_EUROPE,
    WINDOWS_EUROPE,
    LATIN_1,
    MAC_ROMAN,
    INFO_ZIP,
    DOS_CYRILLIC,
    JAPANESE,
    SIMPLIFIED_CHINESE,
    KOREAN,
    TRADITIONAL_CHINESE,
    INFO_ZIP_ESCAPES,
};

_Static_assert(ANIMA_COUNT(written_in) * ANIMA_COUNT(read_as) == ANIMA_MISREADINGS,
               "a misreading for each pair");

static code_page written_of(anima_misreading way)
{
    return written_in[(way - 1) % ANIMA_COUNT(written_in)];
}

static code_page read_of(anima_misreading way)
{
    return read_as[(way - 1) / ANIMA_COUNT(written_in)];
}

/* Conversions ---------------------------------------------------------------------------------- */

static void close_converter(struct anima_converter *converter)
{
    if (converter->usable)
        iconv_close(converter->handle);
    *converter = (struct anima_converter){0};
}

void anima_code_pages_close(anima_code_pages *pages)
{
    for (size_t page = 0; page < ANIMA_CODE_PAGES; page++) {
        close_converter(&pages->encoders[page]);
        close_converter(&pages->decoders[page]);
    }
}

/* A system may lack a code page, and no name is then found through it. */
static bool open_converter(struct anima_converter *converter, code_page to, code_page from)
{
    if (!converter->tried) {
        converter->handle = iconv_open(iconv_names[to], iconv_names[from]);
        converter->usable = (intptr_t)converter->handle != -1;
        converter->tried = true;
    }
    return converter->usable;
}

static bool copy(const char *text, char *out, size_t size)
{
    size_t needed = strlen(text) + 1;
    if (needed <= size)
        memcpy(out, text, needed);
    return needed <= size;
}

/* Where the systems that garble names differ from iconv's tables. Windows and browsers read the
 * bytes that CP1252 leaves out as Latin-1 does. */
static const struct correction {
    code_page page;
    const char *byte, *character;
} corrections[] = {
    {WINDOWS_EUROPE, "\x81", "\xC2\x81"}, {WINDOWS_EUROPE, "\x8D", "\xC2\x8D"},
    {WINDOWS_EUROPE, "\x8F", "\xC2\x8F"}, {WINDOWS_EUROPE, "\x90", "\xC2\x90"},
    {WINDOWS_EUROPE, "\x9D", "\xC2\x9D"}, {MAC_ROMAN, "\xC6", "\u2206"},
    {MAC_ROMAN, "\xF0", "\uF8FF"},
};

/* The correction that applies first in `text`, and in *at its place; or NULL and the text's end. */
static const struct correction *next_correction(code_page to, code_page from, const char *text,
                                                const char **at)
{
    const struct correction *first = NULL;
    *at = text + strlen(text);
    for (const struct correction *c = corrections; c < corrections + ANIMA_COUNT(corrections);
         c++) {
        const char *found = c->page == from ? strstr(text, c->byte)
                            : c->page == to ? strstr(text, c->character)
                                            : NULL;
        if (found && found < *at) {
            *at = found;
            first = c;
        }
    }
    return first;
}

/* One of `to` and `from` is UTF-8. */
static bool convert(anima_code_pages *pages, code_page to, code_page from, const char *text,
                    char *out, size_t size)
{
    if (to == from)
        return copy(text, out, size);
    bool decodes = to == UTF_8;
    struct anima_converter *converter = decodes ? &pages->decoders[from] : &pages->encoders[to];
    if (!open_converter(converter, to, from))
        return false;
    for (;;) {
        const char *end;
        const struct correction *correction = next_correction(to, from, text, &end);
        char *in = (char *)text;
        size_t in_left = (size_t)(end - text);
        const char *added = !correction ? "" : decodes ? correction->character : correction->byte;
        if (iconv(converter->handle, &in, &in_left, &out, &size) != 0 || !copy(added, out, size))
            return false;
        if (!correction)
            return true;
        text = end + strlen(decodes ? correction->byte : correction->character);
        out += strlen(added);
        size -= strlen(added);
    }
}

/* Info-ZIP's `unzip` turns CP850 into Latin-1. These are the bytes of CP850 that have no equal
 * there, most of them pieces of boxes, and what it writes for each. It drops 0x98. */
static const char unzip_lacks[] =
    "\x9F\xB0\xB1\xB2\xB3\xB4\xB9\xBA\xBB\xBC\xBF\xC0\xC1\xC2\xC3\xC4"
    "\xC5\xC8\xC9\xCA\xCB\xCC\xCD\xCE\xD5\xD9\xDA\xDB\xDC\xDF\xF2\xFE";
static const char unzip_writes[] = "\x83\xA6\xA6\xA6\xA6\xA6\xA6\xA6++++--+-"
                                   "+++--\xA6-+i++\xA6_\xAF=\xA6";
_Static_assert(sizeof unzip_lacks == sizeof unzip_writes, "a stand-in for each byte");

static bool read_as_unzip(anima_code_pages *pages, const char *bytes, char *out, size_t size)
{
    if (strlen(bytes) >= size)
        return false;
    for (; *bytes; bytes++) {
        const char *lacked = strchr(unzip_lacks, *bytes);
        char character[8];
        if (lacked)
            *out++ = unzip_writes[lacked - unzip_lacks];
        else if (*bytes == '\x98')
            continue;
        else if (!convert(pages, UTF_8, DOS_EUROPE, (char[]){*bytes, '\0'}, character,
                          sizeof character) ||
                 !convert(pages, LATIN_1, UTF_8, character, out++, 2))
            return false;
    }
    *out = '\0';
    return true;
}

/* A stand-in character cannot be undone, so a name with one is refused. Stand-ins that are common
 * in correct names are taken as themselves. */
static bool undo_unzip(anima_code_pages *pages, const char *garbled, char *bytes, size_t size)
{
    char text[ANIMA_PATH_BYTES];
    return !strpbrk(garbled, "\x83\xA6\xAF+-=") &&
           convert(pages, UTF_8, LATIN_1, garbled, text, sizeof text) &&
           convert(pages, DOS_EUROPE, UTF_8, text, bytes, size);
}

/* For a character that the locale lacks, as in a container, `unzip` writes #U and four hexadecimal
 * digits, or #L and six. */
static bool escape(const char *name, char *out, size_t size)
{
    if (!anima_utf8_valid(name, strlen(name)))
        return false;
    while (*name) {
        utf8proc_int32_t c;
        name += utf8proc_iterate((const utf8proc_uint8_t *)name, -1, &c);
        size_t length = (size_t)(c < 0x80      ? snprintf(out, size, "%c", c)
                                 : c <= 0xFFFF ? snprintf(out, size, "#U%04x", (unsigned)c)
                                               : snprintf(out, size, "#L%06x", (unsigned)c));
        if (length >= size)
            return false;
        out += length;
        size -= length;
    }
    return true;
}

/* The length of the escape that starts `text`, or 0. ASCII is never escaped, so none can hide a
 * slash. */
static size_t read_escape(const char *text, utf8proc_int32_t *c)
{
    size_t digits = text[0] != '#' ? 0 : text[1] == 'U' ? 4 : text[1] == 'L' ? 6 : 0;
    if (digits == 0 || strspn(text + 2, "0123456789abcdefABCDEF") < digits)
        return 0;
    char number[8] = "";
    memcpy(number, text + 2, digits);
    *c = (utf8proc_int32_t)strtol(number, NULL, 16);
    return *c >= 0x80 && utf8proc_codepoint_valid(*c) ? 2 + digits : 0;
}

/* A character is shorter than its escape, so the result is no longer than `garbled`. */
static bool unescape(const char *garbled, char *out, size_t size)
{
    if (strlen(garbled) >= size)
        return false;
    while (*garbled) {
        utf8proc_int32_t c;
        size_t length = read_escape(garbled, &c);
        if (length > 0)
            out += utf8proc_encode_char(c, (utf8proc_uint8_t *)out);
        else
            *out++ = *garbled++;
        garbled += length;
    }
    *out = '\0';
    return true;
}

/* Misreadings ---------------------------------------------------------------------------------- */

static bool is_misreading(code_page written, code_page read)
{
    return read == INFO_ZIP_ESCAPES ? written == UTF_8 || written == DECOMPOSED_UTF_8
                                    : written != read;
}

bool anima_may_be_garbled(const char *name)
{
    return !anima_utf8_is_ascii(name) || strstr(name, "#U") || strstr(name, "#L");
}

bool anima_garble(anima_code_pages *pages, anima_misreading way, const char *name, char *garbled,
                  size_t size)
{
    code_page written = written_of(way), read = read_of(way);
    anima_name_room room;
    char bytes[ANIMA_PATH_BYTES];
    if (!is_misreading(written, read) || anima_utf8_is_ascii(name))
        return false;
    bool made =
        written == DECOMPOSED_UTF_8
            ? copy(anima_decomposed(name, &room), bytes, sizeof bytes)
            : convert(pages, written, UTF_8, anima_composed(name, &room), bytes, sizeof bytes);
    made = made && (read == INFO_ZIP           ? read_as_unzip(pages, bytes, garbled, size)
                    : read == INFO_ZIP_ESCAPES ? escape(bytes, garbled, size)
                                               : convert(pages, UTF_8, read, bytes, garbled, size));
    return made && !anima_same_name(name, garbled);
}

bool anima_ungarble(anima_code_pages *pages, anima_misreading way, const char *garbled, char *name,
                    size_t size)
{
    code_page written = written_of(way), read = read_of(way);
    anima_name_room room;
    char bytes[ANIMA_PATH_BYTES];
    if (!is_misreading(written, read) || !anima_may_be_garbled(garbled))
        return false;
    /* macOS decomposes a garbled name as it does any other. */
    const char *text = read == UTF_8 ? garbled : anima_composed(garbled, &room);
    bool made = read == INFO_ZIP           ? undo_unzip(pages, garbled, bytes, sizeof bytes)
                : read == INFO_ZIP_ESCAPES ? unescape(garbled, bytes, sizeof bytes)
                                           : convert(pages, read, UTF_8, text, bytes, sizeof bytes);
    return made &&
           convert(pages, UTF_8, written == DECOMPOSED_UTF_8 ? UTF_8 : written, bytes, name,
                   size) &&
           anima_utf8_valid(name, strlen(name)) && strcmp(name, garbled) != 0;
}

/* Case is ignored only after the name is ungarbled: in a code page, the bytes `A` and `a` may be
 * the second halves of two different characters. */
bool anima_garbles_into(anima_code_pages *pages, anima_misreading way, const char *name,
                        const char *garbled)
{
    char text[ANIMA_PATH_BYTES];
    return (anima_garble(pages, way, name, text, sizeof text) && anima_same_name(text, garbled)) ||
           (anima_ungarble(pages, way, garbled, text, sizeof text) &&
            anima_same_name_in_any_case(text, name));
}

anima_misreading anima_find_misreading(anima_code_pages *pages, const char *name,
                                       const char *garbled)
{
    for (anima_misreading way = 1; way <= ANIMA_MISREADINGS; way++)
        if (anima_garbles_into(pages, way, name, garbled))
            return way;
    return 0;
}

bool anima_guess_ungarbled(anima_code_pages *pages, anima_misreading way, const char *garbled,
                           char *name, size_t size)
{
    code_page read = read_of(way);
    bool is_likely = anima_utf8_valid(garbled, strlen(garbled))
                         ? (read >= DOS_US && read <= MAC_ROMAN) || read == INFO_ZIP_ESCAPES
                         : read == UTF_8 || read == INFO_ZIP;
    return is_likely && anima_ungarble(pages, way, garbled, name, size);
}
