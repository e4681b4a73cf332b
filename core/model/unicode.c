/* Unicode normalization of names, through utf8proc. */
#include "core/model/unicode.h"

#include "core/base/list.h"
#include "core/base/utf8.h"

#include <string.h>
#include <strings.h>
#include <utf8proc.h>

/* The UTF-8 lead byte of U+0300, the first combining mark. Text below it is composed already. */
enum { FIRST_COMBINING_LEAD = 0xCC };

static bool may_compose(const char *text)
{
    for (; *text; text++)
        if ((unsigned char)*text >= FIRST_COMBINING_LEAD)
            return true;
    return false;
}

static const char *transform(const char *name, utf8proc_option_t form, bool lowers,
                             anima_name_room *room)
{
    /* The last code is left free for the NUL that utf8proc_reencode adds. */
    const utf8proc_ssize_t most = (utf8proc_ssize_t)ANIMA_COUNT(room->codes) - 1;
    utf8proc_option_t options = (utf8proc_option_t)(form | UTF8PROC_STABLE);
    size_t size = strnlen(name, sizeof *room);
    if (size == sizeof *room)
        return name;
    utf8proc_ssize_t count = utf8proc_decompose((const utf8proc_uint8_t *)name,
                                                (utf8proc_ssize_t)size, room->codes, most, options);
    if (count < 0 || count > most)
        return name;
    for (utf8proc_ssize_t i = 0; lowers && i < count; i++)
        room->codes[i] = utf8proc_tolower(room->codes[i]);
    return utf8proc_reencode(room->codes, count, options) < 0 ? name : (const char *)room->codes;
}

const char *anima_composed(const char *name, anima_name_room *room)
{
    return may_compose(name) ? transform(name, UTF8PROC_COMPOSE, false, room) : name;
}

const char *anima_decomposed(const char *name, anima_name_room *room)
{
    return transform(name, UTF8PROC_DECOMPOSE, false, room);
}

const char *anima_folded(const char *name, anima_name_room *room)
{
    return transform(name, UTF8PROC_COMPOSE, true, room);
}

static bool same_form(const char *a, const char *b, anima_name_form *form)
{
    anima_name_room a_room, b_room;
    return strcmp(form(a, &a_room), form(b, &b_room)) == 0;
}

bool anima_same_name(const char *a, const char *b)
{
    return same_form(a, b, anima_composed);
}

bool anima_same_name_in_any_case(const char *a, const char *b)
{
    bool is_ascii = anima_utf8_is_ascii(a) && anima_utf8_is_ascii(b);
    return is_ascii ? strcasecmp(a, b) == 0 : same_form(a, b, anima_folded);
}
