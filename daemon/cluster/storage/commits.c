/* Commits the service's changes to NATS, a group at a time. */
#include "daemon/cluster/storage/commits.h"

#include "daemon/cluster/nats/packing.h"
#include "daemon/platform/log.h"
#include "daemon/service/store.h"

#include <stdlib.h>

#define RETRY (100 * ANIMA_MILLISECOND)

/* A node that takes longer to see a new avatar or token is not waited for. */
#define LONGEST_CATCH_UP (500 * ANIMA_MILLISECOND)

/* A revision in each bucket. */
typedef struct {
    uint64_t shared, avatars;
} bucket_revisions;

/* Another node asks to be told when this one has seen some revisions. */
typedef struct {
    anima_node_id node;
    uint64_t number;
    bucket_revisions marks;
} catch_up_request;

struct anima_commits {
    anima_member *member;
    anima_commit_queue *queue;
    void (*flush_relay)(void *context);
    void *context;
    anima_record_writer writer;

    bool busy, failing;
    bool preparing;      /* some of the next group's avatars have been saved into the queue */
    uint32_t open;       /* writes of the current group that are under way */
    anima_error failure; /* of the current group; its code is ANIMA_OK while there is none */
    size_t absorbed;     /* how many of the service's changes an earlier, failed group has taken */
    uint64_t retry;      /* no group starts before this time */
    uint64_t done, failed;

    bucket_revisions marks; /* what the other nodes must see before the group commits */
    bool probes;            /* the group asks them to catch up even if it has no marks */
    uint64_t call;          /* the number of this node's newest request to catch up */
    uint64_t call_ends;     /* when the group stops waiting for answers, or 0 if it is not */
    ANIMA_LIST(catch_up_request) owed; /* other nodes' requests, not yet answered */
};

/* Catching up --------------------------------------------------------------------------------- */

static void ask_to_catch_up(anima_commits *commits, uint64_t now)
{
    const uint64_t call[] = {++commits->call, commits->marks.shared, commits->marks.avatars};
    anima_bus_send_numbers(commits->member->bus, ANIMA_EVERY_NODE, ANIMA_BUS_CATCH_UP, call,
                           ANIMA_COUNT(call));
    commits->call_ends = now + LONGEST_CATCH_UP;
    commits->probes = false;
}

void anima_commits_probe_nodes(anima_commits *commits)
{
    commits->probes = true;
    anima_request_turn(commits->member);
}

static bool has_seen(const anima_commits *commits, bucket_revisions marks)
{
    return commits->member->shared_watch.seen >= marks.shared &&
           commits->member->avatar_watch.seen >= marks.avatars;
}

static bool have_all_caught_up(anima_commits *commits, uint64_t now)
{
    bool late = now >= commits->call_ends;
    bool all = commits->member->shared_watch.seen >= commits->marks.shared;
    for (uint32_t i = 0; i < commits->member->peers.count; i++) {
        anima_peer *peer = &commits->member->peers.items[i];
        if (peer->node->id == commits->member->map.self || peer->caught_up == commits->call)
            continue;
        peer->lags |= late;
        all &= peer->lags;
    }
    return all || late;
}

/* A node's newer request replaces its older one. */
static void on_catch_up(void *context, anima_node_id from, const char *bytes, size_t size)
{
    anima_commits *commits = context;
    anima_cursor cursor = {bytes, size};
    catch_up_request call = {from, anima_unpack_number(&cursor)};
    call.marks.shared = anima_unpack_number(&cursor);
    call.marks.avatars = anima_unpack_number(&cursor);
    uint32_t at = 0;
    while (at < commits->owed.count && commits->owed.items[at].node != from)
        at++;
    if (cursor.failed || !ANIMA_RESERVE(&commits->owed, 1))
        return;
    commits->owed.count += at == commits->owed.count;
    commits->owed.items[at] = call;
    anima_request_turn(commits->member);
}

static void on_caught_up(void *context, anima_node_id from, const char *bytes, size_t size)
{
    anima_commits *commits = context;
    anima_peer *peer = anima_peer_of(commits->member, from);
    if (!peer)
        return;
    peer->caught_up = anima_unpack_number(&(anima_cursor){bytes, size});
    peer->answered = anima_now(commits->member);
    peer->lags = false;
    anima_request_turn(commits->member);
}

static void answer_catch_ups(anima_commits *commits)
{
    for (uint32_t i = commits->owed.count; i-- > 0;) {
        catch_up_request call = commits->owed.items[i];
        if (!has_seen(commits, call.marks))
            continue;
        ANIMA_REMOVE(&commits->owed, i);
        commits->flush_relay(commits->context);
        anima_bus_send_numbers(commits->member->bus, call.node, ANIMA_BUS_CAUGHT_UP, &call.number,
                               1);
    }
}

/* Groups -------------------------------------------------------------------------------------- */

void anima_commits_fail(anima_commits *commits, const char *failure)
{
    anima_error_set(&commits->failure, ANIMA_NOT_DURABLE, "%s", failure);
    commits->failing = true;
    anima_commit_queue_end(commits->queue, &commits->failure);
    anima_request_turn(commits->member);
}

void anima_commits_forget(anima_commits *commits, const char *avatar)
{
    if (commits->preparing)
        anima_commit_queue_drop_changes_of(commits->queue, avatar);
}

void anima_commits_retry_now(anima_commits *commits)
{
    commits->retry = 0;
}

void anima_commits_announce(anima_commits *commits, uint64_t revision)
{
    if (revision > commits->marks.avatars)
        commits->marks.avatars = revision;
}

void anima_commits_begin_write(anima_commits *commits)
{
    commits->open++;
}

void anima_commits_end_write(anima_commits *commits, const char *failure)
{
    commits->open--;
    if (failure)
        anima_error_set(&commits->failure, ANIMA_NOT_DURABLE, "%s", failure);
    anima_request_turn(commits->member);
}

static void end_shared(anima_commits *commits, const anima_kv_result *result, bool deleted)
{
    bucket_revisions *marks = &commits->marks;
    if (result->entry.revision > marks->shared)
        marks->shared = result->entry.revision;
    if (deleted && result->entry.revision)
        anima_kv_watch_erase_later(&commits->member->shared_watch, result->entry.revision);
    anima_commits_end_write(commits, result->failure);
}

static void on_put(void *commits, const anima_kv_result *result)
{
    end_shared(commits, result, false);
}

static void on_deleted(void *commits, const anima_kv_result *result)
{
    end_shared(commits, result, true);
}

/* The changes of a failed group come again. Those of avatars are in their records already. A shared
 * change that is too large has failed its group once, and is skipped so that it fails no other. */
static anima_status take_changes(anima_commits *commits, anima_error *err)
{
    const anima_record *changes;
    size_t count;
    ANIMA_TRY(anima_commit_queue_begin(commits->queue, &changes, &count, err));
    for (size_t i = 0; i < count; i++) {
        const anima_record *change = &changes[i];
        bool is_new = i >= commits->absorbed;
        if (change->avatar && is_new && !commits->writer.apply(commits->writer.context, change))
            return anima_no_memory(err);
        commits->absorbed += is_new;
        if (change->avatar || (!anima_shared_fits(commits->member, change) && !is_new))
            continue;
        commits->open++;
        anima_shared_write(commits->member, change, change->json ? on_put : on_deleted, commits);
    }
    return ANIMA_OK;
}

static void begin_group(anima_commits *commits)
{
    commits->busy = true;
    commits->marks = (bucket_revisions){0};
    commits->failure.code = ANIMA_OK;
    anima_error err;
    if (take_changes(commits, &err) == ANIMA_OK)
        commits->writer.begin_group(commits->writer.context);
    else
        commits->failure = err;
}

static void end_group(anima_commits *commits, uint64_t now)
{
    bool failed = commits->failure.code != ANIMA_OK;
    if (failed && !commits->failing && commits->member->active)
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
    anima_commit_queue_end(commits->queue, failed ? &commits->failure : NULL);
}

static bool has_work(const anima_commits *commits)
{
    return commits->probes || anima_commit_queue_wants_commit(commits->queue) ||
           commits->writer.has_dirty(commits->writer.context);
}

static void try_to_end_group(anima_commits *commits, uint64_t now)
{
    if (!commits->busy || commits->writer.write_some(commits->writer.context) || commits->open > 0)
        return;
    bool must_announce = commits->failure.code == ANIMA_OK &&
                         (commits->probes || commits->call_ends || commits->marks.shared > 0 ||
                          commits->marks.avatars > 0);
    if (must_announce && !commits->call_ends)
        ask_to_catch_up(commits, now);
    if (!must_announce || have_all_caught_up(commits, now))
        end_group(commits, now);
}

void anima_commits_turn(anima_commits *commits, uint64_t now)
{
    answer_catch_ups(commits);
    try_to_end_group(commits, now);
    if (commits->busy || !commits->member->active || now < commits->retry || !has_work(commits))
        return;
    commits->preparing = !anima_commit_queue_prepare(commits->queue);
    if (commits->preparing) {
        anima_request_turn(commits->member);
        return;
    }
    begin_group(commits);
    try_to_end_group(commits, now);
}

bool anima_commits_are_idle(const anima_commits *commits)
{
    return !commits->member->active || commits->failing || (!commits->busy && !has_work(commits));
}

anima_commit_status anima_commits_status(const anima_commits *commits)
{
    return (anima_commit_status){commits->busy, commits->call_ends != 0, commits->failing,
                                 commits->done, commits->failed};
}

/* The rest of the store ----------------------------------------------------------------------- */

static void wake(void *context)
{
    const anima_commits *commits = context;
    anima_request_turn(commits->member);
}

/* The store's clock follows the ticks, which every node counts alike. So a loop that another node
 * restores goes on in exactly the same phase. */
static double now(void *context)
{
    const anima_commits *commits = context;
    return (double)commits->member->epoch / 1e6 +
           anima_world_time(anima_service_world(commits->member->service));
}

static void warn(void *context, const char *message)
{
    (void)context;
    anima_log(ANIMA_LOG_WARNING, "%s", message);
}

static anima_status read_shared(void *context, const char *kind, anima_record_reader *read,
                                void *reader_context, anima_error *err)
{
    const anima_commits *commits = context;
    return anima_shared_read(commits->member, kind, read, reader_context, err);
}

anima_commits *anima_commits_new(anima_member *member, void (*flush_relay)(void *context),
                                 void *context)
{
    anima_commits *commits = malloc(sizeof *commits);
    if (!commits)
        return NULL;
    *commits =
        (anima_commits){member, anima_service_commits(member->service), flush_relay, context};
    anima_commit_queue_use_store(commits->queue,
                                 &(anima_store){commits, read_shared, wake, now, warn});
    anima_bus_listen(member->bus, ANIMA_BUS_CATCH_UP, on_catch_up, commits);
    anima_bus_listen(member->bus, ANIMA_BUS_CAUGHT_UP, on_caught_up, commits);
    return commits;
}

void anima_commits_set_writer(anima_commits *commits, const anima_record_writer *writer)
{
    commits->writer = *writer;
}

void anima_commits_free(anima_commits *commits)
{
    if (commits)
        free(commits->owed.items);
    free(commits);
}
