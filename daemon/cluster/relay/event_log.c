/* Keeps this node's recent events for the relays. */
#include "daemon/cluster/relay/event_log.h"

#include <stdlib.h>
#include <string.h>

void anima_event_log_init(anima_event_log *log)
{
    *log = (anima_event_log){0};
    TAILQ_INIT(&log->events);
}

void anima_event_log_free(anima_event_log *log)
{
    anima_event_log_trim(log, INT64_MAX, 0);
    anima_names_free(&log->arrivals);
}

static size_t size_of(const anima_logged_event *event)
{
    return sizeof *event + strlen(event->avatar) + sizeof *event->blob + event->blob->size;
}

void anima_event_log_add(anima_event_log *log, const anima_event_head *head, uint64_t revision,
                         anima_blob *blob)
{
    size_t size = strlen(head->avatar) + 1;
    anima_logged_event *entry = blob ? malloc(sizeof *entry + size) : NULL;
    log->newest++;
    if (!entry) {
        anima_event_log_trim(log, INT64_MAX, 0);
        log->forgotten = log->newest;
        return;
    }
    *entry = (anima_logged_event){.serial = log->newest,
                                  .avatar_id = head->avatar_id,
                                  .revision = revision,
                                  .effect = head->effect,
                                  .blob = anima_blob_retain(blob)};
    memcpy(entry->avatar, head->avatar, size);
    TAILQ_INSERT_TAIL(&log->events, entry, in_log);
    log->bytes += size_of(entry);

    const anima_logged_event *arrival = anima_names_find(&log->arrivals, entry->avatar);
    if (head->avatar_id && (!arrival || arrival->avatar_id != head->avatar_id))
        (void)anima_names_put(&log->arrivals, entry->avatar,
                              entry); /* without it, a relay gets all */
}

void anima_event_log_trim(anima_event_log *log, anima_tick oldest, size_t bytes)
{
    for (anima_logged_event *event = TAILQ_FIRST(&log->events), *next;
         event && (event->blob->tick < oldest || log->bytes > bytes); event = next) {
        next = TAILQ_NEXT(event, in_log);
        if (anima_names_find(&log->arrivals, event->avatar) == event)
            anima_names_remove(&log->arrivals, event->avatar);
        TAILQ_REMOVE(&log->events, event, in_log);
        log->bytes -= size_of(event);
        log->forgotten = event->serial;
        anima_blob_release(event->blob);
        free(event);
    }
}

bool anima_event_log_has_seen(const anima_event_log *log, const char *avatar, uint64_t revision)
{
    const anima_logged_event *arrival = anima_names_find(&log->arrivals, avatar);
    return arrival && arrival->revision >= revision;
}

uint64_t anima_event_log_find(const anima_event_log *log, const char *avatar,
                              anima_event_cursor start, bool arrived)
{
    if (start.kind == ANIMA_START_AFTER)
        return start.value;
    if (start.kind == ANIMA_START_AT_ARRIVAL) {
        const anima_logged_event *arrival = anima_names_find(&log->arrivals, avatar);
        return !arrived ? log->newest : arrival ? arrival->serial - 1 : log->forgotten;
    }
    const anima_logged_event *event = TAILQ_LAST(&log->events, anima_event_log_queue);
    while (event && event->blob->tick >= (anima_tick)start.value)
        event = TAILQ_PREV(event, anima_event_log_queue, in_log);
    return event ? event->serial : log->forgotten;
}

const anima_logged_event *anima_event_log_after(const anima_event_log *log, uint64_t serial)
{
    const anima_logged_event *first = NULL;
    for (const anima_logged_event *event = TAILQ_LAST(&log->events, anima_event_log_queue);
         event && event->serial > serial; event = TAILQ_PREV(event, anima_event_log_queue, in_log))
        first = event;
    return first;
}
