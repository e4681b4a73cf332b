/* One reader for each kind of Live2D file. A reader opens no file itself. An error means that the
 * whole file is of no use, and leaves the model as it was. */
#ifndef ANIMA_IMPORT_LIVE2D_READERS_H
#define ANIMA_IMPORT_LIVE2D_READERS_H

#include "core/import/live2d/parser.h"

/* Each of these gives the model its parameters and parts: from a .moc3, from the lists that a
 * .model3.json declares, or from a .cdi3.json with ranges guessed from the ids. After an
 * error from one of them, the model must be discarded. */
anima_status anima_moc3_read(const anima_parser *in, const anima_file *file);
anima_status anima_declared_read(const anima_parser *in, const cJSON *document);
anima_status anima_cdi3_guess(const anima_parser *in, const cJSON *document);

/* Leaves the clip's name and file NULL. */
anima_status anima_motion3_read(const anima_parser *in, const cJSON *document, anima_clip *clip);

/* The readers below need a model that anima_model_index has indexed. */
anima_status anima_cdi3_read(const anima_parser *in, const cJSON *document);
anima_status anima_physics3_read(const anima_parser *in, const cJSON *document);
anima_status anima_pose3_read(const anima_parser *in, const cJSON *document);
anima_status anima_exp3_read(const anima_parser *in, const cJSON *document,
                             anima_expression *expression);

/* Reads the eye and lip parameters from the Groups of a .model3.json. */
anima_status anima_id_groups_read(const anima_parser *in, const cJSON *document);

#endif
