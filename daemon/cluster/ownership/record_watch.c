/* Follows the notes of all avatars' records. It keeps the map's listings up to date, and acts when
 * a note gives a name to this node or takes one away. */
#include "daemon/cluster/ownership/internal.h"

/* An unknown owner may be a new node whose lease, in the other bucket, has yet to be seen. No
 * orphan is claimed for this long after such a note. */
#define UNKNOWN_OWNER_GRACE (250 * ANIMA_MILLISECOND)

static void report_change(anima_ownership *ownership, const char *name)
{
    ownership->hooks.on_listing(ownership->hooks.context, name);
    ownership->hooks.wake_requests(ownership->hooks.context, name);
    if (ownership->wants_room) /* an avatar that has gone or moved may have made room */
        anima_orphans_search(ownership);
}

static void unlist(anima_ownership *ownership, anima_listing *listing)
{
    anima_kv_key name;
    snprintf(name.text, sizeof name.text, "%s", listing->name);
    anima_map_unlist(&ownership->member->map, listing);
    /* Another listing may have moved to a cell that the search for orphans has passed. */
    ownership->search_again = true;
    report_change(ownership, name.text);
}

static void list(anima_ownership *ownership, const char *name, const anima_note *note,
                 uint64_t revision)
{
    const anima_listing *old = anima_map_listing(&ownership->member->map, name);
    const char *model = old ? old->model : NULL;
    uint64_t since = old ? old->since : 0;
    const char *named = anima_map_model_name(&ownership->member->map, note->model.text);
    anima_listing *listing = named ? anima_map_list(&ownership->member->map, name,
                                                    note->expected ? "" : named, note->owner)
                                   : NULL;
    if (!listing) {
        anima_log(ANIMA_LOG_ERROR, "cluster: out of memory for avatar \"%s\"", name);
        return;
    }
    listing->revision = revision;
    listing->since = note->since;
    anima_map_set_born(&ownership->member->map, listing, note->born);
    listing->needs = note->stored || note->expected ? named : "";
    listing->unreadable = false;
    listing->round = ownership->member->avatar_watch.round;
    if (listing->model != model || listing->since != since)
        report_change(ownership, name);
}

/* Whether this node wrote the note, or expects it. The watch may deliver a write before NATS
 * acknowledges it. A note that hands a name to this node is another node's: if the name is owned
 * here already, that node took it meanwhile, and the watch has skipped the writes in between. */
static bool is_own_write(const anima_owned *owned, const anima_note *note)
{
    if (!note)
        return owned->releases;
    if (note->owner == owned->ownership->member->map.self)
        return !note->handed || owned->phase == ANIMA_EXPECTING;
    return note->owner == owned->target;
}

static void act_on_note(anima_ownership *ownership, const char *name, const anima_note *note,
                        uint64_t revision)
{
    anima_owned *owned = anima_owned_find(ownership, name);
    if (owned && owned->phase != ANIMA_CLAIMING && revision > owned->revision &&
        !is_own_write(owned, note)) {
        anima_owned_lose(owned);
        owned = NULL;
    }
    if (owned && owned->phase == ANIMA_EXPECTING) {
        anima_move_arrive(owned);
    } else if (!owned && note && note->owner == ownership->member->map.self) {
        owned = note->handed ? anima_owned_new(ownership, name, ANIMA_EXPECTING) : NULL;
        if (owned)
            owned->revision = revision;
        else
            anima_orphans_search(ownership);
    }
    if (note && !anima_map_node(&ownership->member->map, note->owner)) {
        ownership->search_after = anima_now(ownership->member) + UNKNOWN_OWNER_GRACE;
        anima_orphans_search(ownership);
    }
}

void anima_ownership_learn(anima_ownership *ownership, const char *name, const anima_note *note,
                           uint64_t revision)
{
    anima_listing *listing = anima_map_listing(&ownership->member->map, name);
    if (listing && note)
        listing->round = ownership->member->avatar_watch.round;
    if (listing && revision < listing->revision + (note != NULL))
        return;
    if (note)
        list(ownership, name, note, revision);
    else if (listing)
        unlist(ownership, listing);
    act_on_note(ownership, name, note, revision);
}

static void on_entry(void *context, const anima_kv_entry *entry)
{
    anima_ownership *ownership = context;
    anima_kv_key name;
    anima_note note;
    if (anima_kv_key_read(entry->key, ANIMA_AVATAR_PREFIX, &name) &&
        (!entry->exists || anima_note_read(entry->note, entry->revision, &note)))
        anima_ownership_learn(ownership, name.text, entry->exists ? &note : NULL, entry->revision);
    anima_sweep_notice(ownership, entry);
    anima_request_turn(ownership->member);
}

/* If NATS has lost the bucket, no old revision is valid, and owners write their records again. */
static void on_round(void *context, bool lost)
{
    anima_ownership *ownership = context;
    const anima_names *listings = &ownership->member->map.listings, *owned = &ownership->by_name;
    ownership->keeps_listings |= lost;
    for (size_t i = 0; lost && i < listings->capacity; i++)
        if (listings->cells[i].thing)
            ((anima_listing *)listings->cells[i].thing)->revision = 0;
    for (size_t i = 0; lost && i < owned->capacity; i++)
        if (owned->cells[i].thing)
            anima_owned_recreate(owned->cells[i].thing);
}

/* Removes the listings that the watch's round did not deliver. An owned name is not given up on
 * that evidence alone: its record is read first. */
static void sweep(anima_ownership *ownership)
{
    const anima_names *listings = &ownership->member->map.listings;
    for (size_t i = 0; i < listings->capacity;) {
        anima_listing *listing = listings->cells[i].thing;
        bool unseen = listing && listing->round != ownership->member->avatar_watch.round;
        anima_owned *owned = unseen ? anima_owned_find(ownership, listing->name) : NULL;
        if (owned && owned->phase == ANIMA_HELD) {
            owned->unsure = owned->missed = true;
            anima_owned_mark_dirty(owned);
        }
        if (unseen && !owned)
            unlist(ownership, listing); /* another listing may move into this cell */
        else
            i++;
    }
}

static void on_current(void *context, bool after_round)
{
    anima_ownership *ownership = context;
    if (after_round && !ownership->keeps_listings)
        sweep(ownership);
    ownership->keeps_listings = false;
    anima_orphans_search(ownership);
}

void anima_ownership_watch(anima_ownership *ownership)
{
    ownership->member->avatar_watch = (anima_kv_watch){
        &ownership->member->avatar_bucket, true, ownership, on_round, on_entry, on_current};
}
