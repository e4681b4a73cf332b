/* Notices changes in the plugins' avatar, and turns them into VTube Studio's events. */
#include "daemon/adapters/vts/events.h"
#include "core/import/path.h"
#include "daemon/adapters/vts/models.h"
#include "daemon/adapters/vts/parameters.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEST_INTERVAL_MS = 1000,
    /* The npm client listens for an event only once it has read the subscription's reply, and
     * would miss one that came along with that. */
    FIRST_EVENT_DELAY_MS = 50,
};

/* An input that sees a face now. */
typedef struct {
    uint64_t avatar_id;
    char *input;
} tracked_input;

typedef struct {
    bool face, left_hand, right_hand;
} tracking_status;

struct vts_events {
    uv_timer_t first_events, test_events;
    ANIMA_LIST(tracked_input) tracked_inputs;

    /* The state that subscribers were last told of. */
    uint64_t shown_avatar;
    anima_model *shown_model; /* retained */
    anima_place shown_place;
    tracking_status shown_found;
};

bool anima_vts_open_events(anima_vts *vts, uv_loop_t *loop)
{
    struct vts_events *events = vts->events = calloc(1, sizeof *events);
    if (!events)
        return false;
    uv_timer_init(loop, &events->first_events);
    uv_timer_init(loop, &events->test_events);
    events->first_events.data = events->test_events.data = vts;
    return true;
}

void anima_vts_close_events(struct vts_events *events)
{
    uv_close((uv_handle_t *)&events->first_events, NULL);
    uv_close((uv_handle_t *)&events->test_events, NULL);
    while (events->tracked_inputs.count > 0)
        free(events->tracked_inputs.items[--events->tracked_inputs.count].input);
    free(events->tracked_inputs.items);
    anima_model_release(events->shown_model);
}

static vts_event begin(vts_event_kind kind, const anima_model *model)
{
    vts_event notice = {kind, model};
    anima_out_object(&notice.data, NULL);
    if (model)
        anima_vts_write_model(model, &notice.data);
    return notice;
}

/* Both free the event's data. */
static void broadcast(const anima_vts *vts, vts_event *notice)
{
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        anima_vts_offer(vts->sessions.items[i], notice);
    anima_out_free(&notice->data);
}

static void send_to(vts_session *session, vts_event *notice)
{
    anima_vts_offer(session, notice);
    anima_out_free(&notice->data);
}

/* Events that a subscription brings by itself ---------------------------------------------- */

static void send_present_state(vts_session *session, const anima_avatar *avatar)
{
    uint32_t fresh = session->subscriptions.fresh;
    session->subscriptions.fresh = 0;
    if (avatar && fresh >> VTS_MOVED & 1) {
        vts_event notice = begin(VTS_MOVED, avatar->model);
        anima_vts_write_position(anima_vts_place(avatar), &notice.data);
        send_to(session, &notice);
    }
    if (fresh >> VTS_EDITOR & 1) {
        vts_event notice = begin(VTS_EDITOR, NULL);
        anima_out_bool(&notice.data, "tryingToConnect", false);
        anima_out_bool(&notice.data, "connected", false);
        anima_out_bool(&notice.data, "shouldSendParameters", false);
        send_to(session, &notice);
    }
}

static void send_first_events(uv_timer_t *timer)
{
    anima_vts *vts = timer->data;
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        send_present_state(vts->sessions.items[i], anima_vts_avatar(vts));
}

static void send_test_events(uv_timer_t *timer);

/* At each whole second since the start, so that the counter neither drifts nor repeats. */
static void await_next_second(anima_vts *vts)
{
    uint64_t uptime = uv_now(vts->events->test_events.loop) - vts->started_ms;
    uv_timer_start(&vts->events->test_events, send_test_events,
                   TEST_INTERVAL_MS - uptime % TEST_INTERVAL_MS, 0);
}

static void send_test_events(uv_timer_t *timer)
{
    anima_vts *vts = timer->data;
    uint64_t seconds = (uv_now(timer->loop) - vts->started_ms) / TEST_INTERVAL_MS;
    for (uint32_t i = 0; i < vts->sessions.count; i++) {
        vts_session *session = vts->sessions.items[i];
        if (!(session->subscriptions.events >> VTS_TEST & 1))
            continue;
        vts_event notice = begin(VTS_TEST, NULL);
        anima_out_text(&notice.data, "yourTestMessage", session->subscriptions.test_message);
        anima_out_integer(&notice.data, "counter", (int64_t)seconds);
        send_to(session, &notice);
        await_next_second(vts);
    }
}

void anima_vts_schedule_events(anima_vts *vts)
{
    if (!uv_is_active((uv_handle_t *)&vts->events->first_events))
        uv_timer_start(&vts->events->first_events, send_first_events, FIRST_EVENT_DELAY_MS, 0);
    if (!uv_is_active((uv_handle_t *)&vts->events->test_events))
        await_next_second(vts);
}

/* Events that are found by comparing --------------------------------------------------------- */

const char *anima_vts_avatar_with_face(const anima_vts *vts)
{
    for (uint32_t i = 0; vts && i < vts->sessions.count; i++)
        if (vts->sessions.items[i]->face_until > anima_world_time(vts->world))
            return vts->avatar;
    return NULL;
}

static bool sees_face(const anima_vts *vts, const anima_avatar *avatar)
{
    bool found = anima_vts_avatar_with_face(vts) != NULL;
    for (uint32_t i = 0; avatar && i < vts->events->tracked_inputs.count; i++)
        found |= vts->events->tracked_inputs.items[i].avatar_id == avatar->id;
    return found;
}

vts_outcome anima_vts_face_found(vts_request *request)
{
    anima_out_bool(request->out, "found", sees_face(request->vts, request->avatar));
    return VTS_OK;
}

static void broadcast_loaded(const anima_vts *vts, const anima_model *model, bool loaded)
{
    if (!model)
        return;
    vts_event notice = begin(VTS_LOADED, model);
    anima_out_bool(&notice.data, "modelLoaded", loaded);
    broadcast(vts, &notice);
}

static void notice_model(anima_vts *vts, const anima_avatar *avatar)
{
    const anima_model *model = avatar ? avatar->model : NULL;
    uint64_t id = avatar ? avatar->id : 0;
    if (id != vts->events->shown_avatar) {
        broadcast_loaded(vts, vts->events->shown_model, false);
        broadcast_loaded(vts, model, true);
        vts->events->shown_place = anima_vts_place(avatar);
    } else if (model != vts->events->shown_model) {
        vts_event notice = begin(VTS_CONFIG, model);
        anima_out_bool(&notice.data, "hotkeyConfigChanged", true);
        broadcast(vts, &notice);
    } else {
        return;
    }
    anima_model_release(vts->events->shown_model);
    vts->events->shown_model = model ? anima_model_retain((anima_model *)model) : NULL;
    vts->events->shown_avatar = id;
}

/* No tracker of ours sees hands, but a plugin may. */
static bool sees_hand(const anima_vts *vts, const char *input)
{
    return anima_vts_value_of(vts, input) >= 0.5F;
}

static void notice_tracking(anima_vts *vts, const anima_avatar *avatar)
{
    tracking_status was = vts->events->shown_found;
    tracking_status found = {sees_face(vts, avatar), sees_hand(vts, "HandLeftFound"),
                             sees_hand(vts, "HandRightFound")};
    if (found.face == was.face && found.left_hand == was.left_hand &&
        found.right_hand == was.right_hand)
        return;
    vts->events->shown_found = found;
    vts_event notice = begin(VTS_TRACKING, NULL);
    anima_out_bool(&notice.data, "faceFound", found.face);
    anima_out_bool(&notice.data, "leftHandFound", found.left_hand);
    anima_out_bool(&notice.data, "rightHandFound", found.right_hand);
    broadcast(vts, &notice);
}

void anima_vts_announce_changes(anima_vts *vts)
{
    const anima_avatar *avatar = anima_vts_avatar(vts);
    notice_model(vts, avatar);
    anima_place place = anima_vts_place(avatar), was = vts->events->shown_place;
    if (avatar && (place.x != was.x || place.y != was.y || place.scale != was.scale ||
                   place.rotation != was.rotation)) {
        vts_event notice = begin(VTS_MOVED, avatar->model);
        anima_vts_write_position(vts->events->shown_place = place, &notice.data);
        broadcast(vts, &notice);
    }
    notice_tracking(vts, avatar);
}

/* What the world reports ----------------------------------------------------------------------- */

void anima_vts_announce_hotkey(anima_vts *vts, const anima_model *model, const anima_hotkey *hotkey)
{
    vts_event notice = begin(VTS_HOTKEY, model);
    notice.action = hotkey->action;
    notice.by_api = vts->triggering;
    anima_out_text(&notice.data, "hotkeyID", hotkey->id);
    anima_out_text(&notice.data, "hotkeyName", hotkey->name);
    anima_out_text(&notice.data, "hotkeyAction", hotkey->action);
    anima_out_text(&notice.data, "hotkeyFile", hotkey->file);
    anima_out_bool(&notice.data, "hotkeyTriggeredByAPI", vts->triggering);
    anima_out_bool(&notice.data, "isLive2DItem", false);
    broadcast(vts, &notice);
}

static double marker_time(const anima_clip *clip, const char *value)
{
    for (uint32_t i = 0; i < clip->marker_count; i++)
        if (strcmp(clip->markers[i].value, value) == 0)
            return clip->markers[i].time;
    return 0;
}

/* A marker if the event has a value, and otherwise a start or an end. */
static void broadcast_animation(const anima_vts *vts, const anima_event *event, bool starts)
{
    static const anima_clip foreign = {0}; /* a blend, or a clip that is not the model's */
    const anima_playlist *playlist =
        anima_names_find(&event->avatar->model->playlists, event->motion);
    const anima_clip *clip = playlist ? playlist->entries[0].motion->clip : &foreign;
    vts_event notice = begin(VTS_ANIMATION, event->avatar->model);
    notice.idle = event->idle;
    const char *marker = starts ? NULL : event->value;
    double time = marker ? marker_time(clip, marker) : starts ? 0 : clip->duration;
    anima_out_text(&notice.data, "animationEventType",
                   marker   ? "Custom"
                   : starts ? "Start"
                            : "End");
    anima_out_double(&notice.data, "animationEventTime", time);
    anima_out_text(&notice.data, "animationEventData",
                   marker   ? marker
                   : starts ? "Anim_Start"
                            : "Anim_End");
    anima_out_text(&notice.data, "animationName",
                   clip->file ? anima_path_base(clip->file) : event->motion);
    anima_out_double(&notice.data, "animationLength", clip->duration);
    anima_out_bool(&notice.data, "isIdleAnimation", event->idle);
    anima_out_bool(&notice.data, "isLive2DItem", false);
    broadcast(vts, &notice);
}

static void note_tracking(anima_vts *vts, const anima_event *event)
{
    for (uint32_t i = vts->events->tracked_inputs.count; i-- > 0;) {
        if (strcmp(vts->events->tracked_inputs.items[i].input, event->input) == 0) {
            free(vts->events->tracked_inputs.items[i].input);
            ANIMA_REMOVE(&vts->events->tracked_inputs, i);
        }
    }
    if (event->kind != ANIMA_INPUT_FOUND || !ANIMA_RESERVE(&vts->events->tracked_inputs, 1))
        return;
    char *input = strdup(event->input);
    if (input)
        vts->events->tracked_inputs.items[vts->events->tracked_inputs.count++] =
            (tracked_input){event->avatar->id, input};
}

void anima_vts_on_event(anima_vts *vts, const anima_event *event)
{
    if (!anima_vts_url(vts))
        return;
    if (event->input)
        note_tracking(vts, event);
    if (!vts->avatar || strcmp(event->avatar->name, vts->avatar) != 0)
        return;
    if (event->kind == ANIMA_INPUT_LOST)
        anima_vts_forget_face(vts, false);
    if (event->hotkey)
        anima_vts_announce_hotkey(vts, event->avatar->model, event->hotkey);
    bool loops = event->kind == ANIMA_MOTION_LOOPED; /* one lap ends, and the next starts */
    if (loops || event->kind == ANIMA_MOTION_EVENT || event->kind == ANIMA_MOTION_FINISHED ||
        event->kind == ANIMA_MOTION_INTERRUPTED)
        broadcast_animation(vts, event, false);
    if (loops || event->kind == ANIMA_MOTION_STARTED)
        broadcast_animation(vts, event, true);
}
