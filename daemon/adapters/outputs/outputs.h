/* Outputs: avatars' frames sent on to other programs over UDP, and the methods `output.*`. */
#ifndef ANIMA_DAEMON_ADAPTERS_OUTPUTS_OUTPUTS_H
#define ANIMA_DAEMON_ADAPTERS_OUTPUTS_OUTPUTS_H

#include "daemon/adapters/devices/device_list.h"

#include <uv.h>

/* A zeroed struct may be stopped. */
typedef struct {
    anima_device_list list;
    uv_loop_t *loop;
    anima_capturer *capturer;
    double tick_rate;
} anima_outputs;

/* Starts the outputs that the config declares and the store holds. Stop them even on failure. */
anima_status anima_outputs_start(anima_outputs *outputs, uv_loop_t *loop, anima_service *service,
                                 const anima_config *config, anima_error *err);

/* Call when there is a new frame. */
void anima_outputs_send(anima_outputs *outputs);

/* Call before the service is freed. */
void anima_outputs_stop(anima_outputs *outputs);

#endif
