/* A stream carries some avatars' poses and events to one renderer (see docs/streams.md). This is
 * the half on the world's thread. It keeps what each stream watches, takes snapshots from the
 * provider in source.h, and posts them to the senders (sender/sender.h), which answer the pulls. */
#ifndef ANIMA_DAEMON_STREAMS_STREAMS_H
#define ANIMA_DAEMON_STREAMS_STREAMS_H

#include "daemon/shares/account.h"
#include "daemon/streams/base/limits.h"
#include "daemon/streams/sender/sender.h"
#include "daemon/streams/source.h"

typedef struct anima_stream anima_stream;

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

/* Closes the streams of this grant, and refuses their pulls. */
void anima_streams_revoke(anima_streams *streams, const void *grant);

/* Ends the pulls that came over this connection. The streams that it opened stay, but until their
 * next pulls they count as abandoned, and give way to new streams. */
void anima_streams_disconnect(anima_streams *streams, uint64_t connection);

anima_stream_counts anima_streams_count(const anima_streams *streams);

/* Senders -------------------------------------------------------------------------------------- */

/* The streams start with one sender, which they run themselves. This closes every stream and uses
 * these senders instead, or with a count of 0 that one again. The array must stay until then. */
void anima_streams_set_senders(anima_streams *streams, anima_sender *const *senders,
                               unsigned count);

/* Which of `count` senders has a stream. Any thread may ask. */
static inline unsigned anima_sender_of_stream(uint64_t stream, unsigned count)
{
    return (unsigned)(stream % count);
}

/* Acts on what the senders have reported. */
void anima_streams_take_reports(anima_streams *streams);

/* Gives a checked pull to the streams' own sender, which answers it. Fails if they use others. */
anima_status anima_streams_pull(anima_streams *streams, anima_pull *pull, anima_error *err);

/* One stream ----------------------------------------------------------------------------------- */

typedef struct {
    /* The stream carries only avatars that this may see, and is found only with it. It must stay
     * valid until it is given to anima_streams_revoke. */
    const void *grant;
    uint64_t token; /* as in anima_pull */
    anima_account *account;
    uint64_t connection;
    unsigned sender; /* the one on that connection's thread */
} anima_stream_owner;

typedef struct {
    const anima_stream_choice *choices; /* copied; NULL keeps the stream's choices */
    size_t choice_count;
    double rate; /* 0 keeps the stream's rate, which starts as the tick rate */
    /* May refuse each choice that is a plain name, given whether that avatar exists. Optional. */
    anima_status (*check_name)(void *context, const char *name, bool exists);
    void *context;
} anima_stream_settings;

anima_status anima_stream_open(anima_streams *streams, const anima_stream_owner *owner,
                               const anima_stream_settings *settings, bool binary, uint64_t *id,
                               anima_error *err);

/* The pointer is valid until the next call that may close a stream. */
anima_status anima_stream_find(const anima_streams *streams, uint64_t id, const void *grant,
                               anima_stream **stream, anima_error *err);

anima_status anima_stream_set(anima_stream *stream, const anima_stream_settings *settings,
                              anima_error *err);
void anima_stream_close(anima_stream *stream);

/* Holds back the reply to `stream.open` or `stream.set` while another node has yet to learn of the
 * stream. Returns where to put the deferred call, or NULL if the reply need not wait. The call is
 * finished with `open_result`, a JSON object that lacks its closing brace. */
struct anima_pending **anima_streams_hold_reply(anima_streams *streams, uint64_t stream,
                                                const char *open_result);

/* The broadcast -------------------------------------------------------------------------------- */

/* The broadcast is a reader that never pulls, such as the publish socket. It is pushed a snapshot
 * of each of its avatars for each tick, and their events as JSON. Its callbacks must not call the
 * streams or the service. */
typedef struct {
    void *context;
    bool (*has_listeners)(void *context);
    void (*on_frame)(void *context, anima_snapshot *snapshot);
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
