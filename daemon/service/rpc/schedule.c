#include "daemon/service/rpc/schedule.h"

#include "daemon/service/base/alloc.h"
#include "daemon/service/base/buckets.h"
#include "daemon/service/base/secret_hash.h"
#include "daemon/service/rpc/heap.h"
#include "daemon/service/rpc/work.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/queue.h>

/* The commands that name one avatar. It is freed with the last of them. */
typedef struct {
    TAILQ_HEAD(, schedule_entry) entries; /* in order of arrival */
    uint32_t creators;                    /* how many of them create something */
    anima_creation_ticks creations;
    char avatar[];
} avatar_commands;

/* A number as the key of a table of names. */
typedef struct {
    char text[sizeof "ffffffffffffffff"];
} number_name;

/* The work of the commands that are due at one tick. It is freed with the last of them. */
typedef struct {
    size_t work;
    char tick[];
} tick_load;

typedef struct schedule_entry {
    anima_heap_node node;
    anima_scheduled command;
    anima_charge count_charge, bytes_charge;
    avatar_commands *group;
    TAILQ_ENTRY(schedule_entry) link;
    LIST_ENTRY(schedule_entry) in_bucket; /* unless it is orphaned */
    tick_load *load;
    size_t bytes, work;
    number_name play; /* empty if it has reserved none */
} schedule_entry;

struct anima_schedule {
    const anima_tokens *tokens;
    anima_schedule_hook *on_unprepared;
    void *context;
    anima_heap heap; /* soonest first */
    anima_names by_avatar, by_play, by_tick;
    ANIMA_BUCKETS(by_connection, schedule_entry);
    uint64_t next_order;
    uint32_t
        next_checked; /* the place in the heap at which the search for revoked tokens goes on */
    size_t bytes;     /* of all the commands' params */
};

static schedule_entry *entry_of(const anima_scheduled *command)
{
    return ANIMA_CONTAINER(command, schedule_entry, command);
}

static number_name name_of(uint64_t number)
{
    number_name name;
    snprintf(name.text, sizeof name.text, "%" PRIx64, number);
    return name;
}

static bool is_sooner(const void *entry, const void *other)
{
    const anima_scheduled *a = &((const schedule_entry *)entry)->command;
    const anima_scheduled *b = &((const schedule_entry *)other)->command;
    return a->tick != b->tick ? a->tick < b->tick : a->order < b->order;
}

anima_schedule *anima_schedule_new(const anima_tokens *tokens, anima_schedule_hook *on_unprepared,
                                   void *context)
{
    return ANIMA_ALLOC(anima_schedule, tokens, on_unprepared, context, .heap = {is_sooner},
                       .by_tick.hash = anima_secret_hash);
}

void anima_schedule_free(anima_schedule *schedule)
{
    if (!schedule)
        return;
    for (const schedule_entry *entry; (entry = anima_heap_at(&schedule->heap, 0));)
        free(anima_schedule_take(schedule, &entry->command).call.params);
    free(schedule->heap.nodes.items);
    anima_names_free(&schedule->by_avatar);
    anima_names_free(&schedule->by_play);
    anima_names_free(&schedule->by_tick);
    free(schedule);
}

uint32_t anima_schedule_count(const anima_schedule *schedule)
{
    return schedule->heap.nodes.count;
}

uint64_t anima_schedule_next_order(const anima_schedule *schedule)
{
    return schedule->next_order;
}

void anima_schedule_set_next_order(anima_schedule *schedule, uint64_t order)
{
    schedule->next_order = order;
}

/* Adding -------------------------------------------------------------------------------------- */

static bool join_group(anima_schedule *schedule, schedule_entry *entry)
{
    const anima_scheduled *command = &entry->command;
    avatar_commands *group = anima_names_find(&schedule->by_avatar, command->call.avatar);
    if (!group) {
        group =
            ANIMA_NEW_NAMED(&schedule->by_avatar, avatar_commands, avatar, command->call.avatar);
        if (!group)
            return false;
        TAILQ_INIT(&group->entries);
    }
    TAILQ_INSERT_TAIL(&group->entries, entry, link);
    entry->group = group;
    if (command->call.method->creates != ANIMA_CREATES_NOTHING) {
        anima_tick *first = &group->creations.from[command->call.method->creates];
        if (*first == 0 || command->tick < *first)
            *first = command->tick;
        group->creators++;
    }
    return true;
}

static size_t work_of(const anima_scheduled *command, size_t bytes)
{
    const anima_prepared *prepared = command->prepared;
    size_t values = prepared ? anima_json_values(anima_prepared_params(prepared)) : 0;
    return anima_call_work(command->call.method, values) + ANIMA_KEEPING_WORK +
           (prepared ? 0 : bytes / ANIMA_BYTES_PER_WORK);
}

/* Enters a command under its tick and its play. Undo it with leave_tables, even after a failure. */
static bool join_tables(anima_schedule *schedule, schedule_entry *entry)
{
    number_name tick = name_of((uint64_t)entry->command.tick);
    entry->load = anima_names_find(&schedule->by_tick, tick.text);
    if (!entry->load &&
        !(entry->load = ANIMA_NEW_NAMED(&schedule->by_tick, tick_load, tick, tick.text)))
        return false;
    entry->load->work += entry->work;
    if (entry->command.call.play == 0)
        return true;
    entry->play = name_of(entry->command.call.play);
    return anima_names_put_first(&schedule->by_play, entry->play.text, entry);
}

static void leave_tables(anima_schedule *schedule, const schedule_entry *entry)
{
    if (*entry->play.text && anima_names_find(&schedule->by_play, entry->play.text) == entry)
        anima_names_remove(&schedule->by_play, entry->play.text);
    if (entry->load && (entry->load->work -= entry->work) == 0) {
        anima_names_remove(&schedule->by_tick, entry->load->tick);
        free(entry->load);
    }
}

bool anima_schedule_put(anima_schedule *schedule, anima_scheduled command)
{
    command.order = schedule->next_order++;
    size_t bytes = strlen(command.call.params);
    schedule_entry *entry = ANIMA_ALLOC(schedule_entry, .command = command, .bytes = bytes,
                                        .work = work_of(&command, bytes));
    if (!entry || !anima_heap_reserve(&schedule->heap) || !join_tables(schedule, entry) ||
        !join_group(schedule, entry)) {
        if (entry)
            leave_tables(schedule, entry);
        free(entry);
        free(command.call.params);
        return false;
    }
    anima_prepared_retain(command.prepared);
    if (!command.orphaned)
        LIST_INSERT_HEAD(ANIMA_BUCKET(schedule->by_connection, command.call.connection), entry,
                         in_bucket);
    anima_account *account = anima_tokens_account(schedule->tokens, command.call.token);
    anima_charge_set(&entry->count_charge, account, ANIMA_SHARED_SCHEDULED, 1);
    anima_charge_set(&entry->bytes_charge, account, ANIMA_SHARED_SCHEDULED_BYTES, bytes);
    schedule->bytes += bytes;
    anima_heap_push(&schedule->heap, &entry->node);
    if (!command.prepared)
        schedule->on_unprepared(schedule->context, &entry->command);
    return true;
}

void anima_scheduled_set_prepared(const anima_scheduled *command, anima_prepared *prepared)
{
    if (!command->prepared)
        entry_of(command)->command.prepared = anima_prepared_retain(prepared);
}

static anima_status check_room(const anima_schedule *schedule, const anima_call *call,
                               const anima_scheduled *command)
{
    size_t bytes = strlen(command->call.params);
    const anima_service_limits *limits = call->limits;
    if (anima_schedule_count(schedule) >= limits->scheduled)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %u scheduled commands is reached",
                          limits->scheduled);
    if (schedule->bytes + bytes > limits->scheduled_bytes)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "scheduled commands would pass the limit of %u bytes",
                          limits->scheduled_bytes);
    const tick_load *load =
        anima_names_find(&schedule->by_tick, name_of((uint64_t)call->tick).text);
    if (load && load->work + work_of(command, bytes) > limits->tick_work)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "the commands for tick %" PRId64 " would pass the limit of %u units of "
                          "work in one tick (limits.tick_work)",
                          call->tick, limits->tick_work);
    const anima_account *account = anima_account_of(call);
    ANIMA_TRY(
        anima_account_check(account, ANIMA_SHARED_SCHEDULED, 1, limits->scheduled, call->err));
    return anima_account_check(account, ANIMA_SHARED_SCHEDULED_BYTES, bytes,
                               limits->scheduled_bytes, call->err);
}

anima_status anima_schedule_add(anima_schedule *schedule, const anima_call *call)
{
    anima_scheduled command = {
        .tick = call->tick, .stored = call->lasts, .prepared = call->prepared};
    ANIMA_TRY(anima_save_call(call, &command.call));
    anima_status status = check_room(schedule, call, &command);
    if (status != ANIMA_OK) {
        free(command.call.params);
        return status;
    }
    return anima_schedule_put(schedule, command) ? ANIMA_OK : anima_no_memory(call->err);
}

/* Finding ------------------------------------------------------------------------------------- */

const anima_scheduled *anima_schedule_due(const anima_schedule *schedule, anima_tick tick)
{
    const schedule_entry *soonest = anima_heap_at(&schedule->heap, 0);
    return soonest && soonest->command.tick <= tick ? &soonest->command : NULL;
}

const anima_scheduled *anima_schedule_find_play(const anima_schedule *schedule, uint64_t play)
{
    const schedule_entry *entry = anima_names_find(&schedule->by_play, name_of(play).text);
    return entry ? &entry->command : NULL;
}

const anima_scheduled *anima_schedule_of(const anima_schedule *schedule, const char *avatar)
{
    const avatar_commands *group = anima_names_find(&schedule->by_avatar, avatar);
    return group ? &TAILQ_FIRST(&group->entries)->command : NULL;
}

const anima_scheduled *anima_scheduled_next(const anima_scheduled *command)
{
    const schedule_entry *next = TAILQ_NEXT(entry_of(command), link);
    return next ? &next->command : NULL;
}

anima_creation_ticks *anima_schedule_creations(const anima_schedule *schedule, const char *avatar)
{
    avatar_commands *group = anima_names_find(&schedule->by_avatar, avatar);
    return group ? &group->creations : NULL;
}

static bool creates_by(const anima_creation_ticks *creations, anima_creation kind, anima_tick tick)
{
    return creations && creations->from[kind] != 0 && creations->from[kind] <= tick;
}

bool anima_schedule_may_create(const anima_schedule *schedule, const anima_call *call,
                               anima_status failure)
{
    const anima_creation_ticks *creations =
        anima_schedule_creations(schedule, anima_call_avatar_name(call));
    if (failure == ANIMA_UNKNOWN_MODEL || failure == ANIMA_BAD_FILE)
        return false;
    bool definable = failure == ANIMA_UNKNOWN_MOTION || failure == ANIMA_UNKNOWN_CHANNEL ||
                     failure == ANIMA_UNKNOWN_NAME;
    return creates_by(creations, ANIMA_CREATES_AVATAR, call->tick) ||
           (definable && creates_by(creations, ANIMA_CREATES_NAMES, call->tick));
}

/* Removing ------------------------------------------------------------------------------------ */

anima_scheduled anima_schedule_take(anima_schedule *schedule, const anima_scheduled *command)
{
    schedule_entry *entry = entry_of(command);
    anima_scheduled taken = *command;
    avatar_commands *group = entry->group;
    TAILQ_REMOVE(&group->entries, entry, link);
    if (taken.call.method->creates != ANIMA_CREATES_NOTHING && --group->creators == 0)
        group->creations = (anima_creation_ticks){0};
    if (TAILQ_EMPTY(&group->entries)) {
        anima_names_remove(&schedule->by_avatar, group->avatar);
        free(group);
    }
    anima_heap_remove(&schedule->heap, &entry->node);
    leave_tables(schedule, entry);
    if (!taken.orphaned)
        LIST_REMOVE(entry, in_bucket);
    schedule->bytes -= entry->bytes;
    anima_prepared_release(taken.prepared);
    taken.prepared = NULL;
    anima_charge_release(&entry->count_charge);
    anima_charge_release(&entry->bytes_charge);
    free(entry);
    return taken;
}

void anima_schedule_forget(anima_schedule *schedule, const char *avatar)
{
    for (const anima_scheduled *command; (command = anima_schedule_of(schedule, avatar));)
        free(anima_schedule_take(schedule, command).call.params);
}

void anima_schedule_expire_revoked(anima_schedule *schedule, const anima_service_limits *limits,
                                   anima_tick tick)
{
    enum { MOST_CHECKED = 256, MOST_BYTES = 256 << 10 };
    uint32_t count = anima_schedule_count(schedule);
    if (count == 0 ||
        (count < limits->scheduled / 2 && schedule->bytes < limits->scheduled_bytes / 2))
        return;
    size_t bytes = 0;
    for (uint32_t i = 0; i < count && i < MOST_CHECKED && bytes < MOST_BYTES; i++) {
        schedule_entry *entry = anima_heap_at(&schedule->heap, schedule->next_checked++ % count);
        const anima_saved_call *call = &entry->command.call;
        if (entry->command.tick <= tick || !*call->token ||
            anima_tokens_find(schedule->tokens, call->token))
            continue;
        anima_heap_remove(&schedule->heap, &entry->node);
        entry->command.tick = tick;
        anima_heap_push(&schedule->heap, &entry->node);
        bytes += strlen(call->params);
    }
}

void anima_schedule_orphan(anima_schedule *schedule, uint64_t connection)
{
    schedule_entry *next = LIST_FIRST(ANIMA_BUCKET(schedule->by_connection, connection));
    for (schedule_entry *entry; (entry = next);) {
        next = LIST_NEXT(entry, in_bucket);
        if (entry->command.call.connection != connection)
            continue;
        entry->command.orphaned = true;
        LIST_REMOVE(entry, in_bucket);
    }
}
