/* A stream carries some avatars' poses and events to one renderer, which asks for each message with
 * a pull (see docs/streams.md). The streams keep what each renderer watches, what it is known to
 * hold, and the pulls that wait. They read only snapshots, from the provider in source.h, and count
 * time in ticks. Call everything from one thread. */
#ifndef ANIMA_DAEMON_STREAMS_STREAMS_H
#define ANIMA_DAEMON_STREAMS_STREAMS_H

#include "daemon/streams/source.h"
#include "protocol/json_out.h"

typedef struct anima_stream anima_stream;

typedef struct {
    uint32_t streams;
    uint32_t watches; /* avatars in all streams together */
    /* For each stream: */
    uint32_t avatars, patterns, pulls;
    size_t event_bytes;
    double heartbeat, reset_after, close_after; /* seconds */
    /* The budget of all streams for one second. A unit is about the cost of reading one number. */
    double work;
} anima_stream_limits;

#define ANIMA_DEFAULT_STREAM_LIMITS                                                                \
    ((anima_stream_limits){.streams = 10000,                                                       \
                           .watches = 250000,                                                      \
                           .avatars = 10000,                                                       \
                           .patterns = 64,                                                         \
                           .pulls = 64,                                                            \
                           .event_bytes = 16 << 20,                                                \
                           .heartbeat = 15,                                                        \
                           .reset_after = 30,                                                      \
                           .close_after = 120,                                                     \
                           .work = 150e6})

#define ANIMA_MIN_STREAM_RATE 0.01

/* The answer to a pull holds a message, or a refusal, or neither if the pull's connection has
 * closed. `binary` is false for a JSON message. The answer is valid only during the callback. */
typedef struct {
    const anima_out *message;
    bool binary;
    const anima_error *refusal;
} anima_pull_answer;

typedef struct {
    anima_frame_clock clock;
    anima_provider provider;
    anima_visibility *may_see;
    double tick_rate;
    uint64_t epoch;
    anima_stream_limits limits;
} anima_streams_config;

/* NULL when memory runs out. */
anima_streams *anima_streams_new(const anima_streams_config *config);

/* The config, with any later changes. */
const anima_streams_config *anima_streams_config_of(const anima_streams *streams);

/* Call before any stream is opened. Stream ids still come from the first epoch. */
void anima_streams_set_epoch(anima_streams *streams, uint64_t epoch);

/* Refuses the pulls that wait. NULL is allowed. */
void anima_streams_free(anima_streams *streams);

/* Call with each of the world's events as it happens, and its JSON object. A size of 0 means that
 * the JSON could not be written, which resets the streams that needed it. */
void anima_streams_on_event(anima_streams *streams, const anima_event_head *head, const char *json,
                            size_t size);

/* Whether events need be handed over at all. */
bool anima_streams_want_events(const anima_streams *streams);

bool anima_streams_need_steps(const anima_streams *streams);

/* Call after each step of the world, for as long as the streams need steps. */
void anima_streams_step(anima_streams *streams);

void anima_streams_set_limits(anima_streams *streams, const anima_stream_limits *limits);

/* Closes the streams that this owner opened, and refuses their pulls. */
void anima_streams_revoke(anima_streams *streams, const void *owner);

/* Ends the pulls that came over this connection. Their streams stay. */
void anima_streams_disconnect(anima_streams *streams, uint64_t connection);

typedef struct {
    uint32_t streams, watches, pulls;
    uint64_t messages, bytes;
    uint64_t encodings; /* poses encoded; renderers share each encoding */
    uint64_t resets;
} anima_stream_counts;

anima_stream_counts anima_streams_count(const anima_streams *streams);

typedef struct {
    const anima_stream_choice *choices; /* copied; NULL keeps the stream's choices */
    size_t choice_count;
    double rate; /* 0 keeps the stream's rate, which starts as the tick rate */
    /* May refuse each choice that is a plain name, given whether that avatar exists. Optional. */
    anima_status (*check_name)(void *context, const char *name, bool exists);
    void *context;
} anima_stream_settings;

/* The stream carries only avatars that `owner` may see. The owner must stay valid until it is
 * given to anima_streams_revoke. */
anima_status anima_stream_open(anima_streams *streams, const void *owner,
                               const anima_stream_settings *settings, bool binary, uint64_t *id,
                               anima_error *err);

/* Finds only a stream that this owner opened. The pointer is valid until the next step or close. */
anima_status anima_stream_find(const anima_streams *streams, uint64_t id, const void *owner,
                               anima_stream **stream, anima_error *err);

anima_status anima_stream_set(anima_stream *stream, const anima_stream_settings *settings,
                              anima_error *err);
void anima_stream_close(anima_stream *stream);

/* Holds back the reply to `stream.open` or `stream.set` while another node has yet to learn of the
 * stream. Returns where to put the deferred call, or NULL if the reply need not wait. The call is
 * finished with `open_result`, a JSON object that lacks its closing brace. */
struct anima_pending **anima_streams_hold_reply(anima_streams *streams, uint64_t stream,
                                                const char *open_result);

typedef struct {
    uint64_t after; /* the seq of the newest message that the renderer has applied */
    bool chain;     /* build on the previous message, though it is not acknowledged */
    bool has_id;    /* the request has an `id` for a binary message to repeat */
    uint32_t id;
    uint64_t connection;
    void (*answer)(void *call, const anima_pull_answer *answer); /* must not call the streams */
    void *call;
} anima_pull;

/* Unless this fails, the pull is answered exactly once, perhaps before it returns. */
anima_status anima_stream_pull(anima_stream *stream, const anima_pull *pull, anima_error *err);

/* The broadcast -------------------------------------------------------------------------------- */

/* The broadcast is a reader that never pulls, such as the publish socket. It is pushed each frame
 * and event of its avatars as JSON. Its callbacks must not call the streams or the service. */
typedef struct {
    void *context;
    bool (*has_listeners)(void *context);
    void (*on_frame)(void *context, const char *avatar, const char *json, size_t size);
    void (*on_event)(void *context, const char *avatar, const char *json, size_t size);
} anima_broadcast;

/* Sets the broadcast and the patterns of its avatars, in place of any before. Both are copied.
 * False when memory runs out, and then nothing is broadcast. */
bool anima_streams_set_broadcast(anima_streams *streams, const anima_broadcast *broadcast,
                                 const char *const *patterns, size_t count);

/* Makes the broadcast watch its avatars if it has listeners, and none otherwise. Returns how many
 * it watches. */
uint32_t anima_streams_update_broadcast(anima_streams *streams);

/* Pushes the newest tick's frames. Call it after the host's ticks. Frames that arrive later from
 * another node are pushed as they arrive. */
void anima_streams_broadcast_frames(anima_streams *streams);

#endif
