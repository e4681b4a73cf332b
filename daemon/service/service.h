/* The service: a world behind JSON-RPC. Listeners, scripts and adapters hand it messages; it knows
 * no sockets and no clock. Call everything from one thread. */
#ifndef ANIMA_DAEMON_SERVICE_SERVICE_H
#define ANIMA_DAEMON_SERVICE_SERVICE_H

#include "core/anima.h"
#include "daemon/service/auth/rate_limiter.h"
#include "daemon/service/base/audio.h"
#include "daemon/service/base/limits.h"
#include "daemon/streams/streams.h"
#include "protocol/json_out.h"

typedef struct anima_service anima_service;

/* A call whose answer the host gives later, with anima_service_finish. */
typedef struct anima_pending anima_pending;

/* A piece of audio that is decoded before its request runs. */
typedef struct anima_decode anima_decode;

/* What only the host can do. Any of the functions may be NULL. */
typedef struct {
    void *context;
    /* Whether anyone wants events now; if not, they are not even written. NULL means yes. */
    bool (*wants_events)(void *context);
    /* One event as JSON, as it happens. If `command.failed` concerns no living avatar, the event's
     * is a stand-in that has only a name, which may be empty. */
    void (*on_event)(void *context, const anima_event *event, const char *json, size_t size);
    /* Read this model again, or with NULL search the folders afresh; put the outcome in the world;
     * then finish `call`, before or after returning. `name` lasts only for this call. */
    void (*reload)(void *context, const char *name, anima_pending *call);
    /* Why a model that was found did not load, or NULL. */
    const char *(*model_error)(void *context, const char *name);
    /* Adds members to the open object of a `model.list` or `server.status` result. */
    void (*add_to_model_list)(void *context, anima_out *out);
    void (*add_to_status)(void *context, anima_out *out);
    anima_audio_reader *read_audio;
    /* Has anima_decode_run called on another thread, and anima_decode_finish on this one after
     * that. If it cannot, it calls the first itself and gives false. NULL has the same effect. */
    bool (*start_decode)(void *context, anima_decode *decode);
} anima_host;

typedef struct {
    anima_world_config world; /* its event sink is the service's own */
    uint64_t epoch;           /* below 2^53 */
    anima_host host;
    const anima_service_limits *limits;       /* copied; NULL for the defaults */
    const anima_stream_limits *stream_limits; /* likewise */
} anima_service_config;

anima_status anima_service_new(const anima_service_config *config, anima_service **service,
                               anima_error *err);

/* First answers whatever still waits, with an error. Calls that the host holds are then void.
 * No decode may be running. */
void anima_service_free(anima_service *service);

anima_world *anima_service_world(const anima_service *service);

anima_streams *anima_service_streams(const anima_service *service);
uint64_t anima_service_epoch(const anima_service *service);
anima_stream_counts anima_service_stream_counts(const anima_service *service);

/* What is already past a new limit stays. */
void anima_service_set_limits(anima_service *service, const anima_service_limits *limits);
void anima_service_set_stream_limits(anima_service *service, const anima_stream_limits *limits);

/* Adds the host's own rows (see table/method.h), which end with a zeroed one and must outlive the
 * service. Their handlers get `context`. If a name is taken, none is added. */
struct anima_method;
anima_status anima_service_add_methods(anima_service *service, const struct anima_method *methods,
                                       void *context, anima_error *err);

/* As anima_world_put_model, but what avatars were asked for and the model lacks is kept for when it
 * has it again. */
anima_status anima_service_put_model(anima_service *service, anima_model *model, anima_error *err);

/* As anima_world_drop_model, and likewise keeps what avatars had borrowed from it. */
anima_status anima_service_drop_model(anima_service *service, anima_model *model, anima_error *err);

/* False for an avatar spawned with `lasting` off or with `until_disconnect`. */
bool anima_service_avatar_lasts(const anima_service *service, const char *name);

/* Who sent a message, and where its answer goes. */
typedef struct {
    uint64_t connection; /* from anima_service_connect; 0 for the host itself */
    bool always_answer;  /* a request with no id is answered too, as NNG and HTTP need */
    /* Called exactly once for each message, during anima_service_receive or later. The bytes last
     * only for the call, and size is 0 when there is nothing to say. May be NULL.
     * For `stream.next` they may be binary (see anima_is_binary_message), and it must not call the
     * service. */
    void (*answer)(void *target, const char *bytes, size_t size);
    void *target;

    bool needs_token;
    const char
        *token; /* for requests that bring none of their own; may be NULL; copied if needed */
    /* The connection's, so it must last until the answer; NULL if its rate has no limit. */
    anima_rate_limiter *allowance;
    /* The request has been routed to this node, and its token checked where it arrived. `token` is
     * then only that token's id. */
    bool routed;
    /* Ticks for which it has waited for audio to be decoded. An `at` among them runs late. */
    anima_tick waited;
} anima_caller;

/* A number for a new connection. When it closes, say so: what it held is then let go, and its
 * waiting messages are answered with size 0. */
uint64_t anima_service_connect(anima_service *service);
void anima_service_disconnect(anima_service *service, uint64_t connection);

/* One request or one batch. If it brings audio it runs once that is decoded, and the connection's
 * later messages wait behind it. */
void anima_service_receive(anima_service *service, const anima_caller *caller, const char *bytes,
                           size_t size);

/* Ends a call that the host took: with `err` if it is not NULL, else with the members of
 * `result_json`, an object. */
void anima_service_finish(anima_pending *call, const char *result_json, const anima_error *err);

/* For the host's `start_decode`. The first gives up early once `cancelled`, which may be NULL, is
 * set. The second runs the messages that waited. */
void anima_decode_run(anima_decode *decode, const atomic_bool *cancelled);
void anima_decode_finish(anima_decode *decode);

/* A routed request never waits in the service, since its avatar could move meanwhile. The router
 * has its audio decoded first, waits while its connection is decoding, and releases the ticket once
 * the request has run or gone elsewhere. The ticket is 0 if it has no audio. */
uint64_t anima_service_decode_routed(anima_service *service, const anima_caller *caller,
                                     const char *request);
bool anima_service_is_decoding(const anima_service *service, uint64_t connection);
void anima_service_release_audio(anima_service *service, uint64_t ticket);

/* Sends an event that comes from outside the world, with the coming tick and its time. */
void anima_service_announce(anima_service *service, anima_event event);

/* Runs the commands scheduled for this tick, steps the world, and answers what waited for that. */
void anima_service_step(anima_service *service);

/* False while no step could have any effect, so that the host can sleep. Before it hands over a
 * message after such a sleep, it skips the world to the present tick. */
bool anima_service_needs_steps(const anima_service *service);

/* The avatar's newest frame, as one JSON object. */
void anima_service_write_frame(const anima_service *service, const anima_avatar *avatar,
                               anima_out *out);

/* Refuses valid UTF-8 that holds a character which no avatar's name may. */
anima_status anima_check_avatar_name(const char *name, anima_error *err);

/* What `model.describe` gives, as one JSON object. */
void anima_describe_model(const anima_model *model, anima_out *out);

/* The reference page of the protocol's methods, in Markdown, made from the method table. */
void anima_write_method_reference(anima_out *out);

#endif
