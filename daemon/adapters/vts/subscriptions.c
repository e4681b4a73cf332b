/* Which events a plugin has asked for, and the filters that it gave with them. */
#include "daemon/adapters/vts/events.h"
#include "daemon/adapters/vts/models.h"

#include <string.h>

enum { MAX_FILTERED_MODELS = 1000 };

/* clang-format off */
static const char *const names[] = {
    [VTS_LOADED] = "ModelLoadedEvent", [VTS_MOVED] = "ModelMovedEvent",
    [VTS_CONFIG] = "ModelConfigChangedEvent", [VTS_TRACKING] = "TrackingStatusChangedEvent",
    [VTS_HOTKEY] = "HotkeyTriggeredEvent", [VTS_ANIMATION] = "ModelAnimationEvent",
    [VTS_TEST] = "TestEvent", [VTS_EDITOR] = "Live2DCubismEditorConnectedEvent",
    /* These may be subscribed to, and never happen. */
    "BackgroundChangedEvent", "ModelOutlineEvent", "ItemEvent", "ModelClickedEvent",
    "PostProcessingEvent", "ArtMeshTrackingEvent", "ArtMeshOutlineEvent",
};

static const char *const actions[] = {
    "Unset", "TriggerAnimation", "ChangeIdleAnimation", "ToggleExpression", "RemoveAllExpressions",
    "MoveModel", "ChangeBackground", "ReloadMicrophone", "ReloadTextures", "CalibrateCam",
    "ChangeVTSModel", "TakeScreenshot", "ScreenColorOverlay", "RemoveAllItems", "ToggleItemScene",
    "DownloadRandomWorkshopItem", "ExecuteItemAction", "ArtMeshColorPreset", "ToggleTracker",
    "ToggleTwitchFeature", "LoadEffectPreset", "ToggleLive2DEditorAPI", "WebItemAction",
    "ToggleModelSound",
};
/* clang-format on */

static vts_outcome take_test_message(vts_request *request, const cJSON *config)
{
    vts_subscriptions *chosen = &request->session->subscriptions;
    const char *message = anima_vts_text(config, "testMessageForEvent");
    if (anima_vts_length(message) > VTS_MAX_NAME)
        return vts_refuse(request, VTS_LONG_TEST_MESSAGE,
                          "testMessageForEvent must be at most %d characters", VTS_MAX_NAME);
    snprintf(chosen->test_message, sizeof chosen->test_message, "%s", message);
    return VTS_OK;
}

static vts_outcome take_model_filter(vts_request *request, const cJSON *config)
{
    vts_subscriptions *chosen = &request->session->subscriptions;
    const cJSON *ids =
        anima_vts_gives(config, "modelID") ? anima_json_field(config, "modelID") : NULL;
    if (ids && (!cJSON_IsArray(ids) || cJSON_GetArraySize(ids) > MAX_FILTERED_MODELS))
        return vts_refuse(request, VTS_BAD_MODEL_FILTER, "modelID must be a list of at most %d ids",
                          MAX_FILTERED_MODELS);
    uint32_t count = 0;
    for (const cJSON *id = ids ? ids->child : NULL; id; id = id->next, count++)
        if (!cJSON_IsString(id) || !anima_vts_is_id(id->valuestring))
            return vts_refuse(request, VTS_BAD_MODEL_FILTER, "modelID[%u] must be 32 hex digits",
                              count);
    if (!ANIMA_RESERVE(&chosen->models, count))
        return vts_no_memory(request);
    chosen->models.count = 0;
    for (const cJSON *id = ids ? ids->child : NULL; id; id = id->next)
        memcpy(chosen->models.items[chosen->models.count++].digits, id->valuestring, VTS_ID_BYTES);
    return VTS_OK;
}

static vts_outcome take_hotkey_filter(vts_request *request, const cJSON *config)
{
    vts_subscriptions *chosen = &request->session->subscriptions;
    const char *wanted = anima_vts_text(config, "onlyForAction"), *action = NULL;
    for (size_t i = 0; i < ANIMA_COUNT(actions); i++)
        if (strcmp(wanted, actions[i]) == 0)
            action = actions[i];
    if (!action && anima_vts_gives(config, "onlyForAction"))
        return vts_refuse(request, VTS_BAD_ACTION_FILTER,
                          "onlyForAction must be a hotkey's action, such as ToggleExpression");
    chosen->only_action = action;
    chosen->ignores_api = anima_vts_flag(config, "ignoreHotkeysTriggeredByAPI");
    return VTS_OK;
}

/* A config that is refused leaves the one before it. */
static vts_outcome take_config(vts_request *request, uint32_t event_bit)
{
    const cJSON *config = anima_json_field(request->data, "config");
    switch (event_bit) {
    case 1U << VTS_TEST:
        return take_test_message(request, config);
    case 1U << VTS_LOADED:
        return take_model_filter(request, config);
    case 1U << VTS_HOTKEY:
        return take_hotkey_filter(request, config);
    case 1U << VTS_ANIMATION:
        request->session->subscriptions.ignores_idle =
            anima_vts_flag(config, "ignoreIdleAnimations");
        return VTS_OK;
    default:
        return VTS_OK;
    }
}

vts_outcome anima_vts_subscribe(vts_request *request)
{
    vts_subscriptions *chosen = &request->session->subscriptions;
    const char *name = anima_vts_text(request->data, "eventName");
    bool subscribes = anima_vts_flag(request->data, "subscribe");
    uint32_t bits = !*name && !subscribes ? UINT32_MAX : 0;
    for (size_t i = 0; i < ANIMA_COUNT(names); i++)
        bits |= (uint32_t)(strcmp(name, names[i]) == 0) << i;
    if (!bits)
        return vts_refuse(request, VTS_UNKNOWN_EVENT, "there is no event \"%s\"", name);
    if (subscribes) {
        VTS_TRY(take_config(request, bits));
        chosen->events |= bits;
        chosen->fresh |= bits;
        anima_vts_schedule_events(request->vts);
    } else {
        chosen->events &= ~bits;
    }
    anima_out_integer(request->out, "subscribedEventCount", __builtin_popcount(chosen->events));
    anima_out_array(request->out, "subscribedEvents");
    for (size_t i = 0; i < ANIMA_COUNT(names); i++)
        if (chosen->events >> i & 1)
            anima_out_text(request->out, NULL, names[i]);
    anima_out_end_array(request->out);
    return VTS_OK;
}

static bool passes_model_filter(const vts_subscriptions *chosen, const anima_model *model)
{
    for (uint32_t i = 0; i < chosen->models.count; i++)
        if (anima_vts_has_id(model, chosen->models.items[i].digits))
            return true;
    return chosen->models.count == 0;
}

static bool passes_filter(const vts_subscriptions *chosen, const vts_event *event)
{
    if (event->kind == VTS_LOADED)
        return passes_model_filter(chosen, event->model);
    if (event->action && chosen->only_action && strcmp(event->action, chosen->only_action) != 0)
        return false;
    return !(event->by_api && chosen->ignores_api) && !(event->idle && chosen->ignores_idle);
}

void anima_vts_offer(vts_session *session, const vts_event *event)
{
    const vts_subscriptions *chosen = &session->subscriptions;
    if (session->authenticated && chosen->events >> event->kind & 1 && passes_filter(chosen, event))
        anima_vts_send(session, "", names[event->kind], "", &event->data);
}
