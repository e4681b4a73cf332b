/* An intrusive binary heap, from which any item can be removed. An item embeds an anima_heap_node
 * as its first member. The heap does not own its items; free its `nodes.items` when done. */
#ifndef ANIMA_DAEMON_SERVICE_RPC_HEAP_H
#define ANIMA_DAEMON_SERVICE_RPC_HEAP_H

#include "core/base/list.h"

typedef struct {
    uint32_t index; /* where the item is in the heap */
} anima_heap_node;

typedef struct {
    bool (*precedes)(const void *item, const void *other);
    ANIMA_LIST(anima_heap_node *) nodes;
} anima_heap;

/* Makes room for one more item, so that anima_heap_push cannot fail. False when memory runs out. */
bool anima_heap_reserve(anima_heap *heap);
void anima_heap_push(anima_heap *heap, anima_heap_node *node);
void anima_heap_remove(anima_heap *heap, const anima_heap_node *node);

/* Returns an item, or NULL past the end. Item 0 precedes all the others, which have no order. */
void *anima_heap_at(const anima_heap *heap, uint32_t index);

#endif
