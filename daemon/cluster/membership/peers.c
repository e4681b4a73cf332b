/* The map's nodes, from their leases and lists of models. */
#include "core/base/json_fields.h"
#include "daemon/cluster/membership/membership.h"
#include "daemon/platform/log.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static const char *text_of(const cJSON *json)
{
    return cJSON_IsString(json) ? json->valuestring : "";
}

anima_node_id anima_node_id_from_json(const cJSON *json)
{
    return strtoull(text_of(anima_json_get(json, "id")), NULL, 16);
}

anima_peer *anima_peer_of(const anima_member *member, anima_node_id id)
{
    for (uint32_t i = 0; i < member->leases.peers.count; i++)
        if (member->leases.peers.items[i].node->id == id)
            return &member->leases.peers.items[i];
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

void anima_leases_free(anima_leases *leases)
{
    free(leases->peers.items);
    anima_out_free(&leases->models);
}

/* Whatever it was, other homes may now be found for avatars. */
static void note_change(anima_member *member)
{
    member->leases.compares = true;
    member->hooks.on_nodes_changed(member->hooks.context);
}

static void tell_of(anima_member *member, anima_node_id id, const char *name, bool present)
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
            anima_node_add_model(node, model->string, strtoull(text_of(model), NULL, 16));
        note_change(member);
    }
    cJSON_Delete(json);
}

static void remove_peer(anima_member *member, anima_node *node)
{
    anima_node gone = *node;
    anima_leases *leases = &member->leases;
    ANIMA_REMOVE(&leases->peers, (size_t)(anima_peer_of(member, gone.id) - leases->peers.items));
    anima_map_remove_node(&member->map, node);
    if (gone.id == member->map.self) {
        leases->unsure = true;
        anima_member_check_active(member, anima_now(member));
        anima_lease_refresh(member);
    } else {
        anima_bus_forget(member->bus, gone.id);
    }
    tell_of(member, gone.id, gone.name, false);
}

static anima_peer *add_peer(anima_member *member, anima_node_id id, const char *name)
{
    anima_leases *leases = &member->leases;
    anima_node *node =
        ANIMA_RESERVE(&leases->peers, 1) ? anima_map_add_node(&member->map, id, name) : NULL;
    if (!node)
        return NULL;
    leases->peers.items[leases->peers.count++] = (anima_peer){node};
    anima_leases_on_models(member, name);
    tell_of(member, id, name, true);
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
    snprintf(node->control, sizeof node->control, "%s", text_of(anima_json_get(json, "control")));
    snprintf(node->http, sizeof node->http, "%s", text_of(anima_json_get(json, "http")));

    enum { LONGEST_SECONDS = 3600 };
    double seconds = cJSON_GetNumberValue(anima_json_get(json, "lease"));
    peer->length = anima_nanoseconds(seconds > 0 ? fmin(seconds, LONGEST_SECONDS) : 0);
    peer->revision = entry->revision;
    peer->stamp = entry->stamp;
    peer->expires = entry->arrived + peer->length;
    const anima_leases *own = &member->leases;
    if (node->id == member->map.self && anima_json_count(json, "beat") == own->beat)
        anima_timeline_sample(&member->timeline, own->sent, entry->stamp, entry->arrived);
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

void anima_leases_restart_timers(anima_member *member, uint64_t now)
{
    for (uint32_t i = 0; i < member->leases.peers.count; i++) {
        anima_peer *peer = &member->leases.peers.items[i];
        peer->expires = now + peer->length;
    }
}

typedef struct {
    anima_member *member;
    anima_node_id id;
    anima_kv_key key;
} trial;

/* NATS may have lost the key, and then tells no watch. */
static void on_lease_read(void *context, const anima_kv_result *result)
{
    trial *self = context;
    const anima_peer *peer = anima_peer_of(self->member, self->id);
    if (peer && result->outcome == ANIMA_KV_DONE && result->entry.revision == 0)
        remove_peer(self->member, peer->node);
    free(self);
}

static void on_lease_deleted(void *context, const anima_kv_result *result)
{
    trial *self = context;
    if (result->outcome == ANIMA_KV_CONFLICT)
        anima_kv_read(&self->member->shared_bucket, self->key.text, on_lease_read, self);
    else
        free(self);
}

void anima_leases_delete_expired(anima_member *member, uint64_t now)
{
    enum { RETRIES_IN_A_LEASE = 4 };
    for (uint32_t i = 0; i < member->leases.peers.count; i++) {
        anima_peer *peer = &member->leases.peers.items[i];
        if (now < peer->expires || peer->node->id == member->map.self)
            continue;
        peer->expires = now + peer->length / RETRIES_IN_A_LEASE;
        trial *self = malloc(sizeof *self);
        if (!self)
            return;
        *self = (trial){member, peer->node->id};
        anima_kv_key_make(&self->key, ANIMA_LEASE_PREFIX, peer->node->name);
        anima_kv_write(&member->shared_bucket, &(anima_kv_change){self->key.text, peer->revision},
                       on_lease_deleted, self);
    }
}
