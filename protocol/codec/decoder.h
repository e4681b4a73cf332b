/* Turns the binary messages of one stream into avatars, poses and events. Feed it every answer to
 * `stream.next`, in whatever order they come, and it reports each change once, in order.
 * It needs only core/base. */
#ifndef ANIMA_CODEC_DECODER_H
#define ANIMA_CODEC_DECODER_H

#include "core/base/error.h"
#include "protocol/codec/format.h"
#include "protocol/description.h"

/* How many messages may wait for earlier ones. More are dropped, as if lost. */
enum { ANIMA_MAX_EARLY_MESSAGES = 64 };

typedef struct anima_decoder anima_decoder;

/* An avatar of the stream. It keeps its address from its first description until it is gone. */
typedef struct {
    uint64_t handle;
    anima_description description; /* its pointers last until the next description */
    anima_row_layout layout;
    const float *values; /* the newest pose: a row */
    int64_t tick;        /* of that pose */
    int64_t held;        /* the last tick at which the previous pose was unchanged, or -1 */
    void *user;          /* the caller's own; NULL at first */
} anima_decoded_avatar;

typedef struct {
    uint64_t number;
    int64_t tick;
    const char *json; /* lasts only for the call */
} anima_decoded_event;

/* Called in this order for each message, once the whole message is known to be valid. Any may be
 * NULL, and none may feed or free the decoder. */
typedef struct {
    void *context;
    /* The head's stream, epoch and tick rate are always filled in. */
    void (*on_message)(void *context, const anima_message_head *head);
    void (*on_gone)(void *context, anima_decoded_avatar *avatar);
    /* A new avatar, or a new description of a known avatar. A pose follows. */
    void (*on_description)(void *context, anima_decoded_avatar *avatar);
    void (*on_pose)(void *context, anima_decoded_avatar *avatar);
    void (*on_event)(void *context, const anima_decoded_event *event);
} anima_decoder_sink;

/* Copies the sink. NULL when memory runs out. */
anima_decoder *anima_decoder_new(const anima_decoder_sink *sink);

/* First reports each avatar as gone. NULL is allowed. */
void anima_decoder_free(anima_decoder *decoder);

/* Applies a message, or drops it if it is stale, or keeps a copy if it came early. A damaged
 * message gives ANIMA_BAD_MESSAGE and changes nothing. */
anima_status anima_decoder_feed(anima_decoder *decoder, const void *bytes, size_t size,
                                anima_error *err);

/* What to send as `after`: the seq of the newest message applied. */
uint64_t anima_decoder_after(const anima_decoder *decoder);

/* Whether a message waits for an earlier one. If that lasts, pull without `chain`. */
bool anima_decoder_has_gap(const anima_decoder *decoder);

/* Gives the avatars in order of handle, and NULL past the last. */
anima_decoded_avatar *anima_decoder_avatar_at(const anima_decoder *decoder, size_t index);

/* Reads only a message's head, to match it to its request or to follow the clock. */
anima_status anima_decode_head(const void *bytes, size_t size, anima_message_head *head,
                               anima_error *err);

#endif
