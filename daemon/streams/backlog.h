/* What a stream must keep until it is acknowledged: its events, and which avatars have left. */
#ifndef ANIMA_DAEMON_STREAMS_BACKLOG_H
#define ANIMA_DAEMON_STREAMS_BACKLOG_H

#include "core/anima.h"

/* An event's JSON, a description, or the name of an avatar that left. Streams share it. */
typedef struct {
    uint32_t references;
    anima_tick tick; /* it is not sent before this tick's frame exists */
    size_t size;
    char text[]; /* ends in a NUL */
} anima_notice;

/* A copy with one reference, or NULL when memory runs out. */
anima_notice *anima_notice_new(anima_tick tick, const char *text, size_t size);
anima_notice *anima_notice_retain(anima_notice *notice); /* NULL is allowed */
void anima_notice_release(anima_notice *notice);         /* NULL is allowed */

/* Whether it is not NULL, and holds these bytes. */
bool anima_notice_is(const anima_notice *notice, const void *bytes, size_t size);

typedef struct {
    anima_notice *notice;
    uint64_t number; /* the event's, or the avatar's handle */
    uint64_t seq;    /* of the first message that held it; 0 until then */
} anima_kept;

/* Oldest first. A zeroed one is empty. */
typedef struct {
    ANIMA_LIST(anima_kept) kept;
    size_t bytes;
} anima_backlog;

/* Retains the notice. False when memory runs out. */
bool anima_backlog_add(anima_backlog *backlog, anima_notice *notice, uint64_t number);

/* Drops what the messages up to `seq` held. */
void anima_backlog_acknowledge(anima_backlog *backlog, uint64_t seq);

/* Drops everything, and frees its memory. */
void anima_backlog_clear(anima_backlog *backlog);

typedef struct {
    anima_kept *items;
    uint32_t count;
} anima_kept_span;

/* What came after message `base`, up to a tick. It lasts until the backlog changes. */
anima_kept_span anima_backlog_since(const anima_backlog *backlog, uint64_t base, anima_tick tick);

void anima_kept_mark_sent(anima_kept_span span, uint64_t seq);

#endif
