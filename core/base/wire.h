/* Bytes that carry state between two processes of one byte order.
 *
 * Every function goes both ways: it appends the thing to a wire that is being written, and fills it
 * from one that is being read. So a format is one function, whose two directions cannot disagree.
 * Writing changes nothing but the wire. After a failure, reading gives zeros: check `status` at the
 * end, and before using anything that was read as an index. */
#ifndef ANIMA_BASE_WIRE_H
#define ANIMA_BASE_WIRE_H

#include "core/base/error.h"
#include "core/base/list.h"

/* A zeroed one is ready for writing; free `written.items`. */
typedef struct {
    anima_status status;
    bool reading;
    const char *next;
    size_t left;
    ANIMA_LIST(char) written;
} anima_wire;

static inline anima_wire anima_wire_reader(const char *bytes, size_t size)
{
    return (anima_wire){.reading = true, .next = bytes, .left = size};
}

/* Only for numbers, and for arrays and structs of them that have no padding. */
void anima_wire_bytes(anima_wire *wire, void *bytes, size_t size);
void anima_wire_flag(anima_wire *wire, void *flag, size_t size);

/* The same, or a bool. */
#define ANIMA_WIRE(wire, thing)                                                                    \
    _Generic(&(thing), bool *: anima_wire_flag, default: anima_wire_bytes)((wire), &(thing), sizeof(thing))

/* An index or an enum. Gives whether all is still well. */
#define ANIMA_WIRE_BELOW(wire, thing, end)                                                         \
    (ANIMA_WIRE((wire), thing), anima_wire_check((wire), (uint64_t)(thing) < (uint64_t)(end)))

/* Writes `so`, or reads it, and returns it: for what is not always there. */
bool anima_wire_whether(anima_wire *wire, bool so);

/* These are read in place, so they last as long as the wire's bytes. The text may be NULL. */
void anima_wire_span(anima_wire *wire, const char **bytes, uint32_t *size);
void anima_wire_text(anima_wire *wire, const char **text);

/* A list's count. Reading fills an empty list with that many zeroed items, to be read in turn. */
#define ANIMA_WIRE_LIST(wire, list)                                                                \
    anima_wire_list((wire), &(list)->items, &(list)->count, &(list)->capacity,                     \
                    sizeof *(list)->items) /* NOLINT(bugprone-sizeof-expression) */
void anima_wire_list(anima_wire *wire, void *items_pointer, uint32_t *count, uint32_t *capacity,
                     size_t size);

/* Each fails the wire unless its argument is good, and returns whether all is still well. */
static inline bool anima_wire_try(anima_wire *wire, anima_status status)
{
    if (wire->status == ANIMA_OK)
        wire->status = status;
    return status == ANIMA_OK && wire->status == ANIMA_OK;
}

static inline bool anima_wire_check(anima_wire *wire, bool valid)
{
    return anima_wire_try(wire, valid ? ANIMA_OK : ANIMA_BAD_VALUE) && valid;
}

static inline bool anima_wire_got(anima_wire *wire, bool memory)
{
    return anima_wire_try(wire, memory ? ANIMA_OK : ANIMA_NO_MEMORY) && memory;
}

/* Its status, with a message that names what was on it. */
anima_status anima_wire_end(const anima_wire *wire, const char *what, anima_error *err);

#endif
