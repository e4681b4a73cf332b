/* Loads a model's motions and expressions: the files that it lists, and those that only lie in its
 * folder. */
#ifndef ANIMA_CORE_IMPORT_LIVE2D_ANIMATION_FILES_H
#define ANIMA_CORE_IMPORT_LIVE2D_ANIMATION_FILES_H

#include "core/import/live2d/file_index.h"

typedef struct {
    anima_model_folder *folder;
    anima_file_index motions, expressions;
} anima_animation_files;

/* Fills the model's clips, groups, expressions, aliases and idle. `references` is the
 * FileReferences of its .model3.json. */
anima_status anima_animation_files_load(anima_model_folder *folder, const cJSON *references);

/* Takes the idle clips, mappings and hotkeys from a .vtube.json, unless that file belongs to
 * another model in the folder. Call it after anima_file_index_publish on both indexes. */
anima_status anima_vtube_read(anima_animation_files *animations, const anima_parser *in,
                              const cJSON *document);

#endif
