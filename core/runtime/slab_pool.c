#include "core/runtime/slab_pool.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

/* With fewer pieces than this to a slab, too much of it would be left over. */
enum { SLAB_BYTES = 2 << 20, FEWEST_PIECES = 8 };

typedef struct unused_piece {
    struct unused_piece *next;
} unused_piece;

/* Its pieces follow it. */
struct anima_slab {
    _Alignas(64) anima_slab *previous;
    anima_slab *next;
    unused_piece *unused;
    size_t taken;
};

static size_t pieces_per_slab(const anima_slab_pool *depot)
{
    return (SLAB_BYTES - sizeof(anima_slab)) / depot->piece_bytes;
}

static bool is_large(const anima_slab_pool *depot)
{
    return pieces_per_slab(depot) >= FEWEST_PIECES && depot->taken >= pieces_per_slab(depot);
}

static void put_back(anima_slab *slab, void *piece)
{
    unused_piece *unused = piece;
    unused->next = slab->unused;
    slab->unused = unused;
}

static anima_slab *new_slab(const anima_slab_pool *depot)
{
    anima_slab *slab = aligned_alloc(SLAB_BYTES, SLAB_BYTES);
    if (!slab)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(slab, SLAB_BYTES, MADV_HUGEPAGE); /* if refused, small pages will do */
#endif
    *slab = (anima_slab){0};
    for (size_t i = pieces_per_slab(depot); i-- > 0;)
        put_back(slab, (char *)(slab + 1) + i * depot->piece_bytes);
    return slab;
}

static void open_slab(anima_slab_pool *depot, anima_slab *slab)
{
    slab->previous = NULL;
    slab->next = depot->open;
    if (slab->next)
        slab->next->previous = slab;
    depot->open = slab;
}

static void close_slab(anima_slab_pool *depot, anima_slab *slab)
{
    if (slab->next)
        slab->next->previous = slab->previous;
    *(slab->previous ? &slab->previous->next : &depot->open) = slab->next;
}

static void *cut_piece(anima_slab_pool *depot, anima_slab *slab)
{
    unused_piece *piece = slab->unused;
    slab->unused = piece->next;
    slab->taken++;
    if (!slab->unused)
        close_slab(depot, slab);
    return piece;
}

void *anima_slab_pool_alloc(anima_slab_pool *depot, anima_slab **slab)
{
    if (!depot->open && is_large(depot)) {
        anima_slab *empty = depot->spare ? depot->spare : new_slab(depot);
        if (!empty)
            return NULL;
        depot->spare = NULL;
        open_slab(depot, empty);
    }
    *slab = depot->open;
    void *piece = *slab ? cut_piece(depot, *slab) : aligned_alloc(64, depot->piece_bytes);
    depot->taken += piece != NULL;
    return piece;
}

static void return_piece(anima_slab_pool *depot, anima_slab *slab, void *piece)
{
    if (!slab->unused)
        open_slab(depot, slab);
    put_back(slab, piece);
    if (--slab->taken > 0)
        return;
    close_slab(depot, slab);
    free(depot->spare);
    depot->spare = slab;
}

void anima_slab_pool_free(anima_slab_pool *depot, void *piece, anima_slab *slab)
{
    if (slab)
        return_piece(depot, slab, piece);
    else
        free(piece);
    depot->taken--;
    if (!is_large(depot)) {
        free(depot->spare);
        depot->spare = NULL;
    }
}
