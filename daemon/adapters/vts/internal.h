/* What the plugin API's modules share: the sessions, the request being answered, and the avatar
 * that plugins act on. vts.c and messages.c implement it. */
#ifndef ANIMA_DAEMON_ADAPTERS_VTS_INTERNAL_H
#define ANIMA_DAEMON_ADAPTERS_VTS_INTERNAL_H

#include "daemon/adapters/vts/errors.h"
#include "daemon/adapters/vts/fields.h"
#include "daemon/adapters/vts/vts.h"
#include "daemon/transport/http/listener.h"

enum {
    VTS_MAX_NAME = 32,                     /* characters */
    VTS_NAME_BYTES = 4 * VTS_MAX_NAME + 1, /* as UTF-8, with the NUL */
    VTS_MAX_REQUEST_ID = 64,
    VTS_MAX_REQUEST = 256 << 10, /* bytes; a longer one would take too long to parse */
    VTS_HASH_BYTES = 65,         /* of a token or its hash: 64 hex digits */
};

typedef struct {
    char id[VTS_ID_BYTES]; /* a hash of the two names */
    char name[VTS_NAME_BYTES], developer[VTS_NAME_BYTES];
    char token_hash[VTS_HASH_BYTES];
} vts_plugin;

typedef struct {
    char digits[VTS_ID_BYTES];
} vts_id;

/* The events that one session has asked for. Only subscriptions.c changes the filters. */
typedef struct {
    uint32_t events;           /* a bit for each kind */
    uint32_t fresh;            /* the kinds whose present state has yet to be sent */
    ANIMA_LIST(vts_id) models; /* the models whose loading is wanted; empty for all */
    const char *only_action;   /* the only hotkey action that is wanted; NULL for all */
    bool ignores_api, ignores_idle;
    char test_message[VTS_NAME_BYTES];
} vts_subscriptions;

typedef struct vts_link vts_link;

/* One WebSocket. Its requests are answered one at a time, and later ones wait in `queue`. */
typedef struct vts_session {
    anima_vts *vts;
    vts_link *link;               /* NULL once it has ended */
    char origin[ANIMA_URL_BYTES]; /* of the web page that opened it, or empty */
    vts_plugin plugin;            /* the plugin, if `authenticated` */
    vts_plugin applicant;         /* the plugin that awaits approval, while `asking` */
    bool authenticated, asking;
    vts_subscriptions subscriptions;
    double face_until; /* the world time until which the plugin claims to see a face */
    anima_out queue;   /* each message after its size_t length */

    /* The request that is being answered. */
    char request_id[VTS_MAX_REQUEST_ID + 1];
    const char *type; /* without "Request" */
    anima_out reply;  /* inside its open `data` */
    unsigned waits;   /* how many handlers, commands or approvals the reply awaits */
    vts_outcome outcome, if_refused;
    anima_error err;
} vts_session;

/* The plugin that last overrode an avatar's physics. */
typedef struct {
    vts_plugin plugin;
    uint64_t avatar_id;
    double until; /* world time, by which its longest override has run out */
} vts_physics_control;

struct anima_vts {
    anima_service *service; /* NULL once closed */
    anima_world *world;
    anima_ticker *ticker;
    const anima_config *config;
    anima_listener *listener;
    char url[ANIMA_URL_BYTES];
    uv_timer_t turn;     /* answers queued requests from the top of the loop, not in a callback */
    uint64_t connection; /* to the service; all plugins share it */
    uint64_t started_ms, event_count;
    ANIMA_LIST(vts_session *) sessions;
    uint32_t next_turn; /* the index of the session whose queue is answered next */
    anima_out command;  /* the command being written */

    char *avatar;          /* the name of the avatar that plugins act on; NULL until there is one */
    bool unloaded;         /* a plugin removed that avatar, so no other takes its place */
    bool triggering;       /* a plugin's hotkey is being carried out */
    uint64_t next_load_ms; /* the loop time from which a plugin may load a model again */
    vts_physics_control physics_control;

    /* Each is private to the module of that name. */
    struct vts_plugins *plugins;
    struct vts_parameters *parameters;
    struct vts_events *events;
    struct vts_discovery *discovery; /* NULL while discovery is off */
};

typedef struct {
    anima_vts *vts;
    vts_session *session;
    const anima_avatar *avatar; /* or NULL; it and `model` are stale once a command is sent */
    const anima_model *model;   /* that avatar's, or NULL */
    const cJSON *data;          /* or NULL */
    anima_arena *arena;
    anima_out *out; /* inside the reply's open `data` */
    bool hurried;   /* the reply does not wait for the disk: plugins send this every frame */
} vts_request;

/* Answers one type of request by writing to request->out. */
typedef vts_outcome vts_handler(vts_request *request);

#define vts_refuse(request, outcome, ...)                                                          \
    (anima_error_set(&(request)->session->err, ANIMA_BAD_REQUEST, __VA_ARGS__), (outcome))
#define vts_no_memory(request) vts_refuse((request), VTS_INTERNAL, "out of memory")
#define vts_refuse_item(request, outcome)                                                          \
    vts_refuse((request), (outcome), "items belong to a renderer, and Anima draws nothing")

/* Returns from the calling function unless the outcome is VTS_OK. */
#define VTS_TRY(call)                                                                              \
    do {                                                                                           \
        vts_outcome tried = (call);                                                                \
        if (tried != VTS_OK)                                                                       \
            return tried;                                                                          \
    } while (0)

/* The avatar that plugins act on, or NULL. If the chosen avatar is absent, this call chooses the
 * world's first avatar instead, unless the config names an avatar or a plugin has unloaded it. */
const anima_avatar *anima_vts_avatar(anima_vts *vts);

/* Makes plugins act on the avatar of this name. Returns false when memory runs out. */
bool anima_vts_bind(anima_vts *vts, const char *avatar);

/* Has the loop answer queued requests, and free the sessions that have ended. */
void anima_vts_schedule_turn(anima_vts *vts);

/* Runs one request. Its reply is sent when the session's last wait ends. */
void anima_vts_answer(vts_session *session, const char *bytes, size_t size);
void anima_vts_end_wait(vts_session *session);

/* Begins a command to the plugins' avatar, and returns its open params for the caller to add to.
 * Then send it: the request's reply waits for the command, and is an error if that fails. */
anima_out *anima_vts_begin_command(const vts_request *request, const char *method);
void anima_vts_send_command(vts_request *request);

/* Makes the reply wait until the records that change next are on the disk. Fails at once if the
 * store is failing. */
vts_outcome anima_vts_await_commit(vts_session *session);

/* Both wrap `data`, an open object, in the API's envelope, whose messageType is `type` followed by
 * `ending`. Writing returns false when memory runs out. Sending makes up an `id` if it is empty. */
bool anima_vts_write_message(anima_out *out, const char *id, const char *type, const char *ending,
                             const anima_out *data);
void anima_vts_send(vts_session *session, const char *id, const char *type, const char *ending,
                    const anima_out *data);

#endif
