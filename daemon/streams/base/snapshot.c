/* Counts the references to snapshots and their parts, and reuses their memory. */
#include "daemon/streams/base/snapshot.h"

#include "protocol/codec/encoder.h"

#include <stdlib.h>
#include <string.h>

anima_blob *anima_blob_new(anima_tick tick, const char *text, size_t size)
{
    anima_blob *blob = malloc(sizeof *blob + size + 1);
    if (!blob)
        return NULL;
    blob->references = 1;
    blob->tick = tick;
    blob->size = size;
    memcpy(blob->text, text, size);
    blob->text[size] = '\0';
    return blob;
}

anima_blob *anima_blob_retain(anima_blob *blob)
{
    if (blob)
        blob->references++;
    return blob;
}

void anima_blob_release(anima_blob *blob)
{
    if (blob && --blob->references == 0)
        free(blob);
}

anima_shared_description *anima_shared_description_new(const char *avatar)
{
    size_t size = strlen(avatar) + 1;
    anima_shared_description *shared = calloc(1, sizeof *shared + size);
    if (shared)
        memcpy(shared->avatar, avatar, size);
    return anima_shared_description_retain(shared);
}

anima_shared_description *anima_shared_description_retain(anima_shared_description *shared)
{
    if (shared)
        shared->references++;
    return shared;
}

void anima_shared_description_release(anima_shared_description *shared)
{
    for (anima_shared_description *base; shared && --shared->references == 0; shared = base) {
        base = shared->base;
        anima_arena_free(&shared->arena);
        free(shared);
    }
}

bool anima_is_encoded_as(const anima_shared_description *shared, const void *bytes, size_t size)
{
    if (!shared)
        return false;
    anima_out own = {0};
    anima_put_description(&own, &shared->description);
    bool same = !own.failed && own.size == size && memcmp(own.bytes, bytes, size) == 0;
    anima_out_free(&own);
    return same;
}

anima_snapshot *anima_snapshot_retain(anima_snapshot *snapshot)
{
    if (snapshot)
        snapshot->references++;
    return snapshot;
}

void anima_snapshot_release(anima_snapshot *snapshot)
{
    if (!snapshot || --snapshot->references > 0)
        return;
    anima_shared_description_release(snapshot->shared);
    free(snapshot);
}

void anima_snapshot_pool_reset(anima_snapshot_pool *pool, anima_shared_description *shared)
{
    for (uint32_t i = 0; i < pool->all.count; i++)
        anima_snapshot_release(pool->all.items[i]);
    free(pool->all.items);
    anima_shared_description_release(pool->shared);
    *pool = (anima_snapshot_pool){.shared = shared};
}

static anima_snapshot *find_unused_or_allocate(anima_snapshot_pool *pool)
{
    for (uint32_t i = 0; i < pool->all.count; i++)
        if (pool->all.items[i]->references == 1)
            return pool->all.items[i];
    size_t size = ((size_t)pool->shared->width + pool->shared->extra_width) * sizeof(float);
    anima_snapshot *made = ANIMA_RESERVE(&pool->all, 1) ? malloc(sizeof *made + size) : NULL;
    if (!made)
        return NULL;
    *made = (anima_snapshot){1, anima_shared_description_retain(pool->shared)};
    return pool->all.items[pool->all.count++] = made;
}

float *anima_snapshot_pool_add(anima_snapshot_pool *pool, anima_tick tick, uint64_t revision)
{
    anima_snapshot *snapshot = find_unused_or_allocate(pool);
    if (!snapshot)
        return NULL;
    snapshot->tick = tick;
    snapshot->revision = revision;
    pool->newest = snapshot;
    return snapshot->row;
}
