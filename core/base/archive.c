/* The binary archive that archive.h describes. */
#include "core/base/archive.h"

#include <string.h>

static void put(anima_archive *archive, const void *bytes, size_t size)
{
    if (size == 0 || !anima_archive_check_alloc(archive, ANIMA_RESERVE(&archive->written, size)))
        return;
    memcpy(archive->written.items + archive->written.count, bytes, size);
    archive->written.count += (uint32_t)size;
}

/* Consumes `size` bytes of the input. Returns NULL if fewer are left. */
static const char *take(anima_archive *archive, size_t size)
{
    if (!anima_archive_check(archive, size <= archive->left))
        return NULL;
    archive->next += size;
    archive->left -= size;
    return archive->next - size;
}

void anima_archive_bytes(anima_archive *archive, void *bytes, size_t size)
{
    if (size == 0)
        return;
    if (!archive->reading) {
        put(archive, bytes, size);
        return;
    }
    const char *taken = take(archive, size);
    if (taken)
        memcpy(bytes, taken, size);
    else
        memset(bytes, 0, size);
}

bool anima_archive_bool(anima_archive *archive, bool value)
{
    uint8_t byte = value;
    ANIMA_ARCHIVE(archive, byte);
    return byte != 0;
}

void anima_archive_flag(anima_archive *archive, void *flag, size_t size)
{
    bool value = anima_archive_bool(archive, *(bool *)flag);
    if (archive->reading)
        memcpy(flag, &value, size);
}

void anima_archive_span(anima_archive *archive, const char **bytes, uint32_t *size)
{
    ANIMA_ARCHIVE(archive, *size);
    if (!archive->reading) {
        put(archive, *bytes, *size);
        return;
    }
    *bytes = *size > 0 ? take(archive, *size) : NULL;
    if (!*bytes)
        *size = 0;
}

void anima_archive_text(anima_archive *archive, const char **text)
{
    uint32_t size = !archive->reading && *text ? (uint32_t)strlen(*text) + 1 : 0;
    anima_archive_span(archive, text, &size);
    if (archive->reading && size > 0 && !anima_archive_check(archive, (*text)[size - 1] == '\0'))
        *text = NULL;
}

void anima_archive_list(anima_archive *archive, void *items_pointer, uint32_t *count,
                        uint32_t *capacity, size_t size)
{
    uint32_t wanted = *count;
    ANIMA_ARCHIVE(archive, wanted);
    /* An item takes at least a byte, so a false count cannot take much memory. */
    if (!archive->reading || wanted == 0 ||
        !anima_archive_check(archive, wanted <= archive->left) ||
        !anima_archive_check_alloc(archive,
                                   anima_list_reserve(items_pointer, capacity, wanted, size)))
        return;
    void *items;
    memcpy(&items, items_pointer, sizeof items);
    memset(items, 0, wanted * size);
    *count = wanted;
}

anima_status anima_archive_end(const anima_archive *archive, const char *what, anima_error *err)
{
    if (archive->status == ANIMA_NO_MEMORY)
        return anima_no_memory(err);
    if (archive->status != ANIMA_OK || archive->left > 0)
        return anima_fail(err, ANIMA_BAD_VALUE, "%s is damaged", what);
    return ANIMA_OK;
}
