/* The registry remembers which file each model name was given to. A name stays with its file
 * through searches and, if the registry is saved, through restarts. One thread at a time may use
 * it. */
#ifndef ANIMA_DAEMON_MODELS_REGISTRY_H
#define ANIMA_DAEMON_MODELS_REGISTRY_H

#include "core/import/catalog.h"

#define ANIMA_DEMO_MODEL "demo"

/* The name of a file that has gone stays reserved. Past this many, the oldest are freed. */
enum { ANIMA_MAX_RESERVED_NAMES = 10000 };

/* The ways to recognise a file, from the surest to the least sure. */
typedef enum {
    ANIMA_KEY_PATH,   /* its absolute path, which survives rewriting the file */
    ANIMA_KEY_INODE,  /* its inode and creation time, which survive a move on one disk */
    ANIMA_KEY_FOLDER, /* its path from the models folder's name on, which survives a copy */
    ANIMA_KEY_BELOW,  /* its path below that folder, which survives renaming the copy */
    ANIMA_KEY_STAMP,  /* its name, size and time, which survive a move to another disk */
    ANIMA_FILE_KEYS,
} anima_file_key;

typedef struct {
    const char *name;
    const char *keys[ANIMA_FILE_KEYS]; /* valid UTF-8; empty where it is not known */
} anima_given_name;

typedef struct {
    anima_arena arena;                  /* owns the strings */
    ANIMA_LIST(anima_given_name) names; /* those seen last come first */
} anima_given_names;

/* A zeroed registry is empty, and is kept only in memory. */
typedef struct {
    const char *built_in; /* a name that no file may take, or NULL */
    anima_given_names given;
    anima_arena arena;  /* owns what follows */
    const char *file;   /* where it is saved, or NULL */
    uint64_t file_hash; /* of the text in that file; 0 if that is not known */
    anima_names in_use; /* see anima_registry_expect */
} anima_registry;

/* Marks a name as in use by some avatar or command. If no file has the name yet and several new
 * files could take it, the search gives it to the likeliest instead of to none. `context` is the
 * registry, so that this can be a visitor. */
anima_status anima_registry_expect(void *context, const char *name, anima_error *err);

/* Searches as anima_catalog_search does, except that every known file keeps its name. Records the
 * new names, and saves them. A failure to save is only a warning in the catalog. */
anima_status anima_registry_search(anima_registry *registry, const char *const *paths,
                                   size_t path_count, anima_catalog *catalog, anima_error *err);

void anima_registry_free(anima_registry *registry);

#endif
