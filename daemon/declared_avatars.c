/* Sends `avatar.spawn` for each declared avatar, and retries those that lack a model. */
#include "daemon/declared_avatars.h"

#include "daemon/platform/log.h"
#include "daemon/service/store.h"
#include "protocol/reply_status.h"

#include <string.h>

/* Returns false, and sends nothing, when memory runs out. */
static bool send_request(anima_service *service, const anima_declared_avatar *avatar,
                         const anima_caller *caller)
{
    anima_out request = {0}, *out = &request;
    anima_out_object(out, NULL);
    anima_out_text(out, "method", "avatar.spawn");
    anima_out_object(out, "params");
    anima_out_text(out, "avatar", avatar->name);
    anima_out_text(out, "model", avatar->model);
    if (avatar->seed >= 0)
        anima_out_integer(out, "seed", avatar->seed);
    anima_out_bool(out, "idle", avatar->idle);
    anima_out_bool(out, "blink", avatar->blink);
    anima_out_bool(out, "breath", avatar->breath);
    if (!avatar->physics) /* otherwise the model's .vtube.json decides */
        anima_out_bool(out, "physics", false);
    anima_out_bool(out, "pose", avatar->pose);
    anima_out_end_object(out);
    anima_out_end_object(out);
    bool written = !request.failed;
    if (written)
        anima_service_receive(service, caller, request.bytes, request.size);
    anima_out_free(&request);
    return written;
}

static void on_answer(void *err, const char *reply, size_t size)
{
    anima_reply_status(reply, size, err);
}

/* `exists` is no error here, since another node that declares the avatar may have been quicker. */
static void on_clusters_answer(void *unused, const char *reply, size_t size)
{
    (void)unused;
    anima_error err;
    if (anima_reply_status(reply, size, &err) != ANIMA_OK && !strstr(reply, "\"code\":\"exists\""))
        anima_log(ANIMA_LOG_ERROR, "a declared avatar was not spawned: %s", err.message);
}

/* The avatar goes to any node that has room, as a client's would, so the reply comes later. */
static anima_status spawn_in_cluster(anima_service *service, const anima_declared_avatar *avatar,
                                     anima_error *err)
{
    const anima_directory *directory = anima_service_directory(service);
    if (directory->ops->model_of(directory, avatar->name))
        return ANIMA_OK;
    anima_caller caller = {anima_service_connect(service), true, on_clusters_answer};
    return send_request(service, avatar, &caller) ? ANIMA_OK : anima_no_memory(err);
}

static anima_status spawn(const anima_engine *engine, const anima_config *config,
                          const anima_declared_avatar *avatar, anima_error *err)
{
    if (anima_service_in_cluster(engine->service))
        return spawn_in_cluster(engine->service, avatar, err);
    if (anima_service_has_avatar(engine->service, avatar->name)) {
        const anima_avatar *stored = anima_world_find(engine->world, avatar->name);
        if (stored && stored->model != anima_world_find_model(engine->world, avatar->model))
            anima_log(
                ANIMA_LOG_WARNING,
                "%s:%zu: avatar \"%s\" is stored with the model \"%s\"; to use \"%s\", remove "
                "the avatar and restart",
                config->file, avatar->line, avatar->name, stored->model->name, avatar->model);
        return ANIMA_OK;
    }
    anima_error_set(err, ANIMA_NO_MEMORY, "out of memory");
    anima_caller caller = {.always_answer = true, .answer = on_answer, .target = err};
    if (send_request(engine->service, avatar, &caller) && err->code == ANIMA_OK)
        return ANIMA_OK;
    return anima_error_within(err, "%s:%zu: [avatar %s]", config->file, avatar->line, avatar->name);
}

static bool has_model(const anima_engine *engine, const anima_declared_avatar *avatar)
{
    anima_model *model;
    anima_error unknown;
    return anima_world_model(engine->world, avatar->model, &model, &unknown) == ANIMA_OK;
}

anima_status anima_spawn_declared(const anima_engine *engine, const anima_config *config,
                                  anima_unspawned_avatars *unspawned, anima_error *err)
{
    if (!ANIMA_RESERVE(unspawned, config->avatars.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < config->avatars.count; i++) {
        const anima_declared_avatar *avatar = &config->avatars.items[i];
        if (spawn(engine, config, avatar, err) == ANIMA_OK)
            continue;
        if (has_model(engine, avatar))
            return err->code;
        anima_log(ANIMA_LOG_ERROR, "%s", err->message);
        unspawned->items[unspawned->count++] = avatar;
    }
    return ANIMA_OK;
}

void anima_retry_unspawned(const anima_engine *engine, const anima_config *config,
                           anima_unspawned_avatars *unspawned)
{
    uint32_t remaining = 0;
    for (uint32_t i = 0; i < unspawned->count; i++) {
        const anima_declared_avatar *avatar = unspawned->items[i];
        anima_error err;
        if (has_model(engine, avatar)) {
            if (spawn(engine, config, avatar, &err) == ANIMA_OK)
                continue;
            anima_log(ANIMA_LOG_ERROR, "%s; the next reload tries again", err.message);
        }
        unspawned->items[remaining++] = avatar;
    }
    unspawned->count = remaining;
}
