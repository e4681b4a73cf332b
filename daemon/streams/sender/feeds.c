/* Feeds and their followers, and the poses that the world's thread posts to them. */
#include "daemon/streams/sender/internal.h"

#include <stdlib.h>

/* On the sender's thread ----------------------------------------------------------------------- */

static void publish_demand(anima_feed *feed)
{
    anima_feed_demand demand = {INT64_MAX, 0};
    for (const anima_sampler *sampler = feed->samplers; sampler; sampler = sampler->next) {
        demand.first = sampler->next_step < demand.first ? sampler->next_step : demand.first;
        demand.last = sampler->next_step > demand.last ? sampler->next_step : demand.last;
    }
    atomic_store_explicit(&feed->first_needed, demand.first, memory_order_relaxed);
    atomic_store_explicit(&feed->last_needed, demand.last, memory_order_relaxed);
}

bool anima_feed_sample(anima_feed *feed, anima_sampler *sampler)
{
    anima_sender *sender = feed->sender;
    if (!anima_sampler_add(sampler, feed->pose.snapshot, feed->pose.form, &sender->sampling))
        return false;
    sampler->next_step = anima_next_step(sampler->tick, sampler->rate, sender->world.tick_rate);
    publish_demand(feed);
    return true;
}

/* A feed keeps only its newest pose, so each sampler takes the pose of its step at once. That work
 * is not charged: streams cannot slow it down, so it could starve them. */
static void sample_pushed_pose(anima_feed *feed)
{
    anima_sender *sender = feed->sender;
    double work = sender->sampling.work;
    for (anima_sampler *sampler = feed->samplers; sampler; sampler = sampler->next)
        if (sampler->form != feed->pose.form || sampler->next_step <= feed->pose.snapshot->tick)
            (void)anima_feed_sample(feed, sampler); /* else the next message tries again */
    sender->sampling.work = work;
    sender->has_news = true;
}

typedef struct {
    anima_update update;
    anima_feed *feed;
    anima_feed_pose pose;
} posted_pose;

static void apply_pose(anima_update *update)
{
    posted_pose *posted = (posted_pose *)update;
    anima_feed *feed = posted->feed;
    feed->pose.pushed = posted->pose.pushed;
    if (posted->pose.snapshot) {
        anima_snapshot_release(feed->pose.snapshot);
        feed->pose = posted->pose;
        feed->tick = feed->pose.snapshot->tick;
        if (feed->pose.pushed)
            sample_pushed_pose(feed);
    }
    free(posted);
}

static void apply_addition(anima_update *update)
{
    anima_follower *follower = ANIMA_CONTAINER(update, anima_follower, added);
    anima_delivery *delivery = follower->delivery;
    TAILQ_INSERT_TAIL(&delivery->followers, follower, in_delivery);
    LIST_INSERT_HEAD(&follower->feed->up_to_date, follower, by_events);
    delivery->last_handle = follower->handle;
    follower->feed->followers++;
    delivery->due = follower->due < delivery->due ? follower->due : delivery->due;
}

static void apply_ending(anima_update *update)
{
    anima_follower *follower = ANIMA_CONTAINER(update, anima_follower, ended);
    anima_delivery *delivery = follower->delivery;
    anima_feed *feed = follower->feed;
    anima_events_read(follower);
    if (follower->changed_seq)
        anima_events_keep(delivery, &delivery->gone, feed->avatar, follower->handle);
    anima_message_skip(follower);
    TAILQ_REMOVE(&delivery->followers, follower, in_delivery);
    LIST_REMOVE(follower, by_events);
    anima_sampler_leave(&feed->samplers, follower->sampler);
    free(follower);
    if (--feed->followers > 0)
        return;
    anima_snapshot_release(feed->pose.snapshot);
    anima_blob_release(feed->avatar);
    free(feed);
}

/* On the world's thread ------------------------------------------------------------------------ */

anima_follower *anima_follower_add(anima_delivery *delivery, anima_feed **feed,
                                   const anima_follower_config *config)
{
    anima_follower *follower = malloc(sizeof *follower);
    if (follower && !*feed && (*feed = malloc(sizeof **feed)))
        **feed = (anima_feed){delivery->sender, anima_blob_retain(config->avatar)};
    if (!follower || !*feed) {
        free(follower);
        return NULL;
    }
    *follower = (anima_follower){.added = {apply_addition},
                                 .ended = {apply_ending},
                                 .delivery = delivery,
                                 .feed = *feed,
                                 .handle = config->handle,
                                 .rate = config->rate,
                                 .due = config->due};
    anima_sender_post(delivery->sender, &follower->added);
    return follower;
}

void anima_follower_set_rate(anima_follower *follower, double rate)
{
    follower->rate = rate;
}

void anima_follower_end(anima_follower *follower)
{
    anima_sender_post(follower->delivery->sender, &follower->ended);
}

void anima_feed_post_pose(anima_feed *feed, const anima_feed_pose *pose)
{
    posted_pose *posted = malloc(sizeof *posted);
    if (!posted)
        return; /* poses may be skipped */
    *posted = (posted_pose){{apply_pose}, feed, *pose};
    anima_snapshot_retain(pose->snapshot);
    anima_sender_post(feed->sender, &posted->update);
}

anima_feed_demand anima_feed_demand_of(const anima_feed *feed)
{
    return (anima_feed_demand){feed->first_needed, feed->last_needed};
}
