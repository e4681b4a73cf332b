/* The inbox is where messages enter the service. Most run at once. One that needs a job, or more
 * than one turn, waits here, and so do the later messages of its connection, so that each
 * connection's commands apply in the order that they were sent. Connections share the turns evenly.
 */
#include "core/base/json_fields.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "daemon/service/message.h"

#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_PULL = 4096,
    /* Changes of more work than this begin just after a tick, to delay the next one least. */
    HEAVY_WORK = 10000,
    /* A connection that has this much behind its first message is asked to send no more. */
    BACKLOG = 256,
    BACKLOG_BYTES = 256 << 10,
    /* The most that a byte of text can take once parsed: itself, and half a node, as in "0,". */
    PARSED_BYTES_PER_BYTE = 1 + sizeof(cJSON) / 2,
};

typedef struct held_message {
    anima_message message;
    struct message_queue *queue;
    STAILQ_ENTRY(held_message) link;
    anima_rpc_reply *reply;
    anima_tick arrival;
    size_t parsed_bytes; /* its share of the inbox's */
    bool has_seen_tick;
    char token[]; /* its caller's */
} held_message;

typedef struct message_queue {
    LIST_ENTRY(message_queue) in_bucket;
    struct anima_queue_list *list; /* the one of the inbox's lists that it is in, or NULL */
    TAILQ_ENTRY(message_queue) in_list;
    STAILQ_HEAD(, held_message) messages; /* never empty */
    uint32_t count;
    size_t bytes;
    uint64_t connection;
    bool closed;
    void (*on_room)(void *context); /* or NULL */
    void *context;
} message_queue;

void anima_inbox_init(anima_inbox *inbox)
{
    TAILQ_INIT(&inbox->ready);
    TAILQ_INIT(&inbox->short_of_memory);
    TAILQ_INIT(&inbox->after_tick);
    TAILQ_INIT(&inbox->after_closed);
}

/* Queues --------------------------------------------------------------------------------------- */

static message_queue *queue_of(const anima_inbox *inbox, uint64_t connection)
{
    message_queue *queue = LIST_FIRST(ANIMA_BUCKET(inbox->queues, connection));
    while (queue && queue->connection != connection)
        queue = LIST_NEXT(queue, in_bucket);
    return queue;
}

static message_queue *add_queue(anima_inbox *inbox, uint64_t connection)
{
    message_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (message_queue){.connection = connection};
    STAILQ_INIT(&queue->messages);
    LIST_INSERT_HEAD(ANIMA_BUCKET(inbox->queues, connection), queue, in_bucket);
    return queue;
}

/* Puts the queue at the end of a list, or with NULL in none. */
static void move_queue(message_queue *queue, struct anima_queue_list *list)
{
    if (queue->list)
        TAILQ_REMOVE(queue->list, queue, in_list);
    if ((queue->list = list))
        TAILQ_INSERT_TAIL(list, queue, in_list);
}

static void make_ready(anima_service *service, message_queue *queue)
{
    const anima_host *host = &service->env.host;
    move_queue(queue, &service->inbox.ready);
    if (host->request_turn)
        host->request_turn(host->context);
}

static bool has_backlog(const message_queue *queue)
{
    return queue->count > BACKLOG ||
           queue->bytes - STAILQ_FIRST(&queue->messages)->message.size >= BACKLOG_BYTES;
}

bool anima_service_await_room(anima_service *service, uint64_t connection,
                              void (*on_room)(void *context), void *context)
{
    message_queue *queue = queue_of(&service->inbox, connection);
    if (!queue || !has_backlog(queue))
        return false;
    queue->on_room = on_room;
    queue->context = context;
    return true;
}

/* Running -------------------------------------------------------------------------------------- */

static void set_parsed_bytes(anima_service *service, held_message *held, size_t bytes)
{
    anima_inbox *inbox = &service->inbox;
    while (bytes < held->parsed_bytes && !TAILQ_EMPTY(&inbox->short_of_memory))
        make_ready(service, TAILQ_FIRST(&inbox->short_of_memory));
    inbox->parsed_bytes += bytes - held->parsed_bytes;
    held->parsed_bytes = bytes;
}

/* Large messages are parsed only as far as their trees are sure to fit the limit together. */
static bool reserve_tree(anima_service *service, held_message *held)
{
    size_t taken = service->inbox.parsed_bytes, most = held->message.size * PARSED_BYTES_PER_BYTE;
    if (taken > 0 && taken + most > service->env.limits.waiting_bytes)
        return false;
    set_parsed_bytes(service, held, most);
    return true;
}

/* Whether the message names an avatar that will end once its closed owner's last messages have run.
 * A client that has reconnected must not meet that avatar. */
static bool names_ending_avatar(const anima_service *service, const anima_message *message)
{
    for (uint32_t i = 0; service->inbox.closed_count > 0 && i < message->count; i++) {
        const cJSON *params = anima_json_get(message->requests[i].json, "params");
        const anima_avatar_meta *meta =
            anima_metadata_find(service->modules.metadata, anima_json_text(params, "avatar", ""));
        const message_queue *owner = meta ? queue_of(&service->inbox, meta->owner) : NULL;
        if (owner && owner->closed)
            return true;
    }
    return false;
}

static anima_progress advance(anima_service *service, held_message *held, size_t *work)
{
    anima_message *message = &held->message;
    if (anima_message_parses_in_job(message) && !reserve_tree(service, held)) {
        move_queue(held->queue, &service->inbox.short_of_memory);
        return ANIMA_MESSAGE_WAITS;
    }
    size_t most = service->env.host.request_turn ? ANIMA_TURN_WORK : SIZE_MAX;
    anima_progress progress = anima_message_prepare(message, work, most);
    if (progress != ANIMA_MESSAGE_DONE)
        return progress;
    if (held->parsed_bytes > 0)
        set_parsed_bytes(service, held, message->arena.bytes);
    if (message->next == 0 && !held->queue->closed && names_ending_avatar(service, message)) {
        move_queue(held->queue, &service->inbox.after_closed);
        return ANIMA_MESSAGE_WAITS;
    }
    if (most < SIZE_MAX && !held->has_seen_tick && message->next == 0 &&
        anima_message_change_work(message) > HEAVY_WORK && anima_service_needs_steps(service)) {
        held->has_seen_tick = true;
        move_queue(held->queue, &service->inbox.after_tick);
        return ANIMA_MESSAGE_WAITS;
    }
    held->reply->caller.waited = anima_world_tick(service->env.world) - held->arrival;
    return anima_message_run(message, held->reply, NULL, work, most);
}

static void send_reply(held_message *held)
{
    anima_rpc_reply *reply = held->reply;
    reply->caller.token = NULL;
    anima_message_free(&held->message, held);
    anima_reply_release(reply); /* last, because the answer may bring another message */
}

static void finish_disconnect(anima_service *service, uint64_t connection)
{
    anima_inbox *inbox = &service->inbox;
    inbox->closed_count--;
    anima_service_disconnect(service, connection);
    while (!TAILQ_EMPTY(&inbox->after_closed))
        make_ready(service, TAILQ_FIRST(&inbox->after_closed));
}

/* Ends a queue's first message. Returns false if that was the last, and the queue is freed. */
static bool end_first(anima_service *service, message_queue *queue)
{
    held_message *held = STAILQ_FIRST(&queue->messages);
    STAILQ_REMOVE_HEAD(&queue->messages, link);
    queue->count--;
    queue->bytes -= held->message.size;
    service->inbox.count--;
    service->inbox.bytes -= held->message.size;
    set_parsed_bytes(service, held, 0);
    bool has_more = queue->count > 0;
    if (queue->on_room && !(has_more && has_backlog(queue))) {
        queue->on_room(queue->context);
        queue->on_room = NULL;
    }
    if (!has_more) {
        LIST_REMOVE(queue, in_bucket);
        if (queue->closed)
            finish_disconnect(service, queue->connection);
        free(queue);
    }
    send_reply(held);
    return has_more;
}

/* Runs a queue's messages until one has to wait, or the turn is used up. */
static void serve(anima_service *service, message_queue *queue, size_t *work)
{
    anima_progress progress;
    move_queue(queue, NULL);
    do
        progress = advance(service, STAILQ_FIRST(&queue->messages), work);
    while (progress == ANIMA_MESSAGE_DONE && end_first(service, queue));
    if (progress == ANIMA_MESSAGE_PAUSED)
        make_ready(service, queue);
}

void anima_service_take_turn(anima_service *service)
{
    const anima_host *host = &service->env.host;
    anima_run_due_commands(&service->modules);
    for (size_t work = 0; !TAILQ_EMPTY(&service->inbox.ready); work++) {
        if (work >= ANIMA_TURN_WORK && host->request_turn) {
            host->request_turn(host->context);
            return;
        }
        serve(service, TAILQ_FIRST(&service->inbox.ready), &work);
    }
}

void anima_inbox_step(anima_service *service)
{
    if (!TAILQ_EMPTY(&service->inbox.after_tick))
        make_ready(service, TAILQ_FIRST(&service->inbox.after_tick));
}

static void on_progress(anima_message *message)
{
    anima_service *service = message->service;
    make_ready(service, ANIMA_CONTAINER(message, held_message, message)->queue);
    if (!service->env.host.request_turn && !service->inbox.stopping)
        anima_service_take_turn(service);
}

/* Receiving ------------------------------------------------------------------------------------ */

/* A `stream.next` never waits: it changes nothing, and a renderer must not freeze because its
 * connection also speaks. Nor does a short message that cannot be read. */
static bool may_pass(anima_message *message)
{
    if (message->size > LONGEST_PULL)
        return false;
    anima_message_parse(message);
    return message->count == 0 ||
           strcmp(anima_json_text(message->json, "method", ""), "stream.next") == 0;
}

/* The second half of the room is kept for connections that hold little, so that the one who has
 * filled the first half is the one who is refused. */
static anima_status check_room(const anima_service *service, const message_queue *queue,
                               size_t size, anima_error *err)
{
    const anima_service_limits *limits = &service->env.limits;
    const anima_inbox *inbox = &service->inbox;
    bool holds_little = (queue ? queue->bytes : 0) + size <= BACKLOG_BYTES;
    size_t room = holds_little ? limits->waiting_bytes : limits->waiting_bytes / 2;
    if (inbox->count >= limits->waiting || (inbox->count > 0 && inbox->bytes + size > room))
        return anima_fail(err, ANIMA_LIMIT,
                          "the messages that wait for audio to be decoded, or for other work, are "
                          "past the limit of %u messages or %zu bytes",
                          limits->waiting, room);
    return ANIMA_OK;
}

/* Runs a message whole, here and now. A refused one is parsed only if that is quick; otherwise its
 * ids stay unknown. */
static void run_at_once(held_message *held, const anima_error *refusal)
{
    if (refusal && anima_message_parses_in_job(&held->message))
        held->message.err = *refusal;
    else
        anima_message_parse(&held->message);
    anima_message_run(&held->message, held->reply, refusal, &(size_t){0}, SIZE_MAX);
    send_reply(held);
}

static void admit(anima_service *service, held_message *held)
{
    anima_inbox *inbox = &service->inbox;
    anima_message *message = &held->message;
    message_queue *queue = queue_of(inbox, message->caller->connection);
    if (queue && may_pass(message)) {
        run_at_once(held, NULL);
        return;
    }
    anima_error err;
    bool waits = queue || anima_message_parses_in_job(message);
    anima_status status = waits ? check_room(service, queue, message->size, &err) : ANIMA_OK;
    if (status == ANIMA_OK &&
        ((waits && !anima_message_keep_text(message)) ||
         (!queue && !(queue = add_queue(inbox, message->caller->connection)))))
        status = anima_no_memory(&err);
    if (status != ANIMA_OK) {
        run_at_once(held, &err);
        return;
    }
    held->queue = queue;
    STAILQ_INSERT_TAIL(&queue->messages, held, link);
    queue->bytes += message->size;
    inbox->bytes += message->size;
    inbox->count++;
    if (queue->count++ == 0)
        serve(service, queue, &(size_t){0});
}

void anima_service_receive(anima_service *service, const anima_caller *caller, const char *bytes,
                           size_t size)
{
    anima_run_due_commands(&service->modules); /* scheduled commands arrived before this message */
    anima_rpc_reply *reply = anima_reply_open(service->modules.replies, caller);
    if (!reply)
        return;
    size_t token_size = caller->token ? strlen(caller->token) + 1 : 0;
    held_message *held = malloc(sizeof *held + token_size);
    if (!held) {
        reply->text.failed = true;
        anima_reply_release(reply);
        return;
    }
    held->reply = reply;
    held->arrival = anima_world_tick(service->env.world);
    held->parsed_bytes = 0;
    held->has_seen_tick = false;
    if (caller->token)
        reply->caller.token = memcpy(held->token, caller->token, token_size);
    anima_message_init(&held->message, service, &reply->caller, on_progress, bytes, size);
    /* The host expects its own answers at once, and an admitted request has had its wait. */
    if (caller->connection == 0 || caller->admitted)
        run_at_once(held, NULL);
    else
        admit(service, held);
}

/* Ending --------------------------------------------------------------------------------------- */

static void refuse_queue(anima_service *service, message_queue *queue, const anima_error *refusal)
{
    move_queue(queue, NULL);
    service->inbox.closed_count -= queue->closed;
    queue->closed = false;
    do {
        held_message *held = STAILQ_FIRST(&queue->messages);
        anima_message_parse(&held->message);
        anima_message_run(&held->message, held->reply, refusal, &(size_t){0}, SIZE_MAX);
    } while (end_first(service, queue));
}

void anima_inbox_refuse_all(anima_service *service, const anima_error *refusal)
{
    anima_inbox *inbox = &service->inbox;
    inbox->stopping = true;
    anima_jobs_cancel(&service->jobs);
    for (size_t i = 0; i < ANIMA_COUNT(inbox->queues); i++) {
        for (message_queue *queue = LIST_FIRST(&inbox->queues[i]), *next; queue; queue = next) {
            next = LIST_NEXT(queue, in_bucket);
            refuse_queue(service, queue, refusal);
        }
    }
}

bool anima_inbox_postpone_disconnect(anima_inbox *inbox, uint64_t connection)
{
    message_queue *queue = queue_of(inbox, connection);
    if (!queue)
        return false;
    inbox->closed_count += !queue->closed;
    queue->closed = true;
    queue->on_room = NULL;
    for (held_message *held = STAILQ_FIRST(&queue->messages); held; held = STAILQ_NEXT(held, link))
        held->reply->caller.rate_limiter = NULL; /* it is freed with the connection */
    return true;
}
