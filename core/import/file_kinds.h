/* The kinds of model file, known by their endings in any letter case. */
#ifndef ANIMA_CORE_IMPORT_FILE_KINDS_H
#define ANIMA_CORE_IMPORT_FILE_KINDS_H

#include "core/import/files.h"
#include "core/model/model.h"

typedef struct {
    const char *ending;
    anima_status (*import)(const anima_files *files, const char *path, const char *name,
                           anima_model **model, anima_error *err);
} anima_file_format;

/* Returns NULL if the path is not the main file of any kind of model. */
const anima_file_format *anima_file_format_of(const char *path);

/* For a path with no format: fills err with what the file is, or else with the endings that a model
 * may have. Returns ANIMA_BAD_FILE. */
anima_status anima_fail_file_format(anima_error *err, const char *path);

#endif
