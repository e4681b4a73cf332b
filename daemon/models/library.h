/* The model library: finds the models in the configured folders, puts them in the world, and
 * remembers why any was refused. If a new version of a model is refused, the old one stays. */
#ifndef ANIMA_DAEMON_MODELS_LIBRARY_H
#define ANIMA_DAEMON_MODELS_LIBRARY_H

#include "daemon/models/registry.h"
#include "daemon/service/service.h"

#include <stdatomic.h>

typedef struct {
    char *name;
    anima_error cause;
} anima_refusal;

typedef struct {
    anima_service *service;
    anima_world *world;
    anima_arena arena;
    const char *const *paths;      /* folders, or single models' files */
    anima_files files;             /* a root for each path */
    const char *const *next_paths; /* these two replace `paths` and `files` when a load begins */
    anima_files next_files;
    ANIMA_LIST(anima_refusal) refusals;
    anima_registry registry;    /* used only by the thread that is searching */
    anima_catalog catalog;      /* of the last load that searched */
    const anima_names *aliases; /* those that the world uses, or NULL */
    bool digests_assets; /* hash models' files for a cluster to compare; set before any load */
} anima_library;

/* Puts the built-in model in the world, and no other. Close the library even if this fails. */
anima_status anima_library_open(anima_library *library, anima_service *service,
                                const char *const *paths, size_t path_count, anima_error *err);
void anima_library_close(anima_library *library);

/* Copies the paths, for the loads that begin from now on. A load under way keeps the old paths. */
anima_status anima_library_set_paths(anima_library *library, const char *const *paths,
                                     size_t path_count, anima_error *err);

/* Lists and names the models in the folders. Any thread may call it, but only one at a time. Free
 * the catalog even if this fails. */
anima_status anima_library_search(anima_library *library, anima_catalog *catalog, anima_error *err);

/* Lets the world find models by this catalog's aliases. The catalog must last until the next load
 * ends. */
void anima_library_use_aliases(anima_library *library, const anima_catalog *catalog);

/* Loads one model that a search found into the world, or else logs and remembers why not. */
void anima_library_load_file(anima_library *library, const anima_found_model *found);

/* Why the newest version of this model was refused, or NULL. */
const char *anima_library_refusal(const anima_library *library, const char *name);
void anima_library_write_refusals(const anima_library *library, anima_out *out);

typedef struct {
    anima_found_model found; /* with no path for the built-in model */
    anima_model *model;      /* NULL if it was refused; `error` then says why */
    anima_error error;
} anima_loaded_model;

/* A load of one model or of all, in three steps so that the slow one can run on another thread. */
typedef struct {
    anima_library *library;
    anima_arena arena;
    /* The model to load, with the path of its loaded version. With no name, all are loaded. */
    anima_found_model wanted;
    anima_catalog catalog;
    bool searched; /* the search has run, and `catalog` is complete */
    ANIMA_LIST(anima_loaded_model) models;
    anima_error error;
    atomic_bool cancelled; /* any thread may set it, to cut the reading short */
} anima_load;

void anima_load_begin(anima_load *load, anima_library *library, const char *name);

/* Reads the disk and leaves the world alone, so it may run on any thread. */
void anima_load_read(anima_load *load);

/* Puts what was read in the world, frees the load, and writes the result of `model.reload`. It
 * fails if the folders could not be searched, or if the one model asked for was refused. */
anima_status anima_load_end(anima_load *load, anima_out *result, anima_error *err);

/* Begins, reads and ends a load on this thread. A NULL name loads all models. */
anima_status anima_library_load(anima_library *library, const char *name, anima_out *result,
                                anima_error *err);

/* Visits each model name in a command or a record: the text of any "model" or "from" member. */
typedef anima_status anima_model_name_visitor(void *context, const char *name, anima_error *err);
anima_status anima_visit_model_names(const cJSON *json, anima_model_name_visitor *visit,
                                     void *context, anima_error *err);

#endif
