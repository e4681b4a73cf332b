#include "daemon/service/state/commit_queue.h"

#include "daemon/platform/activity.h"
#include "daemon/service/base/alloc.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

/* The ticks may stray this many seconds from the store's clock before they are matched again. */
#define MOST_DRIFT 0.25

/* Past this many changes and replies that wait for the store, or this many bytes of changes,
 * lasting commands are refused. */
enum { MOST_UNCOMMITTED = 1000000, MOST_UNCOMMITTED_BYTES = 256 << 20 };

/* The bytes of JSON that one turn saves, and what each avatar counts for beyond its own. */
enum { TURN_BYTES = 512 << 10, AVATAR_BYTES = 512 };

/* The replies that one turn sends. A batch has one. */
enum { TURN_REPLIES = 2048 };

typedef ANIMA_LIST(anima_record) record_list; /* each item is from anima_record_copy */

typedef struct dirty_avatar {
    TAILQ_ENTRY(dirty_avatar) link;
    char name[];
} dirty_avatar;

struct anima_commit_queue {
    const anima_service_env *env;
    anima_avatar_saver *save_avatar;
    void *context;
    anima_store store; /* zeroed while the state is off */
    double origin;     /* the time of tick 0 on the store's clock */

    record_list queued, committing;
    size_t bytes;                     /* of the JSON in both lists */
    TAILQ_HEAD(, dirty_avatar) dirty; /* in the order that they were marked */
    anima_names dirty_names;
    size_t backlog;     /* how many avatars were dirty before the last turn of saving */
    size_t extra_bytes; /* that a turn saves because commands have outrun the earlier ones */
    bool marked;        /* an avatar has been marked since that turn */
    ANIMA_LIST(anima_gap) waiters;
    /* How many of the first waiters have had their commit, and how many more the current group is
     * for. */
    uint32_t committed_waiters, committing_waiters;
    uint64_t begun, committed; /* group numbers */
    anima_error failure;       /* of the last commit; its code is ANIMA_OK if that worked */
};

anima_commit_queue *anima_commit_queue_new(const anima_service_env *env,
                                           anima_avatar_saver *save_avatar, void *context)
{
    anima_commit_queue *queue = ANIMA_ALLOC(anima_commit_queue, env, save_avatar, context);
    if (queue)
        TAILQ_INIT(&queue->dirty);
    return queue;
}

/* The store ----------------------------------------------------------------------------------- */

void anima_commit_queue_use_store(anima_commit_queue *queue, const anima_store *store)
{
    queue->store = *store;
}

const anima_store *anima_commit_queue_store(const anima_commit_queue *queue)
{
    return queue->store.wake ? &queue->store : NULL;
}

void anima_commit_queue_warn(const anima_commit_queue *queue, const char *format, ...)
{
    char message[2 * ANIMA_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (queue->store.warn)
        queue->store.warn(queue->store.context, message);
}

/* The origin seldom moves, so that commands scheduled for one tick are stored with one time. */
double anima_commit_queue_time(anima_commit_queue *queue, anima_tick tick)
{
    const anima_world *world = queue->env->world;
    double seconds = (double)tick / anima_world_settings(world)->rate;
    if (!queue->store.now)
        return seconds;
    double origin = queue->store.now(queue->store.context) - anima_world_time(world);
    if (fabs(origin - queue->origin) > MOST_DRIFT)
        queue->origin = origin;
    return queue->origin + seconds;
}

/* Changes ------------------------------------------------------------------------------------- */

static size_t size_of(const anima_record *change)
{
    return change->json ? strlen(change->json) : 0;
}

anima_status anima_commit_queue_add(anima_commit_queue *queue, const anima_record *change,
                                    anima_error *err)
{
    if (!queue->store.wake)
        return ANIMA_OK;
    if (!ANIMA_RESERVE(&queue->queued, 1) ||
        !anima_record_copy(change, &queue->queued.items[queue->queued.count]))
        return anima_no_memory(err);
    queue->queued.count++;
    queue->bytes += size_of(change);
    queue->store.wake(queue->store.context);
    return ANIMA_OK;
}

anima_status anima_commit_queue_add_json(anima_commit_queue *queue, anima_record record,
                                         anima_out *json, anima_error *err)
{
    record.json = json->bytes;
    anima_status status =
        json->failed ? anima_no_memory(err) : anima_commit_queue_add(queue, &record, err);
    anima_out_free(json);
    return status;
}

anima_status anima_commit_queue_mark_dirty(anima_commit_queue *queue, const char *name,
                                           anima_error *err)
{
    queue->marked = true;
    if (!queue->store.wake || !*name || anima_names_find(&queue->dirty_names, name))
        return ANIMA_OK;
    dirty_avatar *avatar = ANIMA_NEW_NAMED(&queue->dirty_names, dirty_avatar, name, name);
    if (!avatar)
        return anima_no_memory(err);
    TAILQ_INSERT_TAIL(&queue->dirty, avatar, link);
    queue->store.wake(queue->store.context);
    return ANIMA_OK;
}

static void unmark(anima_commit_queue *queue, dirty_avatar *avatar)
{
    TAILQ_REMOVE(&queue->dirty, avatar, link);
    anima_names_remove(&queue->dirty_names, avatar->name);
    free(avatar);
}

bool anima_commit_queue_is_dirty(const anima_commit_queue *queue, const char *name)
{
    return anima_names_find(&queue->dirty_names, name) != NULL;
}

void anima_commit_queue_unmark_dirty(anima_commit_queue *queue, const char *name)
{
    dirty_avatar *avatar = anima_names_find(&queue->dirty_names, name);
    if (avatar)
        unmark(queue, avatar);
}

static void drop_changes(anima_commit_queue *queue, record_list *changes, uint32_t from)
{
    while (changes->count > from) {
        const anima_record *change = &changes->items[--changes->count];
        queue->bytes -= size_of(change);
        free((char *)change->kind);
    }
}

uint32_t anima_commit_queue_savepoint(const anima_commit_queue *queue)
{
    return queue->queued.count;
}

void anima_commit_queue_roll_back(anima_commit_queue *queue, uint32_t savepoint)
{
    drop_changes(queue, &queue->queued, savepoint);
}

void anima_commit_queue_drop_changes_of(anima_commit_queue *queue, const char *avatar)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < queue->queued.count; i++) {
        anima_record change = queue->queued.items[i];
        if (change.avatar && strcmp(change.avatar, avatar) == 0)
            free((char *)change.kind);
        else
            queue->queued.items[kept++] = change;
    }
    queue->queued.count = kept;
}

bool anima_commit_queue_is_healthy(const anima_commit_queue *queue)
{
    return queue->failure.code == ANIMA_OK && queue->queued.count < MOST_UNCOMMITTED / 2 &&
           queue->bytes < MOST_UNCOMMITTED_BYTES / 2;
}

/* Replies ------------------------------------------------------------------------------------- */

/* The host's own commands are answered at once. */
static bool may_wait(const anima_call *call)
{
    return call->request && call->request->answered && call->connection != 0;
}

anima_status anima_commit_queue_require(anima_call *call)
{
    anima_commit_queue *queue = call->modules->commits;
    if (!queue->store.wake)
        return ANIMA_OK;
    /* A scheduled command has been acknowledged, so it runs whatever becomes of the store. */
    if (call->request && queue->failure.code != ANIMA_OK)
        return anima_fail(call->err, ANIMA_NOT_DURABLE,
                          "refused, since the state cannot be saved: %s", queue->failure.message);
    if (call->request && queue->queued.count + queue->waiters.count >= MOST_UNCOMMITTED)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %d unsaved changes is reached",
                          MOST_UNCOMMITTED);
    if (call->request && queue->bytes >= MOST_UNCOMMITTED_BYTES)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %d unsaved bytes is reached",
                          MOST_UNCOMMITTED_BYTES);
    if (may_wait(call) &&
        (!ANIMA_RESERVE(&queue->waiters, 1) || !anima_reply_reserve_gap(call->request->reply)))
        return anima_no_memory(call->err);
    call->lasts = true;
    return ANIMA_OK;
}

void anima_commit_queue_delay_reply(anima_call *call)
{
    if (!call->lasts || !may_wait(call) || call->request->deferred || call->out->failed)
        return;
    anima_commit_queue *queue = call->modules->commits;
    queue->waiters.items[queue->waiters.count++] =
        anima_gap_open(call->request, call->out->size - call->request->offset);
    queue->store.wake(queue->store.context);
}

void anima_commit_queue_await(const anima_modules *modules, const anima_caller *caller)
{
    anima_rpc_reply *reply = anima_reply_open(modules->replies, caller);
    if (!reply)
        return;
    anima_out_object(&reply->text, NULL);
    anima_error err;
    anima_call call = anima_new_call(modules, NULL, &reply->text, &err);
    call.connection = caller->connection;
    call.request = &(anima_rpc_request){reply, true, reply->text.size};
    /* The second waiter is for the calling handler, which may have reserved one of its own. */
    bool has_room = ANIMA_RESERVE(&modules->commits->waiters, 2);
    if ((has_room ? anima_commit_queue_require(&call) : anima_no_memory(&err)) == ANIMA_OK) {
        anima_out_json(&reply->text, "result", "{}");
        anima_commit_queue_delay_reply(&call);
    } else {
        anima_write_error(&reply->text, &err);
    }
    anima_out_end_object(&reply->text);
    anima_reply_release(reply);
}

/* Groups -------------------------------------------------------------------------------------- */

uint64_t anima_commit_queue_next_group(const anima_commit_queue *queue)
{
    return queue->begun + 1;
}

bool anima_commit_queue_has_committed(const anima_commit_queue *queue, uint64_t group)
{
    return group <= queue->committed;
}

bool anima_commit_queue_wants_commit(const anima_commit_queue *queue)
{
    return queue->queued.count > 0 || !TAILQ_EMPTY(&queue->dirty) || queue->waiters.count > 0 ||
           queue->failure.code != ANIMA_OK;
}

/* Answers the first `count` waiters. An answer may bring new commands, which wait behind them. */
static void answer_waiters(anima_commit_queue *queue, uint32_t count, const anima_error *refusal)
{
    if (count == 0)
        return;
    anima_out outcome = {0};
    if (refusal)
        anima_write_error(&outcome, refusal);
    for (uint32_t i = 0; i < count; i++)
        anima_gap_close(queue->waiters.items[i], refusal ? &outcome : NULL);
    queue->waiters.count -= count;
    memmove(queue->waiters.items, queue->waiters.items + count,
            queue->waiters.count * sizeof *queue->waiters.items);
    anima_out_free(&outcome);
}

/* Answers waiters that have had their commit, up to this many replies. */
static void answer_committed(anima_commit_queue *queue, uint32_t replies)
{
    ANIMA_ACTIVITY("answering for a commit");
    const anima_gap *waiters = queue->waiters.items;
    uint32_t count = 0;
    for (; count < queue->committed_waiters && replies > 0; count++)
        replies -= count + 1 == queue->committed_waiters ||
                   waiters[count + 1].reply != waiters[count].reply;
    queue->committed_waiters -= count;
    answer_waiters(queue, count, NULL);
}

/* Saves dirty avatars until the budget is spent. */
static anima_status save_dirty(anima_commit_queue *queue, size_t bytes, anima_error *err)
{
    ANIMA_ACTIVITY("preparing a commit");
    anima_save_budget budget = {bytes};
    for (dirty_avatar *avatar = TAILQ_FIRST(&queue->dirty), *next; avatar && budget.bytes > 0;
         avatar = next) {
        next = TAILQ_NEXT(avatar, link);
        ANIMA_TRY(queue->save_avatar(queue->context, avatar->name, &budget, err));
        if (budget.unfinished)
            break;
        unmark(queue, avatar);
        budget.bytes -= budget.bytes < AVATAR_BYTES ? budget.bytes : AVATAR_BYTES;
    }
    return ANIMA_OK;
}

/* While commands make avatars dirty as fast as they are saved, the turns grow longer, so that the
 * group does begin. A failure is left for anima_commit_queue_begin to meet again. */
bool anima_commit_queue_prepare(anima_commit_queue *queue)
{
    if (queue->committed_waiters > 0) {
        answer_committed(queue, TURN_REPLIES);
        return false;
    }
    if (queue->marked && queue->backlog > 0 && queue->dirty_names.count >= queue->backlog)
        queue->extra_bytes += TURN_BYTES / 8;
    queue->marked = false;
    queue->backlog = queue->dirty_names.count;
    anima_error err;
    if (save_dirty(queue, TURN_BYTES + queue->extra_bytes, &err) == ANIMA_OK &&
        !TAILQ_EMPTY(&queue->dirty))
        return false;
    queue->backlog = queue->extra_bytes = 0;
    return true;
}

bool anima_commit_queue_catch_up(anima_commit_queue *queue)
{
    if (queue->extra_bytes < TURN_BYTES)
        return false;
    (void)anima_commit_queue_prepare(queue);
    return true;
}

anima_status anima_commit_queue_begin(anima_commit_queue *queue, const anima_record **changes,
                                      size_t *count, anima_error *err)
{
    answer_committed(queue, UINT32_MAX);
    queue->backlog = queue->extra_bytes = 0;
    ANIMA_TRY(save_dirty(queue, SIZE_MAX, err));
    if (!ANIMA_RESERVE(&queue->committing, queue->queued.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < queue->queued.count; i++)
        queue->committing.items[queue->committing.count++] = queue->queued.items[i];
    queue->queued.count = 0;
    queue->committing_waiters = queue->waiters.count;
    queue->begun++;
    *changes = queue->committing.items;
    *count = queue->committing.count;
    return ANIMA_OK;
}

void anima_commit_queue_end(anima_commit_queue *queue, const anima_error *failure)
{
    ANIMA_ACTIVITY("answering for a commit");
    if (failure) {
        answer_committed(queue, UINT32_MAX);
        anima_error refusal;
        anima_error_set(&refusal, ANIMA_NOT_DURABLE,
                        "applied, but it will be lost if the daemon stops before the state can be "
                        "saved again: %s",
                        failure->message);
        queue->failure = *failure;
        answer_waiters(queue, queue->waiters.count, &refusal);
        return;
    }
    queue->failure.code = ANIMA_OK;
    queue->committed = queue->begun;
    drop_changes(queue, &queue->committing, 0);
    queue->committed_waiters = queue->committing_waiters;
    answer_committed(queue, TURN_REPLIES);
}

void anima_commit_queue_free(anima_commit_queue *queue)
{
    if (!queue)
        return;
    drop_changes(queue, &queue->queued, 0);
    drop_changes(queue, &queue->committing, 0);
    free(queue->queued.items);
    free(queue->committing.items);
    free(queue->waiters.items);
    anima_names_free_things(&queue->dirty_names);
    free(queue);
}
