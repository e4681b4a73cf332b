/* The map may be behind, so a client is told that there is no such avatar only on NATS's word. */
#include "daemon/cluster/state.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    anima_cluster *cluster;
    uint64_t began;
    char name[];
} lookup;

static void on_read(void *context, const anima_kv_result *result)
{
    lookup *self = context;
    anima_cluster *cluster = self->cluster;
    const anima_kv_entry *entry = &result->entry;
    anima_request_queue *route = anima_names_find(&cluster->router.own, self->name);
    anima_note note;
    if (route)
        route->looks_up = false;
    if (entry->exists && anima_note_read(entry->note, entry->revision, &note))
        anima_ownership_learn(cluster, self->name, &note, entry->revision);
    else if (route && result->outcome == ANIMA_KV_DONE)
        route->absent_at = self->began;
    anima_router_wake(cluster, self->name);
    free(self);
}

void anima_look_up(anima_cluster *cluster, anima_request_queue *route)
{
    size_t size = strlen(route->name) + 1;
    anima_kv_key key;
    if (!anima_kv_key_make(&key, ANIMA_AVATAR_PREFIX, route->name)) {
        route->absent_at = UINT64_MAX;
        anima_router_wake(cluster, route->name);
        return;
    }
    lookup *self = malloc(sizeof *self + size);
    if (!self)
        return;
    *self = (lookup){cluster, uv_hrtime()};
    memcpy(self->name, route->name, size);
    route->looks_up = true;
    anima_kv_read(&cluster->avatar_bucket, key.text, on_read, self);
}
