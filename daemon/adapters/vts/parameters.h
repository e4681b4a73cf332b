/* Input parameters: the named values that plugins read, create and inject. They reach the avatar
 * through its model's mappings, as a tracker's values do. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_PARAMETERS_H
#define ANIMA_DAEMON_ADAPTERS_VTS_PARAMETERS_H

#include "daemon/adapters/vts/internal.h"

/* Loads the built-in and the stored parameters into vts->parameters. Free them in any case. */
anima_status anima_vts_open_parameters(anima_vts *vts, anima_error *err);
void anima_vts_free_parameters(struct vts_parameters *parameters);

/* Deletes the parameters that a plugin made, and their records. */
anima_status anima_vts_delete_parameters_of(anima_call *call, const char *plugin_id);

/* The present value of a parameter that is known to exist. */
float anima_vts_value_of(const anima_vts *vts, const char *name);

/* Call before each tick. Drops the injected values that have lapsed, and drives the rest. */
void anima_vts_step_injections(anima_vts *vts);
void anima_vts_end_injections(anima_vts *vts, vts_session *session);

/* Forgets the tracked face. If the avatar has gone, also forgets what was being driven. */
void anima_vts_forget_face(anima_vts *vts, bool avatar_has_gone);

vts_handler anima_vts_list_parameters, anima_vts_get_parameter, anima_vts_create_parameter,
    anima_vts_delete_parameter, anima_vts_inject;

#endif
