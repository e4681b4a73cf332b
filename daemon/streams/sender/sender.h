/* A sender answers the pulls of the streams that were given to it, from snapshots that the world's
 * thread posts to it (see outbox.h). It never waits for that thread, has no sockets, and counts
 * time in ticks. Call these functions on the sender's own thread. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_SENDER_H
#define ANIMA_DAEMON_STREAMS_SENDER_SENDER_H

#include "core/base/tick.h"
#include "protocol/json_out.h"

#include <sys/queue.h>

typedef struct anima_sender anima_sender;

/* How each of the two threads wakes the other. Both may be NULL if there is only one thread. */
typedef struct {
    void *context;
    void (*wake_sender)(void *context); /* so that it calls anima_sender_run */
    void (*wake_world)(void *context);  /* so that it calls anima_streams_take_reports */
} anima_sender_host;

/* NULL when memory runs out. */
anima_sender *anima_sender_new(const anima_sender_host *host);

/* The streams must have given up the sender, and it must have run since. NULL is allowed. */
void anima_sender_free(anima_sender *sender);

/* Takes what the world's thread has posted, and writes one message or a part of a long one. Returns
 * whether there is more to do. */
bool anima_sender_run(anima_sender *sender);

/* An answer holds a message, or a refusal, or neither if the pull's connection has closed. It is
 * valid only during the callback. */
typedef struct {
    const anima_out *message;
    const anima_error *refusal;
    bool last; /* the sender has let go of the pull */
} anima_pull_answer;

/* A request for a stream's next messages. It belongs to its maker. */
typedef struct anima_pull {
    uint64_t stream;
    uint64_t after;  /* the seq of the newest message that the renderer has applied */
    uint32_t credit; /* the messages that it has yet to get */
    bool chain;      /* build on the previous message, though it is not acknowledged */
    bool has_id;     /* the request has an `id` for a binary message to repeat */
    uint32_t id;
    anima_out response; /* the start of a JSON response, up to where its `result` goes */

    uint64_t connection;
    uint64_t token; /* stands for the caller's token; 0 for none */
    bool checked;   /* the service has seen the request, and found the stream to be the caller's */

    /* Neither of these may call the sender. The second is optional, and holds back a grant's
     * messages for as long as it returns true. */
    void (*answer)(struct anima_pull *pull, const anima_pull_answer *answer);
    bool (*is_congested)(const struct anima_pull *pull);

    /* For the sender. */
    bool is_grant; /* it came with credit for more than one message */
    anima_tick since, not_before;
    STAILQ_ENTRY(anima_pull) link;
} anima_pull;

/* Sets the id that binary messages repeat, if a request's `id` is a number that they can hold. */
void anima_pull_set_id(anima_pull *pull, const cJSON *id);

/* Takes a pull, and may refuse it at once. Run the sender afterwards. Returns false, and does not
 * answer, if the pull is not `checked` and its token has no such stream here. */
bool anima_sender_pull(anima_sender *sender, anima_pull *pull);

/* Whether anima_sender_run has a message to write. */
bool anima_sender_is_busy(const anima_sender *sender);

#endif
