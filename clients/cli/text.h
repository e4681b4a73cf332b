/* Users' text on a terminal. Whatever could move the cursor, recolour the screen or reverse the
 * line is shown as \uXXXX, which inside JSON still means the same. Bad UTF-8 shows as U+FFFD. */
#ifndef ANIMA_CLI_TEXT_H
#define ANIMA_CLI_TEXT_H

#include <stddef.h>
#include <stdio.h>

void text_print(FILE *out, const char *text);

/* How many columns text_print would fill. */
size_t text_width(const char *text);

/* Fills exactly `width` columns: padded with spaces, or cut short with an ellipsis. */
void text_print_fitted(FILE *out, const char *text, size_t width);

#endif
