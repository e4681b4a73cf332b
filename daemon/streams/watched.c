/* Connects each watched avatar to its source of snapshots. */
#include "daemon/streams/internal.h"

#include "protocol/codec/encoder.h"

#include <stdlib.h>
#include <string.h>

static void free_watched(anima_watched *watched)
{
    if (watched->source)
        watched->source->ops->close(watched->source);
    anima_shared_description_release(watched->shared);
    anima_blob_release(watched->name);
    free(watched);
}

anima_watched *anima_watched_open(anima_streams *streams, const char *name)
{
    const anima_provider *provider = &streams->config.provider;
    anima_watched *watched = anima_names_find(&streams->watched, name);
    if (watched ||
        !(watched = calloc(1, sizeof *watched + streams->sender_count * sizeof *watched->links)))
        return watched;
    watched->streams = streams;
    watched->posted = -1;
    watched->name = anima_blob_new(0, name, strlen(name));
    watched->source = watched->name ? provider->open(provider->context, name, watched) : NULL;
    if (watched->source && anima_names_put(&streams->watched, watched->name->text, watched))
        return watched;
    free_watched(watched);
    return NULL;
}

static void close_nothing(anima_source *source)
{
    (void)source;
}

/* A detached avatar's source, which never has a pose. */
static const anima_source_ops no_source_ops = {.close = close_nothing};
static anima_source no_source = {&no_source_ops};

void anima_watched_detach(anima_watched *watched)
{
    if (watched->source == &no_source)
        return;
    anima_names_remove(&watched->streams->watched, watched->name->text);
    watched->source->ops->close(watched->source);
    watched->source = &no_source;
}

void anima_watched_close_if_unused(anima_watched *watched)
{
    if (watched->newcomer || !LIST_EMPTY(&watched->watches))
        return;
    anima_watched_detach(watched);
    free_watched(watched);
}

const anima_names *anima_streams_watched(const anima_streams *streams)
{
    return &streams->watched;
}

anima_tick anima_watched_set_source(anima_watched *watched, anima_source *source)
{
    watched->source->ops->close(watched->source);
    watched->source = source;
    watched->source_is_new = true;
    anima_feeding_post_pose_soon(watched);
    return watched->posted;
}

static bool are_alike(const anima_shared_description *one, const anima_shared_description *other)
{
    anima_out encoded = {0};
    anima_put_description(&encoded, &other->description);
    bool alike = !encoded.failed && anima_is_encoded_as(one, encoded.bytes, encoded.size);
    anima_out_free(&encoded);
    return alike;
}

bool anima_watched_refresh(anima_watched *watched)
{
    if (!anima_source_refresh(watched->source))
        return false;
    anima_shared_description *old = watched->shared, *shared = watched->source->shared;
    if (shared && shared != old) {
        watched->form += !watched->source_is_new || !old || !are_alike(old, shared);
        watched->shared = anima_shared_description_retain(shared);
        anima_shared_description_release(old);
    }
    watched->source_is_new &= !shared;
    return true;
}

void anima_watched_on_pose(anima_watched *watched)
{
    anima_feeding_post_pose(watched);
    if (watched->broadcast)
        anima_broadcast_on_pose(watched->broadcast);
}

void anima_watched_on_demand(const anima_watched *watched, bool new_watcher)
{
    if (watched->source->ops->on_demand)
        watched->source->ops->on_demand(watched->source, new_watcher);
}

anima_rates anima_watched_rates(const anima_watched *watched)
{
    anima_rates rates = {0};
    const anima_watch *watch;
    ANIMA_EACH_WATCHER (watch, watched)
        if (!watch->stream->idle)
            anima_rates_add(&rates, watch->rate, watched->streams->config.tick_rate);
    return rates;
}

void anima_watched_add_origin(anima_watched *watched, uint64_t bit)
{
    const anima_watch *watch;
    ANIMA_EACH_WATCHER (watch, watched)
        if (watch->follower)
            anima_delivery_add_origin(watch->stream->delivery, bit);
}
