#include "tests/support/allocations.h"

#include <cjson/cJSON.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>

static long made, live, first_failure = LONG_MAX, last_failure;
static size_t bytes_asked;

size_t allocations_bytes(void)
{
    return bytes_asked;
}

long allocations_made(void)
{
    return made;
}

long allocations_live(void)
{
    return live;
}

void allocations_fail(long nth, bool lasting)
{
    first_failure = made + nth;
    last_failure = lasting ? LONG_MAX : first_failure;
}

bool allocations_recover(void)
{
    bool failed = made >= first_failure;
    first_failure = LONG_MAX;
    return failed;
}

static bool is_granted(bool is_new, size_t bytes)
{
    made++;
    bytes_asked += bytes;
    if (made >= first_failure && made <= last_failure) {
        errno = ENOMEM;
        return false;
    }
    live += is_new;
    return true;
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
#define WRAP(type, name, parameters, arguments, is_new, bytes)                                     \
    type __real_##name parameters, __wrap_##name parameters;                                       \
    type __wrap_##name parameters                                                                  \
    {                                                                                              \
        return is_granted(is_new, bytes) ? __real_##name arguments : NULL;                         \
    }

typedef void *memory;
typedef char *text;

WRAP(memory, malloc, (size_t size), (size), true, size)
WRAP(memory, calloc, (size_t count, size_t size), (count, size), true, count *size)
WRAP(memory, realloc, (void *old, size_t size), (old, size), !old, size)
WRAP(memory, aligned_alloc, (size_t alignment, size_t size), (alignment, size), true, size)
WRAP(text, strdup, (const char *from), (from), true, 0)
WRAP(text, strndup, (const char *from, size_t size), (from, size), true, 0)

void __real_free(void *bytes), __wrap_free(void *bytes);

void __wrap_free(void *bytes)
{
    live -= bytes != NULL;
    __real_free(bytes);
}

__attribute__((constructor)) static void watch_cjson(void)
{
    cJSON_InitHooks(&(cJSON_Hooks){__wrap_malloc, __wrap_free});
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
