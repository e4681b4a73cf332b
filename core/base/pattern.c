/* Matches a wildcard pattern piece by piece, where a piece is the text between two stars. */
#include "core/base/pattern.h"

#include <string.h>

/* The first place in text that starts with these bytes, or NULL. */
static const char *find_piece(const char *text, const char *piece, size_t length)
{
    for (; (text = strchr(text, piece[0])); text++)
        if (strncmp(text, piece, length) == 0)
            return text;
    return NULL;
}

/* The first piece must start the name and the last must end it. Taking each of the others at its
 * earliest place leaves the most room for the rest, so no choice is ever undone. */
bool anima_pattern_matches(const char *pattern, const char *name)
{
    size_t length = strcspn(pattern, "*");
    if (!pattern[length])
        return strcmp(pattern, name) == 0;
    if (strncmp(pattern, name, length) != 0)
        return false;
    for (;;) {
        name += length;
        pattern += length;
        pattern += strspn(pattern, "*");
        length = strcspn(pattern, "*");
        if (!pattern[length])
            break;
        name = find_piece(name, pattern, length);
        if (!name)
            return false;
    }
    size_t left = strlen(name);
    return left >= length && strcmp(name + left - length, pattern) == 0;
}
