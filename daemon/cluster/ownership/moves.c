/* Moves avatars between nodes, and releases reserved names.
 *
 * The record changes owner first, while the avatar goes on animating and its commands wait. Then
 * the handover message follows. So nothing has to be undone if NATS fails, and if the message is
 * lost the target restores the avatar from the record. */
#include "daemon/cluster/migration/format.h"
#include "daemon/cluster/migration/handover.h"
#include "daemon/cluster/ownership/internal.h"

#include <string.h>

enum { MOST_MOVES = 128, LOOKS_IN_A_TICK = 512 };

/* After a tick, waiting avatars arrive until they have stepped through this many missed ticks. */
enum { STEPS_IN_A_TICK = 256 };

/* How long a target waits for the handover message before it restores the avatar instead. */
#define HANDOVER_TIMEOUT ANIMA_SECOND

/* A node is chosen as a target only if it has answered this recently. */
#define SIGN_OF_LIFE (ANIMA_SECOND / 5)

/* How often this node asks for the avatars that its devices need. */
#define WANT_EVERY (ANIMA_SECOND / 2)

/* A name stays reserved this long, and longer if a client may yet resend a command with a key. */
#define RESERVATION ANIMA_SECOND
#define RESERVATION_WITH_KEYS (60 * ANIMA_SECOND)

/* Each reserved name takes memory on every node. While a node has more than this many, it keeps
 * keys only for as long as a request can wait. */
enum { MANY_RESERVED = 1024 };

/* Leaving ------------------------------------------------------------------------------------- */

void anima_moves_drain(anima_ownership *ownership, bool drains)
{
    ownership->member->draining = drains;
    ownership->fruitless_looks = 0;
    for (uint32_t i = 0; i < ownership->member->peers.count; i++)
        ownership->member->peers.items[i].answered = 0;
    anima_lease_refresh(ownership->member);
    anima_orphans_search(ownership);
}

bool anima_moves_have_drained(const anima_ownership *ownership)
{
    anima_peer *target;
    anima_error alone;
    size_t names = ownership->by_name.count;
    bool has_tried_all =
        names == 0 || ownership->fruitless_looks > 2 * names ||
        anima_place_avatar(ownership, (anima_placement){"", .elsewhere = true, .has_record = true},
                           &target, &alone) != ANIMA_OK;
    return has_tried_all && ownership->moves == 0 && ownership->claims == 0 &&
           TAILQ_EMPTY(&ownership->in_transit);
}

void anima_move_begin(anima_owned *owned, anima_peer *target)
{
    owned->target = target->node->id;
    owned->ownership->moves++;
    owned->ownership->fruitless_looks = 0;
    target->placing++;
    anima_owned_mark_dirty(owned);
}

void anima_move_cancel(anima_owned *owned)
{
    if (!owned->target)
        return;
    anima_peer_end_placing(owned->ownership->member, owned->target);
    owned->ownership->moves--;
    owned->target = 0;
    owned->ownership->hooks.wake_requests(owned->ownership->hooks.context, owned->name);
}

static void send_handover(const anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    anima_handover handover = {owned->name, owned->revision, owned->born,
                               anima_now(ownership->member) - owned->waiting_since};
    if (owned->phase == ANIMA_HELD) /* else a later group may have dropped a change of the avatar */
        handover.stored = anima_avatar_record_own_json(&owned->record, owned->name);
    anima_out message = {0};
    if (anima_handover_write(&handover, &owned->record, ownership->service, &message)) {
        ownership->hooks.flush_relay(ownership->hooks.context);
        anima_bus_send(ownership->member->bus, owned->target, ANIMA_BUS_HANDOVER, message.bytes,
                       message.size);
    }
    anima_out_free(&message);
}

void anima_move_complete(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    if (anima_service_is_busy_with(ownership->service, owned->name)) {
        owned->phase = ANIMA_DEPARTING;
        anima_owned_requeue(owned);
        return;
    }
    ownership->handed_over += anima_owned_model(owned) != NULL;
    ownership->devices.let_go(ownership->devices.context, owned->name);
    send_handover(owned);
    anima_owned_drop(owned);
}

/* Arriving ------------------------------------------------------------------------------------ */

static void restore_instead(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    anima_owned_drop(owned);
    anima_orphans_search(ownership);
}

static void refuse_handover(anima_owned *owned, const anima_error *err)
{
    anima_log(ANIMA_LOG_WARNING, "cannot unpack avatar \"%s\": %s", owned->name, err->message);
    restore_instead(owned);
}

/* The message waits until its pages are read, this node has reached the sender's tick, and its
 * watch has delivered the record. */
anima_tick anima_move_arrive(anima_owned *owned)
{
    anima_ownership *ownership = owned->ownership;
    const anima_listing *listing = anima_map_listing(&ownership->member->map, owned->name);
    anima_handover got;
    anima_tick present = anima_world_tick(anima_service_world(ownership->service));
    if (owned->busy || owned->handover.size == 0 ||
        !anima_handover_parse(owned->handover.bytes, owned->handover.size, &got) || !listing ||
        listing->revision < got.revision)
        return -1;
    anima_tick left_at = anima_migration_tick(got.snapshot, got.snapshot_size);
    if (left_at > present)
        return -1;
    anima_records stored = {owned->arriving.items, owned->arriving.count};
    owned->revision = owned->since = got.revision;
    owned->born = got.born;
    anima_error err = {ANIMA_UNAVAILABLE, "its record has changed since"};
    bool whole;
    if (listing->revision != got.revision ||
        anima_migration_read(ownership->service, owned->name, got.snapshot, got.snapshot_size,
                             stored, &whole, &err) != ANIMA_OK) {
        refuse_handover(owned, &err);
        return 0;
    }
    anima_out_free(&owned->handover);
    anima_owned_activate(owned, whole ? "handed" : "restored");
    if (got.waited < owned->waiting_since)
        owned->waiting_since -= got.waited;
    return present - left_at;
}

/* A job may end as the node stops, so an avatar that needed one arrives after the next tick. */
static void on_baked(void *context)
{
    anima_owned *owned = context;
    if (!anima_owned_end_io(owned))
        return;
    owned->waiting_since = anima_now(owned->ownership->member);
    if (!owned->baker)
        anima_move_arrive(owned);
}

static void on_segments(void *context, const anima_error *err)
{
    anima_owned *owned = context;
    const anima_listing *listing = anima_map_listing(&owned->ownership->member->map, owned->name);
    if (!err && anima_owned_prepare_arrival(owned, listing ? listing->model : "", on_baked, owned))
        return;
    if (anima_owned_end_io(owned))
        refuse_handover(owned, err ? err : &(anima_error){ANIMA_NO_MEMORY, "out of memory"});
}

static void on_handover(void *context, anima_node_id from, const char *bytes, size_t size)
{
    (void)from;
    anima_ownership *ownership = context;
    anima_handover got;
    if (!anima_handover_parse(bytes, size, &got))
        return;
    anima_owned *owned = anima_owned_find(ownership, got.name);
    if (!owned && (owned = anima_owned_new(ownership, got.name, ANIMA_EXPECTING)))
        owned->revision = got.revision;
    if (!owned || owned->phase != ANIMA_EXPECTING || owned->busy)
        return;
    anima_error err;
    anima_owned_end_arrival(owned);
    anima_avatar_record_clear(&owned->record);
    anima_out_clear(&owned->handover);
    anima_out_raw(&owned->handover, bytes, size);
    if ((owned->handover.failed
             ? anima_no_memory(&err)
             : anima_handover_read_record(&got, &owned->record, &err)) != ANIMA_OK) {
        refuse_handover(owned, &err);
        return;
    }
    owned->busy = true;
    anima_pages_read_segments(&ownership->member->avatar_bucket, &owned->record, on_segments,
                              owned);
}

/* Avatars that a node's devices need ---------------------------------------------------------- */

void anima_move_request(anima_ownership *ownership, const anima_listing *listing)
{
    anima_bus_send(ownership->member->bus, listing->owner, ANIMA_BUS_WANT, listing->name,
                   strlen(listing->name) + 1);
}

static void want(void *context, const char *name)
{
    anima_ownership *ownership = context;
    const anima_listing *listing = anima_map_avatar(&ownership->member->map, name);
    if (listing && !anima_owned_find(ownership, name))
        anima_move_request(ownership, listing);
}

/* Sets the name at `context` to NULL if a local device needs that avatar. */
static void clear_if_wanted(void *context, const char *wanted)
{
    const char **name = context;
    if (*name && strcmp(*name, wanted) == 0)
        *name = NULL;
}

static bool may_move(const anima_owned *owned)
{
    return owned->phase == ANIMA_HELD && !owned->target && !owned->releases &&
           owned->ownership->member->active;
}

/* Another node asks for an avatar. It gets it unless a device of this node needs it too. */
static void on_want(void *context, anima_node_id from, const char *name, size_t size)
{
    anima_ownership *ownership = context;
    anima_owned *owned = size > 0 && !name[size - 1] ? anima_owned_find(ownership, name) : NULL;
    const char *model = owned ? anima_service_model_of(ownership->service, name) : NULL;
    anima_peer *target = anima_peer_of(ownership->member, from);
    anima_error unsuited;
    if (!model || !target || !may_move(owned) ||
        anima_check_placement(ownership, target, (anima_placement){model, .has_record = true},
                              &unsuited) != ANIMA_OK)
        return;
    ownership->devices.visit_wanted(ownership->devices.context, clear_if_wanted, &name);
    if (name)
        anima_move_begin(owned, target);
}

/* After each tick ----------------------------------------------------------------------------- */

/* Returns how many ticks the avatar caught up, if it has arrived. */
static anima_tick await_handover(anima_owned *owned, uint64_t now)
{
    anima_tick steps = anima_move_arrive(owned);
    if (steps < 0 && now > owned->waiting_since + HANDOVER_TIMEOUT && !owned->busy)
        restore_instead(owned);
    return steps < 0 ? 0 : steps;
}

static bool reservation_has_expired(const anima_owned *owned, uint64_t now)
{
    const anima_service *service = owned->ownership->service;
    uint64_t stay = RESERVATION, least = anima_longest_wait(owned->ownership->member);
    if (anima_service_remembers(service, owned->name))
        stay = anima_ownership_count(owned->ownership).reserved > MANY_RESERVED &&
                       least < RESERVATION_WITH_KEYS
                   ? least
                   : RESERVATION_WITH_KEYS;
    return now > owned->waiting_since + stay && !owned->dirty && !owned->in_group && !owned->busy &&
           !anima_service_expects(service, owned->name);
}

/* A dead node keeps its lease for a while, so a target must have answered recently. */
static bool has_answered_recently(anima_ownership *ownership, const anima_peer *target,
                                  uint64_t now)
{
    if (now < target->answered + SIGN_OF_LIFE)
        return true;
    anima_commits_probe_nodes(ownership->commits);
    if (!target->lags)
        ownership->fruitless_looks = 0;
    return false;
}

/* Releases a name that has been reserved for long enough. Moves a name if this node is draining, or
 * if its avatar is dormant for want of a model or of room. */
static void review(anima_owned *owned, uint64_t now)
{
    anima_ownership *ownership = owned->ownership;
    const char *model = anima_owned_model(owned);
    if (!model && reservation_has_expired(owned, now)) {
        owned->releases = true;
        anima_owned_mark_dirty(owned);
        return;
    }
    const anima_world *world = anima_service_world(ownership->service);
    const anima_avatar *avatar = anima_world_find(world, owned->name);
    bool would_wake_elsewhere =
        model && !avatar &&
        (!anima_world_find_model(world, model) ||
         anima_world_avatar_count(world) >= anima_own_capacity(ownership->member));
    if (!ownership->member->draining && !would_wake_elsewhere)
        return;
    anima_kv_key needed;
    anima_owned_needed_model(owned, &needed);
    anima_peer *target;
    anima_error nowhere;
    if (anima_place_avatar(
            ownership,
            (anima_placement){needed.text, .elsewhere = true, .has_record = true, .mover = avatar},
            &target, &nowhere) == ANIMA_OK &&
        has_answered_recently(ownership, target, now))
        anima_move_begin(owned, target);
}

/* Each name that is reviewed goes to the back of its list, so that all get their turn. */
static void review_some(anima_ownership *ownership, anima_owned_list *list, uint64_t now)
{
    const anima_owned *last = TAILQ_LAST(list, anima_owned_list);
    for (unsigned looks = 0; looks < LOOKS_IN_A_TICK; looks++) {
        anima_owned *owned = TAILQ_FIRST(list);
        if (!owned || ownership->moves >= MOST_MOVES)
            return;
        anima_owned_requeue(owned);
        ownership->fruitless_looks++;
        if (may_move(owned))
            review(owned, now);
        if (owned == last)
            return;
    }
}

void anima_moves_after_ticks(anima_ownership *ownership, uint64_t now)
{
    const anima_owned *last = TAILQ_LAST(&ownership->in_transit, anima_owned_list);
    anima_tick steps = 0;
    for (anima_owned *owned = TAILQ_FIRST(&ownership->in_transit), *next; owned; owned = next) {
        next = owned == last ? NULL : TAILQ_NEXT(owned, link);
        if (owned->phase == ANIMA_DEPARTING)
            anima_move_complete(owned);
        else if (steps < STEPS_IN_A_TICK)
            steps += await_handover(owned, now);
    }
    /* No move starts while the other nodes catch up, so a drain goes at the pace of its targets. */
    if (!ownership->member->active || anima_commits_status(ownership->commits).awaits_nodes)
        return;
    review_some(ownership, &ownership->idle, now);
    if (ownership->member->draining) {
        review_some(ownership, &ownership->running, now);
    } else if (now >= ownership->wants_at) {
        ownership->wants_at = now + WANT_EVERY;
        ownership->devices.visit_wanted(ownership->devices.context, want, ownership);
    }
}

void anima_moves_listen(anima_ownership *ownership)
{
    anima_bus_listen(ownership->member->bus, ANIMA_BUS_HANDOVER, on_handover, ownership);
    anima_bus_listen(ownership->member->bus, ANIMA_BUS_WANT, on_want, ownership);
}
