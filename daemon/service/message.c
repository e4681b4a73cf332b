#include "daemon/service/message.h"

#include "core/base/json_fields.h"
#include "daemon/service/base/alloc.h"
#include "daemon/service/internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    LARGE_TEXT = 64 << 10, /* from here on, parsing may take a millisecond */
    LARGE_TREE = 4 << 20,  /* and so may freeing */
};

static void on_decoded(anima_ticket *audio)
{
    anima_message *message = ANIMA_CONTAINER(audio, anima_message, audio);
    message->on_progress(message);
}

void anima_message_init(anima_message *message, anima_service *service, const anima_caller *caller,
                        void (*on_progress)(anima_message *), const char *text, size_t size)
{
    *message =
        (anima_message){service, caller, on_progress, text, size, .limits = service->env.limits};
    if (caller->admitted) /* it passed the limit where it arrived, and may have grown since */
        message->limits.message_bytes = UINT32_MAX;
    anima_ticket_init(&message->audio, on_decoded);
}

bool anima_message_keep_text(anima_message *message)
{
    if (message->stage != ANIMA_UNPARSED)
        return true;
    message->text = message->kept_text = anima_memdup(message->text, message->size);
    return message->kept_text != NULL;
}

/* Jobs ----------------------------------------------------------------------------------------- */

static void on_job_done(anima_job *job)
{
    anima_message *message = ANIMA_CONTAINER(job, anima_message, job);
    message->in_job = false;
    if (message->dropped)
        anima_message_free(message, message->allocation);
    else
        message->on_progress(message);
}

/* Until the job is done, only it may touch what parsing gives. */
static void start_job(anima_message *message, void (*run)(anima_job *, const atomic_bool *),
                      size_t bytes)
{
    message->job = (anima_job){run, on_job_done};
    message->in_job = true;
    anima_jobs_add(&message->service->jobs, &message->job, bytes);
}

/* Parsing -------------------------------------------------------------------------------------- */

static anima_status list_requests(anima_message *message)
{
    const cJSON *json = message->json;
    anima_error *err = &message->err;
    uint32_t count = (uint32_t)cJSON_GetArraySize(json);
    if (count == 0)
        return anima_fail(err, ANIMA_BAD_REQUEST, "the batch is empty");
    if (count > message->limits.batch)
        return anima_fail(err, ANIMA_LIMIT, "the batch is longer than the limit of %u requests",
                          message->limits.batch);
    message->requests = ANIMA_NEW(&message->arena, anima_parsed_request, count);
    if (!message->requests)
        return anima_no_memory(err);
    for (const cJSON *request = json->child; request; request = request->next)
        message->requests[message->count++] =
            (anima_parsed_request){request, .values = anima_json_values(request)};
    return ANIMA_OK;
}

static anima_status read_requests(anima_message *message)
{
    if (message->size > message->limits.message_bytes)
        return anima_fail(&message->err, ANIMA_LIMIT,
                          "the message is larger than the limit of %u bytes",
                          message->limits.message_bytes);
    ANIMA_TRY(anima_read_json(message->text, message->size, message->limits.nesting,
                              &message->arena, &message->json, &message->err));
    if (cJSON_IsArray(message->json))
        return list_requests(message);
    message->only.json = message->json;
    if (message->size >= LARGE_TEXT)
        message->only.values = anima_json_values(message->json);
    message->requests = &message->only;
    message->count = 1;
    return ANIMA_OK;
}

void anima_message_parse(anima_message *message)
{
    if (message->stage != ANIMA_UNPARSED)
        return;
    message->err.code = read_requests(message);
    free(message->kept_text);
    message->text = message->kept_text = NULL;
    message->stage = ANIMA_PARSED;
}

static void parse_in_job(anima_job *job, const atomic_bool *cancelled)
{
    (void)cancelled; /* even a refusal needs the ids */
    anima_message_parse(ANIMA_CONTAINER(job, anima_message, job));
}

bool anima_message_parses_in_job(const anima_message *message)
{
    return !message->in_job && message->stage == ANIMA_UNPARSED && message->size >= LARGE_TEXT &&
           message->size <= message->limits.message_bytes &&
           anima_jobs_are_on(&message->service->jobs);
}

/* Preparing ------------------------------------------------------------------------------------ */

/* In a cluster, a query that names no avatar must see the spawns and removals before it, which
 * only their batch tells the router. */
static void note_change(anima_message *message, const anima_parsed_request *request)
{
    const anima_method *method = request->method;
    bool changes = !method->immediate || method->role != ANIMA_ROLE_VIEW;
    if (changes && message->end_of_changes == 0)
        message->first_change = message->looked_at;
    if (changes || (message->end_of_changes > 0 && message->service->cluster.on_batch &&
                    !*anima_avatar_in(anima_json_get(request->json, "params"))))
        message->end_of_changes = message->looked_at + 1;
}

static bool look_over(anima_message *message, size_t *work, size_t most)
{
    for (; message->looked_at < message->count; message->looked_at++) {
        if (*work >= most)
            return false;
        anima_parsed_request *request = &message->requests[message->looked_at];
        request->method = anima_names_find(&message->service->table.methods,
                                           anima_json_text(request->json, "method", ""));
        *work += 1;
        if (!request->method)
            continue;
        request->is_kept =
            anima_json_get(request->json, "key") || anima_json_get(request->json, "at");
        note_change(message, request);
        *work += anima_prefetch(message, request);
        message->has_motions |= request->prepared != NULL;
    }
    return true;
}

static void fill_motions(anima_job *job, const atomic_bool *cancelled)
{
    anima_message *message = ANIMA_CONTAINER(job, anima_message, job);
    for (uint32_t i = 0; i < message->count && message->err.code == ANIMA_OK; i++) {
        anima_parsed_request *request = &message->requests[i];
        if (*cancelled)
            anima_error_set(&message->err, ANIMA_UNAVAILABLE, "the service is stopping");
        else if (request->prepared && !anima_prepared_fill(request->prepared))
            (void)anima_no_memory(&message->err);
        else if (request->prepared)
            request->values = anima_json_values(anima_prepared_params(request->prepared));
    }
}

anima_progress anima_message_prepare(anima_message *message, size_t *work, size_t most)
{
    if (anima_message_parses_in_job(message))
        start_job(message, parse_in_job, message->size);
    if (message->in_job)
        return ANIMA_MESSAGE_WAITS;
    if (message->stage == ANIMA_UNPARSED && *work >= most)
        return ANIMA_MESSAGE_PAUSED;
    if (message->stage == ANIMA_UNPARSED)
        *work += message->size / ANIMA_BYTES_PER_WORK;
    anima_message_parse(message);
    if (message->stage == ANIMA_PARSED) {
        if (!look_over(message, work, most))
            return ANIMA_MESSAGE_PAUSED;
        message->stage = ANIMA_LOOKED_OVER;
        if (message->has_motions)
            start_job(message, fill_motions, message->size);
    }
    return message->in_job || anima_ticket_is_busy(&message->audio) ? ANIMA_MESSAGE_WAITS
                                                                    : ANIMA_MESSAGE_DONE;
}

/* Freeing -------------------------------------------------------------------------------------- */

static void free_tree(anima_job *job, const atomic_bool *cancelled)
{
    (void)cancelled;
    anima_arena_free(&ANIMA_CONTAINER(job, anima_message, job)->arena);
}

void anima_message_free(anima_message *message, void *allocation)
{
    message->dropped = true;
    message->allocation = allocation;
    anima_ticket_release(&message->audio);
    if (message->in_job)
        return;
    for (uint32_t i = 0; message->has_motions && i < message->count; i++)
        anima_prepared_release(message->requests[i].prepared);
    message->has_motions = false;
    if (message->arena.bytes >= LARGE_TREE && anima_jobs_are_on(&message->service->jobs)) {
        start_job(message, free_tree, 0);
        return;
    }
    anima_arena_free(&message->arena);
    anima_names_free(&message->created);
    free(message->kept_text);
    free(allocation);
}
