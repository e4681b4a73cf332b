#include "core/base/pattern_index.h"

#include "core/base/pattern.h"

#include <stdlib.h>
#include <string.h>

static anima_pattern_anchor anchor_of(const char *pattern, uint32_t number)
{
    const char *last_star = strrchr(pattern, '*');
    uint32_t head = (uint32_t)strcspn(pattern, "*");
    uint32_t tail = last_star ? (uint32_t)strlen(last_star + 1) : 0;
    return tail > head ? (anima_pattern_anchor){last_star + 1, tail, number, .at_end = true}
                       : (anima_pattern_anchor){pattern, head, number};
}

static int compare_groups(const anima_pattern_anchor *a, const anima_pattern_anchor *b)
{
    return a->length != b->length ? (a->length < b->length ? -1 : 1) : a->at_end - b->at_end;
}

static int compare_anchors(const void *first, const void *second)
{
    const anima_pattern_anchor *a = first, *b = second;
    int order = compare_groups(a, b);
    return order ? order : memcmp(a->text, b->text, a->length);
}

void anima_pattern_index_fill(anima_pattern_anchor *index, const char *const *patterns,
                              uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        index[i] = anchor_of(patterns[i], i);
    qsort(index, count, sizeof *index, compare_anchors);
    for (uint32_t i = count; i-- > 0;) {
        bool is_last = i + 1 == count || compare_groups(&index[i], &index[i + 1]) != 0;
        index[i].group_end = is_last ? i + 1 : index[i + 1].group_end;
    }
}

/* The first anchor of a group that does not sort before `text`. */
static uint32_t lower_bound(const anima_pattern_anchor *index, uint32_t group, const char *text)
{
    uint32_t low = group, high = index[group].group_end;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (memcmp(index[middle].text, text, index[middle].length) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

uint32_t anima_pattern_index_find(const anima_pattern_anchor *index, const char *const *patterns,
                                  uint32_t count, const char *name)
{
    size_t size = strlen(name);
    uint32_t first = count;
    for (uint32_t group = 0; group < count && index[group].length <= size;
         group = index[group].group_end) {
        uint32_t length = index[group].length;
        const char *text = index[group].at_end ? name + size - length : name;
        for (uint32_t i = lower_bound(index, group, text);
             i < index[group].group_end && memcmp(index[i].text, text, length) == 0; i++)
            if (index[i].pattern < first && anima_pattern_matches(patterns[index[i].pattern], name))
                first = index[i].pattern;
    }
    return first;
}
