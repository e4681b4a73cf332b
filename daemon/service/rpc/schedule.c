#include "daemon/service/rpc/schedule.h"

#include <stdlib.h>
#include <string.h>

/* The commands that name one avatar. It goes with the last of them. */
typedef struct anima_agenda {
    ANIMA_LIST(uint32_t) indices; /* in the heap */
    uint32_t creators;
    anima_creation_ticks promises;
    char avatar[];
} anima_agenda;

const char *anima_avatar_in(const cJSON *params)
{
    const cJSON *avatar = cJSON_GetObjectItemCaseSensitive(params, "avatar");
    if (!avatar) /* an import's may be left to its document */
        avatar = cJSON_GetObjectItemCaseSensitive(
            cJSON_GetObjectItemCaseSensitive(params, "document"), "avatar");
    return cJSON_IsString(avatar) ? avatar->valuestring : "";
}

const char *anima_call_avatar_name(const anima_call *call)
{
    return anima_avatar_in(call->args.json);
}

bool anima_saved_call_fill(anima_saved_call *saved, const char *params, const char *avatar)
{
    size_t params_size = strlen(params) + 1, avatar_size = strlen(avatar) + 1;
    saved->params = malloc(params_size + avatar_size);
    if (!saved->params)
        return false;
    memcpy(saved->params, params, params_size);
    saved->avatar = memcpy(saved->params + params_size, avatar, avatar_size);
    return true;
}

anima_status anima_save_call(const anima_call *call, anima_saved_call *saved)
{
    anima_out text = {0};
    if (call->args.json)
        anima_out_value(&text, NULL, call->args.json);
    else
        anima_out_json(&text, NULL, "{}");
    *saved = (anima_saved_call){call->method, call->connection, call->play};
    bool filled =
        !text.failed && anima_saved_call_fill(saved, text.bytes, anima_call_avatar_name(call));
    anima_out_free(&text);
    if (call->token)
        memcpy(saved->token, call->token->id, sizeof saved->token);
    return filled ? ANIMA_OK : anima_no_memory(call->err);
}

static void free_agenda(anima_agenda *agenda)
{
    if (agenda)
        free(agenda->indices.items);
    free(agenda);
}

/* Finds or makes it, with room for one more. NULL when memory runs out. */
static anima_agenda *open_agenda(anima_schedule *schedule, const char *avatar)
{
    anima_agenda *agenda = anima_names_find(&schedule->agendas, avatar);
    if (agenda)
        return ANIMA_RESERVE(&agenda->indices, 1) ? agenda : NULL;
    size_t size = strlen(avatar) + 1;
    agenda = calloc(1, sizeof *agenda + size);
    if (!agenda)
        return NULL;
    memcpy(agenda->avatar, avatar, size);
    if (ANIMA_RESERVE(&agenda->indices, 1) &&
        anima_names_put(&schedule->agendas, agenda->avatar, agenda))
        return agenda;
    free_agenda(agenda);
    return NULL;
}

static void join_agenda(anima_scheduled *command)
{
    anima_agenda *agenda = command->agenda;
    command->place = agenda->indices.count++;
    if (command->call.method->creates == ANIMA_CREATES_NOTHING)
        return;
    anima_tick *first = &agenda->promises.from[command->call.method->creates];
    if (*first == 0 || command->tick < *first)
        *first = command->tick;
    agenda->creators++;
}

static void leave_agenda(anima_schedule *schedule, const anima_scheduled *command)
{
    anima_agenda *agenda = command->agenda;
    uint32_t moved = agenda->indices.items[--agenda->indices.count];
    agenda->indices.items[command->place] = moved;
    schedule->heap.items[moved].place = command->place;
    if (command->call.method->creates != ANIMA_CREATES_NOTHING && --agenda->creators == 0)
        agenda->promises = (anima_creation_ticks){0};
    if (agenda->indices.count == 0) {
        anima_names_remove(&schedule->agendas, agenda->avatar);
        free_agenda(agenda);
    }
}

anima_creation_ticks *anima_schedule_creations(const anima_schedule *schedule, const char *avatar)
{
    anima_agenda *agenda = anima_names_find(&schedule->agendas, avatar);
    return agenda ? &agenda->promises : NULL;
}

static bool promised_by(const anima_creation_ticks *promises, anima_creation kind, anima_tick tick)
{
    return promises && promises->from[kind] != 0 && promises->from[kind] <= tick;
}

bool anima_schedule_may_create(const anima_schedule *schedule, const anima_call *call,
                               anima_status failure)
{
    const anima_creation_ticks *promises =
        anima_schedule_creations(schedule, anima_call_avatar_name(call));
    if (failure == ANIMA_UNKNOWN_MODEL || failure == ANIMA_BAD_FILE)
        return false;
    bool definable = failure == ANIMA_UNKNOWN_MOTION || failure == ANIMA_UNKNOWN_CHANNEL ||
                     failure == ANIMA_UNKNOWN_NAME;
    return promised_by(promises, ANIMA_CREATES_AVATAR, call->tick) ||
           (definable && promised_by(promises, ANIMA_CREATES_NAMES, call->tick));
}

static bool sooner(const anima_scheduled *a, const anima_scheduled *b)
{
    return a->tick != b->tick ? a->tick < b->tick : a->order < b->order;
}

static void seat(anima_schedule *schedule, uint32_t at, anima_scheduled command)
{
    schedule->heap.items[at] = command;
    command.agenda->indices.items[command.place] = at;
}

/* Fills the heap's hole at `at`, moving it up or down to where the command belongs. */
static void settle(anima_schedule *schedule, uint32_t at, anima_scheduled command)
{
    anima_scheduled *heap = schedule->heap.items;
    uint32_t count = schedule->heap.count;
    for (; at > 0 && sooner(&command, &heap[(at - 1) / 2]); at = (at - 1) / 2)
        seat(schedule, at, heap[(at - 1) / 2]);
    for (uint32_t child = 2 * at + 1; child < count; at = child, child = 2 * at + 1) {
        child += child + 1 < count && sooner(&heap[child + 1], &heap[child]);
        if (sooner(&command, &heap[child]))
            break;
        seat(schedule, at, heap[child]);
    }
    seat(schedule, at, command);
}

bool anima_schedule_put(anima_schedule *schedule, anima_scheduled command)
{
    command.order = schedule->arrivals++;
    command.agenda =
        ANIMA_RESERVE(&schedule->heap, 1) ? open_agenda(schedule, command.call.avatar) : NULL;
    if (!command.agenda) {
        free(command.call.params);
        return false;
    }
    join_agenda(&command);
    schedule->bytes += strlen(command.call.params);
    settle(schedule, schedule->heap.count++, command);
    return true;
}

static anima_status check_room(const anima_schedule *schedule, const anima_call *call, size_t bytes)
{
    const anima_service_limits *limits = call->limits;
    if (schedule->heap.count >= limits->scheduled)
        return anima_fail(call->err, ANIMA_LIMIT, "the limit of %u scheduled commands is reached",
                          limits->scheduled);
    if (schedule->bytes + bytes > limits->scheduled_bytes)
        return anima_fail(call->err, ANIMA_LIMIT,
                          "scheduled commands would pass the limit of %u bytes",
                          limits->scheduled_bytes);
    return ANIMA_OK;
}

anima_status anima_schedule_add(anima_schedule *schedule, const anima_call *call)
{
    anima_scheduled command = {.tick = call->tick, .stored = call->lasts};
    ANIMA_TRY(anima_save_call(call, &command.call));
    anima_status status = check_room(schedule, call, strlen(command.call.params));
    if (status != ANIMA_OK) {
        free(command.call.params);
        return status;
    }
    return anima_schedule_put(schedule, command) ? ANIMA_OK : anima_no_memory(call->err);
}

void anima_schedule_take_at(anima_schedule *schedule, uint32_t index, anima_scheduled *due)
{
    anima_scheduled *heap = schedule->heap.items;
    *due = heap[index];
    leave_agenda(schedule, due);
    uint32_t last = --schedule->heap.count;
    if (index < last)
        settle(schedule, index, heap[last]);
    heap[last] = (anima_scheduled){0};
    schedule->bytes -= strlen(due->call.params);
}

const anima_scheduled *anima_schedule_of(const anima_schedule *schedule, const char *avatar,
                                         uint32_t index)
{
    const anima_agenda *agenda = anima_names_find(&schedule->agendas, avatar);
    if (!agenda || index >= agenda->indices.count)
        return NULL;
    return &schedule->heap.items[agenda->indices.items[index]];
}

void anima_schedule_forget(anima_schedule *schedule, const char *avatar)
{
    for (const anima_scheduled *next; (next = anima_schedule_of(schedule, avatar, 0));) {
        anima_scheduled command;
        anima_schedule_take_at(schedule, (uint32_t)(next - schedule->heap.items), &command);
        free(command.call.params);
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
    for (size_t i = 0; i < schedule->agendas.capacity; i++)
        free_agenda(schedule->agendas.cells[i].thing);
    free(schedule->heap.items);
    anima_names_free(&schedule->agendas);
}
