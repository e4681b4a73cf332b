/* Users' text on a terminal. Whatever could move the cursor, recolour the screen or reverse the
 * line is shown as \uXXXX, which inside JSON still means the same. Bad UTF-8 shows as U+FFFD. */
#ifndef ANIMA_CLI_TEXT_H
#define ANIMA_CLI_TEXT_H

#include <stddef.h>
#include <stdio.h>

void text_print(FILE *out, const char *text);

/* Prints several texts as one line. The function takes them as an array that ends with NULL. */
void text_print_line(FILE *out, const char *const *texts);
#define TEXT_LINE(out, ...) text_print_line((out), (const char *const[]){__VA_ARGS__, NULL})

/* How many columns text_print would fill. */
size_t text_width(const char *text);

/* Fills exactly `width` columns: padded with spaces, or cut short with an ellipsis. */
void text_print_fitted(FILE *out, const char *text, size_t width);

#endif
