/* Starts the daemon's parts in order, connects them through callbacks, and stops them again. */
#include "daemon/server.h"

#include "daemon/adapters/inputs/inputs.h"
#include "daemon/adapters/outputs/outputs.h"
#include "daemon/adapters/vts/vts.h"
#include "daemon/clock/ticker.h"
#include "daemon/clock/watchdog.h"
#include "daemon/cluster/cluster.h"
#include "daemon/declared_avatars.h"
#include "daemon/engine/background.h"
#include "daemon/models/registry_restore.h"
#include "daemon/models/reloader.h"
#include "daemon/platform/activity.h"
#include "daemon/platform/descriptors.h"
#include "daemon/platform/log.h"
#include "daemon/platform/systemd.h"
#include "daemon/platform/time_zone.h"
#include "daemon/reconfigure.h"
#include "daemon/store/folder.h"
#include "daemon/store/recorder.h"
#include "daemon/store/sqlite_store.h"
#include "daemon/transport/io/budget.h"
#include "daemon/transport/nng/control.h"
#include "daemon/transport/nng/publisher.h"
#include "daemon/transport/security/policy.h"
#include "daemon/transport/site/site.h"

#include <signal.h>
#include <stdlib.h>

static const int handled_signals[] = {SIGINT, SIGTERM, SIGHUP};

/* Every part starts zeroed, and may be stopped without having been started. */
typedef struct {
    anima_engine engine; /* first, as the host's context */
    anima_config *config;
    anima_config latest_config; /* see anima_reconfigure */
    bool reloading; /* systemd waits to hear that the reload after a SIGHUP has finished */
    bool ready, interrupted;
    uv_loop_t loop;
    uv_signal_t signals[ANIMA_COUNT(handled_signals)];
    size_t signal_count;
    anima_sqlite_store store;
    anima_cluster *cluster; /* NULL for a lone daemon; else it stores the state */
    anima_recorder recorder;
    anima_reloader reloader;
    anima_background background;
    anima_unspawned_avatars unspawned;
    anima_ticker ticker;
    anima_watchdog watchdog;
    anima_io *io;
    anima_control *control;
    anima_publisher *publisher;
    anima_http site;
    anima_listener *http;
    anima_vts *vts;
    anima_inputs *inputs;
    anima_outputs outputs;
} server;

/* What the parts call back --------------------------------------------------------------------- */

static bool wants_events(void *context)
{
    const server *s = context;
    return anima_vts_url(s->vts);
}

static void on_event(void *context, const anima_event *event, const char *json, size_t size)
{
    server *s = context;
    (void)json, (void)size;
    anima_vts_on_event(s->vts, event);
}

static void before_tick(void *context)
{
    ANIMA_ACTIVITY("the trackers' commands");
    server *s = context;
    anima_inputs_step(s->inputs, anima_vts_avatar_with_face(s->vts));
    anima_vts_before_tick(s->vts);
}

static void after_ticks(void *context)
{
    ANIMA_ACTIVITY("sending frames");
    server *s = context;
    anima_cluster_after_ticks(s->cluster);
    if (!s->ready) /* a node ticks before its other parts have started */
        return;
    anima_publish_frames(s->publisher);
    anima_vts_after_ticks(s->vts);
    anima_outputs_send(&s->outputs);
    anima_watchdog_note_tick(&s->watchdog);
}

static void reload(void *context, const char *name, anima_pending *call)
{
    server *s = context;
    anima_reloader_ask(&s->reloader, name, call);
}

static void after_reload(void *context)
{
    server *s = context;
    anima_ticker_sync(&s->ticker);
    anima_service_revive(s->engine.service);
    anima_cluster_after_reload(s->cluster);
    anima_retry_unspawned(&s->engine, s->config, &s->unspawned);
    if (s->reloading && !anima_reloader_has_more_for_all(&s->reloader)) {
        s->reloading = false;
        anima_systemd_notify("READY=1");
    }
}

static bool start_job(void *context, anima_job *job)
{
    server *s = context;
    return anima_background_start_job(&s->background, job);
}

static void request_turn(void *context)
{
    server *s = context;
    anima_background_request_turn(&s->background);
}

static void before_resuming(void *context)
{
    server *s = context;
    anima_ticker_sync(&s->ticker);
}

static void after_job(void *context)
{
    const server *s = context;
    anima_cluster_after_decode(s->cluster);
}

static void add_to_status(void *context, anima_out *out)
{
    server *s = context;
    anima_ticker_write_status(&s->ticker, out);
    anima_out_integer(out, "io_stalls", anima_io_stalls(s->io));
    if (s->cluster)
        anima_cluster_write_status(s->cluster, out);
    else
        anima_sqlite_store_write_status(&s->store, out);
    anima_out_object(out, "connections");
    anima_out_integer(out, "control",
                      s->control ? (int64_t)anima_control_connections(s->control) : 0);
    anima_out_integer(out, "publish", anima_publisher_subscribers(s->publisher));
    anima_out_integer(out, "http", s->http ? (int64_t)anima_listener_connections(s->http) : 0);
    anima_out_end_object(out);
    size_t resident;
    if (uv_resident_set_memory(&resident) == 0)
        anima_out_integer(out, "resident_bytes", (int64_t)resident);
}

static void visit_wanted(void *context, anima_name_visitor *visit, void *visitor)
{
    const server *s = context;
    if (s->inputs)
        anima_device_list_visit_avatars(anima_inputs_devices(s->inputs), visit, visitor);
    anima_device_list_visit_avatars(&s->outputs.list, visit, visitor);
    if (anima_vts_bound(s->vts))
        visit(visitor, anima_vts_bound(s->vts));
}

static void let_go(void *context, const char *avatar)
{
    const server *s = context;
    if (s->inputs && anima_inputs_release(s->inputs, avatar))
        anima_log(ANIMA_LOG_WARNING, "avatar \"%s\" leaves its tracker behind on this node",
                  avatar);
    anima_vts_release(s->vts, avatar);
}

static void reload_everything(server *s)
{
    ANIMA_ACTIVITY("a reload of the config");
    anima_error err;
    if (anima_reconfigure(s->config, &s->latest_config, &s->engine.library, &s->unspawned, &err) !=
        ANIMA_OK) {
        anima_log(ANIMA_LOG_ERROR, "nothing is reloaded: %s", err.message);
        return;
    }
    anima_engine_apply_limits(&s->engine, s->config);
    anima_budget_configure(anima_io_thread_at(s->io, 0)->budget, s->config);
    anima_control_apply_limits(s->control);
    anima_listener_reconfigure(s->http, s->config);
    anima_vts_reconfigure(s->vts);
    anima_publisher_reconfigure(s->publisher);
    anima_reloader_ask(&s->reloader, NULL, NULL);
    s->reloading = s->reloader.busy;
    if (s->reloading)
        anima_systemd_notify("RELOADING=1");
}

static void on_signal(uv_signal_t *handle, int number)
{
    server *s = handle->data;
    s->interrupted |= number != SIGHUP;
    if (number != SIGHUP)
        uv_stop(&s->loop);
    else if (s->ready && !s->reloader.stopping)
        reload_everything(s);
}

/* Starting ------------------------------------------------------------------------------------- */

static anima_status watch_signals(server *s, anima_error *err)
{
    anima_ignore_write_signals();
    for (size_t i = 0; i < ANIMA_COUNT(handled_signals); i++) {
        s->signals[i].data = s;
        int failure = uv_signal_init(&s->loop, &s->signals[i]);
        s->signal_count += !failure;
        if (!failure)
            failure = uv_signal_start(&s->signals[i], on_signal, handled_signals[i]);
        if (failure)
            return anima_fail(err, ANIMA_IO, "cannot watch for signals: %s", uv_strerror(failure));
    }
    return ANIMA_OK;
}

/* Microseconds since 1970: new at each start, and below 2^53 for two more centuries. */
static uint64_t new_epoch(void)
{
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);
    return (uint64_t)now.tv_sec * 1000000 + (uint64_t)now.tv_usec;
}

static anima_status start_engine(server *s, anima_error *err)
{
    anima_host host = {.wants_events = wants_events,
                       .on_event = on_event,
                       .reload = reload,
                       .add_to_status = add_to_status,
                       .start_job = start_job,
                       .request_turn = request_turn};
    ANIMA_TRY(anima_engine_start(&s->engine, s->config, new_epoch(), host, err));
    s->background = (anima_background){&s->loop, s->engine.service, before_resuming, after_job, s};
    anima_background_start(&s->background);
    return ANIMA_OK;
}

/* The store opens before the models are loaded, since it remembers their names. */
static anima_status open_state(server *s, anima_error *err)
{
    const anima_config *config = s->config;
    if (config->state && !config->check_config)
        ANIMA_TRY(config->cluster ? anima_make_state_folder(config->state, err)
                                  : anima_sqlite_store_open(&s->store, &s->loop, s->engine.service,
                                                            config->state, err));
    return anima_restore_model_names(&s->engine.library, config, err);
}

static anima_status load_models(server *s, anima_error *err)
{
    s->reloader = (anima_reloader){
        .loop = &s->loop, .library = &s->engine.library, .after_load = after_reload, .context = s};
    anima_out result = {0};
    s->engine.library.digests_assets = s->config->cluster != NULL;
    anima_status status = anima_library_load(&s->engine.library, NULL, &result, err);
    anima_out_free(&result);
    return status == ANIMA_OK ? ANIMA_OK : anima_error_within(err, "models");
}

static void start_ticker(server *s)
{
    anima_ticker_start(&s->ticker, &s->loop, s->engine.service, s->config, after_ticks, s);
}

/* Avatars may arrive as soon as the node has joined, so the ticker starts at once. */
static anima_status join_cluster(server *s, anima_error *err)
{
    const anima_config *config = s->config;
    anima_cluster_host host = {&s->loop,        config, s->engine.service, &s->ticker,
                               &s->interrupted, s,      visit_wanted,      let_go};
    if (anima_cluster_join(&host, &s->cluster, err) != ANIMA_OK)
        return anima_error_within(err, "cluster");
    ANIMA_TRY(anima_security_start(s->engine.service, config, err));
    start_ticker(s);
    anima_cluster_start(s->cluster);
    return ANIMA_OK;
}

/* The recording begins first, so that it holds the avatars that come back. */
static anima_status restore_state(server *s, anima_error *err)
{
    const anima_config *config = s->config;
    anima_service *service = s->engine.service;
    if (config->check_config)
        return ANIMA_OK;
    if (config->cluster)
        return join_cluster(s, err);
    if (config->record)
        anima_recorder_begin(&s->recorder, &s->loop, service, config->record);
    if (config->state && anima_service_restore(service, err) != ANIMA_OK)
        return anima_error_within(err, "state");
    return anima_security_start(service, config, err);
}

static anima_status open_listeners(server *s, anima_error *err)
{
    const anima_config *config = s->config;
    anima_service *service = s->engine.service;
    if (config->control && anima_control_open(s->io, config, &s->control, err) != ANIMA_OK)
        return anima_error_within(err, "control");
    if (config->publish &&
        anima_publisher_open(&s->loop, service, &s->ticker, config, &s->publisher, err) != ANIMA_OK)
        return anima_error_within(err, "publish");
    if (config->http &&
        anima_http_open(&s->site, s->io, &s->engine, config, &s->http, err) != ANIMA_OK)
        return anima_error_within(err, "http");
    return ANIMA_OK;
}

static void say_ready(const server *s)
{
    printf("ready control=%s publish=%s http=%s",
           s->control ? anima_control_url(s->control) : "off", anima_publisher_url(s->publisher),
           s->http ? anima_listener_url(s->http) : "off");
    if (anima_vts_url(s->vts))
        printf(" vts=%s", anima_vts_url(s->vts));
    putchar('\n');
    if (s->http)
        printf("Open %s in a browser to see the dashboard.\n", anima_listener_url(s->http));
    fflush(stdout);
}

static anima_status report_config(const server *s, anima_error *err)
{
    if (s->unspawned.count > 0)
        return anima_fail(err, ANIMA_UNKNOWN_MODEL, "%u declared avatar(s) would not start",
                          s->unspawned.count);
    anima_config_print(s->config, stdout);
    return ANIMA_OK;
}

static anima_status run(server *s, anima_error *err)
{
    ANIMA_TRY(anima_security_check(s->config, err));
    ANIMA_TRY(watch_signals(s, err));
    ANIMA_TRY(start_engine(s, err));
    if (open_state(s, err) != ANIMA_OK)
        return anima_error_within(err, "state");
    ANIMA_TRY(load_models(s, err));
    ANIMA_TRY(restore_state(s, err));
    ANIMA_TRY(anima_cluster_add_methods(s->engine.service, s->cluster, err));
    ANIMA_TRY(anima_spawn_declared(&s->engine, s->config, &s->unspawned, err));
    ANIMA_TRY(anima_inputs_start(&s->loop, s->engine.service, s->config, &s->inputs, err));
    ANIMA_TRY(anima_outputs_start(&s->outputs, &s->loop, s->engine.service, s->config, err));
    if (s->config->check_config)
        return report_config(s, err);
    ANIMA_TRY(anima_io_start(&s->loop, s->engine.service, &s->ticker, s->config, &s->io, err));
    if (anima_vts_open(&s->loop, s->io, s->engine.service, &s->ticker, s->config, &s->vts, err) !=
        ANIMA_OK)
        return anima_error_within(err, "vts");
    if (anima_vts_url(s->vts))
        anima_inputs_set_editor(s->inputs, anima_vts_edit_face, s->vts);
    anima_sqlite_store_start(&s->store);
    anima_cluster_settle(s->cluster);
    ANIMA_TRY(open_listeners(s, err));
    if (s->config->record && anima_recorder_open(&s->recorder, err) != ANIMA_OK)
        return anima_error_within(err, "record");
    s->ticker.before_tick = before_tick;
    if (!s->cluster)
        start_ticker(s);
    anima_cluster_advertise(s->cluster, s->control ? anima_control_url(s->control) : NULL,
                            s->http ? anima_listener_url(s->http) : NULL);
    if (s->interrupted || anima_cluster_check_fatal(s->cluster, err) != ANIMA_OK)
        return anima_cluster_check_fatal(s->cluster, err);
    s->ready = true;
    say_ready(s);
    anima_systemd_notify("READY=1");
    anima_watchdog_start(&s->watchdog, &s->loop, &s->ticker);
    anima_log_start_queue();
    uv_run(&s->loop, UV_RUN_DEFAULT);
    anima_systemd_notify("STOPPING=1");
    return anima_cluster_check_fatal(s->cluster, err);
}

/* Stopping ------------------------------------------------------------------------------------- */

/* The listeners outlast the service, so that whoever still waits gets an answer. NNG is left
 * running, since nng_fini races with its own reaper. */
static void stop(server *s)
{
    s->interrupted = false; /* a second signal cuts the hand-over short */
    anima_cluster_leave(s->cluster);
    anima_background_stop(&s->background);
    anima_reloader_stop(&s->reloader);
    anima_watchdog_stop(&s->watchdog);
    anima_ticker_stop(&s->ticker);
    anima_sqlite_store_close(&s->store);
    anima_cluster_close(s->cluster);
    anima_recorder_close(&s->recorder);
    anima_outputs_stop(&s->outputs);
    anima_publisher_close(s->publisher);
    anima_io_leave_service(s->io);
    anima_engine_stop(&s->engine);
    anima_inputs_stop(s->inputs);
    anima_control_close(s->control);
    anima_listener_close(s->http);
    anima_vts_close(s->vts);
    anima_io_stop(s->io);
    free(s->unspawned.items);
    for (size_t i = 0; i < s->signal_count; i++)
        uv_close((uv_handle_t *)&s->signals[i], NULL);
    uv_run(&s->loop, UV_RUN_DEFAULT);
    anima_listener_free(s->http);
    anima_vts_free(s->vts);
    anima_control_free(s->control);
    anima_publisher_free(s->publisher);
    anima_io_free(s->io);
    anima_cluster_free(s->cluster);
    uv_loop_close(&s->loop);
    anima_config_free(&s->latest_config);
}

anima_status anima_serve(anima_config *config, anima_error *err)
{
    server s = {.config = config};
    anima_read_time_zone();
    int failure = uv_loop_init(&s.loop);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot start the loop: %s", uv_strerror(failure));
    anima_status status = run(&s, err);
    if (s.interrupted && !s.ready) /* a signal came while the node waited for its cluster */
        status = ANIMA_OK;
    stop(&s);
    anima_log_flush();
    return status;
}
