#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/state.h"
#include "daemon/service/store.h"

#include <stdlib.h>

#define RETRY (100 * ANIMA_MILLISECOND)

/* A node that takes longer to see a new avatar or token is not waited for. */
#define LONGEST_CATCH_UP (500 * ANIMA_MILLISECOND)

/* Catching up: a client that is told of a new avatar or token may use it at any node ----------- */

static void call_to_catch_up(anima_cluster *cluster, uint64_t now)
{
    anima_commits *commits = &cluster->commits;
    const uint64_t call[] = {++commits->call, commits->marks.shared, commits->marks.avatars};
    anima_post_send_numbers(cluster->post, ANIMA_EVERY_NODE, ANIMA_LETTER_CATCH_UP, call,
                            ANIMA_COUNT(call));
    commits->call_ends = now + LONGEST_CATCH_UP;
    commits->calls_roll = false;
}

void anima_commits_probe_nodes(anima_cluster *cluster)
{
    cluster->commits.calls_roll = true;
    anima_cluster_stir(cluster);
}

static bool has_seen(const anima_cluster *cluster, anima_bucket_revisions marks)
{
    return cluster->shared_watch.seen >= marks.shared &&
           cluster->avatar_watch.seen >= marks.avatars;
}

static bool have_all_caught_up(anima_cluster *cluster, uint64_t now)
{
    const anima_commits *commits = &cluster->commits;
    bool late = now >= commits->call_ends;
    bool all = cluster->shared_watch.seen >= commits->marks.shared;
    for (uint32_t i = 0; i < cluster->leases.peers.count; i++) {
        anima_peer *peer = &cluster->leases.peers.items[i];
        if (peer->node->id == cluster->map.self || peer->caught_up == commits->call)
            continue;
        peer->lags |= late;
        all &= peer->lags;
    }
    return all || late;
}

/* A node's newer call takes the place of its older. */
static void on_catch_up(void *context, anima_node_id from, const char *bytes, size_t size)
{
    anima_cluster *cluster = context;
    anima_commits *commits = &cluster->commits;
    anima_cursor cursor = {bytes, size};
    anima_catch_up call = {from, anima_unpack_number(&cursor)};
    call.marks.shared = anima_unpack_number(&cursor);
    call.marks.avatars = anima_unpack_number(&cursor);
    uint32_t at = 0;
    while (at < commits->owed.count && commits->owed.items[at].node != from)
        at++;
    if (cursor.failed || !ANIMA_RESERVE(&commits->owed, 1))
        return;
    commits->owed.count += at == commits->owed.count;
    commits->owed.items[at] = call;
    anima_cluster_stir(cluster);
}

static void on_caught_up(void *context, anima_node_id from, const char *bytes, size_t size)
{
    anima_cluster *cluster = context;
    anima_peer *peer = anima_peer_of(cluster, from);
    if (!peer)
        return;
    peer->caught_up = anima_unpack_number(&(anima_cursor){bytes, size});
    peer->answered = uv_hrtime();
    peer->lags = false;
    anima_cluster_stir(cluster);
}

static void answer_calls(anima_cluster *cluster)
{
    anima_commits *commits = &cluster->commits;
    for (uint32_t i = commits->owed.count; i-- > 0;) {
        anima_catch_up call = commits->owed.items[i];
        if (!has_seen(cluster, call.marks))
            continue;
        ANIMA_REMOVE(&commits->owed, i);
        if (cluster->relay)
            anima_relay_flush(cluster->relay);
        anima_post_send_numbers(cluster->post, call.node, ANIMA_LETTER_CAUGHT_UP, &call.number, 1);
    }
}

/* Groups -------------------------------------------------------------------------------------- */

void anima_commits_fail(anima_cluster *cluster, const char *failure)
{
    anima_commits *commits = &cluster->commits;
    anima_error_set(&commits->failure, ANIMA_NOT_DURABLE, "%s", failure);
    commits->failing = true;
    anima_service_end_commit(cluster->service, &commits->failure);
    anima_cluster_stir(cluster);
}

void anima_commits_end_write(anima_cluster *cluster, const char *failure)
{
    cluster->commits.open--;
    if (failure)
        anima_error_set(&cluster->commits.failure, ANIMA_NOT_DURABLE, "%s", failure);
    anima_cluster_stir(cluster);
}

static void end_shared(anima_cluster *cluster, const anima_kv_result *result, bool deleted)
{
    anima_bucket_revisions *marks = &cluster->commits.marks;
    if (result->entry.revision > marks->shared)
        marks->shared = result->entry.revision;
    if (deleted && result->entry.revision)
        anima_kv_watch_retire(&cluster->shared_watch, result->entry.revision);
    anima_commits_end_write(cluster, result->failure);
}

static void on_put(void *cluster, const anima_kv_result *result)
{
    end_shared(cluster, result, false);
}

static void on_deleted(void *cluster, const anima_kv_result *result)
{
    end_shared(cluster, result, true);
}

/* The changes of a group that failed come again, and dossiers have those already. */
static anima_status take_changes(anima_cluster *cluster, anima_error *err)
{
    anima_commits *commits = &cluster->commits;
    const anima_record *changes;
    size_t count;
    ANIMA_TRY(anima_service_begin_commit(cluster->service, &changes, &count, err));
    for (size_t i = 0; i < count; i++) {
        const anima_record *change = &changes[i];
        bool is_new = i >= commits->absorbed;
        if (change->avatar && is_new && !anima_ownership_apply(cluster, change))
            return anima_no_memory(err);
        commits->absorbed += is_new;
        if (change->avatar || (!anima_shared_fits(cluster, change) && !is_new))
            continue;
        commits->open++;
        anima_shared_write(cluster, change, change->json ? on_put : on_deleted, cluster);
    }
    return ANIMA_OK;
}

static void begin_group(anima_cluster *cluster)
{
    anima_commits *commits = &cluster->commits;
    commits->busy = true;
    commits->marks = (anima_bucket_revisions){0};
    commits->failure.code = ANIMA_OK;
    anima_error err;
    if (take_changes(cluster, &err) == ANIMA_OK)
        anima_ownership_write_dirty(cluster);
    else
        commits->failure = err;
}

static void end_group(anima_cluster *cluster, uint64_t now)
{
    anima_commits *commits = &cluster->commits;
    bool failed = commits->failure.code != ANIMA_OK;
    if (failed && !commits->failing && cluster->standing)
        anima_log(ANIMA_LOG_ERROR, "cannot write to NATS, so lasting commands are refused: %s",
                  commits->failure.message);
    commits->busy = false;
    commits->failing = failed;
    commits->call_ends = 0;
    commits->done += !failed;
    commits->failed += failed;
    commits->retry = failed ? now + RETRY : 0;
    if (!failed)
        commits->absorbed = 0;
    anima_service_end_commit(cluster->service, failed ? &commits->failure : NULL);
}

static bool has_work(const anima_cluster *cluster)
{
    return cluster->commits.calls_roll || anima_service_wants_commit(cluster->service) ||
           !TAILQ_EMPTY(&cluster->holdings.dirty);
}

static void try_to_end_group(anima_cluster *cluster, uint64_t now)
{
    anima_commits *commits = &cluster->commits;
    if (!commits->busy || commits->open > 0)
        return;
    bool is_news = commits->failure.code == ANIMA_OK &&
                   (commits->calls_roll || commits->call_ends || commits->marks.shared > 0 ||
                    commits->marks.avatars > 0);
    if (is_news && !commits->call_ends)
        call_to_catch_up(cluster, now);
    if (!is_news || have_all_caught_up(cluster, now))
        end_group(cluster, now);
}

void anima_commits_go_on(anima_cluster *cluster, uint64_t now)
{
    answer_calls(cluster);
    try_to_end_group(cluster, now);
    if (cluster->commits.busy || !cluster->standing || now < cluster->commits.retry ||
        !has_work(cluster))
        return;
    begin_group(cluster);
    try_to_end_group(cluster, now);
}

bool anima_commits_are_idle(const anima_cluster *cluster)
{
    return !cluster->standing || cluster->commits.failing ||
           (!cluster->commits.busy && !has_work(cluster));
}

/* The rest of the store ----------------------------------------------------------------------- */

static void wake(void *cluster)
{
    anima_cluster_stir(cluster);
}

/* By the ticks, which every node counts alike, so that a loop goes on in the very phase. */
static double now(void *context)
{
    const anima_cluster *cluster = context;
    anima_tick tick = anima_world_tick(anima_service_world(cluster->service));
    return (double)cluster->epoch / 1e6 + (double)tick / cluster->config->rate;
}

static void warn(void *context, const char *message)
{
    (void)context;
    anima_log(ANIMA_LOG_WARNING, "%s", message);
}

void anima_commits_init(anima_cluster *cluster)
{
    anima_service_use_store(cluster->service,
                            &(anima_store){cluster, anima_shared_read, wake, now, warn});
    anima_post_listen(cluster->post, ANIMA_LETTER_CATCH_UP, on_catch_up, cluster);
    anima_post_listen(cluster->post, ANIMA_LETTER_CAUGHT_UP, on_caught_up, cluster);
}

void anima_commits_free(anima_commits *commits)
{
    free(commits->owed.items);
}
