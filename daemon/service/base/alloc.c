#include "daemon/service/base/alloc.h"

#include <string.h>

void *anima_memdup(const void *value, size_t size)
{
    void *copy = malloc(size);
    return copy ? memcpy(copy, value, size) : NULL;
}

void *anima_new_named(anima_names *names, size_t size, size_t name_offset, const char *name)
{
    size_t name_size = strlen(name) + 1;
    char *made = calloc(1, size + name_size);
    if (made && anima_names_put(names, memcpy(made + name_offset, name, name_size), made))
        return made;
    free(made);
    return NULL;
}
