/* Finds files in a folder and its subfolders. */
#ifndef ANIMA_IMPORT_SEARCH_H
#define ANIMA_IMPORT_SEARCH_H

#include "core/base/list.h"
#include "core/import/files.h"

enum { ANIMA_MAX_SEARCH_DEPTH = 16, ANIMA_MAX_SEARCH_ENTRIES = 200000 };

/* Start as {.wants = ...}. Paths are relative to the folder searched. */
typedef struct {
    bool (*wants)(const char *name);
    anima_arena arena;    /* owns the strings */
    anima_texts found;    /* in a fixed order, with files that links lead to last */
    anima_texts warnings; /* about what could not be searched; valid UTF-8 */
} anima_search;

/* `folder` is empty or ends in a slash. The search skips hidden names and __MACOSX, and enters no
 * folder twice and none outside the roots. It fails only when memory runs out. Free the search
 * either way. */
anima_status anima_search_folder(const anima_files *files, const char *folder, anima_search *search,
                                 anima_error *err);
void anima_search_free(anima_search *search);

#endif
