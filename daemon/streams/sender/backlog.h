/* What a stream must keep until it is acknowledged: its events, and which avatars have left. */
#ifndef ANIMA_DAEMON_STREAMS_SENDER_BACKLOG_H
#define ANIMA_DAEMON_STREAMS_SENDER_BACKLOG_H

#include "daemon/streams/base/snapshot.h"

typedef struct {
    anima_blob *blob;
    uint64_t number; /* the event's number, or the handle of the avatar that left */
    uint64_t seq;    /* of the first message that held it; 0 until then */
} anima_backlog_entry;

/* Entries are in order of age, oldest first. A zeroed backlog is empty. */
typedef struct {
    ANIMA_LIST(anima_backlog_entry) entries;
    size_t bytes;
} anima_backlog;

/* Retains the blob. False when memory runs out. */
bool anima_backlog_add(anima_backlog *backlog, anima_blob *blob, uint64_t number);

/* Sorts the entries of `from` by number and moves them to the end of `to`, where they count on from
 * *last_number. False when memory runs out. */
bool anima_backlog_renumber(anima_backlog *from, anima_backlog *to, uint64_t *last_number);

/* Drops what the messages up to `seq` held. */
void anima_backlog_acknowledge(anima_backlog *backlog, uint64_t seq);

/* Drops everything, and frees its memory. */
void anima_backlog_clear(anima_backlog *backlog);

typedef struct {
    anima_backlog_entry *items;
    uint32_t count;
} anima_backlog_span;

/* The entries that message `base` and those before it did not hold, up to a tick. The span is
 * valid until the backlog changes. */
anima_backlog_span anima_backlog_since(const anima_backlog *backlog, uint64_t base,
                                       anima_tick tick);

/* Notes that message `seq` holds these entries. */
void anima_backlog_mark_sent(anima_backlog_span span, uint64_t seq);

#endif
