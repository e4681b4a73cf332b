/* Live2D Cubism models: a .model3.json and the files around it. */
#ifndef ANIMA_IMPORT_LIVE2D_LIVE2D_H
#define ANIMA_IMPORT_LIVE2D_LIVE2D_H

#include "core/import/files.h"
#include "core/model/model.h"

/* Limits for a whole model. Once one is passed, further files are skipped.
 * docs/models.md lists these and the next for users. */
enum {
    ANIMA_LIVE2D_MAX_REFERENCES = 16384, /* to files, listed or found */
    ANIMA_LIVE2D_MAX_TOTAL_BYTES = 256 << 20,
    ANIMA_LIVE2D_MAX_MEMORY = 256 << 20,
    ANIMA_LIVE2D_MAX_FAULTS = 200000, /* warnings, with their repeats */
};

/* Limits for one file. */
enum {
    ANIMA_LIVE2D_MAX_FILE_BYTES = 32 << 20,
    ANIMA_LIVE2D_MAX_ITEMS = 32768, /* in a list of curves, events, ids, entries or links */
    ANIMA_LIVE2D_MAX_NAME_BYTES = 1024,
    ANIMA_LIVE2D_MAX_CHAINS = 1024,
    ANIMA_LIVE2D_MAX_CHAIN_ITEMS = 256,     /* inputs, outputs or vertices of one chain */
    ANIMA_LIVE2D_MAX_PHYSICS_ITEMS = 16384, /* all of those, in all chains */
};

/* As anima_import_model, which sets the files->code_pages that this needs. A broken file or item is
 * skipped with a warning. Only a broken .model3.json or .moc3 fails the whole model. */
anima_status anima_import_live2d(const anima_files *files, const char *path, const char *name,
                                 anima_model **model, anima_error *err);

/* Writes the name that the .model3.json at `path` would have if it had the stem of its .moc3.
 * Returns false if `path` is not a readable .model3.json, or names no .moc3. */
bool anima_live2d_name_from_moc(const anima_files *files, const char *path, char *name,
                                size_t size);

#endif
