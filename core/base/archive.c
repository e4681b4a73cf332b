#include "core/base/archive.h"

#include <string.h>

static void put(anima_archive *wire, const void *bytes, size_t size)
{
    if (size == 0 || !anima_archive_check_alloc(wire, ANIMA_RESERVE(&wire->written, size)))
        return;
    memcpy(wire->written.items + wire->written.count, bytes, size);
    wire->written.count += (uint32_t)size;
}

/* NULL if there are not so many. */
static const char *take(anima_archive *wire, size_t size)
{
    if (!anima_archive_check(wire, size <= wire->left))
        return NULL;
    wire->next += size;
    wire->left -= size;
    return wire->next - size;
}

void anima_archive_bytes(anima_archive *wire, void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!wire->reading) {
        put(wire, bytes, size);
        return;
    }
    const char *taken = take(wire, size);
    if (taken)
        memcpy(bytes, taken, size);
    else
        memset(bytes, 0, size);
}

bool anima_archive_bool(anima_archive *wire, bool so)
{
    uint8_t byte = so;
    ANIMA_ARCHIVE(wire, byte);
    return byte != 0;
}

void anima_archive_flag(anima_archive *wire, void *flag, size_t size)
{
    bool so = anima_archive_bool(wire, *(bool *)flag);
    if (wire->reading)
        memcpy(flag, &so, size);
}

void anima_archive_span(anima_archive *wire, const char **bytes, uint32_t *size)
{
    ANIMA_ARCHIVE(wire, *size);
    if (!wire->reading) {
        put(wire, *bytes, *size);
        return;
    }
    *bytes = *size > 0 ? take(wire, *size) : NULL;
    if (!*bytes)
        *size = 0;
}

void anima_archive_text(anima_archive *wire, const char **text)
{
    uint32_t size = !wire->reading && *text ? (uint32_t)strlen(*text) + 1 : 0;
    anima_archive_span(wire, text, &size);
    if (wire->reading && size > 0 && !anima_archive_check(wire, (*text)[size - 1] == '\0'))
        *text = NULL;
}

void anima_archive_list(anima_archive *wire, void *items_pointer, uint32_t *count,
                        uint32_t *capacity, size_t size)
{
    uint32_t wanted = *count;
    ANIMA_ARCHIVE(wire, wanted);
    /* An item takes at least a byte, so a false count cannot take much memory. */
    if (!wire->reading || wanted == 0 || !anima_archive_check(wire, wanted <= wire->left) ||
        !anima_archive_check_alloc(wire, anima_list_reserve(items_pointer, capacity, wanted, size)))
        return;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    memset(items, 0, wanted * size);
    *count = wanted;
}

anima_status anima_archive_end(const anima_archive *wire, const char *what, anima_error *err)
{
    if (wire->status == ANIMA_NO_MEMORY)
        return anima_no_memory(err);
    if (wire->status != ANIMA_OK || wire->left > 0)
        return anima_fail(err, ANIMA_BAD_VALUE, "%s is damaged", what);
    return ANIMA_OK;
}
