/* The names by which a model's motions and expressions are asked for. */
#ifndef ANIMA_MODEL_PLAYLISTS_H
#define ANIMA_MODEL_PLAYLISTS_H

#include "core/model/motion.h"

/* Fills model->playlists and model->expression_names. Where names clash, `Group/index` comes
 * first, then a group's name, then a clip's, then an alias. */
anima_status anima_name_playlists(anima_model *model, anima_error *err);

/* These look up a motion or an expression. They fail with the fault of a file that could not be
 * read, or else with the nearest known name. */
anima_status anima_model_playlist(const anima_model *model, const char *name,
                                  const anima_playlist **playlist, anima_error *err);
anima_status anima_model_expression(const anima_model *model, const char *name,
                                    const anima_expression **expression, anima_error *err);

/* The errors of anima_model_playlist and anima_model_expression, for a caller that has started its
 * own search for the name that is missing. */
anima_status anima_refuse_motion(const anima_model *model, anima_suggestion suggestion,
                                 anima_error *err);
anima_status anima_refuse_expression(const anima_model *model, anima_suggestion suggestion,
                                     anima_error *err);

#endif
