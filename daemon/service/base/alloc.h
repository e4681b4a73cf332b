/* Two ways to allocate a struct. Both return NULL when memory runs out, and free() releases what
 * they return. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_ALLOC_H
#define ANIMA_DAEMON_SERVICE_BASE_ALLOC_H

#include "core/base/names.h"

#include <stddef.h>
#include <stdlib.h>

/* Allocates a `type`, with the remaining arguments as its initializer. */
#define ANIMA_ALLOC(type, ...) ((type *)anima_memdup(&(type){__VA_ARGS__}, sizeof(type)))

/* Allocates a zeroed `type` that ends in the flexible array `member`, copies `name` there, and
 * enters the struct in the table `names` under that copy. */
#define ANIMA_NEW_NAMED(names, type, member, name)                                                 \
    ((type *)anima_new_named((names), sizeof(type), offsetof(type, member), (name)))

/* The functions behind the macros. */
void *anima_memdup(const void *value, size_t size);
void *anima_new_named(anima_names *names, size_t size, size_t name_offset, const char *name);

#endif
