/* The state machine behind a subscription: opens the stream, pulls from it and recovers it. */
#include "clients/c/subscription.h"

#include "clients/c/failure.h"
#include "clients/c/rpc.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Seconds. */
static const double CHECK_EVERY = 3; /* a still avatar sends nothing, so silence proves nothing */
/* When a request goes unanswered, the daemon is first reported as away, and then redialled. */
static const double UNRESPONSIVE_AFTER = 2;
static const double REDIAL_AFTER = 8;
static const double RETRY_AFTER = 0.5;
static const double PUMP_GAP = 0.05;  /* allowed between pumps without a loss of rate */
static const double CLOSE_WAIT = 0.1; /* the longest that closing waits for the daemon */

static const double JITTER_ALLOWANCE = 1.25;

static void write_avatars(anima_out *out, const char *avatars)
{
    char *copy = strdup(avatars), *rest = NULL;
    out->failed = !copy;
    anima_out_array(out, NULL);
    for (char *name = copy ? strtok_r(copy, " ", &rest) : NULL; name;
         name = strtok_r(NULL, " ", &rest))
        anima_out_text(out, NULL, name);
    anima_out_end_array(out);
    free(copy);
}

bool anima_subscription_choose(anima_subscription *sub, const char *avatars, double rate,
                               anima_client_error *err)
{
    if (!(rate >= 0 && isfinite(rate)))
        return anima_failure(err, "bad_value", "the rate must be 0 or more, not %g", rate);
    anima_out list = {0};
    write_avatars(&list, avatars);
    if (list.failed) {
        anima_out_free(&list);
        return anima_failure_no_memory(err);
    }
    anima_out_free(&sub->avatars);
    sub->avatars = list;
    sub->rate = rate;
    sub->choice_is_new = true;
    sub->ask_next_at = 0;
    return true;
}

bool anima_subscription_open(anima_subscription *sub, const anima_endpoint *to,
                             anima_consumer consumer, const char *avatars, double rate,
                             anima_client_error *err)
{
    *sub = (anima_subscription){.consumer = consumer};
    if (!anima_subscription_choose(sub, avatars, rate, err))
        return false;
    sub->channel = anima_rpc_channel_open(to, err);
    return sub->channel != NULL;
}

/* Sending requests ---------------------------------------------------------------------------- */

static bool has_other_nodes(const anima_subscription *sub)
{
    return anima_rpc_channel_endpoint(sub->channel)->address_count > 1;
}

/* Begins a request about the stream, and leaves its params open. */
static anima_out begin_request(const anima_subscription *sub, const char *method)
{
    anima_out out = {0};
    anima_rpc_begin_request(&out, method, anima_rpc_channel_endpoint(sub->channel)->token);
    anima_out_object(&out, "params");
    if (sub->stream)
        anima_out_integer(&out, "stream", sub->stream);
    return out;
}

/* Frees `out`. Returns the request's number, or 0. */
static uint32_t send_request(const anima_subscription *sub, anima_out *out)
{
    anima_out_end_object(out);
    anima_out_end_object(out);
    uint32_t request =
        out->failed ? 0 : anima_rpc_channel_send(sub->channel, out->bytes, out->size);
    anima_out_free(out);
    return request;
}

/* Sends `stream.open`, or `stream.set`. An empty `stream.set` checks that the stream exists. */
static uint32_t send_choice(const anima_subscription *sub)
{
    anima_out out = begin_request(sub, sub->stream ? "stream.set" : "stream.open");
    if (!sub->stream)
        anima_out_text(&out, "format", sub->consumer.format);
    if (!sub->stream || sub->choice_is_new) {
        anima_out_json(&out, "avatars", sub->avatars.bytes);
        anima_out_bool(&out, "wait", true);
        if (sub->stream || sub->rate > 0)
            anima_out_double(&out, "rate", sub->rate > 0 ? sub->rate : sub->tick_rate);
    }
    return send_request(sub, &out);
}

/* `stream.set` has the daemon match every avatar anew, so a healthy stream only pings. */
static void ask(anima_subscription *sub, double now)
{
    bool healthy = sub->stream && !sub->choice_is_new && sub->state == ANIMA_CLIENT_LIVE;
    sub->pending = healthy ? anima_rpc_ping(sub->channel) : send_choice(sub);
    if (!sub->pending)
        return;
    sub->choice_is_new = false;
    sub->asked_at = now;
    sub->ask_next_at = now + (has_other_nodes(sub) ? ANIMA_NODE_CHECK_EVERY : CHECK_EVERY);
}

static double poses_a_second(const anima_subscription *sub)
{
    return sub->rate > 0 ? fmin(sub->rate, sub->tick_rate) : sub->tick_rate;
}

static void pull(anima_subscription *sub)
{
    double cycle = JITTER_ALLOWANCE * sub->round_trip + PUMP_GAP;
    size_t wanted = (size_t)fmin(ceil(cycle * poses_a_second(sub)) + 1, ANIMA_MAX_PULLS);
    while (sub->pull_count < wanted) {
        anima_out out = begin_request(sub, "stream.next");
        anima_out_integer(&out, "after", (int64_t)sub->newest);
        if (!sub->has_gap)
            anima_out_bool(&out, "chain", true);
        uint32_t request = send_request(sub, &out);
        if (!request)
            return;
        sub->pulls[sub->pull_count++] = request;
    }
}

/* Forgets the stream, and asks the daemon to close it. Returns that request's number, or 0. */
static uint32_t abandon_stream(anima_subscription *sub)
{
    uint32_t request = 0;
    if (sub->stream && sub->connection) {
        anima_out out = begin_request(sub, "stream.close");
        request = send_request(sub, &out);
    }
    sub->stream = 0;
    sub->pending = 0;
    sub->pull_count = 0;
    return request;
}

/* Handling replies ---------------------------------------------------------------------------- */

static bool stream_is_lost(const anima_client_error *error)
{
    return strcmp(error->code, "unknown_stream") == 0;
}

static void reopen_now(anima_subscription *sub)
{
    sub->stream = 0;
    abandon_stream(sub);
    sub->state = ANIMA_CLIENT_CONNECTING;
    sub->ask_next_at = 0;
}

static void begin_stream(anima_subscription *sub, const cJSON *result)
{
    double stream = anima_rpc_number(result, "stream", 0);
    double tick_rate = anima_rpc_number(result, "tick_rate", 0);
    if (!(stream >= 1 && stream <= 0x1p53 && tick_rate > 0 && isfinite(tick_rate))) {
        anima_failure_set(&sub->error, "bad_reply", "stream.open gave no stream");
        sub->state = ANIMA_CLIENT_REFUSED;
        return;
    }
    sub->consumer.begin(sub->consumer.context, tick_rate, sub->tick_rate == 0);
    sub->stream = (int64_t)stream;
    sub->tick_rate = tick_rate;
    sub->newest = 0;
    sub->has_gap = false;
    sub->pull_next_at = 0;
}

static void handle_answer(anima_subscription *sub, const anima_rpc_response *reply)
{
    /* Quick to rise and slow to fall, since a spare pull costs nothing. */
    double round_trip = reply->arrival - sub->asked_at;
    sub->round_trip = fmax(round_trip, (sub->round_trip + round_trip) / 2);
    sub->pending = 0;

    cJSON *result = anima_rpc_read_result(reply->bytes, reply->size, &sub->error);
    if (result && !sub->stream) {
        begin_stream(sub, result);
    } else if (result) {
        sub->state = sub->newest > 0 ? ANIMA_CLIENT_LIVE : sub->state;
    } else if (sub->stream && stream_is_lost(&sub->error)) {
        reopen_now(sub);
    } else {
        sub->state = ANIMA_CLIENT_REFUSED;
        sub->choice_is_new = true;
        sub->ask_next_at = fmin(sub->ask_next_at, reply->arrival + RETRY_AFTER);
    }
    cJSON_Delete(result);
}

/* The consumer could not use the reply to a pull: it is an error, or damaged. */
static void handle_failure(anima_subscription *sub, const anima_rpc_response *reply)
{
    anima_client_error *error = &sub->error;
    cJSON *result = anima_rpc_read_result(reply->bytes, reply->size, error);
    if (result || strcmp(error->code, "bad_reply") == 0)
        anima_failure_set(error, "bad_reply", "a message of the stream could not be read");
    cJSON_Delete(result);
    if (stream_is_lost(error)) {
        reopen_now(sub);
        return;
    }
    sub->state = ANIMA_CLIENT_REFUSED;
    sub->has_gap = true;
    sub->pull_next_at = reply->arrival + RETRY_AFTER;
    if (strcmp(error->code, "limit") != 0) {
        abandon_stream(sub);
        sub->ask_next_at = reply->arrival + RETRY_AFTER;
    }
}

/* Pulls are answered in order, so any older than this one will never be. */
static bool retire_pull(anima_subscription *sub, uint32_t request)
{
    for (size_t i = 0; i < sub->pull_count; i++) {
        if (sub->pulls[i] == request) {
            sub->pull_count -= i + 1;
            memmove(sub->pulls, sub->pulls + i + 1, sub->pull_count * sizeof *sub->pulls);
            return true;
        }
    }
    return false;
}

static void handle_message(anima_subscription *sub, const anima_rpc_response *reply)
{
    switch (sub->consumer.read(sub->consumer.context, reply, &sub->newest)) {
    case ANIMA_MESSAGE_APPLIED:
        sub->messages++;
        sub->has_gap = false;
        if (sub->state != ANIMA_CLIENT_REFUSED || !sub->choice_is_new)
            sub->state = ANIMA_CLIENT_LIVE;
        break;
    case ANIMA_MESSAGE_EARLY:
        sub->has_gap = true;
        break;
    case ANIMA_MESSAGE_DAMAGED:
        handle_failure(sub, reply);
        break;
    case ANIMA_MESSAGE_STALE:
        break;
    }
}

/* A new connection loses the requests in flight. Only a daemon's restart ends the stream. */
static void change_connection(anima_subscription *sub, uint32_t connection)
{
    sub->connection = connection;
    sub->choice_is_new |= sub->pending != 0;
    sub->pending = 0;
    sub->ask_next_at = 0;
    sub->pull_count = 0;
    sub->has_gap = true;
    sub->state = ANIMA_CLIENT_CONNECTING;
}

void anima_subscription_pump(anima_subscription *sub)
{
    uint32_t connection = anima_rpc_channel_connection(sub->channel);
    for (anima_rpc_response reply; anima_rpc_channel_take(sub->channel, &reply);) {
        if (sub->pending && reply.request == sub->pending)
            handle_answer(sub, &reply);
        else if (retire_pull(sub, reply.request))
            handle_message(sub, &reply);
    }
    if (connection != sub->connection)
        change_connection(sub, connection);
    if (!connection)
        return;

    double now = anima_monotonic_seconds();
    if (!sub->pending && now >= sub->ask_next_at)
        ask(sub, now);
    if (sub->stream && now >= sub->pull_next_at)
        pull(sub);
    if (sub->pending && now - sub->asked_at > UNRESPONSIVE_AFTER)
        sub->state = ANIMA_CLIENT_CONNECTING;
    if (sub->pending &&
        now - sub->asked_at > (has_other_nodes(sub) ? ANIMA_NODE_SILENCE : REDIAL_AFTER))
        anima_rpc_channel_hang_up(sub->channel);
}

void anima_subscription_wait(anima_subscription *sub, double seconds)
{
    anima_rpc_channel_wait(sub->channel, sub->connection, anima_monotonic_seconds() + seconds);
}

double anima_subscription_step(const anima_subscription *sub)
{
    if (sub->tick_rate == 0)
        return 0;
    return ceil(sub->tick_rate / poses_a_second(sub) - 1e-9) / sub->tick_rate;
}

void anima_subscription_close(anima_subscription *sub)
{
    /* NNG drops what it has not yet sent, and the daemon would keep the stream for minutes. */
    uint32_t close_request = abandon_stream(sub);
    double deadline = anima_monotonic_seconds() + CLOSE_WAIT;
    while (close_request && anima_monotonic_seconds() < deadline &&
           anima_rpc_channel_connection(sub->channel) == sub->connection) {
        anima_rpc_channel_wait(sub->channel, sub->connection, deadline);
        for (anima_rpc_response reply; anima_rpc_channel_take(sub->channel, &reply);)
            close_request = reply.request == close_request ? 0 : close_request;
    }
    anima_rpc_channel_close(sub->channel);
    anima_out_free(&sub->avatars);
}

void anima_write_reset_event(anima_out *out, int64_t tick, double tick_rate)
{
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", "stream.reset");
    anima_out_integer(out, "tick", tick);
    anima_out_double(out, "time", (double)tick / tick_rate);
    anima_out_end_object(out);
}
