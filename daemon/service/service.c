#include "daemon/platform/activity.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/document/document.h"
#include "daemon/service/feature_list.h"
#include "daemon/service/features/definitions.h"
#include "daemon/service/internal.h"
#include "daemon/service/state/events.h"
#include "daemon/service/state/stored_commands.h"

#include <stdlib.h>

/* The modules' calls up to the service -------------------------------------------------------- */

static void on_event(void *context, const anima_event *event)
{
    anima_service *service = context;
    anima_send_event(&service->modules, event);
    if (event->kind == ANIMA_AVATAR_REMOVED)
        anima_metadata_forget(service->modules.metadata, event->avatar->name);
    if (service->cluster.on_presence &&
        (event->kind == ANIMA_AVATAR_SPAWNED || event->kind == ANIMA_AVATAR_REMOVED))
        service->cluster.on_presence(service->cluster.context, event->avatar->name);
}

static bool may_see(const void *grant, const char *avatar)
{
    return anima_grant_sees(grant, avatar);
}

/* Assembly ------------------------------------------------------------------------------------ */

static const anima_dispatch_hooks dispatch_hooks = {
    anima_resolve_with_unresolved, anima_run_with_unresolved, anima_reaches_unresolved};

/* Each module is made after those that it needs. Returns false when memory runs out. */
static bool make_modules(anima_service *service)
{
    const anima_service_env *env = &service->env;
    anima_modules *m = &service->modules;
    *m = (anima_modules){.env = env,
                         .directory = &service->directory,
                         .play_ids = &service->play_ids,
                         .tokens = &service->tokens,
                         .table = &service->table,
                         .registry = &service->registry,
                         .parts = &service->parts,
                         .metadata = &service->metadata,
                         .journal = &service->journal,
                         .hooks = &dispatch_hooks,
                         .utterances = &service->utterances,
                         .counts = &service->counts,
                         .event_buffer = &service->event_buffer};
    service->play_ids = anima_play_ids_of_epoch(env->epoch);
    service->model_changes = (anima_model_changes){m};
    service->journal = (anima_journal){env};
    service->utterances = (anima_utterances){m->tokens};
    service->metadata = (anima_metadata){env, m->journal};
    anima_jobs_init(&service->jobs, &env->host);
    anima_inbox_init(&service->inbox);
    m->dormant = anima_dormant_set_new();
    service->directory = (anima_directory){&anima_local_directory, NULL, env->world, m->dormant};
    m->schedule = anima_schedule_new(m->tokens, anima_prepare_inherited, service);
    m->commits = anima_commit_queue_new(env, anima_save_avatar, service);
    service->keys = anima_keys_new(&env->limits, m->tokens, anima_unstore_key, m->commits);
    m->replies = anima_replies_new(env, service->keys, &service->jobs);
    m->decodes = anima_decodes_new(env, m->utterances, &service->jobs);
    service->capturer = anima_capturer_new(m->directory);
    if (!m->dormant || !m->schedule || !m->commits || !service->keys || !m->replies ||
        !m->decodes || !service->capturer)
        return false;
    m->streams = anima_streams_new(&(anima_streams_config){
        .clock = anima_capturer_clock(service->capturer),
        .provider = anima_capturer_provider(service->capturer),
        .may_see = may_see,
        .tick_rate = anima_world_settings(env->world)->rate,
        .epoch = env->epoch,
        .limits = ANIMA_DEFAULT_STREAM_LIMITS,
    });
    service->tokens = (anima_tokens){m->streams, env->limits.token_share};
    return m->streams != NULL;
}

/* Frees whatever has been made, without answering anyone. */
static void free_service(anima_service *service)
{
    anima_modules *m = &service->modules;
    anima_streams_free(m->streams);
    anima_capturer_free(service->capturer);
    anima_world_free(service->env.world);
    anima_decodes_free(m->decodes);
    anima_utterances_free(&service->utterances);
    anima_metadata_free(&service->metadata);
    free(m->replies);
    anima_keys_free(service->keys);
    anima_commit_queue_free(m->commits);
    anima_part_index_free(&service->parts);
    anima_schedule_free(m->schedule);
    anima_table_free(&service->table);
    anima_feature_registry_free(&service->registry);
    anima_tokens_free(&service->tokens);
    anima_dormant_set_free(m->dormant);
    anima_out_free(&service->event_buffer);
    free(service);
}

static anima_status start(anima_service *service, const anima_service_config *config,
                          anima_error *err)
{
    service->env = (anima_service_env){
        .host = config->host, .limits = ANIMA_DEFAULT_SERVICE_LIMITS, .epoch = config->epoch};
    if (!anima_feature_registry_fill(&service->registry, anima_features))
        return anima_no_memory(err);
    anima_world_config world = config->world;
    world.stages = service->registry.stages.items;
    world.stage_count = service->registry.stages.count;
    world.on_event = on_event;
    world.context = service;
    world.suggestion_budget = service->table.suggestion_budget = &service->suggestion_budget;
    anima_refill_suggestions(service);
    world.read_clip = anima_read_given_clip;
    ANIMA_TRY(anima_world_new(&world, &service->env.world, err));
    if (!make_modules(service))
        return anima_no_memory(err);
    for (const anima_feature_entry *entry = anima_features; entry->feature; entry++)
        if (entry->feature->methods)
            ANIMA_TRY(anima_service_add_methods(service, entry->feature->methods, NULL, err));
    return ANIMA_OK;
}

anima_status anima_service_new(const anima_service_config *config, anima_service **service,
                               anima_error *err)
{
    *service = calloc(1, sizeof **service);
    if (!*service)
        return anima_no_memory(err);
    anima_status status = start(*service, config, err);
    if (status != ANIMA_OK) {
        free_service(*service);
        *service = NULL;
    }
    return status;
}

void anima_service_free(anima_service *service)
{
    if (!service)
        return;
    const anima_error stopping = {ANIMA_UNAVAILABLE, "the service is stopping"};
    anima_free_routed_messages(service);
    anima_inbox_refuse_all(service, &stopping);
    anima_replies_fail_all(service->modules.replies, &stopping);
    anima_commit_queue_end(service->modules.commits, &stopping);
    anima_jobs_cancel(&service->jobs);
    free_service(service);
}

/* Connections and steps ----------------------------------------------------------------------- */

uint64_t anima_service_connect(anima_service *service)
{
    return ++service->newest_connection;
}

void anima_service_disconnect(anima_service *service, uint64_t connection)
{
    ANIMA_ACTIVITY("a disconnect", .connection = connection);
    const anima_modules *m = &service->modules;
    if (connection == 0)
        return;
    anima_streams_disconnect(m->streams, connection);
    anima_replies_abandon(m->replies, connection);
    if (anima_inbox_postpone_disconnect(&service->inbox, connection))
        return;
    if (anima_metadata_disconnect(m->metadata, connection))
        anima_schedule_orphan(m->schedule, connection);
    if (service->cluster.on_disconnect)
        service->cluster.on_disconnect(service->cluster.context, connection);
}

/* Whether some avatars have yet to get what the last reload brought. */
static bool is_reloading(const anima_service *service)
{
    return service->model_changes.sweeping || anima_dormant_due(service->modules.dormant);
}

static void report_model_changes(anima_service *service)
{
    void (*done)(void *context) = service->after_model_changes.call;
    if (!done || is_reloading(service))
        return;
    service->after_model_changes.call = NULL;
    done(service->after_model_changes.context);
}

void anima_service_step(anima_service *service)
{
    const anima_modules *m = &service->modules;
    anima_refill_suggestions(service);
    anima_schedule_expire_revoked(m->schedule, &service->env.limits,
                                  anima_world_tick(service->env.world));
    anima_revive_some(m);
    anima_metadata_step(m->metadata);
    anima_run_due_commands(m);
    anima_run_due_cues(m);
    anima_model_changes_step(&service->model_changes);
    anima_world_step(service->env.world);
    anima_capturer_step(service->capturer);
    anima_streams_step(m->streams);
    anima_decodes_expire(m->decodes);
    anima_resume_calls(m);
    report_model_changes(service);
    anima_inbox_step(service);
}

bool anima_service_needs_steps(const anima_service *service)
{
    const anima_modules *m = &service->modules;
    return anima_world_avatar_count(service->env.world) > 0 || is_reloading(service) ||
           anima_schedule_count(m->schedule) > 0 || anima_replies_awaiting_step(m->replies, NULL) ||
           anima_streams_need_steps(m->streams) || !TAILQ_EMPTY(&service->inbox.after_tick);
}

/* The host's way to the modules --------------------------------------------------------------- */

anima_world *anima_service_world(const anima_service *service)
{
    return service->env.world;
}

anima_streams *anima_service_streams(const anima_service *service)
{
    return service->modules.streams;
}

anima_capturer *anima_service_capturer(const anima_service *service)
{
    return service->capturer;
}

void anima_service_set_limits(anima_service *service, const anima_service_limits *limits)
{
    service->env.limits = *limits;
    anima_tokens_set_default_share(&service->tokens, limits->token_share);
}

anima_status anima_service_add_methods(anima_service *service, const anima_method *methods,
                                       void *context, anima_error *err)
{
    return anima_table_add(service->modules.table, (anima_family){methods, context}, err);
}

const anima_directory *anima_service_directory(const anima_service *service)
{
    return &service->directory;
}

bool anima_service_in_cluster(const anima_service *service)
{
    return service->directory.ops != &anima_local_directory;
}

anima_status anima_service_put_model(anima_service *service, anima_model *model, anima_error *err)
{
    return anima_put_model(&service->model_changes, model, err);
}

anima_status anima_service_drop_model(anima_service *service, anima_model *model, anima_error *err)
{
    return anima_drop_model(&service->model_changes, model, err);
}

bool anima_service_await_models(anima_service *service, void (*done)(void *context), void *context)
{
    service->after_model_changes.call = is_reloading(service) ? done : NULL;
    service->after_model_changes.context = context;
    return is_reloading(service);
}

void anima_service_write_frame(const anima_service *service, const anima_avatar *avatar,
                               anima_out *out)
{
    anima_write_newest_frame(&service->modules, avatar, out);
}

void anima_service_write_play_id(anima_service *service, uint64_t play, anima_out *out)
{
    anima_write_play_id(service->modules.play_ids, play, out);
}

void anima_service_announce(anima_service *service, anima_event event)
{
    anima_announce(&service->modules, event);
}

anima_journal *anima_service_journal(const anima_service *service)
{
    return service->modules.journal;
}

void anima_service_count_plays(anima_service *service, uint64_t count)
{
    anima_world_set_play_count(service->env.world, count);
    anima_play_ids_publish(service->modules.play_ids, count);
}
