#include "daemon/service/dispatch/dispatch.h"
#include "protocol/frame.h"

#include <stdlib.h>

/* Scatters epochs over 2^52 ids, so that those of two starts all but never meet. */
static uint64_t play_base_of(uint64_t epoch)
{
    return epoch == 0 ? 0 : anima_random_bits(&(anima_random){epoch}) >> 12;
}

static void on_event(void *context, const anima_event *event)
{
    anima_service *service = context;
    anima_send_event(service, event);
    if (event->kind == ANIMA_AVATAR_REMOVED)
        anima_metadata_forget(&service->holds, event->avatar->name);
    if (service->cluster.route &&
        (event->kind == ANIMA_AVATAR_SPAWNED || event->kind == ANIMA_AVATAR_REMOVED))
        service->cluster.on_presence(service->cluster.context, event->avatar->name);
}

static void write_frame(void *service, const anima_avatar *avatar, anima_out *out)
{
    anima_service_write_frame(service, avatar, out);
}

static anima_status start(anima_service *service, const anima_service_config *config,
                          anima_error *err)
{
    for (const anima_method *const *family = anima_built_in_methods; *family; family++)
        ANIMA_TRY(anima_service_add_methods(service, *family, NULL, err));
    anima_world_config world = config->world;
    world.on_event = on_event;
    world.context = service;
    world.read_clip = anima_read_given_clip;
    ANIMA_TRY(anima_world_new(&world, &service->world, err));
    service->streams = anima_streams_new(&(anima_streams_config){
        .world = service->world,
        .epoch = service->epoch,
        .limits = config->stream_limits ? *config->stream_limits : ANIMA_DEFAULT_STREAM_LIMITS,
        .context = service,
        .write_frame = write_frame,
    });
    return service->streams ? ANIMA_OK : anima_no_memory(err);
}

anima_status anima_service_new(const anima_service_config *config, anima_service **service,
                               anima_error *err)
{
    *service = malloc(sizeof **service);
    if (!*service)
        return anima_no_memory(err);
    **service = (anima_service){
        .host = config->host,
        .limits = config->limits ? *config->limits : ANIMA_DEFAULT_SERVICE_LIMITS,
        .epoch = config->epoch,
        .play_base = play_base_of(config->epoch),
    };
    anima_replies_init(&(*service)->replies);
    TAILQ_INIT(&(*service)->inbox.queues);
    TAILQ_INIT(&(*service)->decodes.all);
    TAILQ_INIT(&(*service)->ledger.dormant);
    (*service)->keys = (anima_keys){.on_expiry = anima_unstage_key, .context = *service};
    anima_status status = start(*service, config, err);
    if (status != ANIMA_OK) {
        anima_service_free(*service);
        *service = NULL;
    }
    return status;
}

void anima_service_free(anima_service *service)
{
    if (!service)
        return;
    anima_error err;
    anima_error_set(&err, ANIMA_UNAVAILABLE, "the service is stopping");
    anima_inbox_close(service, &err);
    while (!TAILQ_EMPTY(&service->replies.for_step))
        anima_service_finish(TAILQ_FIRST(&service->replies.for_step), NULL, &err);
    while (!TAILQ_EMPTY(&service->replies.for_host))
        anima_service_finish(TAILQ_FIRST(&service->replies.for_host), NULL, &err);
    anima_ledger_close(service);
    anima_streams_free(service->streams);
    anima_world_free(service->world);
    anima_tokens_free(&service->tokens);
    anima_table_free(&service->table);
    anima_keys_free(&service->keys);
    anima_schedule_free(&service->schedule);
    anima_metadata_free(&service->holds);
    anima_decodes_free(&service->decodes);
    anima_utterances_free(&service->utterances);
    anima_out_free(&service->event);
    anima_out_free(&service->pulled);
    free(service);
}

anima_world *anima_service_world(const anima_service *service)
{
    return service->world;
}

anima_streams *anima_service_streams(const anima_service *service)
{
    return service->streams;
}

uint64_t anima_service_epoch(const anima_service *service)
{
    return service->epoch;
}

anima_stream_counts anima_service_stream_counts(const anima_service *service)
{
    return anima_streams_count(service->streams);
}

void anima_service_set_limits(anima_service *service, const anima_service_limits *limits)
{
    service->limits = *limits;
}

void anima_service_set_stream_limits(anima_service *service, const anima_stream_limits *limits)
{
    anima_streams_set_limits(service->streams, limits);
}

anima_status anima_service_add_methods(anima_service *service, const anima_method *methods,
                                       void *context, anima_error *err)
{
    return anima_table_add(&service->table, (anima_family){methods, context}, err);
}

bool anima_service_avatar_lasts(const anima_service *service, const char *name)
{
    const anima_avatar_meta *tenancy = anima_names_find(&service->holds.tenancies, name);
    return !tenancy || !tenancy->passing;
}

uint64_t anima_service_connect(anima_service *service)
{
    return ++service->newest_connection;
}

void anima_service_disconnect(anima_service *service, uint64_t connection)
{
    if (connection == 0)
        return;
    anima_streams_disconnect(service->streams, connection);
    anima_replies_abandon(&service->replies, connection);
    if (anima_inbox_postpone_disconnect(&service->inbox, connection))
        return;
    if (anima_metadata_disconnect(service, connection))
        anima_schedule_orphan(&service->schedule, connection);
    if (service->cluster.route)
        service->cluster.on_disconnect(service->cluster.context, connection);
}

void anima_service_step(anima_service *service)
{
    anima_run_due_commands(service);
    anima_run_due_cues(service);
    anima_world_step(service->world);
    anima_streams_step(service->streams);
    anima_decodes_expire(service);
    anima_resume_calls(service);
}

bool anima_service_needs_steps(const anima_service *service)
{
    return anima_world_avatar_count(service->world) > 0 || service->schedule.heap.count > 0 ||
           !TAILQ_EMPTY(&service->replies.for_step) || anima_streams_need_steps(service->streams);
}
