/* A delivery's life, from the world's thread that opens it to the sender's that frees it. */
#include "daemon/streams/sender/internal.h"

#include <inttypes.h>
#include <stdlib.h>

void anima_error_closed_stream(anima_error *err, uint64_t stream)
{
    anima_error_set(err, ANIMA_UNKNOWN_STREAM, "stream %" PRIu64 " was closed", stream);
}

/* On the sender's thread ----------------------------------------------------------------------- */

/* A table of names needs text, so each four bits of the id become a letter. */
static void write_name(uint64_t stream, char name[ANIMA_DELIVERY_NAME_BYTES])
{
    for (; stream > 0; stream >>= 4)
        *name++ = (char)('a' + (stream & 15));
    *name = '\0';
}

anima_delivery *anima_delivery_find(const anima_sender *sender, uint64_t stream)
{
    char name[ANIMA_DELIVERY_NAME_BYTES];
    write_name(stream, name);
    return anima_names_find_exact(&sender->by_name, name);
}

/* With no memory to list it, the stream seems to have closed, and soon expires. */
static void apply_opening(anima_update *update)
{
    anima_delivery *delivery = ANIMA_CONTAINER(update, anima_delivery, opened);
    anima_sender *sender = delivery->sender;
    write_name(delivery->config.stream, delivery->name);
    (void)anima_names_put(&sender->by_name, delivery->name, delivery);
    TAILQ_INSERT_TAIL(&sender->deliveries, delivery, among_all);
    anima_turns_join(&sender->turns, &delivery->turn, delivery->config.token,
                     delivery->config.connection);
}

static void clear_backlogs(anima_delivery *delivery)
{
    anima_backlog_clear(&delivery->events);
    anima_backlog_clear(&delivery->unsorted);
    anima_backlog_clear(&delivery->gone);
}

void anima_delivery_reset(anima_delivery *delivery)
{
    clear_backlogs(delivery);
    anima_count_up(&delivery->sender->counts.resets, !delivery->reset);
    delivery->reset = true;
}

static void apply_ending(anima_update *update)
{
    anima_delivery *delivery = ANIMA_CONTAINER(update, anima_delivery, ended);
    anima_sender *sender = delivery->sender;
    anima_error refusal = {ANIMA_UNAUTHORIZED, "the token has been revoked"};
    if (!delivery->revoked)
        anima_error_closed_stream(&refusal, delivery->config.stream);
    anima_pulls_refuse(delivery, &refusal);
    clear_backlogs(delivery);
    anima_turns_leave(&sender->turns, &delivery->turn);
    TAILQ_REMOVE(&sender->deliveries, delivery, among_all);
    anima_names_remove(&sender->by_name, delivery->name);
    free(delivery);
}

typedef struct {
    anima_update update;
    anima_delivery *delivery;
} resumption;

/* A stream that gave up its turn to wait for the poses goes first. */
static void apply_resumption(anima_update *update)
{
    anima_delivery *delivery = ((resumption *)update)->delivery;
    free(update);
    delivery->patience = 0;
    anima_pulls_queue(delivery, delivery->asked);
}

/* On the world's thread ------------------------------------------------------------------------ */

anima_delivery *anima_delivery_open(anima_sender *sender, const anima_delivery_config *config)
{
    anima_delivery *delivery = malloc(sizeof *delivery);
    if (!delivery)
        return NULL;
    *delivery = (anima_delivery){.opened = {apply_opening},
                                 .ended = {apply_ending},
                                 .sender = sender,
                                 .config = *config,
                                 .probed = true,
                                 .restart = config->now + 1,
                                 .last_seen = config->now};
    STAILQ_INIT(&delivery->pulls);
    TAILQ_INIT(&delivery->followers);
    anima_sender_post_now(sender, &delivery->opened);
    return delivery;
}

void anima_delivery_stop(anima_delivery *delivery, bool revoked)
{
    delivery->revoked = revoked;
    delivery->stopped = true;
}

void anima_delivery_end(anima_delivery *delivery)
{
    anima_sender_post(delivery->sender, &delivery->ended);
}

void anima_delivery_restart(anima_delivery *delivery, anima_tick tick)
{
    delivery->restart = tick;
}

void anima_delivery_set_overfull(anima_delivery *delivery, bool overfull)
{
    delivery->overfull = overfull;
}

void anima_delivery_lose_events(anima_delivery *delivery)
{
    delivery->lost_events = true;
}

void anima_delivery_add_origin(anima_delivery *delivery, uint64_t bit)
{
    delivery->origins |= bit;
}

void anima_delivery_probe(anima_delivery *delivery)
{
    delivery->probed = true;
}

/* With no memory for this, the stream goes on when its patience ends. */
void anima_delivery_resume(anima_delivery *delivery)
{
    resumption *resumed = malloc(sizeof *resumed);
    if (!resumed)
        return;
    *resumed = (resumption){{apply_resumption}, delivery};
    anima_sender_post(delivery->sender, &resumed->update);
}
