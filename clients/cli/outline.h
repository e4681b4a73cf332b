/* Any JSON object, laid out for reading: members in two columns, and lists of objects as tables. */
#ifndef ANIMA_CLI_OUTLINE_H
#define ANIMA_CLI_OUTLINE_H

#include <cjson/cJSON.h>
#include <stdio.h>

/* `hidden` names members to leave out, and ends with NULL. */
void outline_object(FILE *out, const cJSON *object, const char *const *hidden);

/* Prints an array of objects as a table: a row for each, and a column for each member that any of
 * them has. An empty array prints nothing. */
void outline_table(FILE *out, const cJSON *rows, size_t indent);

#endif
