/* A model's assets: the files that it names, which a renderer needs in order to draw it. */
#ifndef ANIMA_IMPORT_ASSETS_H
#define ANIMA_IMPORT_ASSETS_H

#include "core/import/files.h"
#include "core/model/model.h"

/* Records that `reference`, as the main file spells it, means the file at `path`. Add the main file
 * itself first. A reference that is known already, or is past ANIMA_MAX_ASSETS, is ignored. */
anima_status anima_assets_add(anima_model *model, const char *reference, const char *path,
                              anima_error *err);

/* A file of up to ANIMA_WHOLE_ASSET_BYTES is hashed whole. For a larger file, the hash covers its
 * size and evenly spread samples, from its first byte to its last. */
enum { ANIMA_WHOLE_ASSET_BYTES = 4 << 20, ANIMA_ASSET_SAMPLES = 64, ANIMA_SAMPLE_BYTES = 16 << 10 };

/* Sets the model's `assets_digest`. A file that cannot be read is left out, so the digest
 * differs. */
void anima_assets_digest(anima_model *model, const anima_files *files);

#endif
