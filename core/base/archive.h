/* Binary serialization between two processes of the same byte order.
 *
 * Every function works in both directions: it appends a value to an archive that is being written,
 * and fills the value from an archive that is being read. So a format is one function, whose two
 * directions cannot disagree. Writing changes nothing but the archive. After a failure, reading
 * gives zeros: check `status` at the end, and before using anything that was read as an index. */
#ifndef ANIMA_CORE_BASE_ARCHIVE_H
#define ANIMA_CORE_BASE_ARCHIVE_H

#include "core/base/error.h"
#include "core/base/list.h"

/* A zeroed archive is ready for writing. The caller frees `written.items`. */
typedef struct {
    anima_status status;
    bool reading;
    const char *next;
    size_t left;
    ANIMA_LIST(char) written;
    void *context; /* for the format's own use */
} anima_archive;

/* An archive that reads these bytes, which it borrows. */
static inline anima_archive anima_archive_reader(const char *bytes, size_t size)
{
    return (anima_archive){.reading = true, .next = bytes, .left = size};
}

/* Copies raw memory. Use it only for numbers, and for arrays and structs that have no padding. */
void anima_archive_bytes(anima_archive *archive, void *bytes, size_t size);
/* Stores a bool as one byte. It takes a size so that ANIMA_ARCHIVE can choose it by type. */
void anima_archive_flag(anima_archive *archive, void *flag, size_t size);

/* Serializes a bool, or anything that anima_archive_bytes takes. */
#define ANIMA_ARCHIVE(archive, thing)                                                              \
    _Generic(&(thing), bool *: anima_archive_flag, default: anima_archive_bytes)((archive), &(thing), sizeof(thing))

/* Serializes an index or an enum, which must be below `end`. False if the archive has failed. */
#define ANIMA_ARCHIVE_BELOW(archive, thing, end)                                                   \
    (ANIMA_ARCHIVE((archive), thing),                                                              \
     anima_archive_check((archive), (uint64_t)(thing) < (uint64_t)(end)))

/* Writes `value` or reads another in its place, and returns the result. It marks optional data. */
bool anima_archive_bool(anima_archive *archive, bool value);

/* When reading, these two give pointers into the archive's bytes. A text may be NULL. */
void anima_archive_span(anima_archive *archive, const char **bytes, uint32_t *size);
void anima_archive_text(anima_archive *archive, const char **text);

/* Serializes a list's count. Reading fills an empty list with that many zeroed items, which the
 * caller then reads one by one. */
#define ANIMA_ARCHIVE_LIST(archive, list)                                                          \
    anima_archive_list((archive), &(list)->items, &(list)->count, &(list)->capacity,               \
                       sizeof *(list)->items) /* NOLINT(bugprone-sizeof-expression) */
void anima_archive_list(anima_archive *archive, void *items_pointer, uint32_t *count,
                        uint32_t *capacity, size_t size);

/* Each of the next three fails the archive unless its argument means success. Each returns true
 * only if the archive has not failed. */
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

/* Returns the archive's status, with a message that names `what` it held. Unread bytes are an
 * error. */
anima_status anima_archive_end(const anima_archive *archive, const char *what, anima_error *err);

#endif
