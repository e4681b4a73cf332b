/* Growth and removal for the arrays of list.h. */
#include "core/base/list.h"

#include <stdlib.h>
#include <string.h>

bool anima_list_reserve(void *items_pointer, uint32_t *capacity, size_t needed, size_t size)
{
    if (needed <= *capacity)
        return true;
    size_t grown = 2 * (size_t)*capacity > needed ? 2 * (size_t)*capacity : needed;
    if (grown > UINT32_MAX || grown > SIZE_MAX / size)
        return false;

    void *items; /* copied in and out, since the caller's pointer has another type */
    memcpy(&items, items_pointer, sizeof items);
    items = realloc(items, grown * size);
    if (!items)
        return false;
    memcpy(items_pointer, &items, sizeof items);
    *capacity = (uint32_t)grown;
    return true;
}

void anima_list_remove(void *items, uint32_t *count, size_t index, size_t size)
{
    unsigned char *gap = (unsigned char *)items + index * size;
    *count -= 1;
    memmove(gap, gap + size, (*count - index) * size);
}
