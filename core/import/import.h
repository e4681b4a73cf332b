/* Finds and loads models. These functions read the disk and may be slow. They share no state, so
 * any thread may call them. */
#ifndef ANIMA_IMPORT_IMPORT_H
#define ANIMA_IMPORT_IMPORT_H

#include "core/import/files.h"
#include "core/model/model.h"

/* A model file that a search found. */
typedef struct {
    const char *name; /* its stem, or its path below its folder where stems collide */
    const char *path;
    const char *real_path;  /* absolute, with links followed */
    const char *disk_below; /* the end of `path`, below the folder that was searched */
    const char *below;      /* the same for display: valid UTF-8, and ungarbled if possible */
    const char *stem;       /* the file's name in `below`, without its ending */
    const char *folder;     /* the last name in the searched folder's path, as valid UTF-8 */
    const char *fault;      /* of an unusable file: what it is, and what to do; else NULL */
} anima_found_model;

typedef ANIMA_LIST(anima_found_model) anima_found_models;

/* The result of a search for models. */
typedef struct {
    anima_arena arena;                 /* owns the strings */
    anima_found_models models;         /* sorted by name */
    ANIMA_LIST(const char *) warnings; /* such as a folder that could not be read */
    anima_found_models unusable;       /* archives and Cubism 2 models, sorted by name */
    anima_names by_name;               /* the entries of both lists */
    anima_names aliases; /* from each alias to the name of the one entry that it fits */
} anima_catalog;

/* Searches folders and their subfolders for models of every format; a path may also be one model's
 * file. `reserved` is a name that no model may take, such as the built-in model's, or NULL. It is
 * an error if one of `paths` does not exist, but trouble further down is only a warning. Free the
 * catalog whatever the outcome. */
anima_status anima_catalog_search(const char *const *paths, size_t path_count, const char *reserved,
                                  anima_catalog *catalog, anima_error *err);
void anima_catalog_free(anima_catalog *catalog);

/* Loads and bakes the model whose main file is `path`, choosing the format by its ending.
 * Release *model with anima_model_release; on failure it is NULL. */
anima_status anima_import_model(const anima_files *files, const char *path, const char *name,
                                anima_model **model, anima_error *err);

/* The built-in model, named "demo". */
anima_status anima_import_demo(anima_model **model, anima_error *err);
anima_files anima_demo_source(void); /* the built-in model's files, in memory */

struct cJSON;

/* Reads a parsed motion3 document into `arena`, leaving the clip's name NULL. A fault that would
 * only be a warning in a model's file, such as a broken curve, is an error here. */
anima_status anima_import_motion(const struct cJSON *document, anima_arena *arena, anima_clip *clip,
                                 anima_error *err);

#endif
