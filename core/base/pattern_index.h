/* Finds which of many wildcard patterns matches a name, without trying each. A name must start with
 * the text before a pattern's first star, and end with the text after its last. The longer of the
 * two is the pattern's anchor, and only patterns whose anchor the name has are tried. */
#ifndef ANIMA_BASE_PATTERN_INDEX_H
#define ANIMA_BASE_PATTERN_INDEX_H

#include <stdbool.h>
#include <stdint.h>

/* An index is an array with one of these for each pattern. The members are private. */
typedef struct {
    const char *text; /* in the pattern */
    uint32_t length;
    uint32_t pattern;
    uint32_t group_end; /* a group is the anchors of one length, at the same end of a name */
    bool at_end;
} anima_pattern_anchor;

/* The index borrows the patterns. */
void anima_pattern_index_fill(anima_pattern_anchor *index, const char *const *patterns,
                              uint32_t count);

/* Returns the number of the first pattern that matches, or else `count`. */
uint32_t anima_pattern_index_find(const anima_pattern_anchor *index, const char *const *patterns,
                                  uint32_t count, const char *name);

#endif
