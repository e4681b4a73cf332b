/* An arena: a list of heap chunks from which allocations are cut. */
#include "core/base/arena.h"

#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#if defined(__SANITIZE_ADDRESS__) || defined(ANIMA_SANITIZE_ADDRESS)
/* One heap block for each piece, so that the sanitizer sees every overrun. */
enum { SMALLEST_CHUNK = 0, LARGEST_CHUNK = 0 };
#else
enum { SMALLEST_CHUNK = 1024, LARGEST_CHUNK = 64 * 1024 };
#endif

struct anima_arena_chunk {
    struct anima_arena_chunk *next;
    size_t used, size;
    unsigned char data[];
};

static void *cut(struct anima_arena_chunk *chunk, size_t bytes, size_t alignment)
{
    size_t padding = (0 - (uintptr_t)(chunk->data + chunk->used)) & (alignment - 1);
    if (bytes + padding > chunk->size - chunk->used)
        return NULL;
    void *piece = chunk->data + chunk->used + padding;
    chunk->used += padding + bytes;
    return piece;
}

static struct anima_arena_chunk *add_chunk(anima_arena *arena, size_t needed)
{
    size_t usual = arena->bytes + SMALLEST_CHUNK;
    if (usual > LARGEST_CHUNK)
        usual = LARGEST_CHUNK;
    size_t size = needed > usual / 2 ? needed : usual;
    struct anima_arena_chunk *chunk = calloc(1, sizeof *chunk + size);
    if (!chunk)
        return NULL;
    chunk->size = size;
    arena->bytes += size;

    /* A chunk made for one large piece goes second, so the room left in the first is still used. */
    struct anima_arena_chunk **link = &arena->chunks;
    if (size == needed && *link)
        link = &(*link)->next;
    chunk->next = *link;
    *link = chunk;
    return chunk;
}

void *anima_arena_take(anima_arena *arena, size_t count, size_t size, size_t alignment)
{
    if (size != 0 && count > SIZE_MAX / 2 / size)
        return NULL;
    size_t bytes = count * size;
    void *piece = arena->chunks ? cut(arena->chunks, bytes, alignment) : NULL;
    if (piece)
        return piece;
    size_t slack = alignment > _Alignof(size_t) ? alignment : 0;
    struct anima_arena_chunk *chunk = add_chunk(arena, bytes + slack);
    return chunk ? cut(chunk, bytes, alignment) : NULL;
}

char *anima_arena_text(anima_arena *arena, const char *text)
{
    size_t bytes = strlen(text) + 1;
    char *copy = ANIMA_NEW(arena, char, bytes);
    return copy ? memcpy(copy, text, bytes) : NULL;
}

char *anima_arena_format(anima_arena *arena, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    int length = vsnprintf(NULL, 0, format, args);
    va_end(args);
    char *text = length < 0 ? NULL : ANIMA_NEW(arena, char, (size_t)length + 1);
    if (!text)
        return NULL;
    va_start(args, format);
    vsnprintf(text, (size_t)length + 1, format, args);
    va_end(args);
    return text;
}

void anima_arena_free(anima_arena *arena)
{
    for (struct anima_arena_chunk *chunk = arena->chunks, *next; chunk; chunk = next) {
        next = chunk->next;
        free(chunk);
    }
    *arena = (anima_arena){0};
}
