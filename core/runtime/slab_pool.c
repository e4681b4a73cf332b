/* Allocates equal-sized items from the heap or from slabs. */
#include "core/runtime/slab_pool.h"

#include <stdbool.h>
#include <stdlib.h>
#include <sys/mman.h>

/* With fewer items than this to a slab, too much of the slab would be wasted. */
enum { SLAB_BYTES = 2 << 20, FEWEST_ITEMS = 8 };

typedef struct free_item {
    struct free_item *next;
} free_item;

/* The header at the start of a slab. The slab's items follow it. */
struct anima_slab {
    _Alignas(64) LIST_ENTRY(anima_slab) open;
    free_item *unused;
    size_t taken;
};

static size_t items_per_slab(const anima_slab_pool *slabs)
{
    return (SLAB_BYTES - sizeof(anima_slab)) / slabs->item_bytes;
}

static bool is_large(const anima_slab_pool *slabs)
{
    return items_per_slab(slabs) >= FEWEST_ITEMS && slabs->taken >= items_per_slab(slabs);
}

static void put_back(anima_slab *slab, void *item)
{
    free_item *unused = item;
    unused->next = slab->unused;
    slab->unused = unused;
}

static anima_slab *new_slab(const anima_slab_pool *slabs)
{
    anima_slab *slab = aligned_alloc(SLAB_BYTES, SLAB_BYTES);
    if (!slab)
        return NULL;
#ifdef MADV_HUGEPAGE
    madvise(slab, SLAB_BYTES, MADV_HUGEPAGE); /* if refused, small pages will do */
#endif
    *slab = (anima_slab){0};
    for (size_t i = items_per_slab(slabs); i-- > 0;)
        put_back(slab, (char *)(slab + 1) + i * slabs->item_bytes);
    return slab;
}

static void *take_item(anima_slab *slab)
{
    free_item *item = slab->unused;
    slab->unused = item->next;
    slab->taken++;
    if (!slab->unused)
        LIST_REMOVE(slab, open);
    return item;
}

void *anima_slab_pool_alloc(anima_slab_pool *slabs, anima_slab **slab)
{
    if (LIST_EMPTY(&slabs->open) && is_large(slabs)) {
        anima_slab *empty = slabs->spare ? slabs->spare : new_slab(slabs);
        if (!empty)
            return NULL;
        slabs->spare = NULL;
        LIST_INSERT_HEAD(&slabs->open, empty, open);
    }
    *slab = LIST_FIRST(&slabs->open);
    void *item = *slab ? take_item(*slab) : aligned_alloc(64, slabs->item_bytes);
    slabs->taken += item != NULL;
    return item;
}

static void return_item(anima_slab_pool *slabs, anima_slab *slab, void *item)
{
    if (!slab->unused)
        LIST_INSERT_HEAD(&slabs->open, slab, open);
    put_back(slab, item);
    if (--slab->taken > 0)
        return;
    LIST_REMOVE(slab, open);
    free(slabs->spare);
    slabs->spare = slab;
}

void anima_slab_pool_free(anima_slab_pool *slabs, void *item, anima_slab *slab)
{
    if (slab)
        return_item(slabs, slab, item);
    else
        free(item);
    slabs->taken--;
    if (!is_large(slabs)) {
        free(slabs->spare);
        slabs->spare = NULL;
    }
}
