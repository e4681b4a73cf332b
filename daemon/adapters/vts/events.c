/* The events that Anima has something to say for. */
#include "core/import/path.h"
#include "daemon/adapters/vts/internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    TEST_INTERVAL_MS = 1000,
    /* The npm client listens for an event only once it has read the subscription's reply, and
     * would miss one that came along with that. */
    FIRST_EVENT_DELAY_MS = 50,
};

static vts_event begin(vts_event_kind kind, const anima_model *model)
{
    vts_event n = {kind, model};
    anima_out_object(&n.data, NULL);
    if (model)
        anima_vts_write_model(model, &n.data);
    return n;
}

/* Each frees the event's data. */
static void tell(const anima_vts *vts, vts_event *n)
{
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        anima_vts_offer(vts->sessions.items[i], n);
    anima_out_free(&n->data);
}

static void tell_one(vts_session *session, vts_event *n)
{
    anima_vts_offer(session, n);
    anima_out_free(&n->data);
}

/* What a subscription brings by itself --------------------------------------------------------- */

static void tell_present_state(vts_session *session, const anima_avatar *avatar)
{
    uint32_t fresh = session->subscriptions.fresh;
    session->subscriptions.fresh = 0;
    if (avatar && fresh >> VTS_MOVED & 1) {
        vts_event n = begin(VTS_MOVED, avatar->model);
        anima_vts_write_position(anima_vts_place(avatar), &n.data);
        tell_one(session, &n);
    }
    if (fresh >> VTS_EDITOR & 1) {
        vts_event n = begin(VTS_EDITOR, NULL);
        anima_out_bool(&n.data, "tryingToConnect", false);
        anima_out_bool(&n.data, "connected", false);
        anima_out_bool(&n.data, "shouldSendParameters", false);
        tell_one(session, &n);
    }
}

static void send_first_events(uv_timer_t *timer)
{
    anima_vts *vts = timer->data;
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        tell_present_state(vts->sessions.items[i], anima_vts_avatar(vts));
}

static void send_test_events(uv_timer_t *timer);

/* At each whole second since the start, so that the counter neither drifts nor repeats. */
static void await_next_second(anima_vts *vts)
{
    uint64_t uptime = uv_now(vts->test_events.loop) - vts->started_ms;
    uv_timer_start(&vts->test_events, send_test_events,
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
        vts_event n = begin(VTS_TEST, NULL);
        anima_out_text(&n.data, "yourTestMessage", session->subscriptions.test_message);
        anima_out_integer(&n.data, "counter", (int64_t)seconds);
        tell_one(session, &n);
        await_next_second(vts);
    }
}

void anima_vts_schedule_events(anima_vts *vts)
{
    if (!uv_is_active((uv_handle_t *)&vts->first_events))
        uv_timer_start(&vts->first_events, send_first_events, FIRST_EVENT_DELAY_MS, 0);
    if (!uv_is_active((uv_handle_t *)&vts->test_events))
        await_next_second(vts);
}

/* What is seen by looking ---------------------------------------------------------------------- */

const char *anima_vts_avatar_with_face(const anima_vts *vts)
{
    for (uint32_t i = 0; vts && i < vts->sessions.count; i++)
        if (vts->sessions.items[i]->face_until > anima_vts_now(vts))
            return vts->avatar;
    return NULL;
}

static bool sees_face(const anima_vts *vts, const anima_avatar *avatar)
{
    bool found = anima_vts_avatar_with_face(vts) != NULL;
    for (uint32_t i = 0; avatar && i < vts->sightings.count; i++)
        found |= vts->sightings.items[i].avatar_id == avatar->id;
    return found;
}

vts_outcome anima_vts_face_found(vts_request *request)
{
    anima_out_bool(request->out, "found", sees_face(request->vts, request->avatar));
    return VTS_OK;
}

static void tell_loaded(const anima_vts *vts, const anima_model *model, bool loaded)
{
    if (!model)
        return;
    vts_event n = begin(VTS_LOADED, model);
    anima_out_bool(&n.data, "modelLoaded", loaded);
    tell(vts, &n);
}

static void notice_model(anima_vts *vts, const anima_avatar *avatar)
{
    const anima_model *model = avatar ? avatar->model : NULL;
    uint64_t id = avatar ? avatar->id : 0;
    if (id != vts->shown_avatar) {
        tell_loaded(vts, vts->shown_model, false);
        tell_loaded(vts, model, true);
        vts->shown_place = anima_vts_place(avatar);
    } else if (model != vts->shown_model) {
        vts_event n = begin(VTS_CONFIG, model);
        anima_out_bool(&n.data, "hotkeyConfigChanged", true);
        tell(vts, &n);
    } else {
        return;
    }
    anima_model_release(vts->shown_model);
    vts->shown_model = model ? anima_model_retain((anima_model *)model) : NULL;
    vts->shown_avatar = id;
}

/* No tracker of ours sees hands, but a plugin may. */
static bool sees_hand(const anima_vts *vts, const char *input)
{
    return anima_vts_value(vts, anima_vts_parameter(vts, input)) >= 0.5F;
}

static void notice_tracking(anima_vts *vts, const anima_avatar *avatar)
{
    vts_found was = vts->shown_found;
    vts_found found = {sees_face(vts, avatar), sees_hand(vts, "HandLeftFound"),
                       sees_hand(vts, "HandRightFound")};
    if (found.face == was.face && found.left_hand == was.left_hand &&
        found.right_hand == was.right_hand)
        return;
    vts->shown_found = found;
    vts_event n = begin(VTS_TRACKING, NULL);
    anima_out_bool(&n.data, "faceFound", found.face);
    anima_out_bool(&n.data, "leftHandFound", found.left_hand);
    anima_out_bool(&n.data, "rightHandFound", found.right_hand);
    tell(vts, &n);
}

void anima_vts_announce_changes(anima_vts *vts)
{
    const anima_avatar *avatar = anima_vts_avatar(vts);
    notice_model(vts, avatar);
    anima_place place = anima_vts_place(avatar), was = vts->shown_place;
    if (avatar && (place.x != was.x || place.y != was.y || place.scale != was.scale ||
                   place.rotation != was.rotation)) {
        vts_event n = begin(VTS_MOVED, avatar->model);
        anima_vts_write_position(vts->shown_place = place, &n.data);
        tell(vts, &n);
    }
    notice_tracking(vts, avatar);
}

/* What the world reports ----------------------------------------------------------------------- */

void anima_vts_announce_hotkey(anima_vts *vts, const anima_model *model, const anima_hotkey *hotkey)
{
    vts_event n = begin(VTS_HOTKEY, model);
    n.action = hotkey->action;
    n.by_api = vts->triggering;
    anima_out_text(&n.data, "hotkeyID", hotkey->id);
    anima_out_text(&n.data, "hotkeyName", hotkey->name);
    anima_out_text(&n.data, "hotkeyAction", hotkey->action);
    anima_out_text(&n.data, "hotkeyFile", hotkey->file);
    anima_out_bool(&n.data, "hotkeyTriggeredByAPI", vts->triggering);
    anima_out_bool(&n.data, "isLive2DItem", false);
    tell(vts, &n);
}

static double marker_time(const anima_clip *clip, const char *value)
{
    for (uint32_t i = 0; i < clip->marker_count; i++)
        if (strcmp(clip->markers[i].value, value) == 0)
            return clip->markers[i].time;
    return 0;
}

/* A marker if the event has a value, and otherwise a start or an end. */
static void tell_animation(const anima_vts *vts, const anima_event *event, bool starts)
{
    static const anima_clip foreign = {0}; /* a blend, or a clip that is not the model's */
    const anima_playlist *playlist =
        anima_names_find(&event->avatar->model->playlists, event->motion);
    const anima_clip *clip = playlist ? playlist->entries[0].motion->clip : &foreign;
    vts_event n = begin(VTS_ANIMATION, event->avatar->model);
    n.idle = event->idle;
    anima_out_text(&n.data, "animationEventType",
                   starts         ? "Start"
                   : event->value ? "Custom"
                                  : "End");
    anima_out_double(&n.data, "animationEventTime",
                     starts         ? 0
                     : event->value ? marker_time(clip, event->value)
                                    : clip->duration);
    anima_out_text(&n.data, "animationEventData",
                   starts         ? "Anim_Start"
                   : event->value ? event->value
                                  : "Anim_End");
    anima_out_text(&n.data, "animationName",
                   clip->file ? anima_path_base(clip->file) : event->motion);
    anima_out_double(&n.data, "animationLength", clip->duration);
    anima_out_bool(&n.data, "isIdleAnimation", event->idle);
    anima_out_bool(&n.data, "isLive2DItem", false);
    tell(vts, &n);
}

static void note_sighting(anima_vts *vts, const anima_event *event)
{
    for (uint32_t i = vts->sightings.count; i-- > 0;) {
        if (strcmp(vts->sightings.items[i].input, event->input) == 0) {
            free(vts->sightings.items[i].input);
            ANIMA_REMOVE(&vts->sightings, i);
        }
    }
    if (event->kind != ANIMA_INPUT_FOUND || !ANIMA_RESERVE(&vts->sightings, 1))
        return;
    char *input = strdup(event->input);
    if (input)
        vts->sightings.items[vts->sightings.count++] = (vts_sighting){event->avatar->id, input};
}

void anima_vts_on_event(anima_vts *vts, const anima_event *event)
{
    if (!anima_vts_url(vts))
        return;
    if (event->input)
        note_sighting(vts, event);
    if (!vts->avatar || strcmp(event->avatar->name, vts->avatar) != 0)
        return;
    if (event->kind == ANIMA_INPUT_LOST)
        vts->tracked = (anima_signals){0};
    if (event->hotkey)
        anima_vts_announce_hotkey(vts, event->avatar->model, event->hotkey);
    bool loops = event->kind == ANIMA_MOTION_LOOPED; /* one lap ends, and the next starts */
    if (loops || event->kind == ANIMA_MOTION_EVENT || event->kind == ANIMA_MOTION_FINISHED ||
        event->kind == ANIMA_MOTION_INTERRUPTED)
        tell_animation(vts, event, false);
    if (loops || event->kind == ANIMA_MOTION_STARTED)
        tell_animation(vts, event, true);
}
