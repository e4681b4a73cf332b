/* A pool of equal-sized items, which holds the blocks of an avatar pool.
 *
 * While the pool is small, each item comes from the heap. Once it is large, items are cut from 2 MB
 * slabs, in huge pages where the system has them: a tick sweeps through all its memory, and would
 * otherwise stall at every 4 kB page. */
#ifndef ANIMA_CORE_RUNTIME_SLAB_POOL_H
#define ANIMA_CORE_RUNTIME_SLAB_POOL_H

#include <stddef.h>
#include <sys/queue.h>

typedef struct anima_slab anima_slab;

/* Set `item_bytes`, to a multiple of 64, and zero the rest. */
typedef struct {
    size_t item_bytes;
    size_t taken;                 /* items in use */
    LIST_HEAD(, anima_slab) open; /* the slabs that are partly in use */
    anima_slab *spare;            /* an empty slab, so that use near a slab's boundary is cheap */
} anima_slab_pool;

/* Returns an item aligned to 64 bytes, or NULL when memory runs out. Keep *slab, to free the
 * item. */
void *anima_slab_pool_alloc(anima_slab_pool *slabs, anima_slab **slab);

/* Once all its items are freed, a pool holds no memory. */
void anima_slab_pool_free(anima_slab_pool *slabs, void *item, anima_slab *slab);

#endif
