/* What the readers of a .vtube.json share. Each setting that changes how the model moves is either
 * put in the anima_vtube or, if it is in use, named in a warning. */
#ifndef ANIMA_IMPORT_LIVE2D_VTUBE_H
#define ANIMA_IMPORT_LIVE2D_VTUBE_H

#include "core/import/live2d/animation_files.h"

/* As anima_file_index_match, but fails if no such file was read. */
anima_status anima_vtube_need_file(anima_file_index *index, const char *file,
                                   const anima_indexed_file **item);

/* Copies a field into the model. Leaves *text alone if the field is absent. */
anima_status anima_vtube_copy_text(const anima_parser *in, const cJSON *object, const char *key,
                                   const char **text);

/* Appends an item of Hotkeys to vtube->hotkeys, which must have room. */
anima_status anima_vtube_read_hotkey(anima_animation_files *animations, const anima_parser *in,
                                     const cJSON *item, anima_vtube *vtube);

/* Reads the saved position and expressions, how the model follows the head, and the physics
 * settings. */
anima_status anima_vtube_read_settings(anima_animation_files *animations, const anima_parser *in,
                                       const cJSON *document, anima_vtube *vtube);

#endif
