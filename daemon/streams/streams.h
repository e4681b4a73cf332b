/* Streams, as docs/streams.md has them: what each renderer watches, what it is known to hold, and
 * the pulls that wait for more. Time is the world's ticks. Call everything from one thread. */
#ifndef ANIMA_DAEMON_STREAMS_STREAMS_H
#define ANIMA_DAEMON_STREAMS_STREAMS_H

#include "core/anima.h"
#include "daemon/cluster/membership/map.h"
#include "daemon/service/auth/grant.h"
#include "protocol/json_out.h"

typedef struct anima_streams anima_streams;
typedef struct anima_stream anima_stream;

typedef struct {
    uint32_t streams;
    uint32_t watches; /* avatars in all streams together */
    /* For each stream: */
    uint32_t avatars, patterns, pulls;
    size_t event_bytes;
    double heartbeat, reset_after, close_after; /* seconds */
    /* For all streams in one second, in units of about one number looked at. */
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

/* One of: a message, in which case `binary` says whether it is not a JSON object; a refusal; or
 * neither, when the pull's connection has closed. It lasts only for the call that delivers it. */
typedef struct {
    const anima_out *message;
    bool binary;
    const anima_error *refusal;
} anima_pull_answer;

typedef struct {
    anima_world *world;
    uint64_t epoch;
    const anima_map *map; /* NULL outside a cluster */
    anima_stream_limits limits;
    void *context;
    void (*write_frame)(void *context, const anima_avatar *avatar, anima_out *out);
    anima_status (*find_avatar)(void *context, const anima_grant *grant, const char *name,
                                anima_avatar **avatar, anima_error *err);
} anima_streams_config;

/* NULL when memory runs out. */
anima_streams *anima_streams_new(const anima_streams_config *config);

/* Call before any stream is opened. Ids stay those that the first epoch picked. */
void anima_streams_join(anima_streams *streams, const anima_map *map, uint64_t epoch);

/* Refuses the pulls that wait. NULL is allowed. */
void anima_streams_free(anima_streams *streams);

/* Hand over each of the world's events as it happens, with its JSON object; or with a size of 0 if
 * that could not be written, which resets the streams that needed it. */
void anima_streams_on_event(anima_streams *streams, const anima_event *event, const char *json,
                            size_t size);

/* Whether events need be handed over at all. */
bool anima_streams_want_events(const anima_streams *streams);

bool anima_streams_need_steps(const anima_streams *streams);

/* Call after each step of the world, for as long as they need that. */
void anima_streams_step(anima_streams *streams);

void anima_streams_set_limits(anima_streams *streams, const anima_stream_limits *limits);

/* Closes the streams that this grant opened, and refuses their pulls. */
void anima_streams_revoke(anima_streams *streams, const anima_grant *owner);

/* Ends the pulls that came over this connection. Their streams stay. */
void anima_streams_disconnect(anima_streams *streams, uint64_t connection);

typedef struct {
    uint32_t streams, watches, pulls;
    uint64_t messages, bytes;
    uint64_t encodings; /* poses written, each for however many renderers */
    uint64_t resets;
} anima_stream_counts;

anima_stream_counts anima_streams_count(const anima_streams *streams);

typedef struct {
    const char *avatar; /* a name or a pattern */
    double rate;        /* 0: the stream's */
} anima_stream_choice;

typedef struct {
    const anima_stream_choice *choices; /* copied; NULL leaves them as they are */
    size_t choice_count;
    double rate; /* 0 leaves it as it is, which at first is the tick rate */
    bool wait;   /* allow names that no avatar has yet */
} anima_stream_settings;

/* It carries only what `owner` sees. That must last until anima_streams_revoke. */
anima_status anima_stream_open(anima_streams *streams, const anima_grant *owner,
                               const anima_stream_settings *settings, bool binary, uint64_t *id,
                               anima_error *err);

/* Finds only the owner's own. The pointer lasts until the next step or close. */
anima_status anima_stream_find(const anima_streams *streams, uint64_t id, const anima_grant *owner,
                               anima_stream **stream, anima_error *err);

anima_status anima_stream_set(anima_stream *stream, const anima_stream_settings *settings,
                              anima_error *err);
void anima_stream_close(anima_stream *stream);

typedef struct {
    uint64_t after;
    bool chain;
    bool has_id; /* for a binary message to repeat */
    uint32_t id;
    uint64_t connection;
    void (*answer)(void *call, const anima_pull_answer *answer); /* must not call the streams */
    void *call;
} anima_pull;

/* Unless this fails, the pull is answered exactly once, perhaps before it returns. */
anima_status anima_stream_pull(anima_stream *stream, const anima_pull *pull, anima_error *err);

#endif
