/* The envelope, the table of requests, and each request's one reply. */

#include "daemon/adapters/tracking/command.h"
#include "daemon/adapters/vts/events.h"
#include "daemon/adapters/vts/link.h"
#include "daemon/adapters/vts/models.h"
#include "daemon/adapters/vts/parameters.h"
#include "daemon/adapters/vts/plugins.h"
#include "daemon/service/store.h"
#include "protocol/reply_status.h"

#include <inttypes.h>
#include <math.h>

#include <string.h>

/* The release whose API this follows. Plugins compare it to learn what they may call. */
#define VTS_VERSION "1.28.0"
#define API_NAME "VTubeStudioPublicAPI"
#define API_VERSION "1.0"

enum { MAX_NESTING = 32 };

/* Replies -------------------------------------------------------------------------------------- */

bool anima_vts_write_message(anima_out *out, const char *id, const char *type, const char *ending,
                             const anima_out *data)
{
    if (data->failed)
        return false;
    uv_timeval64_t now = {0};
    uv_gettimeofday(&now);
    anima_out_object(out, NULL);
    anima_out_text(out, "apiName", API_NAME);
    anima_out_text(out, "apiVersion", API_VERSION);
    anima_out_integer(out, "timestamp", now.tv_sec * 1000 + now.tv_usec / 1000);
    anima_out_text(out, "requestID", id);
    anima_out_format(out, ",\"messageType\":\"%s%s\",\"data\":%s}}", type, ending, data->bytes);
    return !out->failed;
}

void anima_vts_send(vts_session *session, const char *id, const char *type, const char *ending,
                    const anima_out *data)
{
    if (!session->link)
        return;
    char invented[VTS_ID_BYTES];
    snprintf(invented, sizeof invented, "%032" PRIx64, ++session->vts->event_count);
    anima_out out = {0};
    if (anima_vts_write_message(&out, *id ? id : invented, type, ending, data))
        anima_vts_link_send(session->link, &out);
    else
        anima_vts_link_drop(session->link);
    anima_out_free(&out);
}

void anima_vts_end_wait(vts_session *session)
{
    if (--session->waits > 0)
        return;
    anima_out *reply = &session->reply;
    if (session->outcome == VTS_OK) {
        anima_vts_send(session, session->request_id, session->type, "Response", reply);
    } else {
        anima_out_clear(reply);
        anima_out_object(reply, NULL);
        anima_out_integer(reply, "errorID", session->outcome);
        anima_out_text(reply, "message", session->err.message);
        anima_vts_send(session, session->request_id, "APIError", "", reply);
    }
    if (session->queue.size > 0 || !session->link)
        anima_vts_schedule_turn(session->vts);
}

static void on_command_answer(void *target, const char *bytes, size_t size)
{
    vts_session *session = target;
    anima_error refusal;
    if (anima_reply_status(bytes, size, &refusal) != ANIMA_OK) {
        session->outcome = session->if_refused;
        session->err = refusal;
    }
    anima_vts_end_wait(session);
}

static anima_caller caller_for(vts_session *session, bool hurried)
{
    return (anima_caller){.connection = hurried ? 0 : session->vts->connection,
                          .always_answer = true,
                          .answer = on_command_answer,
                          .target = session};
}

vts_outcome anima_vts_await_commit(vts_session *session)
{
    anima_caller caller = caller_for(session, false);
    session->waits++;
    anima_records_await(session->vts->service, &caller);
    return session->outcome;
}

anima_out *anima_vts_begin_command(const vts_request *request, const char *method)
{
    anima_command_begin(&request->vts->command, method, request->vts->avatar);
    return &request->vts->command;
}

void anima_vts_send_command(vts_request *request)
{
    anima_caller caller = caller_for(request->session, request->hurried);
    request->session->waits++;
    if (!anima_command_send_as(request->vts->service, &caller, &request->vts->command)) {
        request->session->waits--;
        request->session->outcome = vts_no_memory(request);
    }
}

/* Requests that need little -------------------------------------------------------------------- */

static vts_outcome write_state(vts_request *request)
{
    anima_out_bool(request->out, "active", true);
    anima_out_text(request->out, "vTubeStudioVersion", VTS_VERSION);
    anima_out_bool(request->out, "currentSessionAuthenticated", request->session->authenticated);
    return VTS_OK;
}

static vts_outcome write_statistics(vts_request *request)
{
    const anima_vts *vts = request->vts;
    anima_out *out = request->out;
    int64_t connected = 0;
    for (uint32_t i = 0; i < vts->sessions.count; i++)
        connected += vts->sessions.items[i]->authenticated;
    anima_out_integer(out, "uptime", (int64_t)(uv_now(vts->turn.loop) - vts->started_ms));
    anima_out_integer(out, "framerate", lround(vts->config->rate));
    anima_out_text(out, "vTubeStudioVersion", VTS_VERSION);
    anima_out_integer(out, "allowedPlugins", anima_vts_approved_count(vts));
    anima_out_integer(out, "connectedPlugins", connected);
    anima_out_bool(out, "startedWithSteam", false);
    anima_out_integer(out, "windowWidth", 1920); /* there is no window, but plugins divide by it */
    anima_out_integer(out, "windowHeight", 1080);
    anima_out_bool(out, "windowIsFullscreen", false);
    return VTS_OK;
}

static vts_outcome list_items(vts_request *request)
{
    anima_out_integer(request->out, "itemsInSceneCount", 0);
    anima_out_integer(request->out, "totalItemsAllowedCount", 0);
    anima_out_bool(request->out, "canLoadItemsRightNow", false);
    anima_out_json(request->out, "availableSpots", "[]");
    anima_out_json(request->out, "itemInstancesInScene", "[]");
    anima_out_json(request->out, "availableItemFiles", "[]");
    return VTS_OK;
}

static vts_outcome refuse_item(vts_request *request)
{
    return vts_refuse_item(request, request->session->if_refused);
}

/* Requests ------------------------------------------------------------------------------------- */

typedef struct {
    const char *type;
    vts_handler *run;
    vts_outcome if_refused; /* when a command of its fails */
    bool open;              /* it needs no authentication */
} request_kind;

static const request_kind kinds[] = {
    {"APIState", write_state, .open = true},
    {"AuthenticationToken", anima_vts_ask_token, .open = true},
    {"Authentication", anima_vts_authenticate, .open = true},
    {"Statistics", write_statistics},
    {"CurrentModel", anima_vts_current_model},
    {"AvailableModels", anima_vts_list_models},
    {"ModelLoad", anima_vts_load_model},
    {"MoveModel", anima_vts_move_model},
    {"Live2DParameterList", anima_vts_list_live2d_parameters},
    {"HotkeysInCurrentModel", anima_vts_list_hotkeys},
    {"HotkeyTrigger", anima_vts_trigger_hotkey, VTS_BAD_HOTKEY},
    {"ExpressionState", anima_vts_list_expressions},
    {"ExpressionActivation", anima_vts_activate_expression},
    {"GetCurrentModelPhysics", anima_vts_get_physics},
    {"SetCurrentModelPhysics", anima_vts_set_physics},
    {"InputParameterList", anima_vts_list_parameters},
    {"ParameterValue", anima_vts_get_parameter},
    {"ParameterCreation", anima_vts_create_parameter},
    {"ParameterDeletion", anima_vts_delete_parameter},
    {"InjectParameterData", anima_vts_inject},
    {"FaceFound", anima_vts_face_found},
    {"EventSubscription", anima_vts_subscribe},
    {"ItemList", list_items},
    {"ItemLoad", refuse_item, VTS_CANNOT_LOAD_ITEM},
    {"ItemUnload", refuse_item, VTS_CANNOT_UNLOAD_ITEM},
    {"ItemAnimationControl", refuse_item, VTS_ANIMATE_UNKNOWN_ITEM},
    {"ItemMove", refuse_item, VTS_MOVE_UNKNOWN_ITEM},
    {"ItemPin", refuse_item, VTS_PIN_UNKNOWN_ITEM},
    {"ItemSort", refuse_item, VTS_SORT_UNKNOWN_ITEM},
};

static const request_kind *find_kind(const char *type)
{
    for (size_t i = 0; i < ANIMA_COUNT(kinds); i++) {
        size_t length = strlen(kinds[i].type);
        if (strncmp(type, kinds[i].type, length) == 0 && strcmp(type + length, "Request") == 0)
            return &kinds[i];
    }
    return NULL;
}

static bool is_request_id(const char *id)
{
    for (const char *c = id; *c; c++)
        if ((unsigned char)*c > 0x7F)
            return false;
    return strlen(id) <= VTS_MAX_REQUEST_ID;
}

static vts_outcome run(vts_request *request, const char *bytes, size_t size)
{
    vts_session *session = request->session;
    const cJSON *message;
    if (size > VTS_MAX_REQUEST)
        return vts_refuse(request, VTS_BAD_JSON, "a request may have at most %d bytes",
                          VTS_MAX_REQUEST);
    if (anima_read_json(bytes, size, MAX_NESTING, request->arena, &message, &session->err) !=
        ANIMA_OK)
        return VTS_BAD_JSON;
    if (!cJSON_IsObject(message))
        return vts_refuse(request, VTS_BAD_JSON, "a request must be a JSON object");
    const char *id = anima_vts_text(message, "requestID");
    if (!is_request_id(id))
        return vts_refuse(request, VTS_BAD_REQUEST_ID,
                          "requestID must be at most %d ASCII characters", VTS_MAX_REQUEST_ID);
    snprintf(session->request_id, sizeof session->request_id, "%s", id);
    if (strcmp(anima_vts_text(message, "apiName"), API_NAME) != 0)
        return vts_refuse(request, VTS_BAD_API_NAME, "apiName must be \"" API_NAME "\"");
    if (strcmp(anima_vts_text(message, "apiVersion"), API_VERSION) != 0)
        return vts_refuse(request, VTS_BAD_API_VERSION, "apiVersion must be \"" API_VERSION "\"");
    const char *type = anima_vts_text(message, "messageType");
    if (!*type)
        return vts_refuse(request, VTS_NO_TYPE, "messageType is missing");
    const request_kind *kind = find_kind(type);
    if (!kind)
        return vts_refuse(request, VTS_UNKNOWN_TYPE, "Anima does not serve \"%s\"", type);
    if (!kind->open && !session->authenticated)
        return vts_refuse(request, VTS_NOT_AUTHENTICATED, "send an AuthenticationRequest first");
    session->type = kind->type;
    session->if_refused = kind->if_refused;
    request->data = anima_json_field(message, "data");
    return kind->run(request);
}

void anima_vts_answer(vts_session *session, const char *bytes, size_t size)
{
    anima_vts *vts = session->vts;
    anima_ticker_sync(vts->ticker);
    anima_arena arena = {0};
    const anima_avatar *avatar = anima_vts_avatar(vts);
    vts_request request = {vts,  session, avatar,         avatar ? avatar->model : NULL,
                           NULL, &arena,  &session->reply};
    *session->request_id = '\0';
    session->outcome = VTS_OK;
    session->waits = 1;
    anima_out_clear(&session->reply);
    anima_out_object(&session->reply, NULL);
    vts_outcome outcome = run(&request, bytes, size);
    if (outcome != VTS_OK)
        session->outcome = outcome;
    anima_arena_free(&arena);
    anima_vts_end_wait(session);
    anima_vts_announce_changes(vts);
}
