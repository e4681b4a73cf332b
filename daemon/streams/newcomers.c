/* Adds new avatars to the streams that choose them, and hands each event to its avatar's feeds.
 *
 * Thousands of avatars may come at once, and thousands of streams may choose each. So past a tick's
 * allowance, an avatar waits its turn as a *newcomer*. No stream watches a newcomer, and its events
 * are held until they do. One that leaves meanwhile still waits, to deliver those events. */
#include "daemon/streams/internal.h"

#include <stdlib.h>

/* A tick's allowance takes a few milliseconds. It counts the streams that are tried, and later
 * ticks pay for an avatar that overdraws it. */
enum { TRIES_A_TICK = 5000 };

struct anima_newcomer {
    TAILQ_ENTRY(anima_newcomer) link;
    anima_watched *watched;
    ANIMA_LIST(anima_blob *) events;
    bool has_left;
};

static anima_watched *find_watched(const anima_streams *streams, const char *name)
{
    return anima_names_find(&streams->watched, name);
}

/* Offering ------------------------------------------------------------------------------------- */

static void note_candidate(void *ids, void *user)
{
    anima_stream *stream = user;
    stream->streams->tries++;
    if (stream->overfull || stream->offer == stream->streams->offers)
        return;
    stream->offer = stream->streams->offers;
    if (!ANIMA_APPEND((anima_stream_ids *)ids, stream->id))
        anima_stream_set_overfull(stream);
}

/* `watched` is the avatar's entry, or NULL if each stream is to find it by name. */
static void offer_now(anima_streams *streams, const char *name, anima_watched *watched)
{
    const anima_watched *known = watched ? watched : find_watched(streams, name);
    streams->offers++;
    for (anima_watch *watch = known ? LIST_FIRST(&known->watches) : NULL; watch;
         watch = LIST_NEXT(watch, in_watched))
        watch->stream->offer = streams->offers;

    /* Making room for one stream may close another, so each is found again by its id. */
    anima_stream_ids ids = {0};
    anima_selection_index_visit(&streams->index, name, 0, note_candidate, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        anima_stream *stream = anima_stream_with_id(streams, ids.items[i]);
        if (stream)
            anima_watches_offer(stream, name, watched);
    }
    free(ids.items);
}

/* False when memory runs out. */
static bool add_newcomer(anima_streams *streams, const char *name)
{
    anima_newcomer *newcomer = calloc(1, sizeof *newcomer);
    if (!newcomer || !(newcomer->watched = anima_watched_open(streams, name))) {
        free(newcomer);
        return false;
    }
    newcomer->watched->newcomer = newcomer;
    TAILQ_INSERT_TAIL(&streams->newcomers, newcomer, link);
    return true;
}

void anima_streams_offer(anima_streams *streams, const char *name)
{
    const anima_watched *watched = find_watched(streams, name);
    if (watched && watched->newcomer)
        return;
    bool may_wait =
        !watched && (streams->tries >= TRIES_A_TICK || !TAILQ_EMPTY(&streams->newcomers));
    if (streams->broadcasting && !(watched && watched->broadcast))
        anima_watches_offer(&streams->broadcast_stream, name, NULL);
    if (!may_wait ||
        (anima_selection_index_has(&streams->index, name) && !add_newcomer(streams, name)))
        offer_now(streams, name, NULL);
}

/* Newcomers ------------------------------------------------------------------------------------ */

static void forget_events(anima_streams *streams, anima_newcomer *newcomer)
{
    for (uint32_t i = 0; i < newcomer->events.count; i++) {
        anima_blob *event = newcomer->events.items[i];
        streams->held_bytes -= event ? event->size : 0;
        anima_blob_release(event);
    }
    newcomer->events.count = 0;
}

static void free_newcomer(anima_streams *streams, anima_newcomer *newcomer)
{
    anima_watched *watched = newcomer->watched;
    TAILQ_REMOVE(&streams->newcomers, newcomer, link);
    forget_events(streams, newcomer);
    if (newcomer->has_left)
        anima_watches_drop(watched);
    watched->newcomer = NULL;
    anima_watched_close_if_unused(watched);
    free(newcomer->events.items);
    free(newcomer);
}

void anima_newcomers_step(anima_streams *streams)
{
    streams->tries -= streams->tries < TRIES_A_TICK ? streams->tries : TRIES_A_TICK;
    for (anima_newcomer *newcomer = TAILQ_FIRST(&streams->newcomers), *next;
         newcomer && streams->tries < TRIES_A_TICK; newcomer = next) {
        next = TAILQ_NEXT(newcomer, link);
        offer_now(streams, newcomer->watched->name->text, newcomer->watched);
        for (uint32_t i = 0; i < newcomer->events.count; i++)
            anima_feeding_post_event(newcomer->watched, newcomer->events.items[i]);
        streams->tries++;
        free_newcomer(streams, newcomer);
    }
}

void anima_newcomers_clear(anima_streams *streams)
{
    for (anima_newcomer *newcomer = TAILQ_FIRST(&streams->newcomers), *next; newcomer;
         newcomer = next) {
        next = TAILQ_NEXT(newcomer, link);
        free_newcomer(streams, newcomer);
    }
}

static void lose_events(void *context, void *stream)
{
    (void)context;
    anima_delivery_lose_events(((anima_stream *)stream)->delivery);
}

/* Drops every held event and every newcomer that has left, and resets the streams that might have
 * chosen them. */
static void give_up_events(anima_streams *streams)
{
    uint64_t round = ++streams->offers;
    for (anima_newcomer *newcomer = TAILQ_FIRST(&streams->newcomers), *next; newcomer;
         newcomer = next) {
        next = TAILQ_NEXT(newcomer, link);
        anima_selection_index_visit(&streams->index, newcomer->watched->name->text, round,
                                    lose_events, NULL);
        if (newcomer->has_left)
            free_newcomer(streams, newcomer);
        else
            forget_events(streams, newcomer);
    }
}

static void hold_event(anima_streams *streams, anima_newcomer *newcomer, anima_blob *event)
{
    bool held = ANIMA_APPEND(&newcomer->events, event);
    if (held && anima_blob_retain(event))
        streams->held_bytes += event->size;
    if (!held || streams->held_bytes > streams->config.limits.event_bytes)
        give_up_events(streams);
}

/* Events --------------------------------------------------------------------------------------- */

void anima_streams_drop(anima_streams *streams, const char *name)
{
    anima_watched *watched = find_watched(streams, name);
    anima_newcomer *newcomer = watched ? watched->newcomer : NULL;
    if (watched)
        anima_watches_drop(watched);
    if (!newcomer)
        return;
    newcomer->has_left = true;
    anima_watched_detach(watched);
}

void anima_streams_deliver(anima_streams *streams, const char *name, anima_event_effect effect,
                           anima_blob *json)
{
    if (effect == ANIMA_EFFECT_SPAWNED)
        anima_streams_offer(streams, name);
    const anima_watched *watched = find_watched(streams, name);
    if (watched && watched->newcomer)
        hold_event(streams, watched->newcomer, json);
    else if (watched)
        anima_feeding_post_event(watched, json);
    if (effect == ANIMA_EFFECT_REMOVED)
        anima_streams_drop(streams, name);
}

void anima_streams_on_event(anima_streams *streams, const anima_event_head *head, const char *json,
                            size_t size)
{
    const anima_provider *provider = &streams->config.provider;
    if (size > 0)
        anima_streams_broadcast_event(streams, head->avatar, json, size);
    if (!provider->on_event && head->effect != ANIMA_EFFECT_SPAWNED &&
        !find_watched(streams, head->avatar))
        return;
    anima_blob *blob = size > 0 ? anima_blob_new(head->tick, json, size) : NULL;
    if (!provider->on_event || provider->on_event(provider->context, head, blob))
        anima_streams_deliver(streams, head->avatar, head->effect, blob);
    anima_blob_release(blob);
}
