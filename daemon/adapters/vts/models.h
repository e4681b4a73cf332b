/* Models as plugins know them, and the requests about a model, its hotkeys and its physics. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_MODELS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_MODELS_H

#include "daemon/adapters/vts/internal.h"

bool anima_vts_has_id(const anima_model *model, const char *id);
vts_outcome anima_vts_find_model(vts_request *request, const char *id, const anima_model **model);

/* Writes `modelName` and `modelID`, which are empty for a NULL model. */
void anima_vts_write_model(const anima_model *model, anima_out *out);

/* As anima_vts_write_model, but these also write `modelLoaded`. The second writes the model of the
 * plugins' avatar. */
void anima_vts_write_loaded(const anima_model *model, bool loaded, anima_out *out);
void anima_vts_write_current(const vts_request *request);

/* Where the avatar is on the screen; the centre if it is NULL or has never been placed. */
anima_place anima_vts_place(const anima_avatar *avatar);
void anima_vts_write_position(anima_place place, anima_out *out);

/* In models.c, hotkeys.c and physics.c. */
vts_handler anima_vts_current_model, anima_vts_list_models, anima_vts_load_model,
    anima_vts_move_model, anima_vts_list_live2d_parameters;
vts_handler anima_vts_list_hotkeys, anima_vts_trigger_hotkey, anima_vts_list_expressions,
    anima_vts_activate_expression;
vts_handler anima_vts_get_physics, anima_vts_set_physics;

#endif
