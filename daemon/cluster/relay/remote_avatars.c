/* Follows each watched avatar that is not in this world from owner to owner. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

/* How long a former owner that still holds its lease has to send its last events. */
#define FINISH_SECONDS 2.0

/* An owner may say that an avatar has left before the map does. It is asked again after this. */
#define DOUBT_SECONDS 0.5

void anima_remote_mark_dirty(anima_remote_avatar *remote)
{
    if (remote->dirty)
        return;
    remote->dirty = true;
    remote->next_dirty = remote->replicator->dirty;
    remote->replicator->dirty = remote;
}

void anima_remotes_mark_dirty(anima_replicator *replicator)
{
    for (size_t i = 0; i < replicator->remotes.capacity; i++)
        if (replicator->remotes.cells[i].thing)
            anima_remote_mark_dirty(replicator->remotes.cells[i].thing);
}

static anima_remote_avatar *add_remote(anima_replicator *replicator, const char *name,
                                       anima_owner_term term, anima_event_cursor start)
{
    anima_remote_avatar *remote =
        ANIMA_NEW_NAMED(&replicator->remotes, anima_remote_avatar, name, name);
    if (!remote)
        return NULL;
    remote->source = (anima_source){&anima_remote_source_ops, .tick = -1};
    remote->replicator = replicator;
    remote->term = term;
    remote->published_revision = term.since;
    remote->start = start;
    anima_remote_mark_dirty(remote);
    return remote;
}

static void free_remote(anima_remote_avatar *remote)
{
    if (remote->source.arrived)
        remote->source.arrived->ops->close(remote->source.arrived);
    anima_remote_clear(remote);
    free(remote->later.items);
    free(remote);
}

void anima_remotes_free(anima_replicator *replicator)
{
    for (size_t i = 0; i < replicator->remotes.capacity; i++)
        if (replicator->remotes.cells[i].thing)
            free_remote(replicator->remotes.cells[i].thing);
    anima_names_free(&replicator->remotes);
}

static anima_owner_term term_of(const anima_listing *listing)
{
    return (anima_owner_term){listing->owner, listing->since};
}

/* Events --------------------------------------------------------------------------------------- */

static void deliver(anima_remote_avatar *remote, anima_event_effect effect, anima_blob *event)
{
    remote->removed &= effect != ANIMA_EFFECT_SPAWNED;
    anima_streams_deliver(remote->replicator->streams, remote->name, effect, event);
    if (effect == ANIMA_EFFECT_REMOVED) {
        anima_remote_clear(remote);
        remote->source.tick = -1;
        remote->removed = true;
        anima_remote_mark_dirty(remote);
    }
}

static void broadcast(const anima_remote_avatar *remote, const anima_blob *event)
{
    if (event)
        anima_streams_broadcast_event(remote->replicator->streams, remote->name, event->text,
                                      event->size);
}

/* Makes up the `avatar.removed` event that an owner could not send, because it died. */
static void declare_removed(anima_remote_avatar *remote)
{
    anima_replicator *replicator = remote->replicator;
    anima_origin origin = {remote->name, anima_replicator_now(replicator) + 1,
                           anima_streams_config_of(replicator->streams)->epoch,
                           remote->published_revision};
    anima_out *out = &replicator->message;
    anima_out_clear(out);
    anima_begin_event(anima_event_name(ANIMA_AVATAR_REMOVED), &origin,
                      (double)origin.tick / replicator->tick_rate, out);
    anima_out_end_object(out);

    anima_blob *event = out->failed ? NULL : anima_blob_new(origin.tick, out->bytes, out->size);
    broadcast(remote, event);
    deliver(remote, ANIMA_EFFECT_REMOVED, event);
    anima_blob_release(event);
}

/* A spawn implies that any earlier avatar of that name has been removed. */
static void remove_predecessor(anima_remote_avatar *remote, anima_event_effect effect)
{
    if (effect == ANIMA_EFFECT_SPAWNED && remote->source.tick >= 0)
        declare_removed(remote);
}

void anima_remote_on_event(anima_remote_avatar *remote, anima_event_effect effect,
                           anima_blob *event)
{
    remove_predecessor(remote, effect);
    broadcast(remote, event);
    deliver(remote, effect, event);
}

/* Delivers this world's events that were held back. They have already been broadcast. */
static void deliver_local_events(anima_remote_avatar *remote, bool here)
{
    const anima_event_log *log = &remote->replicator->log;
    bool arrived = here || anima_event_log_has_seen(log, remote->name, remote->term.since);
    uint64_t after = anima_event_log_find(log, remote->name, remote->start, arrived);
    for (const anima_logged_event *event = anima_event_log_after(log, after); event;
         event = TAILQ_NEXT(event, in_log)) {
        if (strcmp(event->avatar, remote->name) == 0) {
            remove_predecessor(remote, event->effect);
            deliver(remote, event->effect, event->blob);
        }
    }
    remote->start = (anima_event_cursor){ANIMA_START_AFTER, log->newest};
}

/* Owners --------------------------------------------------------------------------------------- */

static void add_term(anima_remote_avatar *remote, anima_owner_term term)
{
    const anima_owner_term *last =
        remote->later.count ? &remote->later.items[remote->later.count - 1] : &remote->term;
    anima_remote_mark_dirty(remote);
    if (last->owner == term.owner && last->since == term.since)
        return;
    if (remote->later.count == 0)
        remote->overdue = anima_replicator_now(remote->replicator) +
                          anima_replicator_ticks(remote->replicator, FINISH_SECONDS);
    (void)ANIMA_APPEND(&remote->later, term);
}

static bool has_local_term(const anima_remote_avatar *remote)
{
    anima_node_id self = remote->replicator->map->self;
    for (uint32_t i = 0; i < remote->later.count; i++)
        if (remote->later.items[i].owner == self)
            return true;
    return remote->term.owner == self;
}

/* Whether a tick has come. If not, all remote avatars are updated again when it does. */
static bool has_come(anima_replicator *replicator, anima_tick tick)
{
    if (tick <= anima_replicator_now(replicator))
        return true;
    replicator->overdue = tick < replicator->overdue ? tick : replicator->overdue;
    return false;
}

static bool owner_has_finished(const anima_remote_avatar *remote)
{
    const anima_map *map = remote->replicator->map;
    return remote->presence == ANIMA_LEFT || remote->term.owner == map->self ||
           !anima_map_node(map, remote->term.owner);
}

/* Goes on to the next owner, if there is one and the time has come. */
static bool start_next_term(anima_remote_avatar *remote)
{
    anima_replicator *replicator = remote->replicator;
    if (remote->later.count == 0)
        return false;
    anima_owner_term next = remote->later.items[0];
    bool same_owner = next.owner == remote->term.owner;
    if (!same_owner && !owner_has_finished(remote)) {
        if (!has_come(replicator, remote->overdue))
            return false;
        deliver(remote, ANIMA_EFFECT_LOST, NULL);
    }
    anima_upstream_unsubscribe(remote);
    ANIMA_REMOVE(&remote->later, 0);
    remote->term = next;
    remote->presence = ANIMA_PRESENT;
    remote->overdue =
        anima_replicator_now(replicator) + anima_replicator_ticks(replicator, FINISH_SECONDS);
    if (!same_owner)
        remote->start = (anima_event_cursor){.kind = ANIMA_START_AT_ARRIVAL};
    return true;
}

/* Tells the owner which rates the watchers need, unless it already knows. */
static void update_subscription(anima_remote_avatar *remote)
{
    anima_replicator *replicator = remote->replicator;
    if (remote->presence == ANIMA_LEFT &&
        has_come(replicator,
                 remote->presence_since + anima_replicator_ticks(replicator, DOUBT_SECONDS)))
        anima_upstream_unsubscribe(remote);

    /* A removed avatar keeps its rates, in case another takes its name at once. */
    anima_rates rates = remote->watched ? anima_watched_rates(remote->watched) : remote->rates;

    /* A new watcher starts with the coming tick's pose, whatever its rate. */
    bool stale = remote->newly_watched && remote->due > anima_replicator_now(replicator) + 1;
    if ((!remote->upstream || stale || !anima_rates_equal(&rates, &remote->rates)) &&
        !anima_upstream_subscribe(remote, &rates)) {
        replicator->overdue = 0; /* so that it is tried again */
        return;
    }
    if (remote->watched)
        anima_watched_add_origin(remote->watched, anima_upstream_bit(remote->upstream));
}

/* Acts on all that has changed. Returns whether the remote avatar is still needed. */
static bool update(anima_remote_avatar *remote)
{
    const anima_map *map = remote->replicator->map;
    bool here = anima_is_local(remote->replicator, remote->name);
    if (here && !has_local_term(remote))
        add_term(remote, (anima_owner_term){.owner = map->self});
    do {
        if (remote->term.owner == map->self) {
            deliver_local_events(remote, here);
            if (here)
                return false;
        }
    } while (start_next_term(remote));
    if (here && !remote->source.arrived) /* without the memory for it, the broadcast waits too */
        remote->source.arrived =
            anima_capturer_open(remote->replicator->capturer, remote->name, false);

    bool listed = remote->later.count > 0 || anima_map_avatar(map, remote->name);
    if (!listed && remote->removed) {
        anima_streams_drop(remote->replicator->streams, remote->name);
        return false;
    }
    if (!listed && remote->watched && owner_has_finished(remote)) {
        declare_removed(remote);
        return false;
    }
    if (!remote->watched && !remote->removed)
        return false;
    if (remote->term.owner != map->self && anima_map_node(map, remote->term.owner))
        update_subscription(remote);
    return true;
}

/* Gives a watched avatar that has come into this world a source from the capturer. */
static void switch_to_local(const anima_remote_avatar *remote)
{
    anima_source *source = anima_capturer_open(remote->replicator->capturer, remote->name, false);
    if (source)
        anima_watched_set_source(remote->watched, source);
    else
        anima_streams_deliver(remote->replicator->streams, remote->name, ANIMA_EFFECT_REMOVED,
                              NULL);
}

void anima_remotes_update(anima_replicator *replicator)
{
    for (anima_remote_avatar *remote; (remote = replicator->dirty);) {
        replicator->dirty = remote->next_dirty;
        if (update(remote)) {
            remote->dirty = remote->newly_watched = false;
            continue;
        }
        anima_upstream_unsubscribe(remote);
        if (remote->watched)
            switch_to_local(remote);
        anima_names_remove(&replicator->remotes, remote->name);
        free_remote(remote);
    }
}

/* Sources -------------------------------------------------------------------------------------- */

anima_source *anima_remotes_open_source(void *context, const char *name, anima_watched *watched)
{
    anima_replicator *replicator = context;
    anima_remote_avatar *remote = anima_names_find(&replicator->remotes, name);
    if (!remote && anima_is_local(replicator, name))
        return anima_capturer_open(replicator->capturer, name, false);
    if (!remote) {
        /* Events are wanted from one tick before the held reply times out, in case the owner's
         * clock is behind. */
        anima_tick by = anima_replicator_now(replicator) +
                        anima_replicator_ticks(replicator, ANIMA_HOLD_SECONDS);
        remote = add_remote(replicator, name, term_of(anima_map_listing(replicator->map, name)),
                            (anima_event_cursor){ANIMA_START_BY_TICK, (uint64_t)by});
    }
    if (!remote)
        return NULL;
    remote->watched = watched;
    return &remote->source;
}

/* Follows a watched avatar that has left this world. When memory runs out, it resets the avatar's
 * streams, drops the avatar from them and returns false. */
static bool switch_to_remote(anima_replicator *replicator, const char *name, anima_watched *watched)
{
    const anima_listing *listing = anima_map_avatar(replicator->map, name);
    anima_remote_avatar *remote =
        add_remote(replicator, name,
                   (anima_owner_term){replicator->map->self, anima_owned_since(replicator, name)},
                   (anima_event_cursor){ANIMA_START_AFTER, replicator->log.newest});
    if (!remote) {
        anima_streams_deliver(replicator->streams, name, ANIMA_EFFECT_REMOVED, NULL);
        return false;
    }
    remote->watched = watched;
    remote->source.tick = anima_watched_set_source(watched, &remote->source);
    if (listing)
        add_term(remote, term_of(listing));
    return true;
}

void anima_remotes_search_world(anima_replicator *replicator)
{
    const anima_names *all = anima_streams_watched(replicator->streams);
    uint64_t changes = anima_capturer_count(replicator->capturer).changes;
    if (replicator->world_changes == changes)
        return;
    replicator->world_changes = changes;
    for (size_t i = 0; i < all->capacity; i++) {
        const char *name = all->cells[i].name;
        if (!name)
            continue;
        anima_remote_avatar *remote = anima_names_find(&replicator->remotes, name);
        bool here = anima_is_local(replicator, name);
        if (here && remote)
            anima_remote_mark_dirty(remote);
        else if (!here && !remote && !switch_to_remote(replicator, name, all->cells[i].thing))
            i--; /* another may have moved into its cell */
    }
}

void anima_remotes_on_listing(anima_replicator *replicator, const char *name)
{
    anima_streams *streams = replicator->streams;
    const anima_listing *listing = anima_map_avatar(replicator->map, name);
    anima_remote_avatar *remote = anima_names_find(&replicator->remotes, name);
    if (remote)
        anima_remote_mark_dirty(remote);
    if (!listing)
        return;
    if (remote)
        add_term(remote, term_of(listing));
    else if (listing->owner == replicator->map->self || anima_is_local(replicator, name) ||
             anima_names_find(anima_streams_watched(streams), name))
        return; /* the world's own events will announce it */
    else if (anima_streams_have_readers(streams))
        remote = add_remote(replicator, name, term_of(listing),
                            (anima_event_cursor){.kind = ANIMA_START_AT_ARRIVAL});
    if (remote && !remote->removed)
        anima_streams_offer(streams, name);
}

/* An event is held back while the avatar's former owner may still have earlier events to send. */
bool anima_remotes_on_local_event(void *context, const anima_event_head *head, anima_blob *json)
{
    anima_replicator *replicator = context;
    anima_event_log_add(&replicator->log, head, anima_owned_since(replicator, head->avatar), json);
    anima_remote_avatar *remote = anima_names_find(&replicator->remotes, head->avatar);
    if (remote)
        anima_remote_mark_dirty(remote);
    return !remote;
}
