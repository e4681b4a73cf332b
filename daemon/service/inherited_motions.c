/* Prepares the motions of scheduled commands that came from the store or from another node, and so
 * passed no inbox here. One that falls due before it is ready bakes its motions itself. */
#include "daemon/service/internal.h"
#include "daemon/service/message.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    anima_message message;
    uint64_t order; /* with the avatar, this finds the command, if it is still scheduled */
    char avatar[];
} inherited_command;

static void prepare(anima_message *message)
{
    if (anima_message_prepare(message, &(size_t){0}, SIZE_MAX) != ANIMA_MESSAGE_DONE)
        return;
    inherited_command *inherited = ANIMA_CONTAINER(message, inherited_command, message);
    anima_schedule *schedule = message->service->modules.schedule;
    const anima_scheduled *command = anima_schedule_of(schedule, inherited->avatar);
    while (command && command->order != inherited->order)
        command = anima_scheduled_next(command);
    if (command && message->err.code == ANIMA_OK)
        anima_scheduled_set_prepared(command, message->requests->prepared);
    anima_message_free(message, inherited);
}

void anima_prepare_inherited(void *context, const anima_scheduled *command)
{
    static const anima_caller caller = {.admitted = true};
    anima_service *service = context;
    const anima_saved_call *call = &command->call;
    if (!anima_jobs_are_on(&service->jobs) || !anima_may_bring_motions(call->method) ||
        !strstr(call->params, "\"motion\":{"))
        return;
    anima_out text = {0};
    anima_out_object(&text, NULL);
    anima_out_text(&text, "method", call->method->name);
    anima_out_json(&text, "params", call->params);
    anima_out_end_object(&text);
    size_t name_size = strlen(call->avatar) + 1;
    inherited_command *inherited = text.failed ? NULL : malloc(sizeof *inherited + name_size);
    if (inherited) {
        inherited->order = command->order;
        memcpy(inherited->avatar, call->avatar, name_size);
        anima_message *message = &inherited->message;
        anima_message_init(message, service, &caller, prepare, text.bytes, text.size);
        if (!anima_message_keep_text(message))
            anima_message_parse(message);
        prepare(message);
    }
    anima_out_free(&text);
}
