#include "daemon/cluster/relay/event_log.h"

#include <stdlib.h>
#include <string.h>

void anima_recent_init(anima_recent *recent)
{
    *recent = (anima_recent){0};
    TAILQ_INIT(&recent->events);
}

void anima_recent_free(anima_recent *recent)
{
    anima_recent_trim(recent, INT64_MAX, 0);
    anima_names_free(&recent->arrivals);
}

static size_t size_of(const anima_recent_event *event)
{
    return sizeof *event + strlen(event->avatar) + sizeof *event->notice + event->notice->size;
}

static anima_news news_of(anima_event_kind kind)
{
    if (kind == ANIMA_AVATAR_SPAWNED)
        return ANIMA_NEWS_SPAWNED;
    return kind == ANIMA_AVATAR_REMOVED ? ANIMA_NEWS_REMOVED : ANIMA_NEWS_OTHER;
}

void anima_recent_add(anima_recent *recent, const anima_event *event, uint64_t revision,
                      anima_notice *notice)
{
    const anima_avatar *avatar = event->avatar;
    size_t size = strlen(avatar->name) + 1;
    anima_recent_event *kept = notice ? malloc(sizeof *kept + size) : NULL;
    recent->newest++;
    if (!kept) {
        anima_recent_trim(recent, INT64_MAX, 0);
        recent->forgotten = recent->newest;
        return;
    }
    *kept = (anima_recent_event){.serial = recent->newest,
                                 .avatar_id = avatar->id,
                                 .revision = revision,
                                 .news = news_of(event->kind),
                                 .notice = anima_notice_retain(notice)};
    memcpy(kept->avatar, avatar->name, size);
    TAILQ_INSERT_TAIL(&recent->events, kept, link);
    recent->bytes += size_of(kept);

    const anima_recent_event *arrival = anima_names_find(&recent->arrivals, kept->avatar);
    if (avatar->id && (!arrival || arrival->avatar_id != avatar->id))
        (void)anima_names_put(&recent->arrivals, kept->avatar, kept); /* else all are sent */
}

void anima_recent_trim(anima_recent *recent, anima_tick oldest, size_t bytes)
{
    for (anima_recent_event *event = TAILQ_FIRST(&recent->events), *next;
         event && (event->notice->tick < oldest || recent->bytes > bytes); event = next) {
        next = TAILQ_NEXT(event, link);
        if (anima_names_find(&recent->arrivals, event->avatar) == event)
            anima_names_remove(&recent->arrivals, event->avatar);
        TAILQ_REMOVE(&recent->events, event, link);
        recent->bytes -= size_of(event);
        recent->forgotten = event->serial;
        anima_notice_release(event->notice);
        free(event);
    }
}

bool anima_recent_has_seen(const anima_recent *recent, const char *avatar, uint64_t revision)
{
    const anima_recent_event *arrival = anima_names_find(&recent->arrivals, avatar);
    return arrival && arrival->revision >= revision;
}

uint64_t anima_recent_find(const anima_recent *recent, const char *avatar, anima_start start,
                           bool arrived)
{
    if (start.kind == ANIMA_START_AFTER)
        return start.value;
    if (start.kind == ANIMA_START_AT_ARRIVAL) {
        const anima_recent_event *arrival = anima_names_find(&recent->arrivals, avatar);
        return !arrived ? recent->newest : arrival ? arrival->serial - 1 : recent->forgotten;
    }
    const anima_recent_event *event = TAILQ_LAST(&recent->events, anima_recent_queue);
    while (event && event->notice->tick >= (anima_tick)start.value)
        event = TAILQ_PREV(event, anima_recent_queue, link);
    return event ? event->serial : recent->forgotten;
}

const anima_recent_event *anima_recent_after(const anima_recent *recent, uint64_t serial)
{
    const anima_recent_event *first = NULL;
    for (const anima_recent_event *event = TAILQ_LAST(&recent->events, anima_recent_queue);
         event && event->serial > serial; event = TAILQ_PREV(event, anima_recent_queue, link))
        first = event;
    return first;
}
