#include "daemon/service/rpc/heap.h"

static void put(anima_heap *heap, uint32_t index, anima_heap_node *node)
{
    heap->nodes.items[index] = node;
    node->index = index;
}

/* Moves the hole at `at` up or down to where the node belongs, and puts the node there. */
static void sift(anima_heap *heap, uint32_t at, anima_heap_node *node)
{
    anima_heap_node **nodes = heap->nodes.items;
    uint32_t count = heap->nodes.count;
    for (; at > 0 && heap->precedes(node, nodes[(at - 1) / 2]); at = (at - 1) / 2)
        put(heap, at, nodes[(at - 1) / 2]);
    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && heap->precedes(nodes[child + 1], nodes[child]);
        if (heap->precedes(node, nodes[child]))
            break;
        put(heap, at, nodes[child]);
    }
    put(heap, at, node);
}

bool anima_heap_reserve(anima_heap *heap)
{
    return ANIMA_RESERVE(&heap->nodes, 1);
}

void anima_heap_push(anima_heap *heap, anima_heap_node *node)
{
    sift(heap, heap->nodes.count++, node);
}

void anima_heap_remove(anima_heap *heap, const anima_heap_node *node)
{
    if (node->index < --heap->nodes.count)
        sift(heap, node->index, heap->nodes.items[heap->nodes.count]);
}

void *anima_heap_at(const anima_heap *heap, uint32_t index)
{
    return index < heap->nodes.count ? heap->nodes.items[index] : NULL;
}
