#include "core/base/wire.h"

#include <string.h>

static void put(anima_wire *wire, const void *bytes, size_t size)
{
    if (size == 0 || !anima_wire_got(wire, ANIMA_RESERVE(&wire->written, size)))
        return;
    memcpy(wire->written.items + wire->written.count, bytes, size);
    wire->written.count += (uint32_t)size;
}

/* NULL if there are not so many. */
static const char *take(anima_wire *wire, size_t size)
{
    if (!anima_wire_check(wire, size <= wire->left))
        return NULL;
    wire->next += size;
    wire->left -= size;
    return wire->next - size;
}

void anima_wire_bytes(anima_wire *wire, void *bytes, size_t size)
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

bool anima_wire_whether(anima_wire *wire, bool so)
{
    uint8_t byte = so;
    ANIMA_WIRE(wire, byte);
    return byte != 0;
}

void anima_wire_flag(anima_wire *wire, void *flag, size_t size)
{
    bool so = anima_wire_whether(wire, *(bool *)flag);
    if (wire->reading)
        memcpy(flag, &so, size);
}

void anima_wire_span(anima_wire *wire, const char **bytes, uint32_t *size)
{
    ANIMA_WIRE(wire, *size);
    if (!wire->reading) {
        put(wire, *bytes, *size);
        return;
    }
    *bytes = *size > 0 ? take(wire, *size) : NULL;
    if (!*bytes)
        *size = 0;
}

void anima_wire_text(anima_wire *wire, const char **text)
{
    uint32_t size = !wire->reading && *text ? (uint32_t)strlen(*text) + 1 : 0;
    anima_wire_span(wire, text, &size);
    if (wire->reading && size > 0 && !anima_wire_check(wire, (*text)[size - 1] == '\0'))
        *text = NULL;
}

void anima_wire_list(anima_wire *wire, void *items_pointer, uint32_t *count, uint32_t *capacity,
                     size_t size)
{
    uint32_t wanted = *count;
    ANIMA_WIRE(wire, wanted);
    /* An item takes at least a byte, so a false count cannot take much memory. */
    if (!wire->reading || wanted == 0 || !anima_wire_check(wire, wanted <= wire->left) ||
        !anima_wire_got(wire, anima_list_reserve(items_pointer, capacity, wanted, size)))
        return;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    memset(items, 0, wanted * size);
    *count = wanted;
}

anima_status anima_wire_end(const anima_wire *wire, const char *what, anima_error *err)
{
    if (wire->status == ANIMA_NO_MEMORY)
        return anima_no_memory(err);
    if (wire->status != ANIMA_OK || wire->left > 0)
        return anima_fail(err, ANIMA_BAD_VALUE, "%s is damaged", what);
    return ANIMA_OK;
}
