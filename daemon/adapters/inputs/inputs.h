/* Inputs: trackers that drive avatars over UDP, and the methods `input.*`. */
#ifndef ANIMA_DAEMON_ADAPTERS_INPUTS_INPUTS_H
#define ANIMA_DAEMON_ADAPTERS_INPUTS_INPUTS_H

#include "daemon/adapters/devices/device_list.h"
#include "daemon/adapters/tracking/signals.h"
#include "daemon/config/config.h"
#include "daemon/service/service.h"

#include <uv.h>

typedef struct anima_inputs anima_inputs;

/* Starts the inputs that the config declares and the store holds. For a check of the config it
 * opens no socket. Stop the inputs even if this fails. */
anima_status anima_inputs_start(uv_loop_t *loop, anima_service *service, const anima_config *config,
                                anima_inputs **inputs, anima_error *err);

const anima_device_list *anima_inputs_devices(const anima_inputs *inputs);

/* Releases the drives on an avatar that is leaving this node. Returns whether it has any input. */
bool anima_inputs_release(anima_inputs *inputs, const char *avatar);

/* A hook that is given each tracked face before it is mapped, and may change it. */
typedef void anima_face_editor(void *context, const char *avatar, anima_signals *face);
void anima_inputs_set_editor(anima_inputs *inputs, anima_face_editor *edit, void *context);

/* Call before each tick. `plugin_tracked` names an avatar whose face a plugin claims to see, which
 * therefore does not play its motion for lost tracking. It may be NULL. */
void anima_inputs_step(anima_inputs *inputs, const char *plugin_tracked);

/* Sends no commands, so the service may have gone. The memory is freed once the loop has run. NULL
 * is allowed. */
void anima_inputs_stop(anima_inputs *inputs);

#endif
