/* The steps of anima_catalog_search, for a caller that chooses some of the models' names itself. */
#ifndef ANIMA_IMPORT_CATALOG_H
#define ANIMA_IMPORT_CATALOG_H

#include "core/import/import.h"

/* Lists the model files in the order of the search, without naming them. Free the catalog whatever
 * the outcome. */
anima_status anima_catalog_find(const char *const *paths, size_t path_count, anima_catalog *catalog,
                                anima_error *err);

/* Names the unusable files and the models that have no name yet, gives aliases, and sorts by name.
 * No name in `reserved` is used. Names that the caller has set must live in the catalog's arena. */
anima_status anima_catalog_name(anima_catalog *catalog, const anima_names *reserved,
                                anima_error *err);

/* The model or unusable file with this name or alias, in either Unicode form; or NULL. */
const anima_found_model *anima_catalog_lookup(const anima_catalog *catalog, const char *name);

/* Adds the warning `place` followed by `text`. False when memory runs out. */
bool anima_catalog_warn(anima_catalog *catalog, const char *place, const char *text);

#endif
