/* Keeps a model's list of the files that it names, for a renderer that draws it. */
#ifndef ANIMA_IMPORT_ASSETS_H
#define ANIMA_IMPORT_ASSETS_H

#include "core/import/files.h"
#include "core/model/model.h"

/* Notes that `reference`, as the main file has it, means the file at `path`. The main file itself
 * comes first. One that is known already, or is past ANIMA_MAX_ASSETS, is passed over. */
anima_status anima_assets_add(anima_model *model, const char *reference, const char *path,
                              anima_error *err);

/* A file up to the first size is hashed whole. Of a larger one, its size and evenly spread samples
 * are, from its first byte to its last. */
enum { ANIMA_WHOLE_ASSET_BYTES = 4 << 20, ANIMA_ASSET_SAMPLES = 64, ANIMA_SAMPLE_BYTES = 16 << 10 };

/* Sets the model's `assets_digest`. A file that cannot be read counts as one that differs. */
void anima_assets_digest(anima_model *model, const anima_files *files);

#endif
