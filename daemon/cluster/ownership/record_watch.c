/* The map's listings, from the notes on the avatars' records. */
#include "daemon/cluster/state.h"

/* A node's first write may overtake its lease, which is in the other bucket. */
#define PATIENCE_WITH_STRANGERS (250 * ANIMA_MILLISECOND)

static void tell_of(anima_cluster *cluster, const char *name)
{
    if (cluster->relay)
        anima_relay_on_listing(cluster->relay, name);
    anima_router_wake(cluster, name);
    if (cluster->holdings.wants_room) /* which an avatar that has gone or moved may have made */
        anima_orphans_search(cluster);
}

static void unlist(anima_cluster *cluster, anima_listing *listing)
{
    anima_kv_key name;
    snprintf(name.text, sizeof name.text, "%s", listing->name);
    anima_map_unlist(&cluster->map, listing);
    cluster->holdings.found = true; /* another may have moved to a cell that a search has passed */
    tell_of(cluster, name.text);
}

static void list(anima_cluster *cluster, const char *name, const anima_note *note,
                 uint64_t revision)
{
    const anima_listing *old = anima_map_listing(&cluster->map, name);
    const char *model = old ? old->model : NULL;
    uint64_t since = old ? old->since : 0;
    const char *named = anima_map_model_name(&cluster->map, note->model.text);
    anima_listing *listing =
        named ? anima_map_list(&cluster->map, name, note->expected ? "" : named, note->owner)
              : NULL;
    if (!listing) {
        anima_log(ANIMA_LOG_ERROR, "cluster: out of memory for avatar \"%s\"", name);
        return;
    }
    listing->revision = revision;
    listing->since = note->since;
    anima_map_set_born(&cluster->map, listing, note->born);
    listing->needs = note->stored || note->expected ? named : "";
    listing->unreadable = false;
    listing->round = cluster->avatar_watch.round;
    if (listing->model != model || listing->since != since)
        tell_of(cluster, name);
}

/* This node's own write may be seen before it is acknowledged. */
static bool is_own_doing(const anima_owned *holding, const anima_note *note)
{
    if (!note)
        return holding->releases;
    return note->owner == holding->cluster->map.self || note->owner == holding->heir;
}

static void heed(anima_cluster *cluster, const char *name, const anima_note *note,
                 uint64_t revision)
{
    anima_owned *holding = anima_owned_find(cluster, name);
    if (holding && holding->phase != ANIMA_CLAIMING && revision > holding->revision &&
        !is_own_doing(holding, note)) {
        anima_owned_lose(holding);
    } else if (holding && holding->phase == ANIMA_EXPECTING) {
        anima_move_arrive(holding);
    } else if (!holding && note && note->owner == cluster->map.self) {
        holding = note->handed ? anima_owned_new(cluster, name, ANIMA_EXPECTING) : NULL;
        if (holding)
            holding->revision = revision;
        else
            anima_orphans_search(cluster);
    }
    if (note && !anima_map_node(&cluster->map, note->owner)) {
        cluster->holdings.search_after = uv_hrtime() + PATIENCE_WITH_STRANGERS;
        anima_orphans_search(cluster);
    }
}

void anima_ownership_learn(anima_cluster *cluster, const char *name, const anima_note *note,
                           uint64_t revision)
{
    anima_listing *listing = anima_map_listing(&cluster->map, name);
    if (listing && note)
        listing->round = cluster->avatar_watch.round;
    if (listing && revision < listing->revision + (note != NULL))
        return;
    if (note)
        list(cluster, name, note, revision);
    else if (listing)
        unlist(cluster, listing);
    heed(cluster, name, note, revision);
}

static void on_entry(void *context, const anima_kv_entry *entry)
{
    anima_cluster *cluster = context;
    anima_kv_key name;
    anima_note note;
    if (anima_kv_key_read(entry->key, ANIMA_AVATAR_PREFIX, &name) &&
        (!entry->exists || anima_note_read(entry->note, entry->revision, &note)))
        anima_ownership_learn(cluster, name.text, entry->exists ? &note : NULL, entry->revision);
    anima_cluster_stir(cluster);
}

static void on_round(void *context, bool lost)
{
    anima_cluster *cluster = context;
    const anima_names *listings = &cluster->map.listings, *holdings = &cluster->holdings.by_name;
    cluster->holdings.keeps_listings |= lost;
    for (size_t i = 0; lost && i < listings->capacity; i++)
        if (listings->cells[i].thing)
            ((anima_listing *)listings->cells[i].thing)->revision = 0;
    for (size_t i = 0; lost && i < holdings->capacity; i++)
        if (holdings->cells[i].thing)
            anima_owned_recreate(holdings->cells[i].thing);
}

/* What this node holds it gives up only on reading that it must. */
static void sweep(anima_cluster *cluster)
{
    const anima_names *listings = &cluster->map.listings;
    for (size_t i = 0; i < listings->capacity;) {
        anima_listing *listing = listings->cells[i].thing;
        bool unseen = listing && listing->round != cluster->avatar_watch.round;
        anima_owned *holding = unseen ? anima_owned_find(cluster, listing->name) : NULL;
        if (holding && holding->phase == ANIMA_HELD) {
            holding->unsure = holding->missed = true;
            anima_owned_mark_dirty(holding);
        }
        if (unseen && !holding)
            unlist(cluster, listing); /* and another may move into this cell */
        else
            i++;
    }
}

static void on_current(void *context, bool after_round)
{
    anima_cluster *cluster = context;
    if (after_round && !cluster->holdings.keeps_listings)
        sweep(cluster);
    cluster->holdings.keeps_listings = false;
    anima_orphans_search(cluster);
}

void anima_listings_init(anima_cluster *cluster)
{
    cluster->avatar_watch =
        (anima_kv_watch){&cluster->avatar_bucket, true, cluster, on_round, on_entry, on_current};
}
