/* Bytes that carry state between two processes of one byte order.
 *
 * Every function goes both ways: it appends the thing to a wire that is being written, and fills it
 * from one that is being read. So a format is one function, whose two directions cannot disagree.
 * Writing changes nothing but the wire. After a failure, reading gives zeros: check `status` at the
 * end, and before using anything that was read as an index. */
#ifndef ANIMA_CORE_BASE_ARCHIVE_H
#define ANIMA_CORE_BASE_ARCHIVE_H

#include "core/base/error.h"
#include "core/base/list.h"

/* A zeroed one is ready for writing; free `written.items`. */
typedef struct {
    anima_status status;
    bool reading;
    const char *next;
    size_t left;
    ANIMA_LIST(char) written;
} anima_archive;

static inline anima_archive anima_archive_reader(const char *bytes, size_t size)
{
    return (anima_archive){.reading = true, .next = bytes, .left = size};
}

/* Only for numbers, and for arrays and structs of them that have no padding. */
void anima_archive_bytes(anima_archive *archive, void *bytes, size_t size);
void anima_archive_flag(anima_archive *archive, void *flag, size_t size);

/* The same, or a bool. */
#define ANIMA_ARCHIVE(archive, thing)                                                              \
    _Generic(&(thing), bool *: anima_archive_flag, default: anima_archive_bytes)((archive), &(thing), sizeof(thing))

/* An index or an enum. Gives whether all is still well. */
#define ANIMA_ARCHIVE_BELOW(archive, thing, end)                                                   \
    (ANIMA_ARCHIVE((archive), thing),                                                              \
     anima_archive_check((archive), (uint64_t)(thing) < (uint64_t)(end)))

/* Writes `value`, or reads it, and returns it: for what is not always there. */
bool anima_archive_bool(anima_archive *archive, bool value);

/* These are read in place, so they last as long as the wire's bytes. The text may be NULL. */
void anima_archive_span(anima_archive *archive, const char **bytes, uint32_t *size);
void anima_archive_text(anima_archive *archive, const char **text);

/* A list's count. Reading fills an empty list with that many zeroed items, to be read in turn. */
#define ANIMA_ARCHIVE_LIST(archive, list)                                                          \
    anima_archive_list((archive), &(list)->items, &(list)->count, &(list)->capacity,               \
                       sizeof *(list)->items) /* NOLINT(bugprone-sizeof-expression) */
void anima_archive_list(anima_archive *archive, void *items_pointer, uint32_t *count,
                        uint32_t *capacity, size_t size);

/* Each fails the wire unless its argument is good, and returns whether all is still well. */
static inline bool anima_archive_try(anima_archive *archive, anima_status status)
{
    if (archive->status == ANIMA_OK)
        archive->status = status;
    return status == ANIMA_OK && archive->status == ANIMA_OK;
}

static inline bool anima_archive_check(anima_archive *archive, bool valid)
{
    return anima_archive_try(archive, valid ? ANIMA_OK : ANIMA_BAD_VALUE) && valid;
}

static inline bool anima_archive_check_alloc(anima_archive *archive, bool memory)
{
    return anima_archive_try(archive, memory ? ANIMA_OK : ANIMA_NO_MEMORY) && memory;
}

/* Its status, with a message that names what was on it. */
anima_status anima_archive_end(const anima_archive *archive, const char *what, anima_error *err);

#endif
