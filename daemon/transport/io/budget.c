/* The budget has three pools. Small messages get a quarter of each limit on messages and large ones
 * the rest. A message reserves its whole length at once, so that none waits while it holds room. */
#include "daemon/transport/io/budget.h"

#include "core/base/names.h"

#include <stdlib.h>

enum {
    BUCKETS = 256,
    SWEEP_MS = 100,
    /* A message meets its deadline for as long as it arrives at the first of these speeds. It is
     * stale once it has fallen behind the second by the grace for its size. */
    SLOWEST_BYTES_A_MS = 8,
    FRESH_BYTES_A_MS = 256,
    LARGE_GRACE_MS = 1000,
    SMALL_GRACE_MS = 3000,
};

enum { SMALL_MESSAGES, LARGE_MESSAGES, REPLIES, POOLS };
enum { WAITING, ARRIVING, FINISHED, UNSENT, EVICTED };
enum { TOO_SLOW, NO_ROOM, GAVE_WAY, UNREAD };

typedef TAILQ_HEAD(claim_queue, anima_claim) claim_queue;

typedef struct {
    size_t total, anonymous_share;
    bool is_for_messages;
    size_t used, leaving; /* `leaving` is the part of `used` that evicted claims still hold */
    LIST_HEAD(, anima_budget_usage) usages[BUCKETS];
} pool;

/* What one owner has in one pool. It lasts for as long as it has claims. */
typedef struct anima_budget_usage {
    LIST_ENTRY(anima_budget_usage) in_bucket;
    pool *pool;
    anima_account *owner;
    anima_charge charge; /* tells the account what unfinished messages use */
    size_t used, leaving;
    claim_queue holding, waiting; /* oldest first */
    bool admits_newest;
} usage;

/* The claims of one thread that have been granted or evicted, and not yet told. */
typedef struct {
    anima_task task;
    anima_budget *budget;
    claim_queue claims;
    bool posted;
} notices;

struct anima_budget {
    uv_mutex_t lock;
    pool pools[POOLS];
    usage anonymous[POOLS]; /* one in each pool, which is never freed */
    uint64_t timeout_ms;

    anima_io_thread *sweeper;
    anima_task start_sweeps;
    uv_timer_t timer;
    bool sweeps;
    notices notices[];
};

static uint64_t now_ms(void)
{
    return uv_hrtime() / 1000000;
}

static uint64_t least(uint64_t a, uint64_t b)
{
    return a < b ? a : b;
}

/* Usage ---------------------------------------------------------------------------------------- */

static size_t bucket_of(const anima_account *owner)
{
    return owner ? anima_name_hash(anima_account_id(owner)) % BUCKETS : 0;
}

static usage *open_usage(usage *u, pool *p, anima_account *owner)
{
    *u = (usage){.pool = p, .owner = anima_account_retain(owner)};
    TAILQ_INIT(&u->holding);
    TAILQ_INIT(&u->waiting);
    LIST_INSERT_HEAD(&p->usages[bucket_of(owner)], u, in_bucket);
    return u;
}

/* If memory runs out, the owner counts as anonymous. */
static usage *usage_of(pool *p, anima_account *owner)
{
    for (usage *u = LIST_FIRST(&p->usages[bucket_of(owner)]); u; u = LIST_NEXT(u, in_bucket))
        if (u->owner == owner)
            return u;
    usage *made = malloc(sizeof *made);
    return made ? open_usage(made, p, owner) : usage_of(p, NULL);
}

static size_t share_of(const usage *u)
{
    return u->owner ? least(anima_account_allowance(u->owner, u->pool->total), u->pool->total)
                    : u->pool->anonymous_share;
}

static void set_used(usage *u, size_t used)
{
    u->pool->used += used - u->used;
    u->used = used;
    if (u->pool->is_for_messages)
        anima_charge_set(&u->charge, u->owner, ANIMA_SHARED_UNFINISHED_BYTES, used);
}

static void charge(anima_claim *claim, usage *u, int state)
{
    claim->usage = u;
    claim->state = (uint8_t)state;
    set_used(u, u->used + claim->bytes);
    TAILQ_INSERT_TAIL(&u->holding, claim, in_usage);
}

/* Telling a claim's thread --------------------------------------------------------------------- */

static notices *notices_for(const anima_claim *claim)
{
    return &claim->thread->budget->notices[claim->thread->index];
}

static void notify(anima_claim *claim)
{
    notices *n = notices_for(claim);
    if (!claim->has_notice)
        TAILQ_INSERT_TAIL(&n->claims, claim, in_notices);
    if (!n->posted)
        anima_mailbox_post(&claim->thread->mailbox, &n->task);
    claim->has_notice = n->posted = true;
}

static void cancel_notice(anima_claim *claim)
{
    if (claim->has_notice)
        TAILQ_REMOVE(&notices_for(claim)->claims, claim, in_notices);
    claim->has_notice = false;
}

/* Each text fits in a WebSocket's close frame. */
static void explain(const anima_budget *budget, const anima_claim *claim, anima_error *why)
{
    const char *full = claim->usage->owner ? "the token's share of limits.unfinished_bytes"
                                           : "limits.unfinished_anonymous_bytes";
    if (claim->cause == TOO_SLOW)
        anima_error_set(why, ANIMA_LIMIT,
                        "the message stalled for %d s (limits.unfinished_seconds)",
                        (int)(budget->timeout_ms / 1000));
    else if (claim->cause == UNREAD)
        anima_error_set(why, ANIMA_LIMIT,
                        "unread replies fill their share of %zu bytes (limits.unsent_total_bytes)",
                        budget->pools[REPLIES].total);
    else
        anima_error_set(why, ANIMA_LIMIT, "%s, while unfinished messages fill %s",
                        claim->cause == NO_ROOM ? "no room in time" : "the message stalled", full);
}

/* Tells one claim, and then goes to the back of the mailbox, since closing takes time. */
static void deliver_notice(anima_task *task)
{
    notices *n = ANIMA_CONTAINER(task, notices, task);
    anima_error why;
    uv_mutex_lock(&n->budget->lock);
    anima_claim *claim = TAILQ_FIRST(&n->claims);
    bool evicted = claim && claim->state == EVICTED;
    if (evicted)
        explain(n->budget, claim, &why);
    if (claim) {
        cancel_notice(claim);
        anima_mailbox_post(&claim->thread->mailbox, task);
    }
    n->posted = claim != NULL;
    uv_mutex_unlock(&n->budget->lock);
    if (evicted)
        claim->ops->evicted(claim, &why);
    else if (claim)
        claim->ops->granted(claim);
}

static void evict(anima_claim *claim, int cause)
{
    usage *u = claim->usage;
    if (claim->state == WAITING) {
        TAILQ_REMOVE(&u->waiting, claim, in_usage);
        claim->bytes = 0;
        charge(claim, u, EVICTED);
    }
    claim->state = EVICTED;
    claim->cause = (uint8_t)cause;
    u->leaving += claim->bytes;
    u->pool->leaving += claim->bytes;
    notify(claim);
}

/* Admitting messages --------------------------------------------------------------------------- */

static uint64_t grace_of(const anima_claim *claim)
{
    return claim->bytes > ANIMA_SMALL_CLAIM_BYTES ? LARGE_GRACE_MS : SMALL_GRACE_MS;
}

static bool fits_total(const pool *p, size_t bytes)
{
    return p->used == 0 || p->used + bytes <= p->total;
}

static bool fits(const usage *u, size_t bytes)
{
    return (u->used == 0 || u->used + bytes <= share_of(u)) && fits_total(u->pool, bytes);
}

static void admit(anima_claim *claim, usage *u)
{
    uint64_t now = now_ms();
    charge(claim, u, ARRIVING);
    claim->stale_at = now + grace_of(claim);
    claim->deadline = now + claim->thread->budget->timeout_ms;
}

/* The oldest and the newest take turns. So none waits for ever, and a newcomer need not wait for
 * each of a crowd of stalled connections to be admitted and evicted. */
static anima_claim *next_waiting(usage *u)
{
    return u->admits_newest ? TAILQ_LAST(&u->waiting, claim_queue) : TAILQ_FIRST(&u->waiting);
}

static void admit_waiting(usage *u)
{
    for (anima_claim *claim; (claim = next_waiting(u)) && fits(u, claim->bytes);) {
        TAILQ_REMOVE(&u->waiting, claim, in_usage);
        u->admits_newest = !u->admits_newest;
        admit(claim, u);
        notify(claim);
    }
}

static void release(anima_claim *claim)
{
    usage *u = claim->usage;
    if (!u)
        return;
    cancel_notice(claim);
    claim->usage = NULL;
    if (claim->state == WAITING) {
        TAILQ_REMOVE(&u->waiting, claim, in_usage);
    } else {
        size_t leaving = claim->state == EVICTED ? claim->bytes : 0;
        TAILQ_REMOVE(&u->holding, claim, in_usage);
        set_used(u, u->used - claim->bytes);
        u->leaving -= leaving;
        u->pool->leaving -= leaving;
    }
    admit_waiting(u);
    if (u->owner && TAILQ_EMPTY(&u->holding) && TAILQ_EMPTY(&u->waiting)) {
        LIST_REMOVE(u, in_bucket);
        anima_charge_release(&u->charge);
        anima_account_release(u->owner);
        free(u);
    }
}

/* Sweeps, which run only while some message is unfinished ---------------------------------------
 */

static usage *next_usage(pool *p, const usage *after)
{
    usage *next = after ? LIST_NEXT(after, in_bucket) : NULL;
    for (size_t i = after ? bucket_of(after->owner) + 1 : 0; !next && i < BUCKETS; i++)
        next = LIST_FIRST(&p->usages[i]);
    return next;
}

/* Returns whether the usage has an unfinished message. */
static bool sweep_usage(usage *u, bool pool_is_full, uint64_t now)
{
    anima_claim *claim;
    while ((claim = TAILQ_FIRST(&u->waiting)) && now > claim->deadline)
        evict(claim, NO_ROOM);
    bool has_waiting = claim, has_arriving = false;
    for (claim = TAILQ_FIRST(&u->holding); claim; claim = TAILQ_NEXT(claim, in_usage)) {
        if (claim->state != ARRIVING)
            continue;
        has_arriving = true;
        if (now > claim->deadline)
            evict(claim, TOO_SLOW);
        else if (now > claim->stale_at && (has_waiting || pool_is_full))
            evict(claim, GAVE_WAY);
    }
    return has_waiting || has_arriving;
}

static bool sweep_pool(pool *p)
{
    bool is_full = false, has_unfinished = false;
    for (usage *u = NULL; (u = next_usage(p, u));) {
        admit_waiting(u); /* a release admits only its own owner's */
        is_full |= next_waiting(u) && !fits_total(p, next_waiting(u)->bytes);
    }
    uint64_t now = now_ms();
    for (usage *u = NULL; (u = next_usage(p, u));)
        has_unfinished |= sweep_usage(u, is_full, now);
    return has_unfinished;
}

static void sweep(uv_timer_t *timer)
{
    anima_budget *budget = timer->data;
    uv_mutex_lock(&budget->lock);
    budget->sweeps = sweep_pool(&budget->pools[SMALL_MESSAGES]);
    budget->sweeps |= sweep_pool(&budget->pools[LARGE_MESSAGES]);
    if (!budget->sweeps)
        uv_timer_stop(timer);
    uv_mutex_unlock(&budget->lock);
}

static void start_sweeps(anima_task *task)
{
    anima_budget *budget = ANIMA_CONTAINER(task, anima_budget, start_sweeps);
    uv_timer_start(&budget->timer, sweep, SWEEP_MS, SWEEP_MS);
}

/* Claims --------------------------------------------------------------------------------------- */

static anima_budget *lock(const anima_claim *claim)
{
    uv_mutex_lock(&claim->thread->budget->lock);
    return claim->thread->budget;
}

bool anima_claim_reserve(anima_claim *claim, anima_account *owner, size_t bytes)
{
    anima_budget *budget = lock(claim);
    release(claim);
    int kind = bytes > ANIMA_SMALL_CLAIM_BYTES ? LARGE_MESSAGES : SMALL_MESSAGES;
    usage *u = usage_of(&budget->pools[kind], owner);
    bool has_room = TAILQ_EMPTY(&u->waiting) && fits(u, bytes);
    claim->bytes = bytes;
    if (has_room) {
        admit(claim, u);
    } else {
        claim->usage = u;
        claim->state = WAITING;
        claim->deadline = now_ms() + budget->timeout_ms;
        TAILQ_INSERT_TAIL(&u->waiting, claim, in_usage);
    }
    if (!budget->sweeps)
        anima_mailbox_post(&budget->sweeper->mailbox, &budget->start_sweeps);
    claim->in_use = budget->sweeps = true;
    uv_mutex_unlock(&budget->lock);
    return has_room;
}

/* Speed in the past earns no more time than a message has at its start. */
void anima_claim_progress(anima_claim *claim, size_t bytes)
{
    anima_budget *budget = lock(claim);
    uint64_t now = now_ms();
    if (claim->usage && claim->state == ARRIVING) {
        uint64_t stale_at = claim->stale_at > now ? claim->stale_at : now;
        claim->stale_at = least(stale_at + bytes / FRESH_BYTES_A_MS, now + grace_of(claim));
        claim->deadline =
            least(claim->deadline + bytes / SLOWEST_BYTES_A_MS, now + budget->timeout_ms);
    } else if (claim->usage && claim->state == UNSENT) {
        TAILQ_REMOVE(&claim->usage->holding, claim, in_usage);
        TAILQ_INSERT_TAIL(&claim->usage->holding, claim, in_usage);
    }
    uv_mutex_unlock(&budget->lock);
}

void anima_claim_finish(anima_claim *claim)
{
    anima_budget *budget = lock(claim);
    if (claim->usage && claim->state == ARRIVING)
        claim->state = FINISHED;
    else if (claim->usage && claim->state == WAITING)
        release(claim);
    cancel_notice(claim);
    uv_mutex_unlock(&budget->lock);
}

static anima_claim *stalest_of(usage *u)
{
    anima_claim *claim = TAILQ_FIRST(&u->holding);
    while (claim && claim->state == EVICTED)
        claim = TAILQ_NEXT(claim, in_usage);
    return claim;
}

/* The owner that holds the most gives way to the total. One claim alone may exceed a share. */
static void evict_unread(usage *u)
{
    pool *p = u->pool;
    while (u->used - u->leaving > share_of(u) && stalest_of(u)->bytes < u->used - u->leaving)
        evict(stalest_of(u), UNREAD);
    while (p->used - p->leaving > p->total) {
        usage *largest = u;
        for (usage *other = NULL; (other = next_usage(p, other));)
            if (other->used - other->leaving > largest->used - largest->leaving)
                largest = other;
        evict(stalest_of(largest), UNREAD);
    }
}

void anima_claim_hold(anima_claim *claim, anima_account *owner, size_t bytes)
{
    if (bytes == 0) {
        anima_claim_release(claim);
        return;
    }
    anima_budget *budget = lock(claim);
    if (!claim->usage || (claim->state == UNSENT && bytes < claim->bytes)) {
        release(claim);
        claim->bytes = bytes;
        charge(claim, usage_of(&budget->pools[REPLIES], owner), UNSENT);
    } else if (claim->state == UNSENT) { /* it keeps its place among the stalest */
        set_used(claim->usage, claim->usage->used + bytes - claim->bytes);
        claim->bytes = bytes;
    }
    claim->in_use = true;
    evict_unread(claim->usage);
    uv_mutex_unlock(&budget->lock);
}

void anima_claim_release(anima_claim *claim)
{
    if (!claim->in_use)
        return;
    anima_budget *budget = lock(claim);
    release(claim);
    claim->in_use = false;
    uv_mutex_unlock(&budget->lock);
}

/* The budget itself ---------------------------------------------------------------------------- */

static void limit_messages(pool *p, const anima_config *config, size_t quarters)
{
    p->total = (size_t)config->unfinished_bytes / 4 * quarters;
    p->is_for_messages = true;
    p->anonymous_share = (size_t)config->unfinished_anonymous_bytes / 4 * quarters;
}

void anima_budget_configure(anima_budget *budget, const anima_config *config)
{
    uv_mutex_lock(&budget->lock);
    limit_messages(&budget->pools[SMALL_MESSAGES], config, 1);
    limit_messages(&budget->pools[LARGE_MESSAGES], config, 3);
    pool *replies = &budget->pools[REPLIES];
    replies->total = (size_t)config->unsent_total_bytes;
    replies->anonymous_share = replies->total / 2;
    budget->timeout_ms = 1000 * (uint64_t)config->unfinished_seconds;
    uv_mutex_unlock(&budget->lock);
}

static void open_timer(void *context)
{
    anima_budget *budget = context;
    uv_timer_init(&budget->sweeper->loop, &budget->timer);
    budget->timer.data = budget;
}

anima_budget *anima_budget_new(anima_io *io, const anima_config *config)
{
    unsigned threads = anima_io_thread_count(io);
    anima_budget *budget = calloc(1, sizeof *budget + threads * sizeof *budget->notices);
    if (!budget || uv_mutex_init(&budget->lock) != 0) {
        free(budget);
        return NULL;
    }
    for (size_t i = 0; i < POOLS; i++)
        open_usage(&budget->anonymous[i], &budget->pools[i], NULL);
    for (unsigned i = 0; i < threads; i++) {
        budget->notices[i] = (notices){.task = {deliver_notice}, .budget = budget};
        TAILQ_INIT(&budget->notices[i].claims);
        anima_io_thread_at(io, i)->budget = budget;
    }
    budget->start_sweeps.run = start_sweeps;
    budget->sweeper = anima_io_thread_at(io, 0);
    anima_budget_configure(budget, config);
    anima_mailbox_call(&budget->sweeper->mailbox, open_timer, budget);
    return budget;
}

void anima_budget_close(anima_budget *budget)
{
    if (budget)
        uv_close((uv_handle_t *)&budget->timer, NULL);
}

void anima_budget_free(anima_budget *budget)
{
    if (budget)
        uv_mutex_destroy(&budget->lock);
    free(budget);
}
