/* The port, its sessions, and the avatar that they act on. */
#include "daemon/adapters/vts/discovery.h"
#include "daemon/adapters/vts/events.h"
#include "daemon/adapters/vts/link.h"
#include "daemon/adapters/vts/parameters.h"
#include "daemon/adapters/vts/plugins.h"
#include "daemon/platform/activity.h"

#include <stdlib.h>
#include <string.h>

enum { MAX_SESSIONS = 128, MAX_QUEUED_BYTES = 1 << 20, TURN_NS = 1000000 };

bool anima_vts_bind(anima_vts *vts, const char *avatar)
{
    char *copy = strdup(avatar);
    if (!copy)
        return false;
    anima_vts_forget_face(vts, true);
    free(vts->avatar);
    vts->avatar = copy;
    return true;
}

/* After binding to the first avatar, the adapter stays with it for as long as it exists. */
const anima_avatar *anima_vts_avatar(anima_vts *vts)
{
    const anima_avatar *avatar = vts->avatar ? anima_world_find(vts->world, vts->avatar) : NULL;
    if (avatar)
        vts->unloaded = false;
    if (avatar || vts->unloaded || vts->config->vts_avatar)
        return avatar;
    avatar = anima_world_first_avatar(vts->world);
    return avatar && anima_vts_bind(vts, avatar->name) ? avatar : NULL;
}

/* Sessions ------------------------------------------------------------------------------------- */

static void free_session(vts_session *session)
{
    free(session->subscriptions.models.items);
    anima_out_free(&session->queue);
    anima_out_free(&session->reply);
    free(session);
}

static void answer_queued(vts_session *session, uint64_t until)
{
    anima_out *queue = &session->queue;
    size_t at = 0, size;
    while (at < queue->size && session->link && session->waits == 0 &&
           (at == 0 || uv_hrtime() < until)) {
        memcpy(&size, queue->bytes + at, sizeof size);
        anima_vts_answer(session, queue->bytes + at + sizeof size, size);
        at += sizeof size + size;
    }
    if (at == 0)
        return;
    memmove(queue->bytes, queue->bytes + at, queue->size - at);
    anima_out_rewind(queue, queue->size - at, false);
}

/* A turn that runs out of time is followed by another, which begins with the next session. libuv
 * would run a timer of 0 ms before it polls again. */
static void take_turn(uv_timer_t *timer)
{
    ANIMA_ACTIVITY("the VTube Studio API");
    anima_vts *vts = timer->data;
    uint64_t until = uv_hrtime() + TURN_NS;
    for (uint32_t left = vts->sessions.count; left > 0; left--) {
        uint32_t i = vts->next_turn % vts->sessions.count;
        vts_session *session = vts->sessions.items[i];
        answer_queued(session, until);
        vts->next_turn = i + 1;
        if (!session->link && session->waits == 0) {
            anima_vts_end_injections(vts, session);
            ANIMA_REMOVE(&vts->sessions, i);
            free_session(session);
            vts->next_turn = i;
        }
        if (uv_hrtime() >= until) {
            uv_timer_start(timer, take_turn, 1, 0);
            return;
        }
    }
}

void anima_vts_schedule_turn(anima_vts *vts)
{
    if (vts->service)
        uv_timer_start(&vts->turn, take_turn, 0, 0);
}

vts_session *anima_vts_open_session(anima_vts *vts, vts_link *link, const char *origin)
{
    bool has_room = vts->sessions.count < MAX_SESSIONS && ANIMA_RESERVE(&vts->sessions, 1);
    vts_session *session = has_room ? malloc(sizeof *session) : NULL;
    if (!session)
        return NULL;
    *session = (vts_session){.vts = vts, .link = link};
    snprintf(session->origin, sizeof session->origin, "%s", origin);
    vts->sessions.items[vts->sessions.count++] = session;
    return session;
}

void anima_vts_end_session(vts_session *session)
{
    session->link = NULL;
    session->waits -= session->asking;
    session->asking = session->authenticated = false;
    anima_vts_schedule_turn(session->vts);
}

void anima_vts_receive(vts_session *session, const char *bytes, size_t size)
{
    if (session->waits == 0 && session->queue.size == 0) {
        anima_vts_answer(session, bytes, size);
        return;
    }
    anima_out_raw(&session->queue, &size, sizeof size);
    anima_out_raw(&session->queue, bytes, size);
    if (session->queue.failed || session->queue.size > MAX_QUEUED_BYTES)
        anima_vts_link_drop(session->link);
}

/* Opening and closing -------------------------------------------------------------------------- */

static anima_status listen_for_plugins(anima_vts *vts, uv_loop_t *loop, anima_io *io,
                                       anima_error *err)
{
    const anima_config *config = vts->config;
    if (config->vts_avatar && !anima_vts_bind(vts, config->vts_avatar))
        return anima_no_memory(err);
    anima_site site = anima_vts_site(vts);
    ANIMA_TRY(anima_listener_open(io, &site, config, &vts->listener, err));
    snprintf(vts->url, sizeof vts->url, "ws%s", anima_listener_url(vts->listener) + strlen("http"));
    if (config->vts_discovery && anima_vts_start_discovery(vts, loop, err) != ANIMA_OK)
        return anima_error_within(err, "discovery");
    return ANIMA_OK;
}

anima_status anima_vts_open(uv_loop_t *loop, anima_io *io, anima_service *service,
                            anima_ticker *ticker, const anima_config *config, anima_vts **made,
                            anima_error *err)
{
    anima_vts *vts = *made = malloc(sizeof *vts);
    if (!vts)
        return anima_no_memory(err);
    *vts = (anima_vts){.service = service,
                       .world = anima_service_world(service),
                       .ticker = ticker,
                       .config = config,
                       .connection = anima_service_connect(service),
                       .started_ms = uv_now(loop)};
    uv_timer_init(loop, &vts->turn);
    vts->turn.data = vts;
    if (!anima_vts_open_events(vts, loop))
        return anima_no_memory(err);
    if (config->vts_discovery && !config->vts)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "discovery has no port to announce: set listen too");
    ANIMA_TRY(anima_vts_open_plugins(vts, err));
    ANIMA_TRY(anima_vts_open_parameters(vts, err));
    return config->vts ? listen_for_plugins(vts, loop, io, err) : ANIMA_OK;
}

void anima_vts_reconfigure(anima_vts *vts)
{
    anima_listener_reconfigure(vts->listener, vts->config);
}

const char *anima_vts_bound(const anima_vts *vts)
{
    return anima_vts_url(vts) ? vts->avatar : NULL;
}

const char *anima_vts_url(const anima_vts *vts)
{
    return vts && *vts->url ? vts->url : NULL;
}

void anima_vts_after_ticks(anima_vts *vts)
{
    if (anima_vts_url(vts))
        anima_vts_announce_changes(vts);
}

void anima_vts_before_tick(anima_vts *vts)
{
    if (anima_vts_url(vts))
        anima_vts_step_injections(vts);
}

void anima_vts_close(anima_vts *vts)
{
    if (!vts)
        return;
    vts->service = NULL;
    anima_listener_close(vts->listener);
    uv_close((uv_handle_t *)&vts->turn, NULL);
    if (vts->events)
        anima_vts_close_events(vts->events);
    anima_vts_stop_discovery(vts->discovery);
}

void anima_vts_free(anima_vts *vts)
{
    if (!vts)
        return;
    anima_listener_free(vts->listener);
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        free_session(vts->sessions.items[i]);
    free(vts->sessions.items);
    anima_vts_free_parameters(vts->parameters);
    anima_vts_free_plugins(vts->plugins);
    free(vts->events);
    free(vts->discovery);
    anima_out_free(&vts->command);
    free(vts->avatar);
    free(vts);
}
