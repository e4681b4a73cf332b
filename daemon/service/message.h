/* A message, from its arrival until its last request has run. It is first made ready, in steps
 * between which the ticks go on:
 *
 *  1. It is parsed, in a job if it is large.
 *  2. Its requests are looked over, to find what they bring and which of them change anything.
 *  3. Its motions are prepared (rpc/prepared.h) and its audio is decoded, in jobs.
 *
 * The envelope (envelope.c) then runs its requests. */
#ifndef ANIMA_DAEMON_SERVICE_MESSAGE_H
#define ANIMA_DAEMON_SERVICE_MESSAGE_H

#include "daemon/service/rpc/prepared.h"
#include "daemon/service/rpc/replies.h"
#include "daemon/service/rpc/work.h"
#include "daemon/service/service.h"

typedef struct {
    const cJSON *json;
    const anima_method *method; /* NULL if it names none */
    anima_prepared *prepared;   /* or NULL */
    bool is_kept;               /* it has `key` or `at` */
    uint32_t values;            /* of JSON, beside its motions; 0 for a small, lone one */
} anima_parsed_request;

typedef struct anima_message anima_message;
struct anima_message {
    anima_service *service;
    const anima_caller *caller;
    /* Called when a job that it waited for has ended. Call anima_message_prepare again. */
    void (*on_progress)(anima_message *message);
    /* Until it has been parsed. Its owner keeps the bytes for as long, or calls
     * anima_message_keep_text. */
    const char *text;
    size_t size;

    /* What parsing gives. If that failed, there are no requests. After any later failure, `err`
     * is the answer to those that have not run. */
    anima_arena arena;
    const cJSON *json;
    anima_error err;
    anima_parsed_request *requests, only; /* `only` is the request of a message that is no batch */
    uint32_t count;

    /* The requests from `first_change` up to `end_of_changes` must run in one tick. */
    uint32_t first_change, end_of_changes;
    uint32_t next; /* the request that runs next */
    /* If that has paused: what it saved, and where its response and outcome start in the reply. */
    void *progress;
    size_t response_start, outcome_start;

    /* The rest belongs to message.c and prefetch.c. */
    enum { ANIMA_UNPARSED, ANIMA_PARSED, ANIMA_LOOKED_OVER } stage;
    anima_service_limits limits; /* a copy, for its jobs */
    char *kept_text;
    uint32_t looked_at;
    anima_names created; /* from each avatar that its requests so far create, to a model's name */
    bool has_motions;
    anima_ticket audio;
    anima_job job;
    bool in_job, dropped;
    void *allocation;
};

typedef enum {
    ANIMA_MESSAGE_DONE,
    ANIMA_MESSAGE_PAUSED, /* it has used up the turn, and can go on in the next */
    ANIMA_MESSAGE_WAITS,  /* for a job */
} anima_progress;

/* message.c ------------------------------------------------------------------------------------ */

void anima_message_init(anima_message *message, anima_service *service, const anima_caller *caller,
                        void (*on_progress)(anima_message *), const char *text, size_t size);

/* Whether the message is still to be parsed, and is so large that a job would do it. */
bool anima_message_parses_in_job(const anima_message *message);

/* Parses it on this thread, unless it is parsed already. */
void anima_message_parse(anima_message *message);

/* Copies the text, if that is still needed. Returns false when memory runs out. */
bool anima_message_keep_text(anima_message *message);

/* Goes on making the message ready, until *work, the work of this turn, has reached `most`. */
anima_progress anima_message_prepare(anima_message *message, size_t *work, size_t most);

/* Frees what the message holds, and then `allocation`, which the message is part of. If that takes
 * long, or a job still uses the message, it happens later. */
void anima_message_free(anima_message *message, void *allocation);

/* prefetch.c ----------------------------------------------------------------------------------- */

/* Starts on the audio and the motions of one request, if the caller is allowed to send them. A
 * request that fails a check is skipped, and is told why when it runs. Returns the work. */
size_t anima_prefetch(anima_message *message, anima_parsed_request *request);

/* envelope.c ----------------------------------------------------------------------------------- */

/* The work that can be foreseen in the changes of a ready message. */
size_t anima_message_change_work(const anima_message *message);

/* Runs a ready message's requests and writes their responses, until *work has reached `most`. If
 * `refusal` is not NULL, the message need not be ready, and each request gets that error. */
anima_progress anima_message_run(anima_message *message, anima_rpc_reply *reply,
                                 const anima_error *refusal, size_t *work, size_t most);

#endif
