/* Posts snapshots and events to the senders, and acts on their reports.
 *
 * An avatar's snapshot is taken on the ticks at which some sender will need it, for as long as that
 * sender keeps using them. So a renderer that is slow or has stopped costs the world nothing, and
 * its stream asks again when it next has a pull. */
#include "daemon/streams/internal.h"

/* Snapshots go on being taken for this many ticks after a sender was due to use one. */
enum { GRACE_TICKS = 3 };

static anima_feed_link *link_of(const anima_watch *watch)
{
    return &watch->watched->links[watch->stream->owner.sender];
}

bool anima_feeding_start(anima_watch *watch)
{
    anima_stream *stream = watch->stream;
    anima_streams *streams = stream->streams;
    anima_feed_link *link = link_of(watch);
    const anima_follower_config config = {watch->watched->name, stream->last_handle + 1,
                                          watch->rate, anima_streams_now(streams) + 1};
    if (!ANIMA_RESERVE(&streams->feeds, 1) ||
        !(watch->follower = anima_follower_add(stream->delivery, &link->feed, &config)))
        return false;
    stream->last_handle++;
    if (link->watches++ > 0)
        return true;
    *link = (anima_feed_link){watch->watched, link->feed, 1, streams->feeds.count, -1};
    streams->feeds.items[streams->feeds.count++] = (anima_feed_entry){INT64_MAX, link};
    return true;
}

void anima_feeding_stop(anima_watch *watch)
{
    anima_streams *streams = watch->stream->streams;
    anima_feed_link *link = link_of(watch);
    anima_follower_end(watch->follower);
    if (--link->watches > 0)
        return;
    link->feed = NULL;
    streams->feeds.items[link->index] = streams->feeds.items[--streams->feeds.count];
    streams->feeds.items[link->index].link->index = link->index;
}

/* Poses and events ----------------------------------------------------------------------------- */

/* When memory runs out, the pose is skipped. */
static void post_pose(anima_feed_link *link)
{
    anima_watched *watched = link->watched;
    anima_source *source = watched->source;
    if (!anima_watched_refresh(watched) || (source->shared && source->tick == link->posted))
        return;
    const anima_feed_pose pose = {source->shared ? source->ops->take(source) : NULL, watched->form,
                                  .pushed = !source->ops->refresh};
    anima_feed_post_pose(link->feed, &pose);
    if (pose.snapshot)
        link->posted = pose.snapshot->tick;
    watched->posted = link->posted > watched->posted ? link->posted : watched->posted;
}

void anima_feeding_post_pose(anima_watched *watched)
{
    for (unsigned i = 0; i < watched->streams->sender_count; i++)
        if (watched->links[i].feed)
            post_pose(&watched->links[i]);
}

static void keep_posting(anima_streams *streams, anima_feed_link *link)
{
    link->asked = anima_streams_now(streams);
    streams->feeds.items[link->index].due = 0;
}

void anima_feeding_post_pose_soon(anima_watched *watched)
{
    for (unsigned i = 0; i < watched->streams->sender_count; i++) {
        if (watched->links[i].feed) {
            watched->links[i].posted = -1;
            keep_posting(watched->streams, &watched->links[i]);
        }
    }
}

void anima_feeding_post_event(const anima_watched *watched, anima_blob *event)
{
    for (unsigned i = 0; i < watched->streams->sender_count; i++)
        if (watched->links[i].feed)
            anima_feed_post_event(watched->links[i].feed, event);
}

static void post_due_poses(anima_streams *streams)
{
    anima_tick now = anima_streams_now(streams);
    for (uint32_t i = 0; i < streams->feeds.count; i++) {
        anima_feed_entry *entry = &streams->feeds.items[i];
        if (entry->due > now)
            continue;
        anima_feed_link *link = entry->link;
        anima_feed_demand demand = anima_feed_demand_of(link->feed);
        if (now - GRACE_TICKS > demand.last && now - GRACE_TICKS > link->asked) {
            entry->due = INT64_MAX;
        } else if (demand.first > now && link->posted >= 0) {
            entry->due = demand.first;
        } else {
            post_pose(link);
            entry->due = now + 1;
        }
    }
}

/* Streams that ask for poses ------------------------------------------------------------------- */

static bool is_expected(const anima_source *source)
{
    return source->ops->is_expected && source->ops->is_expected(source);
}

/* Returns false if poses that belong in the stream's next message should arrive in a moment. */
static bool supply(anima_stream *stream)
{
    anima_streams *streams = stream->streams;
    if (stream->patience > anima_streams_now(streams) &&
        anima_stream_any_source(stream, is_expected))
        return false;
    stream->patience = 0;
    const anima_watch *watch;
    ANIMA_EACH_WATCH (watch, stream) {
        keep_posting(streams, link_of(watch));
        post_pose(link_of(watch));
    }
    anima_delivery_resume(stream->delivery);
    return true;
}

static void supply_asking(anima_streams *streams)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < streams->asking.count; i++) {
        anima_stream *stream = anima_stream_with_id(streams, streams->asking.items[i]);
        if (stream && !supply(stream))
            streams->asking.items[count++] = stream->id;
    }
    streams->asking.count = count;
}

static void act_on(anima_streams *streams, const anima_sender_report *report)
{
    anima_stream *stream = anima_stream_with_id(streams, report->stream);
    if (!stream)
        return;
    if (report->kind == ANIMA_REPORT_EXPIRED) {
        anima_stream_remove(stream, false);
        return;
    }
    bool idle = report->kind == ANIMA_REPORT_IDLE;
    anima_stream_set_abandoned(stream, idle);
    if (idle != stream->idle)
        anima_stream_set_idle(stream, idle);
    if (!idle) /* without the memory for this, the stream goes on when its patience ends */
        (void)ANIMA_APPEND(&streams->asking, stream->id);
}

/* Returns whether there were any. */
static bool act_on_reports(anima_streams *streams)
{
    bool any = false;
    for (unsigned i = 0; i < streams->sender_count; i++) {
        anima_sender_take_reports(streams->senders[i], &streams->reports);
        for (uint32_t at = 0; at < streams->reports.count; at++)
            act_on(streams, &streams->reports.items[at]);
        any |= streams->reports.count > 0;
        streams->reports.count = 0;
    }
    return any;
}

/* Flushing ------------------------------------------------------------------------------------- */

static bool is_stepped(const anima_streams *streams)
{
    return streams->config.clock.is_stepped(streams->config.clock.context);
}

static bool uses_own_sender(const anima_streams *streams)
{
    return streams->senders[0] == streams->own_sender;
}

static void run_own_sender(const anima_streams *streams)
{
    while (anima_sender_run(streams->own_sender))
        ;
}

void anima_feeding_flush_now(anima_streams *streams)
{
    const anima_streams_config *config = &streams->config;
    const anima_provider *provider = &config->provider;
    const anima_sender_state state = {anima_streams_now(streams),
                                      provider->awaited ? provider->awaited(provider->context) : 0,
                                      config->tick_rate, config->epoch, config->limits};
    for (unsigned i = 0; i < streams->sender_count; i++)
        anima_sender_flush(streams->senders[i], &state);
    streams->has_closed = false;
    if (uses_own_sender(streams))
        run_own_sender(streams);
}

void anima_feeding_flush(anima_streams *streams)
{
    if (!is_stepped(streams))
        return;
    do {
        supply_asking(streams);
        anima_feeding_flush_now(streams);
    } while (uses_own_sender(streams) && act_on_reports(streams));
}

void anima_streams_take_reports(anima_streams *streams)
{
    if (act_on_reports(streams))
        anima_feeding_flush(streams);
}

anima_status anima_streams_pull(anima_streams *streams, anima_pull *pull, anima_error *err)
{
    if (!uses_own_sender(streams))
        return anima_fail(err, ANIMA_BAD_REQUEST, "only a client's connection can pull");
    anima_sender_pull(streams->own_sender, pull);
    run_own_sender(streams);
    anima_streams_take_reports(streams);
    return ANIMA_OK;
}

void anima_streams_serve(anima_streams *streams)
{
    if (!is_stepped(streams) || (streams->all.count == 0 && !streams->has_closed))
        return;
    post_due_poses(streams);
    anima_feeding_flush(streams);
}

void anima_streams_step(anima_streams *streams)
{
    anima_newcomers_step(streams);
    if (streams->config.provider.step)
        streams->config.provider.step(streams->config.provider.context);
    anima_streams_serve(streams);
}
