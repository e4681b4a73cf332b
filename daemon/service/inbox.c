/* The inbox is where messages enter the service. A message that brings audio waits here while that
 * is decoded, and so do the later messages of its connection, so that each connection's commands
 * apply in the order that they were sent. */
#include "core/base/json_fields.h"
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"

#include <stdlib.h>
#include <string.h>

/* A waiting message is kept as text, so that its size is known, and is parsed again in its turn. */
typedef struct held_message {
    STAILQ_ENTRY(held_message) link;
    anima_rpc_reply *reply;
    anima_tick arrival;
    uint64_t ticket; /* for its audio, once decoding has started; else 0 */
    size_t size;
    char bytes[]; /* the message, followed by its caller's token */
} held_message;

typedef struct message_queue {
    TAILQ_ENTRY(message_queue) link;
    STAILQ_HEAD(, held_message) messages;
    uint64_t connection;
    bool closed;
} message_queue;

static message_queue *queue_of(const anima_inbox *inbox, uint64_t connection)
{
    message_queue *queue = TAILQ_FIRST(&inbox->queues);
    while (queue && queue->connection != connection)
        queue = TAILQ_NEXT(queue, link);
    return queue;
}

static message_queue *add_queue(anima_inbox *inbox, uint64_t connection)
{
    message_queue *queue = malloc(sizeof *queue);
    if (!queue)
        return NULL;
    *queue = (message_queue){.connection = connection};
    STAILQ_INIT(&queue->messages);
    TAILQ_INSERT_TAIL(&inbox->queues, queue, link);
    return queue;
}

static anima_status hold(anima_service *service, anima_rpc_reply *reply, const char *bytes,
                         size_t size, uint64_t ticket, anima_error *err)
{
    anima_inbox *inbox = &service->inbox;
    anima_caller *caller = &reply->caller;
    const anima_service_limits *limits = &service->env.limits;
    if (inbox->count >= limits->waiting || inbox->bytes > limits->scheduled_bytes)
        return anima_fail(err, ANIMA_LIMIT,
                          "the messages that wait for audio to be decoded are past the limit of %u "
                          "messages or %u bytes",
                          limits->waiting, limits->scheduled_bytes);
    size_t token_size = caller->token ? strlen(caller->token) + 1 : 0;
    held_message *held = malloc(sizeof *held + size + token_size);
    message_queue *queue = queue_of(inbox, caller->connection);
    if (!held || (!queue && !(queue = add_queue(inbox, caller->connection)))) {
        free(held);
        return anima_no_memory(err);
    }
    *held = (held_message){.reply = reply,
                           .arrival = anima_world_tick(service->env.world),
                           .ticket = ticket,
                           .size = size};
    memcpy(held->bytes, bytes, size);
    if (caller->token)
        caller->token = memcpy(held->bytes + size, caller->token, token_size);
    STAILQ_INSERT_TAIL(&queue->messages, held, link);
    inbox->count++;
    inbox->bytes += size;
    return ANIMA_OK;
}

/* A `stream.next` never waits: it changes nothing, and a renderer must not freeze because its
 * connection also speaks. */
static bool is_pull(const cJSON *message)
{
    return strcmp(anima_json_text(message, "method", ""), "stream.next") == 0;
}

static void admit(anima_service *service, anima_rpc_reply *reply, const cJSON *message,
                  const char *bytes, size_t size)
{
    const anima_caller *caller = &reply->caller;
    /* The host expects its own answers at once, and an admitted request has had its wait. */
    bool may_wait = caller->connection != 0 && !caller->admitted;
    bool waits = may_wait && queue_of(&service->inbox, caller->connection) && !is_pull(message);
    uint64_t ticket = may_wait && !waits ? anima_decode_ahead(service, caller, message) : 0;
    waits |= ticket && anima_decodes_are_busy(service->modules.decodes, caller->connection);
    anima_error err;
    if (waits && hold(service, reply, bytes, size, ticket, &err) == ANIMA_OK)
        return;
    anima_run_message(service, reply, message, waits ? &err : NULL);
    anima_decodes_release(service->modules.decodes, ticket);
    anima_reply_release(reply);
}

void anima_service_receive(anima_service *service, const anima_caller *caller, const char *bytes,
                           size_t size)
{
    anima_run_due_commands(&service->modules); /* scheduled commands arrived before this message */
    anima_rpc_reply *reply = anima_reply_open(service->modules.replies, caller);
    if (!reply)
        return;
    anima_arena arena = {0};
    const cJSON *message = anima_read_message(service, reply, bytes, size, &arena);
    if (message)
        admit(service, reply, message, bytes, size);
    else
        anima_reply_release(reply);
    anima_arena_free(&arena);
}

/* Answers a queue's first message, unless that turns out to bring audio which is not ready. */
static void take_turn(anima_service *service, message_queue *queue, const anima_error *refusal)
{
    held_message *held = STAILQ_FIRST(&queue->messages);
    anima_rpc_reply *reply = held->reply;
    anima_arena arena = {0};
    const cJSON *message = anima_read_message(service, reply, held->bytes, held->size, &arena);
    if (message && !refusal && !held->ticket) {
        held->ticket = anima_decode_ahead(service, &reply->caller, message);
        if (anima_decodes_are_busy(service->modules.decodes, queue->connection)) {
            anima_arena_free(&arena);
            return;
        }
    }
    reply->caller.waited = anima_world_tick(service->env.world) - held->arrival;
    if (message)
        anima_run_message(service, reply, message, refusal);
    anima_arena_free(&arena);
    anima_decodes_release(service->modules.decodes, held->ticket);
    STAILQ_REMOVE_HEAD(&queue->messages, link);
    service->inbox.count--;
    service->inbox.bytes -= held->size;
    free(held);
    anima_reply_release(reply); /* last, because the answer may bring another message */
}

void anima_inbox_drain(anima_service *service, const anima_error *refusal)
{
    anima_inbox *inbox = &service->inbox;
    for (message_queue *queue = TAILQ_FIRST(&inbox->queues), *next; queue; queue = next) {
        while (!STAILQ_EMPTY(&queue->messages) &&
               (refusal || !anima_decodes_are_busy(service->modules.decodes, queue->connection)))
            take_turn(service, queue, refusal);
        next = TAILQ_NEXT(queue, link);
        if (!STAILQ_EMPTY(&queue->messages))
            continue;
        TAILQ_REMOVE(&inbox->queues, queue, link);
        if (queue->closed && !refusal)
            anima_service_disconnect(service, queue->connection);
        free(queue);
    }
}

bool anima_inbox_postpone_disconnect(anima_inbox *inbox, uint64_t connection)
{
    message_queue *queue = queue_of(inbox, connection);
    if (!queue)
        return false;
    queue->closed = true;
    for (held_message *held = STAILQ_FIRST(&queue->messages); held; held = STAILQ_NEXT(held, link))
        held->reply->caller.rate_limiter = NULL; /* it is freed with the connection */
    return true;
}
