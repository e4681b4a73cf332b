/* Finds the selections that may choose a new avatar, without trying every one. A plain name is
 * filed under itself, and a pattern under the text before its first `*`. */
#ifndef ANIMA_DAEMON_STREAMS_SELECTION_INDEX_H
#define ANIMA_DAEMON_STREAMS_SELECTION_INDEX_H

#include "daemon/streams/selection.h"

enum { ANIMA_LONGEST_INDEXED_PREFIX = 64 };

/* A zeroed index is empty. */
typedef struct {
    anima_names names, prefixes;
    uint32_t lengths[1 + ANIMA_LONGEST_INDEXED_PREFIX]; /* how many prefixes have each length */
} anima_selection_index;

/* One selection's entries. Zeroed, it has none. */
typedef struct {
    struct anima_index_entry *items;
    size_t count;
} anima_index_entries;

/* Files each choice for `user`. False when memory runs out, and then nothing is filed. */
bool anima_selection_index_add(anima_selection_index *index, const anima_selection *selection,
                               void *user, anima_index_entries *entries);
void anima_selection_index_remove(anima_selection_index *index, anima_index_entries *entries);
void anima_selection_index_free(anima_selection_index *index); /* once it is empty */

/* Whether any choice may match the name. */
bool anima_selection_index_has(const anima_selection_index *index, const char *name);

/* Visits the user of each such choice. `visit` must not change the index. Calls that have the same
 * `round`, unless that is 0, visit each choice only once between them. */
void anima_selection_index_visit(const anima_selection_index *index, const char *name,
                                 uint64_t round, void (*visit)(void *context, void *user),
                                 void *context);

#endif
