/* A model's side file: Hero.anima.json beside Hero.glb. It is optional, so a fault in it is only a
 * warning, and costs no more than the part that is wrong.
 *
 * An importer opens it, and hands it to the reader of each member. To add a member, list it in
 * side_file.c and write its reader. */
#ifndef ANIMA_IMPORT_SIDE_FILE_H
#define ANIMA_IMPORT_SIDE_FILE_H

#include "core/import/json.h"
#include "core/model/model.h"

enum { ANIMA_SIDE_FILE_VERSION = 1, ANIMA_MAX_SIDE_FILE_BYTES = 1 << 20 };

typedef struct {
    anima_model *model; /* receives the warnings */
    cJSON *document;    /* NULL if there is no file, or none that can be used */
    anima_error *err;
} anima_side_file;

/* Whether a file's name ends as a side file's does, in any letter case. */
bool anima_is_side_file(const char *path);

/* Where the side file of a model would be, in `arena`. NULL when memory runs out. */
const char *anima_side_file_path(anima_arena *arena, const char *model_path);

/* Sets model->side_file, and reads that file if it lies beside the main file at `path`. It fails
 * only when memory runs out. Close the side file whatever the outcome. */
anima_status anima_side_file_open(const anima_files *files, const char *path, anima_model *model,
                                  anima_side_file *side, anima_error *err);
void anima_side_file_close(anima_side_file *side);

/* If `outcome` is a failure, adds the warning "<file>: <remedy>: <cause>" and returns ANIMA_OK. The
 * format gives the remedy, and names the place. Running out of memory stays an error. */
anima_status anima_side_file_recover(const anima_side_file *side, anima_status outcome,
                                     const char *format, ...) ANIMA_PRINTF(3);

#endif
