#include "daemon/service/dispatch/dispatch.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The ticks may stray this many seconds from the store's clock before they are matched again. */
#define MOST_DRIFT 0.25

void anima_service_use_store(anima_service *service, const anima_store *store)
{
    service->ledger.store = *store;
}

void anima_commit_queue_warn(const anima_service *service, const char *format, ...)
{
    const anima_store *store = &service->ledger.store;
    char message[2 * ANIMA_ERROR_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    if (store->warn)
        store->warn(store->context, message);
}

/* The origin seldom moves, so that commands scheduled for one tick are stored with one time. */
double anima_commit_queue_time(anima_service *service, anima_tick tick)
{
    anima_commit_queue *ledger = &service->ledger;
    double rate = anima_world_settings(service->world)->rate;
    if (!ledger->store.now)
        return (double)tick / rate;
    double origin =
        ledger->store.now(ledger->store.context) - (double)anima_world_tick(service->world) / rate;
    if (fabs(origin - ledger->origin) > MOST_DRIFT)
        ledger->origin = origin;
    return ledger->origin + (double)tick / rate;
}

/* Commands ------------------------------------------------------------------------------------ */

/* The host's own commands are answered at once. */
static bool waits(const anima_call *call)
{
    return call->request && call->request->answered && call->connection != 0;
}

anima_status anima_commit_queue_require(anima_call *call)
{
    anima_commit_queue *ledger = &call->service->ledger;
    if (!ledger->store.wake)
        return ANIMA_OK;
    /* A scheduled command has been acknowledged, so it runs whatever becomes of the store. */
    if (call->request && ledger->failure.code != ANIMA_OK)
        return anima_fail(call->err, ANIMA_NOT_DURABLE,
                          "refused, since the state cannot be saved: %s", ledger->failure.message);
    if (call->request && ledger->staged.count + ledger->waiters.count >= ANIMA_MAX_UNCOMMITTED)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %d unsaved changes is reached",
                          ANIMA_MAX_UNCOMMITTED);
    if (waits(call) &&
        (!ANIMA_RESERVE(&ledger->waiters, 1) || !ANIMA_RESERVE(&call->request->reply->gaps, 1)))
        return anima_no_memory(call->err);
    call->lasts = true;
    return ANIMA_OK;
}

static bool concerns_what_passes(const anima_call *call)
{
    const cJSON *params = call->args.json;
    return cJSON_IsFalse(cJSON_GetObjectItemCaseSensitive(params, "lasting")) ||
           cJSON_IsTrue(cJSON_GetObjectItemCaseSensitive(params, "until_disconnect")) ||
           !anima_service_avatar_lasts(call->service, anima_call_avatar_name(call));
}

anima_status anima_commit_queue_mark_dirty(anima_commit_queue *ledger, const char *name,
                                           anima_error *err)
{
    if (!ledger->store.wake || !*name || anima_names_find(&ledger->changed_names, name))
        return ANIMA_OK;
    char *copy = ANIMA_RESERVE(&ledger->changed, 1) ? strdup(name) : NULL;
    if (!copy || !anima_names_put(&ledger->changed_names, copy, copy)) {
        free(copy);
        return anima_no_memory(err);
    }
    ledger->changed.items[ledger->changed.count++] = copy;
    ledger->store.wake(ledger->store.context);
    return ANIMA_OK;
}

void anima_commit_queue_unmark_dirty(anima_commit_queue *ledger, const char *name)
{
    char *copy = anima_names_find(&ledger->changed_names, name);
    if (!copy)
        return;
    uint32_t index = ledger->changed.count - 1;
    while (ledger->changed.items[index] != copy)
        index--;
    ANIMA_REMOVE(&ledger->changed, index);
    anima_names_remove(&ledger->changed_names, copy);
    free(copy);
}

static bool is_live(const anima_call *call)
{
    return call->method->is_live && call->method->is_live(call) && !anima_touches_kept_play(call);
}

anima_status anima_commit_queue_admit(anima_call *call, bool scheduling)
{
    anima_commit_queue *ledger = &call->service->ledger;
    const anima_method *method = call->method;
    /* The host's rows put records of their own. */
    if (!ledger->store.wake || !method->lasting || call->restores ||
        (call->context && !scheduling) || concerns_what_passes(call) ||
        (!scheduling && is_live(call)))
        return ANIMA_OK;
    ANIMA_TRY(anima_commit_queue_require(call));
    /* Noted first, since nothing may fail once the command has run. */
    return scheduling
               ? ANIMA_OK
               : anima_commit_queue_mark_dirty(ledger, anima_call_avatar_name(call), call->err);
}

static void drop_changes(anima_changes *changes, uint32_t from)
{
    while (changes->count > from)
        free((char *)changes->items[--changes->count].kind);
}

void anima_commit_queue_roll_back(anima_commit_queue *ledger, uint32_t count)
{
    drop_changes(&ledger->staged, count);
}

void anima_commit_queue_delay_reply(anima_call *call)
{
    if (!call->lasts || !waits(call) || call->request->deferred || call->out->failed)
        return;
    anima_commit_queue *ledger = &call->service->ledger;
    anima_reply *reply = call->request->reply;
    size_t offset = call->request->offset;
    ledger->waiters.items[ledger->waiters.count++] = (anima_waiter){reply, reply->gaps.count};
    reply->gaps.items[reply->gaps.count++] =
        (anima_gap){.offset = offset, .length = call->out->size - offset, .stands = true};
    reply->references++;
    ledger->store.wake(ledger->store.context);
}

void anima_records_await(anima_service *service, const anima_caller *caller)
{
    anima_reply *reply = anima_reply_open(&service->replies, caller);
    if (!reply)
        return;
    anima_out_object(&reply->text, NULL);
    anima_error err;
    anima_call call = anima_new_call(service, NULL, &reply->text, &err);
    call.connection = caller->connection;
    call.request = &(anima_request){reply, true, reply->text.size};
    /* A handler that calls this may have enlisted, and still needs its own place. */
    bool has_room = ANIMA_RESERVE(&service->ledger.waiters, 2);
    if ((has_room ? anima_commit_queue_require(&call) : anima_no_memory(&err)) == ANIMA_OK) {
        anima_out_json(&reply->text, "result", "{}");
        anima_commit_queue_delay_reply(&call);
    } else {
        anima_write_error(&reply->text, &err);
    }
    anima_out_end_object(&reply->text);
    anima_reply_release(&service->replies, reply);
}

/* Commits ------------------------------------------------------------------------------------- */

bool anima_service_wants_commit(const anima_service *service)
{
    const anima_commit_queue *ledger = &service->ledger;
    return ledger->staged.count > 0 || ledger->changed.count > 0 || ledger->waiters.count > 0 ||
           ledger->failure.code != ANIMA_OK;
}

static void forget_changed(anima_commit_queue *ledger)
{
    for (uint32_t i = 0; i < ledger->changed.count; i++) {
        anima_names_remove(&ledger->changed_names, ledger->changed.items[i]);
        free(ledger->changed.items[i]);
    }
    ledger->changed.count = 0;
}

anima_status anima_service_begin_commit(anima_service *service, const anima_record **changes,
                                        size_t *count, anima_error *err)
{
    anima_commit_queue *ledger = &service->ledger;
    for (uint32_t i = 0; i < ledger->changed.count; i++)
        ANIMA_TRY(anima_stage_avatar(service, ledger->changed.items[i], err));
    if (!ANIMA_RESERVE(&ledger->committing, ledger->staged.count))
        return anima_no_memory(err);
    for (uint32_t i = 0; i < ledger->staged.count; i++)
        ledger->committing.items[ledger->committing.count++] = ledger->staged.items[i];
    ledger->staged.count = 0;
    forget_changed(ledger);
    ledger->committing_waiters = ledger->waiters.count;
    ledger->begun++;
    *changes = ledger->committing.items;
    *count = ledger->committing.count;
    return ANIMA_OK;
}

/* An answer may bring new commands, whose waiters go after these. */
static void answer_waiters(anima_service *service, uint32_t count, const anima_error *refusal)
{
    anima_commit_queue *ledger = &service->ledger;
    if (count == 0)
        return;
    anima_out outcome = {0};
    if (refusal)
        anima_write_error(&outcome, refusal);
    for (uint32_t i = 0; i < count; i++) {
        anima_waiter waiter = ledger->waiters.items[i];
        anima_gap *gap = &waiter.reply->gaps.items[waiter.gap];
        gap->stands = !refusal;
        gap->outcome = refusal && !outcome.failed ? strdup(outcome.bytes) : NULL;
        anima_reply_release(&service->replies, waiter.reply);
    }
    ledger->waiters.count -= count;
    memmove(ledger->waiters.items, ledger->waiters.items + count,
            ledger->waiters.count * sizeof *ledger->waiters.items);
    anima_out_free(&outcome);
}

void anima_service_end_commit(anima_service *service, const anima_error *failure)
{
    anima_commit_queue *ledger = &service->ledger;
    if (failure) {
        anima_error refusal;
        anima_error_set(&refusal, ANIMA_NOT_DURABLE,
                        "applied, but it will be lost if the daemon stops before the state can be "
                        "saved again: %s",
                        failure->message);
        ledger->failure = *failure;
        answer_waiters(service, ledger->waiters.count, &refusal);
        return;
    }
    ledger->failure.code = ANIMA_OK;
    ledger->committed = ledger->begun;
    drop_changes(&ledger->committing, 0);
    answer_waiters(service, ledger->committing_waiters, NULL);
}

void anima_ledger_close(anima_service *service)
{
    anima_commit_queue *ledger = &service->ledger;
    anima_service_end_commit(service, &(anima_error){ANIMA_UNAVAILABLE, "the service is stopping"});
    drop_changes(&ledger->staged, 0);
    drop_changes(&ledger->committing, 0);
    forget_changed(ledger);
    while (!TAILQ_EMPTY(&ledger->dormant))
        anima_forget_dormant(service, TAILQ_FIRST(&ledger->dormant)->name);
    free(ledger->staged.items);
    free(ledger->committing.items);
    free(ledger->changed.items);
    free(ledger->waiters.items);
    anima_names_free(&ledger->changed_names);
    anima_names_free(&ledger->dormant_names);
}
