/* Passes updates and reports between the world's thread and the sender's, and runs the turns. */
#include "daemon/streams/sender/internal.h"

#include <stdlib.h>

anima_sender *anima_sender_new(const anima_sender_host *host)
{
    anima_sender *sender = calloc(1, sizeof *sender);
    if (!sender || uv_mutex_init(&sender->lock) != 0) {
        free(sender);
        return NULL;
    }
    sender->host = *host;
    STAILQ_INIT(&sender->outbox);
    STAILQ_INIT(&sender->shared.updates);
    TAILQ_INIT(&sender->deliveries);
    anima_turns_init(&sender->turns);
    return sender;
}

void anima_sender_free(anima_sender *sender)
{
    if (!sender)
        return;
    uv_mutex_destroy(&sender->lock);
    free(sender->shared.reports.items);
    free(sender->closed.items);
    anima_names_free(&sender->by_name);
    anima_turns_free(&sender->turns);
    free(sender->sampling.row.items);
    anima_message_writer_free(sender->spare_writer);
    anima_out_free(&sender->message);
    free(sender);
}

/* On the world's thread ------------------------------------------------------------------------ */

void anima_sender_post(anima_sender *sender, anima_update *update)
{
    STAILQ_INSERT_TAIL(&sender->outbox, update, link);
}

void anima_sender_post_now(anima_sender *sender, anima_update *update)
{
    uv_mutex_lock(&sender->lock);
    STAILQ_INSERT_TAIL(&sender->shared.updates, update, link);
    uv_mutex_unlock(&sender->lock);
    sender->has_mail = true;
}

void anima_sender_flush(anima_sender *sender, const anima_sender_state *state)
{
    uv_mutex_lock(&sender->lock);
    STAILQ_CONCAT(&sender->shared.updates, &sender->outbox);
    sender->shared.state = *state;
    uv_mutex_unlock(&sender->lock);
    sender->has_mail = true;
    if (sender->host.wake_sender)
        sender->host.wake_sender(sender->host.context);
}

typedef struct {
    anima_update update;
    anima_sender *sender;
    uint64_t connection;
} disconnection;

static void apply_disconnection(anima_update *update)
{
    disconnection *closed = (disconnection *)update;
    (void)ANIMA_APPEND(&closed->sender->closed, closed->connection);
    free(closed);
}

/* With no memory for this, the pulls end with their next messages. */
void anima_sender_disconnect(anima_sender *sender, uint64_t connection)
{
    disconnection *closed = malloc(sizeof *closed);
    if (!closed)
        return;
    *closed = (disconnection){{apply_disconnection}, sender, connection};
    anima_sender_post(sender, &closed->update);
}

void anima_sender_take_reports(anima_sender *sender, anima_sender_reports *reports)
{
    uv_mutex_lock(&sender->lock);
    anima_sender_reports empty = *reports;
    *reports = sender->shared.reports;
    sender->shared.reports = empty;
    uv_mutex_unlock(&sender->lock);
}

void anima_sender_count(const anima_sender *sender, anima_stream_counts *counts)
{
    counts->pulls += (uint32_t)sender->counts.pulls;
    counts->direct_pulls += sender->counts.direct_pulls;
    counts->messages += sender->counts.messages;
    counts->bytes += sender->counts.bytes;
    counts->encodings += sender->counts.encodings;
    counts->resets += sender->counts.resets;
}

/* On the sender's thread ----------------------------------------------------------------------- */

bool anima_sender_report_on(const anima_delivery *delivery, int kind)
{
    anima_sender *sender = delivery->sender;
    uv_mutex_lock(&sender->lock);
    bool is_first = sender->shared.reports.count == 0;
    bool added =
        ANIMA_APPEND(&sender->shared.reports, (anima_sender_report){delivery->config.stream, kind});
    uv_mutex_unlock(&sender->lock);
    if (is_first && sender->host.wake_world)
        sender->host.wake_world(sender->host.context);
    return added;
}

/* Visits every stream once, however many connections have closed. */
static void visit_deliveries(anima_sender *sender, bool is_new_tick)
{
    anima_connection_numbers *closed = &sender->closed;
    bool lost_events = atomic_exchange(&sender->lost_events, false);
    if (closed->count > 1)
        qsort(closed->items, closed->count, sizeof *closed->items, anima_compare_connections);
    anima_delivery *delivery;
    TAILQ_FOREACH(delivery, &sender->deliveries, among_all)
    {
        if (lost_events ||
            (delivery->lost_events && atomic_exchange(&delivery->lost_events, false)))
            anima_delivery_reset(delivery);
        if (closed->count > 0)
            anima_pulls_abandon(delivery, closed);
        if (is_new_tick)
            anima_pulls_check_renderer(delivery);
        anima_pulls_queue(delivery, false);
    }
    closed->count = 0;
    sender->has_news = false;
}

static void take_mail(anima_sender *sender)
{
    if (!sender->has_mail)
        return;
    sender->has_mail = false;
    const anima_sender_state before = sender->world;
    anima_updates updates = STAILQ_HEAD_INITIALIZER(updates);
    uv_mutex_lock(&sender->lock);
    STAILQ_CONCAT(&updates, &sender->shared.updates);
    sender->world = sender->shared.state;
    uv_mutex_unlock(&sender->lock);
    for (anima_update *update = STAILQ_FIRST(&updates), *next; update; update = next) {
        next = STAILQ_NEXT(update, link);
        update->apply(update);
    }

    /* Work beyond one tick's share is paid back by the ticks that follow. */
    bool is_new_tick = sender->world.tick != before.tick;
    if (is_new_tick)
        sender->sampling.work = fmax(0, sender->sampling.work - anima_work_for_tick(sender));
    if (is_new_tick || sender->has_news || sender->world.awaited != before.awaited)
        visit_deliveries(sender, is_new_tick);
}

bool anima_sender_is_busy(const anima_sender *sender)
{
    return anima_turns_have_waiting(&sender->turns) &&
           sender->sampling.work < anima_work_for_tick(sender);
}

bool anima_sender_run(anima_sender *sender)
{
    take_mail(sender);
    if (!anima_sender_is_busy(sender))
        return false;
    anima_turn *turn = anima_turns_next(&sender->turns);
    anima_delivery *delivery = ANIMA_CONTAINER(turn, anima_delivery, turn);
    TAILQ_REMOVE(&sender->deliveries, delivery, among_all);
    TAILQ_INSERT_TAIL(&sender->deliveries, delivery, among_all);
    anima_pulls_serve(delivery);
    atomic_store_explicit(&sender->counts.encodings, sender->sampling.encodings,
                          memory_order_relaxed);
    return anima_sender_is_busy(sender);
}

void anima_pull_set_id(anima_pull *pull, const cJSON *id)
{
    pull->has_id = cJSON_IsNumber(id) && id->valuedouble >= 0 && id->valuedouble <= UINT32_MAX &&
                   id->valuedouble == floor(id->valuedouble);
    pull->id = pull->has_id ? (uint32_t)id->valuedouble : 0;
}

bool anima_sender_pull(anima_sender *sender, anima_pull *pull)
{
    take_mail(sender);
    anima_delivery *delivery = anima_delivery_find(sender, pull->stream);
    if (delivery && !delivery->stopped && delivery->config.token == pull->token) {
        anima_count_up(&sender->counts.direct_pulls, !pull->checked);
        anima_pulls_take(delivery, pull);
        return true;
    }
    if (!pull->checked)
        return false;
    anima_error closed;
    anima_error_closed_stream(&closed, pull->stream);
    pull->answer(pull, &(anima_pull_answer){.refusal = &closed, .last = true});
    return true;
}
