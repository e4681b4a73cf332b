#include "protocol/rpc/schedule.h"

#include <stdlib.h>
#include <string.h>

typedef struct anima_promise {
    uint32_t commands;
    anima_tick first[ANIMA_CREATES_AVATAR + 1]; /* the soonest of each kind; 0 for none */
    char avatar[];
} anima_promise;

const char *anima_call_avatar_name(const anima_call *call)
{
    const cJSON *avatar = cJSON_GetObjectItemCaseSensitive(call->args.json, "avatar");
    if (!avatar) /* an import's may be left to its document */
        avatar = cJSON_GetObjectItemCaseSensitive(
            cJSON_GetObjectItemCaseSensitive(call->args.json, "document"), "avatar");
    return cJSON_IsString(avatar) ? avatar->valuestring : "";
}

anima_status anima_save_call(const anima_call *call, anima_saved_call *saved)
{
    anima_out text = {0};
    if (call->args.json)
        anima_out_value(&text, NULL, call->args.json);
    else
        anima_out_json(&text, NULL, "{}");
    *saved = (anima_saved_call){call->method, call->connection, call->play,
                                text.failed ? NULL : strdup(text.bytes)};
    anima_out_free(&text);
    if (call->token)
        memcpy(saved->token, call->token->id, sizeof saved->token);
    return saved->params ? ANIMA_OK : anima_no_memory(call->err);
}

static anima_promise *make_promise(anima_schedule *schedule, const anima_call *call)
{
    const char *avatar = anima_call_avatar_name(call);
    anima_promise *promise = anima_names_find(&schedule->promises, avatar);
    if (!promise) {
        size_t size = strlen(avatar) + 1;
        promise = calloc(1, sizeof *promise + size);
        if (!promise)
            return NULL;
        memcpy(promise->avatar, avatar, size);
        if (!anima_names_put(&schedule->promises, promise->avatar, promise)) {
            free(promise);
            return NULL;
        }
    }
    anima_tick *first = &promise->first[call->method->creates];
    if (*first == 0 || call->tick < *first)
        *first = call->tick;
    promise->commands++;
    return promise;
}

static bool promised_by(const anima_promise *promise, anima_creation kind, anima_tick tick)
{
    return promise && promise->first[kind] != 0 && promise->first[kind] <= tick;
}

bool anima_schedule_may_create(const anima_schedule *schedule, const anima_call *call,
                               anima_status failure)
{
    const anima_promise *promise =
        anima_names_find(&schedule->promises, anima_call_avatar_name(call));
    if (failure == ANIMA_UNKNOWN_MODEL || failure == ANIMA_BAD_FILE)
        return false;
    bool definable = failure == ANIMA_UNKNOWN_MOTION || failure == ANIMA_UNKNOWN_CHANNEL ||
                     failure == ANIMA_UNKNOWN_NAME;
    return promised_by(promise, ANIMA_CREATES_AVATAR, call->tick) ||
           (definable && promised_by(promise, ANIMA_CREATES_NAMES, call->tick));
}

static bool sooner(const anima_scheduled *a, const anima_scheduled *b)
{
    return a->tick != b->tick ? a->tick < b->tick : a->order < b->order;
}

/* Fills the heap's hole at `at`, moving it up or down to where the command belongs. */
static void settle(anima_schedule *schedule, uint32_t at, anima_scheduled command)
{
    anima_scheduled *heap = schedule->heap.items;
    uint32_t count = schedule->heap.count;
    for (; at > 0 && sooner(&command, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        heap[at] = heap[(at - 1) / 2];
    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && sooner(&heap[child + 1], &heap[child]);
        if (sooner(&command, &heap[child]))
            break;
        heap[at] = heap[child];
    }
    heap[at] = command;
}

static anima_status make_room(anima_schedule *schedule, const anima_call *call,
                              anima_scheduled *command)
{
    const anima_service_limits *limits = call->limits;
    if (schedule->heap.count >= limits->scheduled)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %u scheduled commands is reached",
                          limits->scheduled);
    if (schedule->bytes + strlen(command->call.params) > limits->scheduled_bytes)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "scheduled commands would pass the limit of %u bytes",
                          limits->scheduled_bytes);
    if (!ANIMA_RESERVE(&schedule->heap, 1))
        return anima_no_memory(call->err);
    if (call->method->creates == ANIMA_CREATES_NOTHING)
        return ANIMA_OK;
    command->promise = make_promise(schedule, call);
    return command->promise ? ANIMA_OK : anima_no_memory(call->err);
}

anima_status anima_schedule_add(anima_schedule *schedule, const anima_call *call)
{
    anima_scheduled command = {
        .tick = call->tick, .order = schedule->arrivals++, .stored = call->lasts};
    ANIMA_TRY(anima_save_call(call, &command.call));
    anima_status status = make_room(schedule, call, &command);
    if (status != ANIMA_OK) {
        free(command.call.params);
        return status;
    }
    schedule->bytes += strlen(command.call.params);
    settle(schedule, schedule->heap.count++, command);
    return ANIMA_OK;
}

void anima_schedule_take_at(anima_schedule *schedule, uint32_t index, anima_scheduled *due)
{
    anima_scheduled *heap = schedule->heap.items;
    *due = heap[index];
    uint32_t last = --schedule->heap.count;
    if (index < last)
        settle(schedule, index, heap[last]);
    heap[last] = (anima_scheduled){0};

    schedule->bytes -= strlen(due->call.params);
    if (due->promise && --due->promise->commands == 0) {
        anima_names_remove(&schedule->promises, due->promise->avatar);
        free(due->promise);
    }
}

bool anima_schedule_take(anima_schedule *schedule, anima_tick tick, anima_scheduled *due)
{
    if (schedule->heap.count == 0 || schedule->heap.items[0].tick > tick)
        return false;
    anima_schedule_take_at(schedule, 0, due);
    return true;
}

uint32_t anima_schedule_find_play(const anima_schedule *schedule, uint64_t play)
{
    uint32_t index = 0;
    while (index < schedule->heap.count && schedule->heap.items[index].call.play != play)
        index++;
    return index;
}

void anima_schedule_orphan(anima_schedule *schedule, uint64_t connection)
{
    for (uint32_t i = 0; i < schedule->heap.count; i++)
        if (schedule->heap.items[i].call.connection == connection)
            schedule->heap.items[i].orphaned = true;
}

void anima_schedule_free(anima_schedule *schedule)
{
    for (uint32_t i = 0; i < schedule->heap.count; i++)
        free(schedule->heap.items[i].call.params);
    for (size_t i = 0; i < schedule->promises.capacity; i++)
        free(schedule->promises.cells[i].thing);
    free(schedule->heap.items);
    anima_names_free(&schedule->promises);
}
