/* Keeps a stream's waiting pulls, and decides when each is answered. */
#include "daemon/streams/sender/internal.h"

#include <inttypes.h>
#include <stdlib.h>

/* How long a stream goes without a pull before it counts as abandoned, and sources stop fetching
 * poses for it. */
#define IDLE_SECONDS 2.0

/* A stream's unread events are measured on one tick in this many. */
enum { TICKS_BETWEEN_MEASURES = 16 };

static double seconds_since(const anima_sender *sender, anima_tick tick)
{
    return (double)(sender->world.tick - tick) / sender->world.tick_rate;
}

static void change_credit(anima_delivery *delivery, int64_t change)
{
    delivery->credit = (uint32_t)(delivery->credit + change);
    anima_count_up(&delivery->sender->counts.pulls, change);
}

static void end_pull(anima_delivery *delivery, anima_pull *pull, anima_pull_answer answer)
{
    if (pull == STAILQ_FIRST(&delivery->pulls))
        anima_message_abandon(delivery);
    STAILQ_REMOVE(&delivery->pulls, pull, anima_pull, link);
    change_credit(delivery, -(int64_t)pull->credit);
    answer.last = true;
    pull->answer(pull, &answer);
}

static void refuse_oldest(anima_delivery *delivery, const anima_error *refusal)
{
    end_pull(delivery, STAILQ_FIRST(&delivery->pulls), (anima_pull_answer){.refusal = refusal});
}

void anima_pulls_refuse(anima_delivery *delivery, const anima_error *refusal)
{
    while (!STAILQ_EMPTY(&delivery->pulls))
        refuse_oldest(delivery, refusal);
}

int anima_compare_connections(const void *a, const void *b)
{
    uint64_t one = *(const uint64_t *)a, other = *(const uint64_t *)b;
    return (one > other) - (one < other);
}

void anima_pulls_abandon(anima_delivery *delivery, const anima_connection_numbers *closed)
{
    for (anima_pull *pull = STAILQ_FIRST(&delivery->pulls), *next; pull; pull = next) {
        next = STAILQ_NEXT(pull, link);
        if (bsearch(&pull->connection, closed->items, closed->count, sizeof *closed->items,
                    anima_compare_connections))
            end_pull(delivery, pull, (anima_pull_answer){0});
    }
}

/* Asks the world for the newest poses of all the stream's avatars, and waits for them. */
static void ask_for_poses(anima_delivery *delivery)
{
    const anima_sender_state *world = &delivery->sender->world;
    delivery->probed = false;
    delivery->idle = false;
    delivery->patience =
        delivery->last_seen + 2 + (anima_tick)ceil(ANIMA_PATIENCE_SECONDS * world->tick_rate);
    if (!anima_sender_report_on(delivery, ANIMA_REPORT_WANTS))
        delivery->probed = true;
}

/* Answering ------------------------------------------------------------------------------------ */

static bool needs_heartbeat(const anima_sender *sender, const anima_pull *pull)
{
    return seconds_since(sender, pull->since) >= sender->world.limits.heartbeat;
}

/* Whether the time for the oldest pull has come. */
static bool is_ready(const anima_delivery *delivery)
{
    const anima_sender *sender = delivery->sender;
    const anima_pull *pull = STAILQ_FIRST(&delivery->pulls);
    anima_tick now = sender->world.tick;
    if (!pull || delivery->stopped)
        return false;
    if (delivery->writer)
        return true;
    return (delivery->due <= now || needs_heartbeat(sender, pull)) && delivery->rested <= now &&
           delivery->patience <= now && pull->not_before <= now &&
           !(delivery->origins & sender->world.awaited);
}

void anima_pulls_queue(anima_delivery *delivery, bool first)
{
    if (!delivery->turn.waits && is_ready(delivery))
        anima_turn_wait(&delivery->turn, first);
}

static void send_message(anima_delivery *delivery, anima_pull *pull)
{
    anima_sender *sender = delivery->sender;
    if (sender->message.failed) {
        anima_error err;
        (void)anima_no_memory(&err);
        refuse_oldest(delivery, &err);
        return;
    }
    anima_count_up(&sender->counts.messages, 1);
    anima_count_up(&sender->counts.bytes, (int64_t)sender->message.size);
    const anima_pull_answer answer = {.message = &sender->message};
    if (pull->credit == 1) {
        end_pull(delivery, pull, answer);
        return;
    }
    pull->credit--;
    pull->chain = true;
    change_credit(delivery, -1);
    pull->answer(pull, &answer);
}

void anima_pulls_serve(anima_delivery *delivery)
{
    anima_sender *sender = delivery->sender;
    anima_pull *pull = STAILQ_FIRST(&delivery->pulls);
    anima_tick now = sender->world.tick;
    if (!is_ready(delivery))
        return;
    if (!delivery->writer && pull->is_grant && pull->is_congested && pull->is_congested(pull)) {
        delivery->asked = false;
        return;
    }
    /* The world goes on ticking, so a stream that has just asked takes whatever has come. */
    delivery->asked =
        !delivery->asked && !delivery->writer && anima_message_lacks_poses(delivery, pull);
    if (delivery->asked) {
        ask_for_poses(delivery);
        return;
    }
    switch (anima_message_write(delivery, pull, needs_heartbeat(sender, pull))) {
    case ANIMA_MESSAGE_UNFINISHED:
        anima_turn_wait(&delivery->turn, false);
        break;
    case ANIMA_MESSAGE_EMPTY:
        if (delivery->behind) { /* it is served as soon as the pose arrives */
            delivery->due = now;
            delivery->rested = now;
        }
        break;
    case ANIMA_MESSAGE_WRITTEN:
        if (pull->credit > 1)
            pull->since = now;
        send_message(delivery, pull);
    }
}

/* Taking pulls --------------------------------------------------------------------------------- */

static anima_status check_not_overfull(const anima_delivery *delivery, anima_error *err)
{
    const anima_stream_limits *limits = &delivery->sender->world.limits;
    if (!delivery->overfull)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT,
                      "more avatars match than there is room for (%u in a stream, %u in all); "
                      "choose fewer with stream.set",
                      limits->avatars, limits->watches);
}

static anima_status check_credit(const anima_sender *sender, uint32_t credit, anima_error *err)
{
    if (credit <= sender->world.limits.pulls)
        return ANIMA_OK;
    return anima_fail(
        err, ANIMA_LIMIT,
        "at most %u pulls may wait on one stream, counting credit (limits.stream_pulls)",
        sender->world.limits.pulls);
}

static anima_status check_pull(const anima_delivery *delivery, const anima_pull *pull,
                               anima_error *err)
{
    if (pull->after > delivery->seq)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "after: %" PRIu64 " is beyond the stream's newest message, %" PRIu64,
                          pull->after, delivery->seq);
    ANIMA_TRY(check_not_overfull(delivery, err));
    return check_credit(delivery->sender, pull->credit, err);
}

static void acknowledge(anima_delivery *delivery, const anima_pull *pull)
{
    if (pull->after < delivery->acknowledged && !pull->chain) {
        anima_message_abandon(delivery);
        delivery->oldest_base = delivery->seq + 1;
        delivery->due = delivery->sender->world.tick;
    }
    if (pull->after <= delivery->acknowledged)
        return;
    delivery->acknowledged = pull->after;
    anima_backlog_acknowledge(&delivery->events, pull->after);
    anima_backlog_acknowledge(&delivery->gone, pull->after);
}

static void note_renderer(anima_delivery *delivery)
{
    anima_tick now = delivery->sender->world.tick;
    delivery->last_seen = now > delivery->last_seen ? now : delivery->last_seen;
    if (delivery->idle || delivery->probed)
        ask_for_poses(delivery);
}

/* A renderer that has reconnected leaves credit behind, which would swallow its next messages. */
static void end_former_grants(anima_delivery *delivery, uint64_t connection)
{
    static const anima_error moved = {ANIMA_LIMIT, "another connection has pulled this stream"};
    for (anima_pull *pull = STAILQ_FIRST(&delivery->pulls), *next; pull; pull = next) {
        next = STAILQ_NEXT(pull, link);
        if (pull->is_grant && pull->connection != connection)
            end_pull(delivery, pull, (anima_pull_answer){.refusal = &moved});
    }
}

void anima_pulls_take(anima_delivery *delivery, anima_pull *pull)
{
    anima_error err;
    if (check_pull(delivery, pull, &err) != ANIMA_OK) {
        pull->answer(pull, &(anima_pull_answer){.refusal = &err, .last = true});
        return;
    }
    if (!pull->chain)
        end_former_grants(delivery, pull->connection);
    note_renderer(delivery);
    acknowledge(delivery, pull);
    pull->is_grant = pull->credit > 1;
    pull->since = delivery->last_seen;
    pull->not_before = delivery->restart;
    STAILQ_INSERT_TAIL(&delivery->pulls, pull, link);
    change_credit(delivery, pull->credit);
    while (check_credit(delivery->sender, delivery->credit, &err) != ANIMA_OK)
        refuse_oldest(delivery, &err);
    anima_pulls_queue(delivery, false);
}

void anima_pulls_check_renderer(anima_delivery *delivery)
{
    const anima_sender *sender = delivery->sender;
    anima_tick now = sender->world.tick, restart = delivery->restart;
    anima_error err;
    if (check_not_overfull(delivery, &err) != ANIMA_OK)
        anima_pulls_refuse(delivery, &err);
    if (restart > delivery->restarted && restart <= now)
        delivery->due = delivery->restarted = restart;
    if ((delivery->config.stream + (uint64_t)now) % TICKS_BETWEEN_MEASURES == 0)
        anima_events_limit(delivery);
    if (delivery->credit > 0) {
        note_renderer(delivery);
        return;
    }
    delivery->asked = false;
    double away = seconds_since(sender, delivery->last_seen);
    if (away > IDLE_SECONDS && !delivery->idle)
        delivery->idle = anima_sender_report_on(delivery, ANIMA_REPORT_IDLE);
    if (away > sender->world.limits.reset_after && !delivery->reset)
        anima_delivery_reset(delivery);
    if (away > sender->world.limits.close_after && !delivery->expired)
        delivery->expired = anima_sender_report_on(delivery, ANIMA_REPORT_EXPIRED);
}
