/* Memory for a crowd's blocks, which are all of one size.
 *
 * A small crowd takes each from the heap. A large one cuts them from huge pages, where the system
 * has those: a tick sweeps through all its memory, and would otherwise stall at every 4 kB. */
#ifndef ANIMA_CORE_RUNTIME_SLAB_POOL_H
#define ANIMA_CORE_RUNTIME_SLAB_POOL_H

#include <stddef.h>

typedef struct anima_slab anima_slab;

/* Set `item_bytes`, to a multiple of 64, and zero the rest. */
typedef struct {
    size_t item_bytes;
    size_t taken;      /* pieces */
    anima_slab *open;  /* the slabs that are partly in use */
    anima_slab *spare; /* an empty one, so that coming and going at the brim costs little */
} anima_slab_pool;

/* A piece aligned to 64 bytes, or NULL when memory runs out. *slab is for giving it back. */
void *anima_slab_pool_alloc(anima_slab_pool *slabs, anima_slab **slab);

/* Once all its pieces are back, a depot holds no memory. */
void anima_slab_pool_free(anima_slab_pool *slabs, void *item, anima_slab *slab);

#endif
