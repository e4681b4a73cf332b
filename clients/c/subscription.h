/* A subscription keeps a stream open on the daemon, through lost connections and restarts. It keeps
 * enough pulls (`stream.next` requests) in flight for the stream's full rate, and hands each
 * message to a consumer, which decodes it. */
#ifndef ANIMA_CLIENT_SUBSCRIPTION_H
#define ANIMA_CLIENT_SUBSCRIPTION_H

#include "clients/c/channel.h"
#include "protocol/json_out.h"

enum { ANIMA_MAX_PULLS = 60 }; /* the daemon lets 64 pulls wait on a stream */

typedef enum {
    ANIMA_MESSAGE_APPLIED,
    ANIMA_MESSAGE_STALE,   /* newer messages have been applied already */
    ANIMA_MESSAGE_EARLY,   /* it is a delta against a message that never came */
    ANIMA_MESSAGE_DAMAGED, /* or memory ran out; either way, only a new stream helps */
} anima_apply_result;

typedef struct {
    const char *format;
    void *context;
    /* Called when a stream has been opened. Unless it is the first, events may have been lost. */
    void (*begin)(void *context, double tick_rate, bool first);
    /* Decodes a message. *newest is the `seq` of the last message applied; raise it on applying
     * this one. */
    anima_apply_result (*read)(void *context, const anima_rpc_response *message, uint64_t *newest);
} anima_consumer;

typedef struct {
    anima_consumer consumer;
    anima_rpc_channel *channel;
    uint32_t connection;

    anima_out avatars; /* a JSON array */
    double rate;       /* 0 for the tick rate */
    bool choice_is_new;

    int64_t stream; /* 0 while none is open */
    double tick_rate;
    uint64_t newest, messages;
    bool has_gap; /* a message may have been lost, so pulls must not chain */

    /* The number of the one unanswered `stream.open`, `stream.set` or ping, or 0. Its reply also
     * measures the round trip. */
    uint32_t pending;
    double asked_at, ask_next_at, round_trip;

    uint32_t pulls[ANIMA_MAX_PULLS]; /* oldest first */
    size_t pull_count;
    double pull_next_at;

    anima_client_state state;
    anima_client_error error;
} anima_subscription;

/* `avatars` and `rate` are as for anima_client_watch. Close the subscription even if this fails. */
bool anima_subscription_open(anima_subscription *sub, const anima_endpoint *to,
                             anima_consumer consumer, const char *avatars, double rate,
                             anima_client_error *err);
void anima_subscription_close(anima_subscription *sub);

bool anima_subscription_choose(anima_subscription *sub, const char *avatars, double rate,
                               anima_client_error *err);

/* Hands the consumer what has arrived, and asks for more. Never blocks. */
void anima_subscription_pump(anima_subscription *sub);

/* Sleeps until there may be something to pump, or for this many seconds. */
void anima_subscription_wait(anima_subscription *sub, double seconds);

/* The longest time between two poses of a moving avatar, in seconds. */
double anima_subscription_step(const anima_subscription *sub);

/* Writes the event `stream.reset`. A consumer puts it at the start of every stream but the first,
 * as the daemon does after a renderer's long absence. */
void anima_write_reset_event(anima_out *out, int64_t tick, double tick_rate);

#endif
