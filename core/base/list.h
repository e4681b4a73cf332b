/* Growable arrays on the heap. A zeroed list is empty; free its `items` when done. */
#ifndef ANIMA_BASE_LIST_H
#define ANIMA_BASE_LIST_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define ANIMA_LIST(type)                                                                           \
    struct {                                                                                       \
        type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot take parentheses */      \
        uint32_t count, capacity;                                                                  \
    }

typedef ANIMA_LIST(const char *) anima_texts;

/* NOLINTBEGIN(bugprone-sizeof-expression): the items may well be pointers */

#define ANIMA_COUNT(array) (sizeof(array) / sizeof *(array))

/* The struct of this type that has *pointer as its `member`. */
#define ANIMA_CONTAINER(pointer, type, member)                                                     \
    ((type *)(void *)((char *)(pointer)-offsetof(type, member)))

/* Makes room for `extra` more items. False when memory runs out, with the list unchanged. */
#define ANIMA_RESERVE(list, extra)                                                                 \
    anima_list_reserve(&(list)->items, &(list)->capacity, (size_t)(list)->count + (extra),         \
                       sizeof *(list)->items)

/* Adds an item at the end. False when memory runs out, with the list unchanged. */
#define ANIMA_APPEND(list, ...)                                                                    \
    (ANIMA_RESERVE((list), 1) && ((list)->items[(list)->count++] = (__VA_ARGS__), true))

/* Removes one item and keeps the rest in order. */
#define ANIMA_REMOVE(list, index)                                                                  \
    anima_list_remove((list)->items, &(list)->count, (index), sizeof *(list)->items)

/* NOLINTEND(bugprone-sizeof-expression) */

/* The functions behind the macros. `items_pointer` is the address of a list's `items`. */
bool anima_list_reserve(void *items_pointer, uint32_t *capacity, size_t needed, size_t size);
void anima_list_remove(void *items, uint32_t *count, size_t index, size_t size);

#endif
