/* Makes the requests that a cluster has routed ready, while they wait in the router's queues. */
#include "daemon/service/dispatch/dispatch.h"
#include "daemon/service/internal.h"
#include "daemon/service/message.h"

#include <stdlib.h>
#include <string.h>

struct anima_routed_message {
    anima_message message;
    anima_caller caller;
    char token[ANIMA_TOKEN_ID_DIGITS + 1];
    bool ready; /* it has moved from the service's `preparing` to its `prepared` */
    LIST_ENTRY(anima_routed_message) link;
};

static void prepare(anima_message *message)
{
    anima_routed_message *routed = ANIMA_CONTAINER(message, anima_routed_message, message);
    if (routed->ready ||
        anima_message_prepare(message, &(size_t){0}, SIZE_MAX) != ANIMA_MESSAGE_DONE)
        return;
    routed->ready = true;
    LIST_REMOVE(routed, link);
    LIST_INSERT_HEAD(&message->service->prepared, routed, link);
}

/* anima_write_routed_request puts the method first. */
static bool calls(const char *request, const char *method)
{
    static const char head[] = "{\"method\":\"";
    return strncmp(request, head, strlen(head)) == 0 &&
           strncmp(request + strlen(head), method, strlen(method)) == 0;
}

anima_routed_message *anima_service_prepare_routed(anima_service *service,
                                                   const anima_caller *caller, const char *request)
{
    bool speaks = calls(request, "speech.");
    if (!speaks && !calls(request, "motion.define") && !calls(request, "avatar.import"))
        return NULL;
    anima_routed_message *routed = calloc(1, sizeof *routed);
    if (!routed)
        return NULL;
    routed->caller = *caller;
    if (caller->token)
        routed->caller.token = strncpy(routed->token, caller->token, sizeof routed->token - 1);
    anima_message *message = &routed->message;
    anima_message_init(message, service, &routed->caller, prepare, request, strlen(request));
    /* Pieces of audio must be queued in the order of their requests, and are quick to parse. */
    if (speaks || !anima_message_parses_in_job(message) || !anima_message_keep_text(message))
        anima_message_parse(message);
    LIST_INSERT_HEAD(ANIMA_BUCKET(service->preparing, caller->connection), routed, link);
    prepare(message);
    return routed;
}

bool anima_service_is_preparing(const anima_service *service, uint64_t connection)
{
    const anima_routed_message *routed = LIST_FIRST(ANIMA_BUCKET(service->preparing, connection));
    while (routed && routed->caller.connection != connection)
        routed = LIST_NEXT(routed, link);
    return routed != NULL;
}

bool anima_routed_message_run(anima_routed_message *routed, const anima_caller *caller)
{
    if (!routed || !routed->ready)
        return false;
    anima_service *service = routed->message.service;
    anima_run_due_commands(&service->modules);
    anima_rpc_reply *reply = anima_reply_open(service->modules.replies, caller);
    if (reply) {
        anima_message_run(&routed->message, reply, NULL, &(size_t){0}, SIZE_MAX);
        anima_reply_release(reply);
    }
    return true;
}

void anima_routed_message_free(anima_routed_message *routed)
{
    if (!routed)
        return;
    LIST_REMOVE(routed, link);
    anima_message_free(&routed->message, routed);
}

void anima_free_routed_messages(anima_service *service)
{
    for (size_t i = 0; i < ANIMA_COUNT(service->preparing); i++)
        while (!LIST_EMPTY(&service->preparing[i]))
            anima_routed_message_free(LIST_FIRST(&service->preparing[i]));
    while (!LIST_EMPTY(&service->prepared))
        anima_routed_message_free(LIST_FIRST(&service->prepared));
}
