/* Paths as text, with forward slashes. Letter case means ASCII case, whatever the locale. */
#ifndef ANIMA_IMPORT_PATH_H
#define ANIMA_IMPORT_PATH_H

#include <stdbool.h>
#include <stddef.h>

enum { ANIMA_PATH_BYTES = 4096 };

/* What follows the last slash. */
const char *anima_path_base(const char *path);

/* The length of the folder part, with its slash; 0 if there is none. */
size_t anima_path_folder_length(const char *path);

void anima_path_lower(char *path);
bool anima_same_but_case(const char *a, const char *b);

/* Compares in any letter case. */
bool anima_path_ends_with(const char *path, const char *ending);

/* Rewrites a relative path without backslashes, doubled slashes, "." or "name/..". */
void anima_path_tidy(char *path);

#endif
