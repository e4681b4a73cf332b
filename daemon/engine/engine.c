/* Starts the service with the threads, limits and models that the config asks for. */
#include "daemon/engine/engine.h"

#include "daemon/audio/audio.h"
#include "daemon/platform/workers.h"

#include <stdlib.h>
#include <string.h>

static anima_status lanes_from_environment(unsigned *lanes, anima_error *err)
{
    static const struct {
        const char *number, *name;
        unsigned lanes;
    } widths[] = {{"1", "scalar", 1}, {"4", "sse2", 4}, {"8", "avx2", 8}, {"16", "avx512", 16}};
    const char *wanted = getenv("ANIMA_LANES");
    if (!wanted || !*wanted)
        return ANIMA_OK;
    for (size_t i = 0; i < ANIMA_COUNT(widths); i++) {
        if (strcmp(wanted, widths[i].number) == 0 || strcmp(wanted, widths[i].name) == 0) {
            *lanes = widths[i].lanes;
            return ANIMA_OK;
        }
    }
    return anima_fail(err, ANIMA_BAD_VALUE,
                      "ANIMA_LANES: \"%s\" is not 1, 4, 8, 16, scalar, sse2, avx2 or avx512",
                      wanted);
}

static const char *model_error(void *context, const char *name)
{
    const anima_engine *engine = context;
    return anima_library_refusal(&engine->library, name);
}

static void add_to_model_list(void *context, anima_out *out)
{
    const anima_engine *engine = context;
    anima_library_write_refusals(&engine->library, out);
}

void anima_engine_apply_limits(const anima_engine *engine, const anima_config *config)
{
    struct {
        anima_limits world;
        anima_service_limits service;
        anima_stream_limits streams;
    } limits = {ANIMA_DEFAULT_LIMITS, ANIMA_DEFAULT_SERVICE_LIMITS, ANIMA_DEFAULT_STREAM_LIMITS};
#define COPY_LIMIT(key, target, ...) limits.target = (uint32_t)config->max_##key;
    ANIMA_ENGINE_LIMITS(COPY_LIMIT)
    limits.service.message_bytes = (uint32_t)config->message_bytes;
    limits.streams.heartbeat = config->stream_heartbeat;
    limits.streams.reset_after = config->stream_reset_after;
    limits.streams.close_after = config->stream_close_after;
    anima_world_set_limits(engine->world, &limits.world);
    anima_service_set_limits(engine->service, &limits.service);
    anima_streams_set_limits(anima_service_streams(engine->service), &limits.streams);
}

anima_status anima_engine_start(anima_engine *engine, const anima_config *config, uint64_t epoch,
                                anima_host host, anima_error *err)
{
    host.context = engine;
    host.model_error = model_error;
    host.read_audio = anima_read_audio;
    host.add_to_model_list = add_to_model_list;
    anima_service_config service = {
        .world = {.rate = config->rate, .limits = ANIMA_DEFAULT_LIMITS},
        .epoch = epoch,
        .host = host,
    };
    ANIMA_TRY(lanes_from_environment(&service.world.lanes, err));
    ANIMA_TRY(anima_workers_start((unsigned)config->threads, &engine->workers, err));
    service.world.workers = engine->workers;
    ANIMA_TRY(anima_service_new(&service, &engine->service, err));
    engine->world = anima_service_world(engine->service);
    anima_engine_apply_limits(engine, config);
    return anima_library_open(&engine->library, engine->service, config->models.items,
                              config->models.count, err);
}

void anima_engine_stop(anima_engine *engine)
{
    if (engine->service)
        anima_service_free(engine->service);
    anima_library_close(&engine->library);
    anima_workers_stop(&engine->workers);
    *engine = (anima_engine){0};
}
