/* What the service needs from its host, which is the program that embeds it, and how the host
 * describes the sender of a message. */
#ifndef ANIMA_DAEMON_SERVICE_BASE_HOST_H
#define ANIMA_DAEMON_SERVICE_BASE_HOST_H

#include "daemon/service/base/audio.h"
#include "daemon/service/base/rate_limiter.h"
#include "daemon/shares/account.h"
#include "protocol/json_out.h"

/* A call whose answer comes later. See rpc/deferred.h. */
typedef struct anima_pending anima_pending;

/* Work for another thread. See rpc/jobs.h. */
typedef struct anima_job anima_job;

/* What only the host can do. Any of the functions may be NULL. */
typedef struct {
    void *context;
    /* Whether anyone is listening to events. If not, they are never encoded. NULL means yes. */
    bool (*wants_events)(void *context);
    /* Receives each event as JSON, as it happens. If `command.failed` concerns no living avatar,
     * event->avatar is a stand-in that has only a name, which may be empty. */
    void (*on_event)(void *context, const anima_event *event, const char *json, size_t size);
    /* Reads the named model again, or rescans the folders if `name` is NULL. The host puts the
     * result in the world and then finishes `call`, before or after it returns. `name` is valid
     * only until it returns. */
    void (*reload)(void *context, const char *name, anima_pending *call);
    /* Returns why a model that was found did not load, or NULL. */
    const char *(*model_error)(void *context, const char *name);
    /* These add members to the open object of a `model.list` or `server.status` result. */
    void (*add_to_model_list)(void *context, anima_out *out);
    void (*add_to_status)(void *context, anima_out *out);
    anima_audio_reader *read_audio;
    /* Arranges for job->run on another thread, and then anima_job_finish on this one. It returns
     * false once the host is stopping. With NULL, the service does all its work itself. */
    bool (*start_job)(void *context, anima_job *job);
    /* Arranges for a call of anima_service_take_turn, once the ticks that are due have run. With
     * NULL, the service never pauses a message. */
    void (*request_turn)(void *context);
} anima_host;

struct anima_pull;

/* Who sent a message, and where its answer goes. */
typedef struct {
    uint64_t connection; /* from anima_service_connect; 0 for the host itself */
    bool always_answer;  /* a request with no id is answered too, as NNG and HTTP need */
    /* Called exactly once for each message, during anima_service_receive or later; may be NULL. The
     * bytes are valid only during the call, and `size` is 0 when there is nothing to say. The
     * answer to `stream.next` may be binary (see anima_is_binary_message), and while it is being
     * delivered the callback must not call the service. */
    void (*answer)(void *target, const char *bytes, size_t size);
    void *target;

    bool needs_token;
    /* The token for requests that carry none of their own, or NULL. It is copied if needed. */
    const char *token;
    /* The connection's rate limiter, which must outlive the answer. NULL means no limit. */
    anima_rate_limiter *rate_limiter;
    /* If not NULL, and while it points to NULL, gets a reference to the account of a token that is
     * accepted. It must outlive the answer. */
    anima_account *_Atomic *account;
    /* For a caller on a thread that has a sender of streams: that sender's index, and a function
     * that is given a checked `stream.next` in place of an answer. It takes over the pull's
     * `response`. Only a caller that `takes_credit` can get many messages for one request. */
    unsigned sender;
    void (*take_pull)(void *target, const struct anima_pull *pull);
    bool takes_credit;
    /* A service has admitted the request already, and it has been forwarded. So its size, rate and
     * token are not checked again, and it neither waits in the inbox nor is forwarded further.
     * `token` is then only the token's id. */
    bool admitted;
    /* How many ticks the message waited in the inbox. An `at` that passed meanwhile runs late. */
    anima_tick waited;
    /* Optional: called in place of `answer` for a reply that the service has built, so that a large
     * one need not be copied. It may take the text's memory, and leave the text zeroed. */
    void (*take_answer)(void *target, anima_out *text);
} anima_caller;

#endif
