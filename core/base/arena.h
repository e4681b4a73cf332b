/* Memory that is taken piece by piece and freed all at once. A zeroed arena is empty and ready. */
#ifndef ANIMA_BASE_ARENA_H
#define ANIMA_BASE_ARENA_H

#include "core/base/error.h"

typedef struct {
    struct anima_arena_chunk *chunks; /* newest first */
    size_t bytes;                     /* taken from the heap so far */
} anima_arena;

/* Returns zeroed memory for `count` items, which may be 0. NULL only when memory runs out. */
void *anima_arena_take(anima_arena *arena, size_t count, size_t size, size_t alignment);
#define ANIMA_NEW(arena, type, count)                                                              \
    ((type *)anima_arena_take((arena), (count), sizeof(type), _Alignof(type)))

/* Strings that live as long as the arena. NULL when memory runs out. */
char *anima_arena_text(anima_arena *arena, const char *text);
char *anima_arena_format(anima_arena *arena, const char *format, ...) ANIMA_PRINTF(2);

/* Frees every piece and leaves the arena empty. */
void anima_arena_free(anima_arena *arena);

#endif
