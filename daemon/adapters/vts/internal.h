/* The adapter's insides, shared by the files of this folder and by nobody else. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_INTERNAL_H
#define ANIMA_DAEMON_ADAPTERS_VTS_INTERNAL_H

#include "daemon/adapters/tracking/command.h"
#include "daemon/adapters/tracking/mapper.h"
#include "daemon/adapters/vts/errors.h"
#include "daemon/adapters/vts/vts.h"
#include "daemon/platform/udp.h"
#include "daemon/service/state/records.h"
#include "daemon/transport/http/listener.h"

/* The release whose API this follows. Plugins compare it to learn what they may call. */
#define VTS_VERSION "1.28.0"
#define VTS_RECORD_VERSION 1
#define VTS_MAX_VALUE 1e6

enum {
    VTS_MAX_NAME = 32,                     /* characters */
    VTS_NAME_BYTES = 4 * VTS_MAX_NAME + 1, /* as UTF-8, with the NUL */
    VTS_INPUT_BYTES = 40, /* some default inputs have longer names than a plugin may give */
    VTS_MAX_REQUEST_ID = 64,
    VTS_ID_BYTES = 33,   /* of a model or a hotkey: 32 hex digits */
    VTS_HASH_BYTES = 65, /* of a token or its hash: 64 hex digits */
    VTS_MAX_SESSIONS = 128,
    VTS_MAX_PLUGINS = 1000,
    VTS_MAX_CUSTOM = 300, /* input parameters */
    VTS_MAX_FILTERED_MODELS = 1000,
    VTS_MAX_QUEUED_BYTES = 1 << 20,
};

typedef struct {
    char id[VTS_ID_BYTES]; /* follows from the two names */
    char name[VTS_NAME_BYTES], developer[VTS_NAME_BYTES];
    char token_hash[VTS_HASH_BYTES];
} vts_plugin;

typedef struct {
    char digits[VTS_ID_BYTES];
} vts_id;

/* Those that Anima sends. */
typedef enum {
    VTS_LOADED,
    VTS_MOVED,
    VTS_CONFIG,
    VTS_TRACKING,
    VTS_HOTKEY,
    VTS_ANIMATION,
    VTS_TEST,
    VTS_EDITOR,
} vts_event_kind;

/* An event, with what the filters go by. */
typedef struct {
    vts_event_kind kind;
    const anima_model *model; /* or NULL */
    const char *action;       /* of a hotkey */
    bool by_api;              /* a plugin triggered that hotkey */
    bool idle;                /* it is of an idle motion */
    anima_out data;           /* an open object */
} vts_event;

typedef struct {
    uint32_t events;           /* a bit for each kind */
    uint32_t fresh;            /* those whose present state it has yet to be told */
    ANIMA_LIST(vts_id) models; /* whose loading it hears of; none for all */
    const char *only_action;   /* of the hotkeys that it hears of; NULL for all */
    bool ignores_api, ignores_idle;
    char test_message[VTS_NAME_BYTES];
} vts_subscriptions;

/* One connection. It answers one request at a time, and later ones wait their turn. */
typedef struct vts_session {
    anima_vts *vts;
    anima_connection *connection; /* NULL once it has ended */
    char origin[ANIMA_URL_BYTES]; /* of the web page that opened it, or empty */
    vts_plugin plugin;            /* who it is, if `authenticated` */
    vts_plugin applicant;         /* who it says it is, while `asking` */
    bool authenticated, asking;
    vts_subscriptions subscriptions;
    double face_until; /* world time until which it says that a face is found */
    anima_out queue;   /* each message after its size_t length */

    /* The request in hand. */
    char request_id[VTS_MAX_REQUEST_ID + 1];
    const char *type; /* without "Request" */
    anima_out reply;  /* inside its open `data` */
    unsigned waits;   /* for the handler, its commands, and the user's approval */
    vts_outcome outcome, if_refused;
    anima_error err;
} vts_session;

typedef struct {
    const vts_session *session;
    float value, weight;
    bool adds;
    double until; /* world time */
} vts_injection;

typedef struct {
    const char *name;
    float min, max, resting;
} vts_default_input;

typedef struct {
    char name[VTS_INPUT_BYTES];
    anima_signal signal; /* that trackers give under this name, or ANIMA_NO_SIGNAL */
    float min, max, initial;
    float resting;                                      /* what it is with nothing to move it */
    char owner[VTS_ID_BYTES], added_by[VTS_NAME_BYTES]; /* empty if built in */
    ANIMA_LIST(vts_injection) injections;
} vts_parameter;

typedef struct {
    uint64_t avatar_id;
    char *input;
} vts_sighting;

/* The plugin that last overrode an avatar's physics. */
typedef struct {
    vts_plugin plugin;
    uint64_t avatar_id;
    double until; /* world time, by which its longest override has run out */
} vts_physics_control;

typedef struct {
    uv_timer_t timer;
    uv_udp_t *socket; /* NULL while discovery is off */
    anima_socket_address to;
    unsigned api_port;
    char instance_id[VTS_ID_BYTES];
    bool failing; /* the last send failed, and that has been logged */
} vts_discovery;

typedef struct {
    bool face, left_hand, right_hand;
} vts_found;

struct anima_vts {
    anima_service *service; /* NULL once closed */
    anima_world *world;
    anima_ticker *ticker;
    const anima_config *config;
    anima_listener *listener;
    char url[ANIMA_URL_BYTES];
    uv_timer_t turn; /* takes up queued requests outside other parts' callbacks */
    uv_timer_t first_events, test_events;
    vts_discovery discovery;
    uint64_t connection; /* to the service, for all plugins */
    uint64_t started_ms, event_count;

    ANIMA_LIST(vts_session *) sessions;
    ANIMA_LIST(vts_plugin) plugins;
    ANIMA_LIST(vts_parameter) parameters; /* the built-in ones first */
    ANIMA_LIST(vts_sighting) sightings;   /* the inputs that see a face now */

    char *avatar;          /* the name that plugins act on; NULL until there is one */
    anima_mapper *mapper;  /* for that name; NULL until something is injected */
    bool unloaded;         /* a plugin removed it, so no other takes its place */
    bool triggering;       /* a plugin's hotkey is being carried out */
    anima_signals tracked; /* the face that a tracker gives that avatar now */
    uint64_t next_load_ms;
    vts_physics_control physics_control;

    /* As subscribers last heard. */
    uint64_t shown_avatar;
    anima_model *shown_model; /* retained */
    anima_place shown_place;
    vts_found shown_found;
    double stepped_at;
};

typedef struct {
    anima_vts *vts;
    vts_session *session;
    const anima_avatar *avatar; /* or NULL; void once a command has been sent */
    const cJSON *data;          /* or NULL */
    anima_arena *arena;
    anima_out *out; /* inside the reply's open `data` */
    bool hurried;   /* plugins send it on every frame, so its reply does not wait for the disk */
} vts_request;

typedef vts_outcome vts_handler(vts_request *request);

#define vts_refuse(request, outcome, ...)                                                          \
    (anima_error_set(&(request)->session->err, ANIMA_BAD_REQUEST, __VA_ARGS__), (outcome))
#define vts_no_memory(request) vts_refuse((request), VTS_INTERNAL, "out of memory")
#define vts_refuse_item(request, outcome)                                                          \
    vts_refuse((request), (outcome), "items belong to a renderer, and Anima draws nothing")

/* Members of an object, which may be NULL. One that is absent or of another type gives "" or NaN.
 */
const cJSON *anima_vts_member(const cJSON *object, const char *key); /* NULL for null too */
const char *anima_vts_text(const cJSON *object, const char *key);
double anima_vts_number(const cJSON *object, const char *key, double if_absent);
bool anima_vts_flag(const cJSON *object, const char *key);  /* 1 and "true" count too */
bool anima_vts_gives(const cJSON *object, const char *key); /* anything but null or "" */

size_t anima_vts_length(const char *text); /* in characters */

/* vts.c ---------------------------------------------------------------------------------------- */

double anima_vts_now(const anima_vts *vts); /* world time */
const anima_avatar *anima_vts_avatar(anima_vts *vts);
bool anima_vts_bind(anima_vts *vts, const char *avatar); /* false when memory runs out */
void anima_vts_schedule_turn(anima_vts *vts);            /* a session may be ready to go on */

/* messages.c ----------------------------------------------------------------------------------- */

void anima_vts_answer(vts_session *session, const char *bytes, size_t size);

/* Ends one of the session's waits. The last sends the reply. */
void anima_vts_end_wait(vts_session *session);

/* Sends and frees what anima_command_begin began. The reply waits for its outcome. */
void anima_vts_command(vts_request *request, anima_out *command);

/* Makes the reply wait until the records that change next are on the disk. It fails if none can. */
vts_outcome anima_vts_await_commit(vts_session *session);

/* Each puts `data`, an open object, in the envelope. False when memory runs out. */
bool anima_vts_write_message(anima_out *out, const char *id, const char *type, const char *ending,
                             const anima_out *data);
void anima_vts_send(vts_session *session, const char *id, const char *type, const char *ending,
                    const anima_out *data);

/* 32 hex digits that follow from two texts. */
void anima_vts_make_id(const char *kind, const char *name, char id[VTS_ID_BYTES]);

/* Puts a record, which is the open object `json`, and frees that. */
anima_status anima_vts_store_record(anima_vts *vts, anima_call *call, anima_record record,
                                    anima_out *json, anima_error *err);
anima_status anima_vts_parse_record(const anima_record *record, anima_arena *arena,
                                    const cJSON **json, anima_error *err);

/* plugins.c ------------------------------------------------------------------------------------ */

extern const anima_method anima_vts_methods[];
anima_status anima_vts_read_plugins(anima_vts *vts, anima_error *err);
vts_handler anima_vts_ask_token, anima_vts_authenticate;

/* models.c ------------------------------------------------------------------------------------- */

bool anima_vts_is_id(const char *text);
bool anima_vts_has_id(const anima_model *model, const char *id);

/* `modelName` and `modelID`; with `modelLoaded` before them; and `modelPosition`. */
void anima_vts_write_model(const anima_model *model, anima_out *out);
void anima_vts_write_loaded(const anima_model *model, bool loaded, anima_out *out);
void anima_vts_write_position(anima_place place, anima_out *out);
void anima_vts_write_current(const vts_request *request);
anima_place anima_vts_place(const anima_avatar *avatar);
vts_outcome anima_vts_find_model(vts_request *request, const char *id, const anima_model **model);
vts_handler anima_vts_current_model, anima_vts_list_models, anima_vts_load_model,
    anima_vts_move_model, anima_vts_list_live2d_parameters;

/* hotkeys.c ------------------------------------------------------------------------------------ */

vts_handler anima_vts_list_hotkeys, anima_vts_trigger_hotkey, anima_vts_list_expressions,
    anima_vts_activate_expression;

/* physics.c ------------------------------------------------------------------------------------ */

vts_handler anima_vts_get_physics, anima_vts_set_physics;

/* default_inputs.c, parameters.c and injection.c ----------------------------------------------- */

extern const vts_default_input anima_vts_default_inputs[];
extern const size_t anima_vts_default_input_count;

anima_status anima_vts_read_parameters(anima_vts *vts, anima_error *err);
vts_parameter *anima_vts_parameter(const anima_vts *vts, const char *name);
anima_status anima_vts_delete_records_of(anima_call *call, const char *plugin_id);
void anima_vts_drop_parameters_of(anima_vts *vts, const char *plugin_id);
float anima_vts_value(const anima_vts *vts, const vts_parameter *parameter);
void anima_vts_step_injections(anima_vts *vts, double seconds);
void anima_vts_end_injections(anima_vts *vts, vts_session *session);
vts_handler anima_vts_list_parameters, anima_vts_get_parameter, anima_vts_create_parameter,
    anima_vts_delete_parameter, anima_vts_inject;

/* subscriptions.c and events.c ----------------------------------------------------------------- */

void anima_vts_offer(vts_session *session, const vts_event *event); /* sends it if it is wanted */
void anima_vts_schedule_events(anima_vts *vts); /* a session has a new subscription */
void anima_vts_announce_changes(anima_vts *vts);
void anima_vts_announce_hotkey(anima_vts *vts, const anima_model *model,
                               const anima_hotkey *hotkey);
vts_handler anima_vts_subscribe, anima_vts_face_found;

/* discovery.c ---------------------------------------------------------------------------------- */

anima_status anima_vts_start_discovery(anima_vts *vts, anima_error *err); /* once it listens */

#endif
