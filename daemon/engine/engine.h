/* What the live daemon and `simulate` share: the service, its threads and its models. */
#ifndef ANIMA_DAEMON_ENGINE_ENGINE_H
#define ANIMA_DAEMON_ENGINE_ENGINE_H

#include "daemon/config/config.h"
#include "daemon/models/library.h"
#include "daemon/service/service.h"

/* The host's callbacks get the engine's address as their context. To reach more from them, make
 * the engine the first member of a larger struct. */
typedef struct {
    anima_workers workers;
    anima_service *service;
    anima_world *world;
    anima_library library; /* starting the engine loads no model */
} anima_engine;

/* Fills in the host's `context`, `model_error` and `add_to_model_list`. The config must outlive
 * the engine. Stop the engine whatever the outcome. A zeroed engine may be stopped too. */
anima_status anima_engine_start(anima_engine *engine, const anima_config *config, uint64_t epoch,
                                anima_host host, anima_error *err);
void anima_engine_stop(anima_engine *engine);

/* Copies the config's limits into the engine. Call it after the settings have been reloaded. */
void anima_engine_apply_limits(const anima_engine *engine, const anima_config *config);

#endif
