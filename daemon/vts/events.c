/* Subscriptions, and the events that Anima has something to say for. */
#include "core/import/path.h"
#include "daemon/vts/state.h"

#include <stdlib.h>
#include <string.h>

typedef enum { LOADED, MOVED, CONFIG, TRACKING, HOTKEY, ANIMATION } event_kind;

/* clang-format off */
static const char *const names[] = {
    [LOADED] = "ModelLoadedEvent", [MOVED] = "ModelMovedEvent",
    [CONFIG] = "ModelConfigChangedEvent", [TRACKING] = "TrackingStatusChangedEvent",
    [HOTKEY] = "HotkeyTriggeredEvent", [ANIMATION] = "ModelAnimationEvent",
    /* These may be subscribed to, and never happen. */
    "TestEvent", "BackgroundChangedEvent", "ModelOutlineEvent", "ItemEvent", "ModelClickedEvent",
    "PostProcessingEvent", "Live2DCubismEditorConnectedEvent",
};
/* clang-format on */

vts_outcome anima_vts_subscribe(vts_request *request)
{
    vts_session *session = request->session;
    const char *name = anima_vts_text(request->data, "eventName");
    bool subscribes = anima_vts_flag(request->data, "subscribe");
    uint32_t chosen = !*name && !subscribes ? UINT32_MAX : 0;
    for (size_t i = 0; i < ANIMA_COUNT(names); i++)
        chosen |= (uint32_t)(strcmp(name, names[i]) == 0) << i;
    if (!chosen)
        return vts_refuse(request, VTS_UNKNOWN_EVENT, "there is no event \"%s\"", name);
    session->events = subscribes ? session->events | chosen : session->events & ~chosen;
    const cJSON *config = anima_vts_member(request->data, "config");
    if (chosen == 1U << ANIMATION)
        session->ignores_idle = anima_vts_flag(config, "ignoreIdleAnimations");
    if (chosen == 1U << HOTKEY)
        snprintf(session->only_action, sizeof session->only_action, "%s",
                 anima_vts_text(config, "onlyForAction"));
    anima_out_integer(request->out, "subscribedEventCount", __builtin_popcount(session->events));
    anima_out_array(request->out, "subscribedEvents");
    for (size_t i = 0; i < ANIMA_COUNT(names); i++)
        if (session->events >> i & 1)
            anima_out_text(request->out, NULL, names[i]);
    anima_out_end_array(request->out);
    return VTS_OK;
}

typedef struct {
    event_kind kind;
    bool idle;          /* it is of an idle motion */
    const char *action; /* of a hotkey */
    anima_out data;
} news;

static news begin(event_kind kind, const anima_model *model)
{
    news n = {kind};
    anima_out_object(&n.data, NULL);
    if (model)
        anima_vts_write_model(model, &n.data);
    return n;
}

static bool wants(const vts_session *session, const news *n)
{
    return session->authenticated && session->events >> n->kind & 1 &&
           !(n->idle && session->ignores_idle) &&
           (!n->action || !*session->only_action || strcmp(n->action, session->only_action) == 0);
}

static void tell(const anima_vts *vts, news *n)
{
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        if (wants(vts->sessions.items[i], n))
            anima_vts_send(vts->sessions.items[i], "", names[n->kind], "", &n->data);
    anima_out_free(&n->data);
}

/* What is seen by looking ---------------------------------------------------------------------- */

const char *anima_vts_faced(const anima_vts *vts)
{
    for (uint32_t i = 0; vts && i < vts->sessions.count; i++)
        if (vts->sessions.items[i]->face_until > anima_vts_now(vts))
            return vts->avatar;
    return NULL;
}

static bool sees_face(const anima_vts *vts, const anima_avatar *avatar)
{
    bool found = anima_vts_faced(vts) != NULL;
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
    news n = begin(LOADED, model);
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
        news n = begin(CONFIG, model);
        anima_out_bool(&n.data, "hotkeyConfigChanged", true);
        tell(vts, &n);
    } else {
        return;
    }
    anima_model_release(vts->shown_model);
    vts->shown_model = model ? anima_model_retain((anima_model *)model) : NULL;
    vts->shown_avatar = id;
}

void anima_vts_announce_changes(anima_vts *vts)
{
    const anima_avatar *avatar = anima_vts_avatar(vts);
    notice_model(vts, avatar);
    anima_place place = anima_vts_place(avatar), was = vts->shown_place;
    if (avatar && (place.x != was.x || place.y != was.y || place.scale != was.scale ||
                   place.rotation != was.rotation)) {
        news n = begin(MOVED, avatar->model);
        anima_vts_write_position(vts->shown_place = place, &n.data);
        tell(vts, &n);
    }
    if (sees_face(vts, avatar) != vts->shown_face) {
        vts->shown_face = !vts->shown_face;
        news n = begin(TRACKING, NULL);
        anima_out_bool(&n.data, "faceFound", vts->shown_face);
        anima_out_bool(&n.data, "leftHandFound", false);
        anima_out_bool(&n.data, "rightHandFound", false);
        tell(vts, &n);
    }
}

/* What the world reports ----------------------------------------------------------------------- */

void anima_vts_announce_hotkey(anima_vts *vts, const anima_model *model, const anima_hotkey *hotkey)
{
    news n = begin(HOTKEY, model);
    n.action = hotkey->action;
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

static void tell_animation(const anima_vts *vts, const anima_event *event)
{
    static const anima_clip foreign = {0}; /* a blend, or a clip that is not the model's */
    const anima_playlist *playlist =
        anima_names_find(&event->avatar->model->playlists, event->motion);
    const anima_clip *clip = playlist ? playlist->entries[0].motion->clip : &foreign;
    bool starts = event->kind == ANIMA_MOTION_STARTED;
    news n = begin(ANIMATION, event->avatar->model);
    n.idle = event->idle;
    anima_out_text(&n.data, "animationEventType",
                   starts         ? "Start"
                   : event->value ? "Custom"
                                  : "End");
    anima_out_double(&n.data, "animationEventTime",
                     starts         ? 0
                     : event->value ? marker_time(clip, event->value)
                                    : clip->duration);
    anima_out_text(&n.data, "animationEventData", event->value ? event->value : "");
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
    if (event->kind == ANIMA_MOTION_STARTED || event->kind == ANIMA_MOTION_EVENT ||
        event->kind == ANIMA_MOTION_FINISHED || event->kind == ANIMA_MOTION_INTERRUPTED)
        tell_animation(vts, event);
}
