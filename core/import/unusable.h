/* Files that people put among their models but that cannot be loaded: archives, and models of
 * Cubism 2. They are recognised by name, so that an error can say what to do, and are never
 * opened. */
#ifndef ANIMA_IMPORT_UNUSABLE_H
#define ANIMA_IMPORT_UNUSABLE_H

#include "core/import/import.h"

typedef struct {
    const char *ending;
    const char *fault; /* what such a file is, and what to do */
} anima_unusable_kind;

/* Returns NULL if a file of this name is not of an unusable kind. */
const anima_unusable_kind *anima_unusable_kind_of(const char *path);

/* Reduces `catalog->unusable` to one entry for each Cubism 2 model, and turns the entries that have
 * already been unpacked or converted into warnings. False when memory runs out. */
bool anima_catalog_sift_unusable(anima_catalog *catalog);

#endif
