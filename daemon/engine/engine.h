/* What the live daemon and `simulate` share: the service, its threads and its models. */
#ifndef ANIMA_DAEMON_ENGINE_ENGINE_H
#define ANIMA_DAEMON_ENGINE_ENGINE_H

#include "daemon/config/config.h"
#include "daemon/models/library.h"
#include "daemon/service/service.h"

/* Make it the first member of the host's context, which the library's callbacks also get. */
typedef struct {
    anima_workers workers;
    anima_service *service;
    anima_world *world;
    anima_library library; /* with nothing loaded yet */
} anima_engine;

/* Fills in the host's `context`, `model_error` and `add_to_model_list`. The config must outlive
 * the engine. Stop it whatever the outcome; a zeroed one may be stopped too. */
anima_status anima_engine_start(anima_engine *engine, const anima_config *config, uint64_t epoch,
                                anima_host host, anima_error *err);
void anima_engine_stop(anima_engine *engine);

/* Starting does this; do it again when the settings have changed. */
void anima_engine_apply_limits(const anima_engine *engine, const anima_config *config);

#endif
