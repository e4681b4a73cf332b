/* Follows each watched avatar that is not in this world from owner to owner. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

/* How long a former owner that still holds its lease has to finish. */
#define FAREWELL_SECONDS 2.0

/* How long an owner may say that an avatar has left, and the map not, until it is asked again. */
#define DOUBT_SECONDS 0.5

void anima_trail_unsettle(anima_trail *trail)
{
    if (trail->unsettled)
        return;
    trail->unsettled = true;
    trail->next_unsettled = trail->exchange->unsettled;
    trail->exchange->unsettled = trail;
}

void anima_trails_unsettle(anima_exchange *exchange)
{
    for (size_t i = 0; i < exchange->trails.capacity; i++)
        if (exchange->trails.cells[i].thing)
            anima_trail_unsettle(exchange->trails.cells[i].thing);
}

static anima_trail *add_trail(anima_exchange *exchange, const char *name, anima_tenure tenure,
                              anima_start start)
{
    size_t size = strlen(name) + 1;
    anima_trail *trail = malloc(sizeof *trail + size);
    if (!trail)
        return NULL;
    *trail = (anima_trail){.mirror = {.tick = -1, .revision = tenure.since},
                           .exchange = exchange,
                           .tenure = tenure,
                           .start = start};
    if (!anima_names_put(&exchange->trails, memcpy(trail->name, name, size), trail)) {
        free(trail);
        return NULL;
    }
    anima_trail_unsettle(trail);
    return trail;
}

static void free_trail(anima_trail *trail)
{
    anima_mirror_clear(trail);
    free(trail->later.items);
    free(trail);
}

void anima_trails_free(anima_exchange *exchange)
{
    for (size_t i = 0; i < exchange->trails.capacity; i++)
        if (exchange->trails.cells[i].thing)
            free_trail(exchange->trails.cells[i].thing);
    anima_names_free(&exchange->trails);
}

static anima_tenure tenure_of(const anima_listing *listing)
{
    return (anima_tenure){listing->owner, listing->since};
}

/* Events --------------------------------------------------------------------------------------- */

static void pass_on(anima_trail *trail, anima_news news, anima_notice *event)
{
    anima_streams *streams = trail->exchange->streams;
    if (news == ANIMA_NEWS_SPAWNED) {
        trail->removed = false;
        anima_watches_offer(streams, trail->name);
    }
    anima_watches_tell(streams, trail->name, event);
    if (news == ANIMA_NEWS_REMOVED) {
        anima_watches_end(streams, trail->name);
        anima_mirror_clear(trail);
        trail->mirror.tick = -1;
        trail->removed = true;
        anima_trail_unsettle(trail);
    }
}

static void publish(const anima_trail *trail, const anima_notice *event)
{
    const anima_exchange *exchange = trail->exchange;
    const anima_stream *tap = exchange->streams->tap;
    if (event && tap && anima_selection_match(&tap->selection, trail->name))
        exchange->tap.on_event(exchange->tap.context, trail->name, event->text, event->size);
}

/* Says what an owner that died could not. */
static void declare_removed(anima_trail *trail)
{
    anima_exchange *exchange = trail->exchange;
    anima_origin origin = {trail->name, anima_world_tick(exchange->world),
                           exchange->streams->config.epoch, trail->mirror.revision};
    anima_out *out = &exchange->json;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", anima_event_name(ANIMA_AVATAR_REMOVED));
    anima_write_origin(&origin, out);
    anima_out_double(out, "time", (double)origin.tick / exchange->streams->tick_rate);
    anima_out_end_object(out);

    anima_notice *event = out->failed ? NULL : anima_notice_new(origin.tick, out->bytes, out->size);
    publish(trail, event);
    pass_on(trail, ANIMA_NEWS_REMOVED, event);
    anima_notice_release(event);
}

/* An avatar that is spawned ends any that had its name. */
static void make_way(anima_trail *trail, anima_news news)
{
    if (news == ANIMA_NEWS_SPAWNED && trail->mirror.tick >= 0)
        declare_removed(trail);
}

void anima_trail_tell(anima_trail *trail, anima_news news, anima_notice *event)
{
    make_way(trail, news);
    publish(trail, event);
    pass_on(trail, news, event);
}

/* Hands over the events of this world that were kept back. The host has published them. */
static void tell_own_events(anima_trail *trail, bool here)
{
    const anima_recent *recent = &trail->exchange->recent;
    bool arrived = here || anima_recent_has_seen(recent, trail->name, trail->tenure.since);
    uint64_t after = anima_recent_find(recent, trail->name, trail->start, arrived);
    for (const anima_recent_event *event = anima_recent_after(recent, after); event;
         event = TAILQ_NEXT(event, link)) {
        if (strcmp(event->avatar, trail->name) == 0) {
            make_way(trail, event->news);
            pass_on(trail, event->news, event->notice);
        }
    }
    trail->start = (anima_start){ANIMA_START_AFTER, recent->newest};
}

/* Owners --------------------------------------------------------------------------------------- */

static void add_tenure(anima_trail *trail, anima_tenure tenure)
{
    const anima_tenure *last =
        trail->later.count ? &trail->later.items[trail->later.count - 1] : &trail->tenure;
    anima_trail_unsettle(trail);
    if (last->owner == tenure.owner && last->since == tenure.since)
        return;
    if (trail->later.count == 0)
        trail->overdue = anima_exchange_now(trail->exchange) +
                         anima_exchange_ticks(trail->exchange, FAREWELL_SECONDS);
    if (ANIMA_RESERVE(&trail->later, 1))
        trail->later.items[trail->later.count++] = tenure;
}

static bool leads_here(const anima_trail *trail)
{
    anima_node_id self = trail->exchange->map->self;
    for (uint32_t i = 0; i < trail->later.count; i++)
        if (trail->later.items[i].owner == self)
            return true;
    return trail->tenure.owner == self;
}

/* If not, the trails are settled again when it has. */
static bool has_come(anima_exchange *exchange, anima_tick tick)
{
    if (tick <= anima_exchange_now(exchange))
        return true;
    exchange->overdue = tick < exchange->overdue ? tick : exchange->overdue;
    return false;
}

static bool has_told_all(const anima_trail *trail)
{
    const anima_map *map = trail->exchange->map;
    return trail->presence == ANIMA_LEFT || trail->tenure.owner == map->self ||
           !anima_map_node(map, trail->tenure.owner);
}

/* Goes on to the next owner, if there is one and the time has come. */
static bool move_on(anima_trail *trail)
{
    anima_exchange *exchange = trail->exchange;
    if (trail->later.count == 0)
        return false;
    anima_tenure next = trail->later.items[0];
    bool same_owner = next.owner == trail->tenure.owner;
    if (!same_owner && !has_told_all(trail)) {
        if (!has_come(exchange, trail->overdue))
            return false;
        pass_on(trail, ANIMA_NEWS_LOST, NULL);
    }
    anima_link_withdraw(trail);
    ANIMA_REMOVE(&trail->later, 0);
    trail->tenure = next;
    trail->presence = ANIMA_PRESENT;
    trail->overdue =
        anima_exchange_now(exchange) + anima_exchange_ticks(exchange, FAREWELL_SECONDS);
    if (!same_owner)
        trail->start = (anima_start){.kind = ANIMA_START_AT_ARRIVAL};
    return true;
}

/* Tells the owner what the watchers need, if it does not know. */
static void make_wish(anima_trail *trail)
{
    anima_exchange *exchange = trail->exchange;
    anima_streams *streams = exchange->streams;
    if (trail->presence == ANIMA_LEFT &&
        has_come(exchange, trail->presence_since + anima_exchange_ticks(exchange, DOUBT_SECONDS)))
        anima_link_withdraw(trail);

    anima_watch *watches = trail->subject ? trail->subject->watches : NULL;
    /* One that was removed keeps its rates, in case another takes its name at once. */
    anima_rates rates = watches ? (anima_rates){0} : trail->rates;
    trail->published = false;
    for (const anima_watch *watch = watches; watch; watch = watch->next_peer) {
        if (!watch->stream->idle)
            anima_rates_add(&rates, watch->rate, streams->tick_rate);
        trail->published |= watch->stream == streams->tap;
    }

    /* A new watcher starts with the coming tick's pose, whatever its rate. */
    bool stale = trail->newly_watched && trail->due > anima_world_tick(exchange->world);
    if ((!trail->link || stale || !anima_rates_equal(&rates, &trail->rates)) &&
        !anima_link_wish(trail, &rates)) {
        exchange->overdue = 0; /* so that it is tried again */
        return;
    }
    for (const anima_watch *watch = watches; watch; watch = watch->next_peer)
        watch->stream->sources |= anima_link_bit(trail->link);
}

/* Returns whether the trail is still needed. */
static bool settle(anima_trail *trail)
{
    const anima_map *map = trail->exchange->map;
    bool here = anima_world_find(trail->exchange->world, trail->name);
    if (here && !leads_here(trail))
        add_tenure(trail, (anima_tenure){.owner = map->self});
    do {
        if (trail->tenure.owner == map->self) {
            tell_own_events(trail, here);
            if (here)
                return false;
        }
    } while (move_on(trail));

    bool listed = trail->later.count > 0 || anima_map_avatar(map, trail->name);
    if (!listed && trail->removed) {
        anima_watches_end(trail->exchange->streams, trail->name);
        return false;
    }
    if (!listed && trail->subject && has_told_all(trail)) {
        declare_removed(trail);
        return false;
    }
    if (!trail->subject && !trail->removed)
        return false;
    if (trail->tenure.owner != map->self && anima_map_node(map, trail->tenure.owner))
        make_wish(trail);
    return true;
}

void anima_trails_settle(anima_exchange *exchange)
{
    for (anima_trail *trail; (trail = exchange->unsettled);) {
        exchange->unsettled = trail->next_unsettled;
        if (settle(trail)) {
            trail->unsettled = trail->newly_watched = false;
            continue;
        }
        anima_link_withdraw(trail);
        anima_mirror_detach(trail);
        anima_names_remove(&exchange->trails, trail->name);
        free_trail(trail);
    }
}

/* Where trails start --------------------------------------------------------------------------- */

bool anima_exchange_add_subject(anima_exchange *exchange, anima_subject *subject)
{
    const char *name = subject->name->text;
    anima_trail *trail = anima_names_find(&exchange->trails, name);
    if (!trail && anima_world_find(exchange->world, name))
        return true;
    if (!trail) {
        /* A tick before its reply can go unconfirmed, in case the owner's clock is behind. */
        anima_tick by =
            anima_exchange_now(exchange) + anima_exchange_ticks(exchange, ANIMA_HOLD_SECONDS);
        trail = add_trail(exchange, name, tenure_of(anima_map_listing(exchange->map, name)),
                          (anima_start){ANIMA_START_BY_TICK, (uint64_t)by});
    }
    if (trail)
        anima_mirror_attach(trail, subject);
    return trail;
}

/* Gives a subject whose avatar has left the world a trail. Without one it cannot stay. */
static bool follow_out(anima_exchange *exchange, anima_subject *subject)
{
    const char *name = subject->name->text;
    const anima_listing *listing = anima_map_avatar(exchange->map, name);
    anima_trail *trail = add_trail(
        exchange, name, (anima_tenure){exchange->map->self, anima_revision_of(exchange->map, name)},
        (anima_start){ANIMA_START_AFTER, exchange->recent.newest});
    if (!trail) {
        anima_notice *kept = anima_notice_retain(subject->name);
        anima_watches_tell(exchange->streams, name, NULL);
        anima_watches_end(exchange->streams, name);
        anima_notice_release(kept);
        return false;
    }
    anima_mirror_attach(trail, subject);
    if (listing)
        add_tenure(trail, tenure_of(listing));
    return true;
}

void anima_trails_search_world(anima_exchange *exchange)
{
    const anima_names *subjects = &exchange->streams->subjects;
    if (exchange->world_revision == anima_world_revision(exchange->world))
        return;
    exchange->world_revision = anima_world_revision(exchange->world);
    for (size_t i = 0; i < subjects->capacity; i++) {
        anima_subject *subject = subjects->cells[i].thing;
        if (!subject)
            continue;
        bool here = anima_world_find(exchange->world, subject->name->text);
        if (here && subject->mirror)
            anima_mirror_on_change(subject->mirror);
        else if (!here && !subject->mirror && !follow_out(exchange, subject))
            i--; /* another may have moved into its cell */
    }
}

void anima_trails_on_listing(anima_exchange *exchange, const char *name)
{
    anima_streams *streams = exchange->streams;
    const anima_listing *listing = anima_map_avatar(exchange->map, name);
    anima_trail *trail = anima_names_find(&exchange->trails, name);
    if (trail)
        anima_trail_unsettle(trail);
    if (!listing)
        return;
    if (trail)
        add_tenure(trail, tenure_of(listing));
    else if (listing->owner == exchange->map->self || anima_world_find(exchange->world, name) ||
             anima_names_find(&streams->subjects, name))
        return; /* the world has the last word on it */
    else if (streams->all.count > 0 || streams->tap)
        trail = add_trail(exchange, name, tenure_of(listing),
                          (anima_start){.kind = ANIMA_START_AT_ARRIVAL});
    if (trail && !trail->removed)
        anima_watches_offer(streams, name);
}

bool anima_exchange_on_event(anima_exchange *exchange, const anima_event *event,
                             anima_notice *notice)
{
    const char *name = event->avatar->name;
    anima_recent_add(&exchange->recent, event, anima_revision_of(exchange->map, name), notice);
    anima_trail *trail = anima_names_find(&exchange->trails, name);
    if (trail)
        anima_trail_unsettle(trail);
    return !trail;
}
