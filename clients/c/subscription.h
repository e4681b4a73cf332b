/* Keeps a stream open on the daemon, whatever happens to the connection or the daemon, and enough
 * pulls in flight for its full rate. What the messages mean is the consumer's business. */
#ifndef ANIMA_CLIENT_SUBSCRIPTION_H
#define ANIMA_CLIENT_SUBSCRIPTION_H

#include "clients/c/channel.h"
#include "protocol/json_out.h"

enum { ANIMA_MAX_PULLS = 60 }; /* the daemon lets 64 wait */

typedef enum {
    ANIMA_MESSAGE_APPLIED,
    ANIMA_MESSAGE_STALE,   /* all that it holds has arrived since */
    ANIMA_MESSAGE_EARLY,   /* it builds on a message that never came */
    ANIMA_MESSAGE_DAMAGED, /* or memory ran out; either way, only a new stream helps */
} anima_apply_result;

typedef struct {
    const char *format;
    void *context;
    /* A new stream begins. If it is not the first, events may have been lost. */
    void (*begin)(void *context, double tick_rate, bool first);
    /* `newest` is the seq of the last message applied; raise it on applying this one. */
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

    /* One stream.open or stream.set at a time. Its reply also times the round trip. */
    uint32_t pending;
    double asked_at, ask_next_at, round_trip;

    uint32_t pulls[ANIMA_MAX_PULLS]; /* oldest first */
    size_t pull_count;
    double pull_next_at;

    anima_client_state state;
    anima_client_error error;
} anima_subscription;

/* Close it whatever the outcome. `avatars` and `rate` are as for anima_client_watch. */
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

/* The event that a consumer puts first in any stream but the first, as the daemon does after a long
 * absence. */
void anima_write_reset_event(anima_out *out, int64_t tick, double tick_rate);

#endif
