/* Keeps a model's list of the files that it names, for a renderer that draws it. */
#ifndef ANIMA_IMPORT_ASSETS_H
#define ANIMA_IMPORT_ASSETS_H

#include "core/model/model.h"

/* Notes that `reference`, as the main file has it, means the file at `path`. The main file itself
 * comes first. One that is known already, or is past ANIMA_MAX_ASSETS, is passed over. */
anima_status anima_assets_add(anima_model *model, const char *reference, const char *path,
                              anima_error *err);

#endif
