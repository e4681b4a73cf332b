/* Brings events from feeds to streams. A stream reads them only when it writes a message, so the
 * cost of an event falls in the turns of the streams that send it. */
#include "daemon/streams/sender/internal.h"

#include <stdlib.h>

static void release_events(anima_feed_event *event)
{
    for (anima_feed_event *next; event && --event->references == 0; event = next) {
        next = event->next;
        if (!next)
            event->feed->newest_event = NULL;
        anima_blob_release(event->blob);
        free(event);
    }
}

static void apply_event(anima_update *update)
{
    anima_feed_event *event = (anima_feed_event *)update;
    anima_feed *feed = event->feed;
    anima_sender *sender = feed->sender;
    event->order = ++sender->event_count;
    event->bytes_before = feed->event_bytes;
    feed->event_bytes += event->blob ? event->blob->size : 0;
    if (feed->newest_event) {
        feed->newest_event->next = event;
        event->references++;
    }
    feed->newest_event = event;
    for (anima_follower *follower; (follower = LIST_FIRST(&feed->up_to_date));) {
        LIST_REMOVE(follower, by_events);
        LIST_INSERT_HEAD(&follower->delivery->with_events, follower, by_events);
        follower->unread = event;
        event->references++;
    }
    sender->has_news |= feed->pose.pushed;
}

/* On the world's thread. */
void anima_feed_post_event(anima_feed *feed, anima_blob *event)
{
    anima_feed_event *posted = malloc(sizeof *posted);
    if (!posted) {
        feed->sender->lost_events = true;
        return;
    }
    *posted = (anima_feed_event){{apply_event}, feed, anima_blob_retain(event)};
    anima_sender_post(feed->sender, &posted->update);
}

static bool keeps_events(const anima_delivery *delivery)
{
    return !delivery->reset && !delivery->stopped;
}

static bool has_room(const anima_delivery *delivery, uint64_t unread_bytes)
{
    return unread_bytes + delivery->events.bytes + delivery->unsorted.bytes + delivery->gone.bytes +
               delivery->gone.entries.count * sizeof(anima_backlog_entry) <=
           delivery->sender->world.limits.event_bytes;
}

void anima_events_keep(anima_delivery *delivery, anima_backlog *backlog, anima_blob *blob,
                       uint64_t number)
{
    if (keeps_events(delivery) &&
        (!blob || !anima_backlog_add(backlog, blob, number) || !has_room(delivery, 0)))
        anima_delivery_reset(delivery);
}

void anima_events_read(anima_follower *follower)
{
    anima_delivery *delivery = follower->delivery;
    if (!follower->unread)
        return;
    for (const anima_feed_event *event = follower->unread; event && keeps_events(delivery);
         event = event->next) {
        anima_events_keep(delivery, &delivery->unsorted, event->blob, event->order);
        delivery->sender->sampling.work += ANIMA_WORK_FOR_EVENT;
    }
    release_events(follower->unread);
    follower->unread = NULL;
    LIST_REMOVE(follower, by_events);
    LIST_INSERT_HEAD(&follower->feed->up_to_date, follower, by_events);
}

static void read_all(anima_delivery *delivery)
{
    while (!LIST_EMPTY(&delivery->with_events))
        anima_events_read(LIST_FIRST(&delivery->with_events));
}

void anima_events_collect(anima_delivery *delivery)
{
    read_all(delivery);
    if (!anima_backlog_renumber(&delivery->unsorted, &delivery->events, &delivery->last_event))
        anima_delivery_reset(delivery);
}

void anima_events_limit(anima_delivery *delivery)
{
    uint64_t bytes = 0;
    const anima_follower *follower;
    LIST_FOREACH(follower, &delivery->with_events, by_events)
    bytes += follower->feed->event_bytes - follower->unread->bytes_before;
    if (!has_room(delivery, bytes))
        anima_delivery_reset(delivery);
    if (delivery->reset)
        read_all(delivery);
}
