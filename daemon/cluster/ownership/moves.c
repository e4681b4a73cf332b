/* Handing avatars to other nodes, and letting vacant names go.
 *
 * The record changes hands first, while the avatar animates on and its commands wait. Then its
 * parcel follows. So nothing has to be undone if NATS fails, and if the parcel is lost the heir
 * restores the avatar from the record. */
#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/state.h"
#include "daemon/service/migration.h"

#include <string.h>

enum { MOST_MOVES = 128, LOOKS_IN_A_TICK = 512 };

#define PARCEL_PATIENCE ANIMA_SECOND
#define SIGN_OF_LIFE (ANIMA_SECOND / 5)
#define WANT_EVERY (ANIMA_SECOND / 2)

/* A vacant name is held this long, and longer if a client may yet resend a command with a key. */
#define VACANCY ANIMA_SECOND
#define VACANCY_WITH_KEYS (60 * ANIMA_SECOND)

/* Leaving ------------------------------------------------------------------------------------- */

void anima_moves_drain(anima_cluster *cluster, bool drains)
{
    cluster->draining = drains;
    cluster->holdings.fruitless_looks = 0;
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++)
        cluster->leases.peers.items[i].answered = 0;
    anima_lease_refresh(cluster);
    anima_orphans_search(cluster);
}

void anima_move_begin(anima_owned *holding, anima_peer *heir)
{
    holding->heir = heir->node->id;
    holding->cluster->holdings.moves++;
    holding->cluster->holdings.fruitless_looks = 0;
    heir->placing++;
    anima_owned_mark_dirty(holding);
}

void anima_move_cancel(anima_owned *holding)
{
    if (!holding->heir)
        return;
    anima_peer_end_placing(holding->cluster, holding->heir);
    holding->cluster->holdings.moves--;
    holding->heir = 0;
    anima_router_wake(holding->cluster, holding->name);
}

static void send_parcel(const anima_owned *holding)
{
    anima_cluster *cluster = holding->cluster;
    anima_out letter = {0}, part = {0};
    anima_error err;
    anima_pack_text(&letter, holding->name);
    anima_put_uint(&letter, holding->revision);
    anima_put_uint(&letter, holding->born);
    anima_put_uint(&letter, uv_hrtime() - holding->waiting_since);
    anima_avatar_record_write_head(&holding->dossier, &part);
    anima_avatar_record_write_body(&holding->dossier, NULL, SIZE_MAX, &part);
    anima_pack_bytes(&letter, part.bytes, part.size);
    if (anima_migration_write(cluster->service, holding->name, &letter, &err) != ANIMA_OK) {
        anima_log(ANIMA_LOG_ERROR, "cannot pack avatar \"%s\": %s", holding->name, err.message);
    } else if (!letter.failed && !part.failed) {
        anima_relay_flush(cluster->relay);
        anima_post_send(cluster->post, holding->heir, ANIMA_LETTER_PARCEL, letter.bytes,
                        letter.size);
    }
    anima_out_free(&part);
    anima_out_free(&letter);
}

void anima_move_complete(anima_owned *holding)
{
    anima_cluster *cluster = holding->cluster;
    if (anima_service_is_busy_with(cluster->service, holding->name)) {
        holding->phase = ANIMA_DEPARTING;
        anima_owned_requeue(holding);
        return;
    }
    cluster->handed_over += anima_service_model_of(cluster->service, holding->name) != NULL;
    cluster->host.let_go(cluster->host.context, holding->name);
    send_parcel(holding);
    anima_owned_drop(holding);
}

/* Arriving ------------------------------------------------------------------------------------ */

typedef struct {
    const char *name;
    uint64_t revision, born;
    uint64_t waited; /* if it is vacant, so that moves do not keep it for ever */
    const char *dossier, *parcel;
    size_t dossier_size, parcel_size;
} delivery;

static bool read_delivery(const char *bytes, size_t size, delivery *read)
{
    anima_cursor cursor = {bytes, size};
    read->name = anima_unpack_text(&cursor);
    read->revision = anima_unpack_number(&cursor);
    read->born = anima_unpack_number(&cursor);
    read->waited = anima_unpack_number(&cursor);
    read->dossier = anima_unpack_bytes(&cursor, &read->dossier_size);
    read->parcel = cursor.next;
    read->parcel_size = cursor.left;
    return !cursor.failed;
}

static void restore_instead(anima_owned *holding)
{
    anima_cluster *cluster = holding->cluster;
    anima_owned_drop(holding);
    anima_orphans_search(cluster);
}

static anima_status unpack(anima_owned *holding, delivery *got, bool *whole, anima_error *err)
{
    ANIMA_TRY(
        anima_avatar_record_read_head(&holding->dossier, &got->dossier, &got->dossier_size, err));
    ANIMA_TRY(
        anima_avatar_record_read_body(&holding->dossier, got->dossier, got->dossier_size, err));
    return anima_migration_read(holding->cluster->service, holding->name, got->parcel,
                                got->parcel_size, whole, err);
}

/* It waits until this node has caught up with the sender's tick, and has seen the record. False if
 * it must wait on. */
static bool try_to_unpack(anima_owned *holding, const char *bytes, size_t size)
{
    anima_cluster *cluster = holding->cluster;
    const anima_listing *listing = anima_map_listing(&cluster->map, holding->name);
    delivery got;
    if (!read_delivery(bytes, size, &got) || !listing || listing->revision < got.revision ||
        anima_migration_tick(got.parcel, got.parcel_size) >
            anima_world_tick(anima_service_world(cluster->service)))
        return false;
    holding->revision = holding->since = got.revision;
    holding->born = got.born;
    anima_error err = {ANIMA_UNAVAILABLE, "its record has changed since"};
    bool whole;
    if (listing->revision == got.revision && unpack(holding, &got, &whole, &err) == ANIMA_OK) {
        anima_out_free(&holding->parcel);
        anima_owned_activate(holding, whole ? "handed" : "restored");
        if (got.waited < holding->waiting_since)
            holding->waiting_since -= got.waited;
    } else {
        anima_log(ANIMA_LOG_WARNING, "cannot unpack avatar \"%s\": %s", holding->name, err.message);
        restore_instead(holding);
    }
    return true;
}

static void on_parcel(void *context, anima_node_id from, const char *bytes, size_t size)
{
    (void)from;
    anima_cluster *cluster = context;
    delivery got;
    if (!read_delivery(bytes, size, &got))
        return;
    anima_owned *holding = anima_owned_find(cluster, got.name);
    if (!holding && (holding = anima_owned_new(cluster, got.name, ANIMA_EXPECTING)))
        holding->revision = got.revision;
    if (!holding || holding->phase != ANIMA_EXPECTING || try_to_unpack(holding, bytes, size))
        return;
    anima_out_clear(&holding->parcel);
    anima_out_raw(&holding->parcel, bytes, size);
}

void anima_move_arrive(anima_owned *holding)
{
    if (holding->parcel.size > 0 && !holding->parcel.failed)
        try_to_unpack(holding, holding->parcel.bytes, holding->parcel.size);
}

/* Avatars that a node's devices need ---------------------------------------------------------- */

void anima_move_request(anima_cluster *cluster, const anima_listing *listing)
{
    anima_post_send(cluster->post, listing->owner, ANIMA_LETTER_WANT, listing->name,
                    strlen(listing->name) + 1);
}

static void want(void *context, const char *name)
{
    anima_cluster *cluster = context;
    const anima_listing *listing = anima_map_avatar(&cluster->map, name);
    if (listing && !anima_owned_find(cluster, name))
        anima_move_request(cluster, listing);
}

/* Forgets the name if it is visited. */
static void strike(void *context, const char *wanted)
{
    const char **name = context;
    if (*name && strcmp(*name, wanted) == 0)
        *name = NULL;
}

static bool may_move(const anima_owned *holding)
{
    return holding->phase == ANIMA_HELD && !holding->heir && !holding->releases &&
           holding->cluster->standing;
}

static void on_want(void *context, anima_node_id from, const char *name, size_t size)
{
    anima_cluster *cluster = context;
    anima_owned *holding = size > 0 && !name[size - 1] ? anima_owned_find(cluster, name) : NULL;
    const char *model = holding ? anima_service_model_of(cluster->service, name) : NULL;
    anima_peer *heir = anima_peer_of(cluster, from);
    anima_error unsuited;
    if (!model || !heir || !may_move(holding) ||
        anima_check_placement(cluster, heir, (anima_placement){model}, &unsuited) != ANIMA_OK)
        return;
    cluster->host.visit_wanted(cluster->host.context, strike, &name);
    if (name)
        anima_move_begin(holding, heir);
}

/* After each tick ----------------------------------------------------------------------------- */

static void attend(anima_owned *holding, uint64_t now)
{
    if (holding->phase == ANIMA_DEPARTING)
        anima_move_complete(holding);
    else if (now > holding->waiting_since + PARCEL_PATIENCE)
        restore_instead(holding);
    else
        anima_move_arrive(holding);
}

static bool has_outstayed(const anima_owned *holding, uint64_t now)
{
    const anima_service *service = holding->cluster->service;
    uint64_t stay = anima_service_remembers(service, holding->name) ? VACANCY_WITH_KEYS : VACANCY;
    return now > holding->waiting_since + stay && !holding->dirty && !holding->busy &&
           !anima_service_expects(service, holding->name);
}

/* A node that has died keeps its lease for a while, so an heir must have been heard from. */
static bool is_surely_there(anima_cluster *cluster, const anima_peer *heir, uint64_t now)
{
    if (now < heir->answered + SIGN_OF_LIFE)
        return true;
    anima_commits_probe_nodes(cluster);
    if (!heir->lags)
        cluster->holdings.fruitless_looks = 0;
    return false;
}

static void review(anima_owned *holding, uint64_t now)
{
    anima_cluster *cluster = holding->cluster;
    const char *model = anima_service_model_of(cluster->service, holding->name);
    if (!model && has_outstayed(holding, now)) {
        holding->releases = true;
        anima_owned_mark_dirty(holding);
        return;
    }
    const anima_world *world = anima_service_world(cluster->service);
    const anima_avatar *avatar = anima_world_find(world, holding->name);
    bool would_wake_elsewhere = model && !avatar &&
                                (!anima_world_find_model(world, model) ||
                                 anima_world_avatar_count(world) >= anima_own_capacity(cluster));
    if (!cluster->draining && !would_wake_elsewhere)
        return;
    anima_kv_key needed;
    anima_owned_needed_model(holding, &needed);
    anima_peer *heir;
    anima_error nowhere;
    if (anima_place_avatar(cluster,
                           (anima_placement){needed.text, .elsewhere = true, .mover = avatar},
                           &heir, &nowhere) == ANIMA_OK &&
        is_surely_there(cluster, heir, now))
        anima_move_begin(holding, heir);
}

/* Each that is looked at goes to the back, so all get their turn. */
static void review_some(anima_cluster *cluster, anima_owned_list *list, uint64_t now)
{
    const anima_owned *last = TAILQ_LAST(list, anima_owned_list);
    for (unsigned looks = 0; looks < LOOKS_IN_A_TICK; looks++) {
        anima_owned *holding = TAILQ_FIRST(list);
        if (!holding || cluster->holdings.moves >= MOST_MOVES)
            return;
        anima_owned_requeue(holding);
        cluster->holdings.fruitless_looks++;
        if (may_move(holding))
            review(holding, now);
        if (holding == last)
            return;
    }
}

void anima_moves_after_ticks(anima_cluster *cluster, uint64_t now)
{
    anima_ownership *holdings = &cluster->holdings;
    const anima_owned *last = TAILQ_LAST(&holdings->urgent, anima_owned_list);
    for (anima_owned *holding = TAILQ_FIRST(&holdings->urgent), *next; holding; holding = next) {
        next = holding == last ? NULL : TAILQ_NEXT(holding, link);
        attend(holding, now);
    }
    /* Waiting for the others to catch up keeps a drain to the pace at which they unpack. */
    if (!cluster->standing || cluster->commits.call_ends)
        return;
    review_some(cluster, &holdings->restless, now);
    if (cluster->draining) {
        review_some(cluster, &holdings->settled, now);
    } else if (now >= holdings->wants_at) {
        holdings->wants_at = now + WANT_EVERY;
        cluster->host.visit_wanted(cluster->host.context, want, cluster);
    }
}

void anima_moves_init(anima_cluster *cluster)
{
    anima_post_listen(cluster->post, ANIMA_LETTER_PARCEL, on_parcel, cluster);
    anima_post_listen(cluster->post, ANIMA_LETTER_WANT, on_want, cluster);
}
