/* Wildcard patterns: `*` matches any run of characters, and any other character matches itself. */
#ifndef ANIMA_BASE_PATTERN_H
#define ANIMA_BASE_PATTERN_H

#include <stdbool.h>

/* Whether the pattern matches the whole name. It never backtracks over a `*`. */
bool anima_pattern_matches(const char *pattern, const char *name);

#endif
