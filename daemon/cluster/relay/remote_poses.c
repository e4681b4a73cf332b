/* Turns what an owner reports of an avatar into snapshots, and is their source for the streams. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

void anima_remote_clear(anima_remote_avatar *remote)
{
    anima_snapshot_pool_reset(&remote->pool, NULL);
    anima_history_free(&remote->history);
    remote->source.shared = NULL;
    remote->followed = false;
}

static void replace_description(anima_remote_avatar *remote, anima_reader *reader)
{
    anima_remote_clear(remote);
    anima_shared_description *shared = anima_shared_description_new(remote->name);
    anima_snapshot_pool_reset(&remote->pool, shared);
    if (!anima_read_allocated(reader, shared) || !shared)
        return;
    anima_read_description(reader, &shared->arena, &shared->description);
    if (anima_read_expect(reader, reader->at == reader->size, "bytes are left over") &&
        anima_read_expect(reader, strcmp(shared->description.avatar, remote->name) == 0,
                          "a description of another avatar")) {
        shared->width = anima_layout_of(&shared->description).width;
        anima_read_allocated(reader, anima_history_init(&remote->history, shared->width));
    }
}

void anima_remote_read_description(anima_remote_avatar *remote, anima_reader *reader, bool anew)
{
    if (anew || !anima_is_encoded_as(remote->pool.shared, reader->bytes + reader->at,
                                     reader->size - reader->at))
        replace_description(remote, reader);
    if (reader->status != ANIMA_OK)
        anima_remote_clear(remote);
    remote->followed = reader->status == ANIMA_OK;
    remote->depth = 0;
}

void anima_remote_read_pose(anima_remote_avatar *remote, anima_reader *reader)
{
    if (!anima_read_expect(reader, remote->followed, "a pose with no description"))
        return;
    anima_read_numbers(reader, &remote->history, remote->depth);
    if (!anima_read_expect(reader, reader->at == reader->size, "bytes are left over"))
        return;
    anima_history_advance(&remote->history);
    remote->depth = anima_deeper(remote->depth);
    remote->replicator->counts.poses_received++;
}

void anima_remote_publish_pose(anima_remote_avatar *remote, anima_tick tick)
{
    if (tick <= remote->source.tick || remote->depth == 0)
        return; /* a new owner's clock may be a little behind the last one's */
    float *row = anima_snapshot_pool_add(&remote->pool, tick, remote->revision);
    if (!row)
        return; /* poses may be skipped */
    anima_from_ordinals(remote->history.rows[1], remote->history.width, row);
    remote->source.shared = remote->pool.shared;
    remote->source.tick = tick;
    remote->published_revision = remote->revision;
    if (remote->watched)
        anima_watched_on_pose(remote->watched);
}

static anima_snapshot *take(anima_source *source)
{
    return ((anima_remote_avatar *)source)->pool.newest;
}

static void on_demand(anima_source *source, bool new_watcher)
{
    anima_remote_avatar *remote = (anima_remote_avatar *)source;
    remote->newly_watched |= new_watcher;
    anima_remote_mark_dirty(remote);
}

static void close_source(anima_source *source)
{
    ((anima_remote_avatar *)source)->watched = NULL;
    on_demand(source, false);
}

static bool is_expected(const anima_source *source)
{
    const anima_remote_avatar *remote = (const anima_remote_avatar *)source;
    if (remote->newly_watched)
        return true;
    if (remote->removed)
        return false;
    if (!remote->upstream)
        return remote->term.owner == remote->replicator->map->self;
    return !anima_upstream_is_silent(remote->upstream) && (remote->due == 0 || !source->shared);
}

const anima_source_ops anima_remote_source_ops = {take, close_source, .on_demand = on_demand,
                                                  .is_expected = is_expected};
