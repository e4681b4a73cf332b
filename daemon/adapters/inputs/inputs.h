/* Inputs: trackers that drive avatars over UDP, and the methods `input.*`. */
#ifndef ANIMA_DAEMON_ADAPTERS_INPUTS_INPUTS_H
#define ANIMA_DAEMON_ADAPTERS_INPUTS_INPUTS_H

#include "daemon/adapters/devices/device_list.h"
#include "daemon/adapters/tracking/signals.h"
#include "daemon/config/config.h"
#include "daemon/service/service.h"

#include <uv.h>

typedef struct anima_inputs anima_inputs;

/* Starts those that the config declares and the store holds; for a check of the config it opens no
 * socket. Stop them whatever the outcome. */
anima_status anima_inputs_start(uv_loop_t *loop, anima_service *service, const anima_config *config,
                                anima_inputs **inputs, anima_error *err);

const anima_device_list *anima_inputs_devices(const anima_inputs *inputs);

/* Releases what they hold of an avatar that is leaving. Returns whether any is for it. */
bool anima_inputs_release(anima_inputs *inputs, const char *avatar);

/* Sees each tracked face before it is mapped, and may change it. */
typedef void anima_face_editor(void *context, const char *avatar, anima_signals *face);
void anima_inputs_set_editor(anima_inputs *inputs, anima_face_editor *edit, void *context);

/* Call before each tick. `faced` is an avatar whose face something else claims to see, or NULL. */
void anima_inputs_step(anima_inputs *inputs, const char *plugin_tracked);

/* Leaves the service alone. The memory goes once the loop has run. NULL is allowed. */
void anima_inputs_stop(anima_inputs *inputs);

#endif
