/* The kinds of file that lie in a models folder, known by their endings in any letter case.
 * Archives and models of Cubism 2 cannot be loaded and are never opened, but an error can say what
 * to do. */
#ifndef ANIMA_CORE_IMPORT_FILE_KINDS_H
#define ANIMA_CORE_IMPORT_FILE_KINDS_H

#include "core/import/import.h"

/* A kind has either a `fault` or an `import`. */
typedef struct {
    const char *ending;
    const char *fault; /* what such a file is, and what to do */
    anima_status (*import)(const anima_files *files, const char *path, const char *name,
                           anima_model **model, anima_error *err);
} anima_file_kind;

/* Returns NULL if a file of this name is of no known kind. */
const anima_file_kind *anima_file_kind_of(const char *path);

/* Fails unless the path is a model's main file. The error says what the file is, or else lists the
 * endings that a model may have. */
anima_status anima_check_file_kind(const char *path, anima_error *err);

/* Reduces `catalog->unusable` to one entry for each Cubism 2 model, and turns the entries that have
 * already been unpacked or converted into warnings. False when memory runs out. */
bool anima_catalog_sift_unusable(anima_catalog *catalog);

#endif
