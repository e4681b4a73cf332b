/* Keeps the map's nodes in step with their leases and lists of models, and ends expired leases. */
#include "daemon/cluster/membership/internal.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

anima_node_id anima_node_id_from_json(const cJSON *json)
{
    return strtoull(anima_json_text(json, "id", ""), NULL, 16);
}

anima_peer *anima_peer_of(const anima_member *member, anima_node_id id)
{
    for (uint32_t i = 0; i < member->peers.count; i++)
        if (member->peers.items[i].node->id == id)
            return &member->peers.items[i];
    return NULL;
}

anima_peer *anima_own_peer(const anima_member *member)
{
    return anima_peer_of(member, member->map.self);
}

void anima_peer_end_placing(const anima_member *member, anima_node_id id)
{
    anima_peer *peer = id ? anima_peer_of(member, id) : NULL;
    if (peer && peer->placing > 0) /* it may have gone and come back */
        peer->placing--;
}

/* After any change in the nodes, an avatar that had no node to go to may have one. */
static void note_change(anima_member *member)
{
    member->internal->compares_models = true;
    member->hooks.on_nodes_changed(member->hooks.context);
}

static void report_node(anima_member *member, anima_node_id id, const char *name, bool present)
{
    if (id != member->map.self && member->started)
        anima_log(ANIMA_LOG_INFO, "node \"%s\" has %s", name, present ? "joined" : "gone");
    if (id != member->map.self)
        member->hooks.on_node(member->hooks.context, id, present);
    note_change(member);
}

void anima_leases_on_models(anima_member *member, const char *name)
{
    anima_kv_key key;
    anima_node *node = anima_map_node_named(&member->map, name);
    const anima_shared_value *value = node && anima_kv_key_make(&key, ANIMA_MODELS_PREFIX, name)
                                          ? anima_shared_find(member, key.text)
                                          : NULL;
    cJSON *json = value ? cJSON_Parse(value->json) : NULL;
    if (json && anima_node_id_from_json(json) == node->id &&
        cJSON_IsObject(anima_json_get(json, "models"))) {
        anima_node_forget_models(node);
        for (const cJSON *model = anima_json_get(json, "models")->child; model; model = model->next)
            anima_node_add_model(node, model->string,
                                 cJSON_IsString(model) ? strtoull(model->valuestring, NULL, 16)
                                                       : 0);
        note_change(member);
    }
    cJSON_Delete(json);
}

static void remove_peer(anima_member *member, anima_node *node)
{
    anima_node gone = *node;
    ANIMA_REMOVE(&member->peers, (size_t)(anima_peer_of(member, gone.id) - member->peers.items));
    anima_map_remove_node(&member->map, node);
    if (gone.id == member->map.self) {
        member->internal->lease.unsure = true;
        anima_member_check_active(member, anima_now(member));
        anima_lease_refresh(member);
    } else {
        anima_bus_forget(member->bus, gone.id);
    }
    report_node(member, gone.id, gone.name, false);
}

static anima_peer *add_peer(anima_member *member, anima_node_id id, const char *name)
{
    anima_node *node =
        ANIMA_RESERVE(&member->peers, 1) ? anima_map_add_node(&member->map, id, name) : NULL;
    if (!node)
        return NULL;
    member->peers.items[member->peers.count++] = (anima_peer){node};
    anima_leases_on_models(member, name);
    report_node(member, id, name, true);
    return anima_peer_of(member, id);
}

static void renew(anima_member *member, anima_peer *peer, const cJSON *json,
                  const anima_kv_entry *entry)
{
    anima_node *node = peer->node;
    uint32_t capacity = (uint32_t)anima_json_count(json, "capacity");
    bool draining = cJSON_IsTrue(anima_json_get(json, "draining"));
    if (capacity != node->capacity || draining != node->draining)
        note_change(member);
    node->capacity = capacity;
    node->draining = draining;
    snprintf(node->control, sizeof node->control, "%s", anima_json_text(json, "control", ""));
    snprintf(node->http, sizeof node->http, "%s", anima_json_text(json, "http", ""));

    enum { LONGEST_SECONDS = 3600 };
    double seconds = cJSON_GetNumberValue(anima_json_get(json, "lease"));
    peer->length = anima_nanoseconds(seconds > 0 ? fmin(seconds, LONGEST_SECONDS) : 0);
    peer->revision = entry->revision;
    peer->stamp = entry->stamp;
    peer->version = anima_json_count(json, "version");
    peer->expires = entry->arrived + peer->length;
    const anima_own_lease *own = &member->internal->lease;
    if (node->id == member->map.self && anima_json_count(json, "beat") == own->beat)
        anima_timeline_sample(&member->internal->timeline, own->sent, entry->stamp, entry->arrived);
}

void anima_leases_on_lease(anima_member *member, const char *name, const anima_kv_entry *entry)
{
    cJSON *json = entry->exists ? cJSON_ParseWithLength(entry->bytes, entry->size) : NULL;
    anima_node_id id = strlen(name) <= ANIMA_NODE_NAME_BYTES ? anima_node_id_from_json(json) : 0;
    anima_node *known = anima_map_node_named(&member->map, name);
    if (known && known->id != id)
        remove_peer(member, known);
    anima_peer *peer = anima_peer_of(member, id);
    if (id && !peer)
        peer = add_peer(member, id, name);
    if (peer)
        renew(member, peer, json, entry);
    cJSON_Delete(json);
}

typedef struct {
    anima_member *member;
    anima_node_id id;
    anima_kv_key key;
} lease_deletion;

/* A deletion also conflicts if NATS has lost the key, and no watch is told of that. */
static void on_lease_read(void *context, const anima_kv_result *result)
{
    lease_deletion *self = context;
    const anima_peer *peer = anima_peer_of(self->member, self->id);
    if (peer && result->outcome == ANIMA_KV_DONE && result->entry.revision == 0)
        remove_peer(self->member, peer->node);
    free(self);
}

static void on_lease_deleted(void *context, const anima_kv_result *result)
{
    lease_deletion *self = context;
    if (result->outcome == ANIMA_KV_CONFLICT)
        anima_kv_read(&self->member->internal->shared_bucket, self->key.text, on_lease_read, self);
    else
        free(self);
}

void anima_leases_delete_expired(anima_member *member, uint64_t now)
{
    enum { RETRIES_IN_A_LEASE = 4 };
    for (uint32_t i = 0; i < member->peers.count; i++) {
        anima_peer *peer = &member->peers.items[i];
        if (now < peer->expires || peer->node->id == member->map.self)
            continue;
        peer->expires = now + peer->length / RETRIES_IN_A_LEASE;
        lease_deletion *self = malloc(sizeof *self);
        if (!self)
            return;
        *self = (lease_deletion){member, peer->node->id};
        anima_kv_key_make(&self->key, ANIMA_LEASE_PREFIX, peer->node->name);
        anima_kv_write(&member->internal->shared_bucket,
                       &(anima_kv_change){self->key.text, peer->revision}, on_lease_deleted, self);
    }
}
