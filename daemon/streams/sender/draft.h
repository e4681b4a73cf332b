/* A draft gathers the parts of one message, and then joins them as JSON or in the binary format. A
 * long message is gathered over several turns, so its tick is known only at the end. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_DRAFT_H
#define ANIMA_DAEMON_STREAMS_SENDER_DRAFT_H

#include "daemon/streams/sender/backlog.h"
#include "protocol/codec/encoder.h"

typedef struct {
    uint64_t handle;
    bool whole;      /* it builds on no earlier pose */
    anima_tick tick; /* of the pose */
    anima_tick held; /* the last tick at which the previous pose was unchanged, or -1 */
    size_t size;     /* of its encoding; the draft sets this */
} anima_draft_pose;

/* A zeroed draft is empty. Running out of memory sets `failed` in the finished message. */
typedef struct {
    bool binary, failed;
    anima_encoder encoder;
    ANIMA_LIST(anima_draft_pose) poses;
    anima_out encodings;  /* of those poses, one after another */
    anima_out gone, held; /* the items of those members of a JSON message */
    anima_out event;      /* scratch space */
} anima_draft;

/* Empties the draft and keeps its memory. */
void anima_draft_begin(anima_draft *draft, bool binary, anima_backlog_span gone);
void anima_draft_free(anima_draft *draft);

void anima_draft_add_pose(anima_draft *draft, const char *avatar, anima_draft_pose pose,
                          const anima_out *encoding);

/* Replaces `out` with the message. A JSON message is the `result` that follows `response`. */
void anima_draft_finish(anima_draft *draft, const anima_message_head *head,
                        anima_backlog_span events, const anima_out *response, anima_out *out);

#endif
