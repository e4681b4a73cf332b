#include "tests/support/relay_rig.h"

#include "daemon/cluster/membership/directory.h"
#include "daemon/cluster/migration/format.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

static const char *const node_names[RIG_NODES] = {"a", "b", "c"};

static anima_node_id id_of(unsigned node)
{
    return node + 1;
}

static unsigned roll(relay_rig *cluster, unsigned sides)
{
    return (unsigned)(anima_random_bits(&cluster->random) % sides);
}

static void send_message(void *context, anima_node_id to, anima_direction direction,
                         const char *bytes, size_t size)
{
    rig_node *sender = context;
    relay_rig *cluster = sender->cluster;
    rig_node *receiver = &cluster->nodes[to - 1];
    if (sender->cut_off || receiver->cut_off || roll(cluster, 100) < cluster->loss)
        return;
    rig_message message = {cluster->tick + sender->delay, (unsigned)(sender - cluster->nodes),
                           direction};
    anima_out_raw(&message.bytes, bytes, size);
    assert_true(ANIMA_RESERVE(&receiver->messages, 1));
    receiver->messages.items[receiver->messages.count++] = message;
}

static void apply_listing(rig_node *node, const char *name, int owner, uint64_t revision)
{
    anima_listing *listing = anima_map_listing(&node->map, name);
    if (listing && listing->revision >= revision)
        return;
    listing = anima_map_list(&node->map, name, owner < 0 ? "" : "demo",
                             owner < 0 ? 0 : id_of((unsigned)owner));
    listing->since = listing->revision = revision;
    anima_map_set_born(&node->map, listing, listing->born ? listing->born : revision);
    anima_replicator_on_listing(node->replicator, name);
}

/* Returns whether anything came. */
static bool receive(rig_node *node)
{
    unsigned now = node->cluster->tick, held_up = 0;
    bool received = false;
    for (; node->listings.count > 0 && node->listings.items[0].due <= now; received = true) {
        rig_message *change = &node->listings.items[0];
        apply_listing(node, change->bytes.bytes, change->owner, change->revision);
        anima_out_free(&change->bytes);
        ANIMA_REMOVE(&node->listings, 0);
    }
    for (uint32_t i = 0; i < node->messages.count;) {
        rig_message message = node->messages.items[i];
        held_up |= (unsigned)(message.due > now) << message.from;
        if (held_up & 1U << message.from) {
            i++;
            continue;
        }
        ANIMA_REMOVE(&node->messages, i);
        anima_error err;
        if (anima_replicator_receive(node->replicator, id_of(message.from), message.direction,
                                     message.bytes.bytes, message.bytes.size, &err) != ANIMA_OK)
            fail_msg("%s", err.message);
        anima_out_free(&message.bytes);
        received = true;
    }
    return received;
}

static void keep_pulling(const relay_rig *cluster)
{
    for (uint32_t i = 0; i < cluster->renderers.count; i++) {
        rig_renderer *renderer = cluster->renderers.items[i];
        for (rig_drain(renderer); renderer->in_flight == 0; rig_drain(renderer))
            rig_pull(renderer, renderer->after, false);
    }
}

static void pass_messages(relay_rig *cluster)
{
    for (bool busy = true; busy;) {
        busy = false;
        keep_pulling(cluster);
        for (rig_node *node = cluster->nodes; node < cluster->nodes + RIG_NODES; node++)
            if (!node->frozen)
                anima_replicator_flush(node->replicator);
        for (rig_node *node = cluster->nodes; node < cluster->nodes + RIG_NODES; node++)
            busy |= !node->frozen && receive(node);
    }
}

static void step(relay_rig *cluster)
{
    pass_messages(cluster);
    cluster->tick++;
    unsigned first = roll(cluster, RIG_NODES), stride = 1 + roll(cluster, 2);
    for (unsigned i = 0; i < RIG_NODES; i++) {
        rig_node *node = &cluster->nodes[(first + i * stride) % RIG_NODES];
        if (node->frozen)
            continue;
        anima_world_skip_to(anima_service_world(node->rig.service), cluster->tick - 1);
        rig_step(&node->rig, 1);
        pass_messages(cluster);
    }
    for (rig_node *node = cluster->nodes; node < cluster->nodes + RIG_NODES; node++)
        if (!node->frozen && anima_replicator_is_waiting(node->replicator))
            anima_replicator_stop_waiting(node->replicator);
    pass_messages(cluster);
}

void relays_step(relay_rig *cluster, unsigned ticks)
{
    for (; ticks > 0; ticks--)
        step(cluster);
}

/* A tick passes only if the reply needs more than the messages that are due. */
static void let_time_pass(stream_rig *record)
{
    relay_rig *cluster = ((rig_node *)record)->cluster;
    cluster->has_passed_messages = !cluster->has_passed_messages;
    if (cluster->has_passed_messages)
        pass_messages(cluster);
    else
        step(cluster);
}

relay_rig *relays_start(uint64_t seed)
{
    relay_rig *cluster = calloc(1, sizeof *cluster);
    if (!cluster)
        abort();
    cluster->random = (anima_random){seed};
    for (unsigned i = 0; i < RIG_NODES; i++) {
        rig_node *node = &cluster->nodes[i];
        rig_start(&node->rig, NULL);
        node->rig.record = &cluster->nodes[0].rig;
        node->rig.let_time_pass = let_time_pass;
        node->rig.map = &node->map;
        node->cluster = cluster;
        node->map.self = id_of(i);
        for (unsigned other = 0; other < RIG_NODES; other++)
            assert_non_null(anima_map_add_node(&node->map, id_of(other), node_names[other]));
        anima_service_join(node->rig.service, anima_map_interface(&node->map, 1));
        node->replicator = anima_replicator_new(node->rig.service, &node->map,
                                                &(anima_relay_sender){node, send_message});
        assert_non_null(node->replicator);
    }
    return cluster;
}

void relays_stop(relay_rig *cluster)
{
    for (uint32_t i = 0; i < cluster->renderers.count; i++) {
        rig_close(cluster->renderers.items[i]);
        free(cluster->renderers.items[i]);
    }
    for (unsigned i = RIG_NODES; i-- > 0;) {
        rig_node *node = &cluster->nodes[i];
        anima_replicator_free(node->replicator);
        rig_stop(&node->rig);
        anima_map_free(&node->map);
        for (uint32_t at = 0; at < node->messages.count; at++)
            anima_out_free(&node->messages.items[at].bytes);
        for (uint32_t at = 0; at < node->listings.count; at++)
            anima_out_free(&node->listings.items[at].bytes);
        free(node->messages.items);
        free(node->listings.items);
    }
    free(cluster->renderers.items);
    free(cluster);
}

void relays_list(relay_rig *cluster, const char *name, int owner)
{
    cluster->revision++;
    for (rig_node *node = cluster->nodes; node < cluster->nodes + RIG_NODES; node++) {
        rig_message change = {cluster->tick + node->map_delay, .revision = cluster->revision,
                              .owner = owner};
        anima_out_raw(&change.bytes, name, strlen(name));
        assert_true(ANIMA_RESERVE(&node->listings, 1));
        node->listings.items[node->listings.count++] = change;
    }
    if (owner >= 0)
        apply_listing(&cluster->nodes[owner], name, owner, cluster->revision);
}

stream_rig *relays_owner(relay_rig *cluster, const char *name)
{
    for (rig_node *node = cluster->nodes; node < cluster->nodes + RIG_NODES; node++)
        if (anima_world_find(anima_service_world(node->rig.service), name))
            return &node->rig;
    return NULL;
}

void relays_spawn(relay_rig *cluster, unsigned node, const char *name, const char *members)
{
    relays_list(cluster, name, (int)node);
    rig_call(&cluster->nodes[node].rig, "avatar.spawn", "{'avatar':'%s'%s}", name, members);
}

void relays_remove(relay_rig *cluster, const char *name)
{
    rig_call(relays_owner(cluster, name), "avatar.remove", "{'avatar':'%s'}", name);
    relays_list(cluster, name, -1);
}

anima_out relays_pack(relay_rig *cluster, const char *name)
{
    anima_out packed = {0};
    anima_error err;
    assert_int_equal(
        anima_migration_write(relays_owner(cluster, name)->service, name, NULL, &packed, &err),
        ANIMA_OK);
    return packed;
}

void relays_unpack(relay_rig *cluster, const char *name, unsigned node, anima_out *packed)
{
    anima_service *service = cluster->nodes[node].rig.service;
    anima_error err;
    bool whole;
    if (anima_migration_read(service, name, packed->bytes, packed->size, (anima_records){0}, &whole,
                             &err) != ANIMA_OK)
        fail_msg("%s", err.message);
    anima_service_announce_adoption(service, name, node_names[node], "handed");
    anima_out_free(packed);
}

void relays_move(relay_rig *cluster, const char *name, unsigned to, unsigned ticks)
{
    anima_out packed = relays_pack(cluster, name);
    anima_service_evict(relays_owner(cluster, name)->service, name);
    relays_list(cluster, name, (int)to);
    relays_step(cluster, ticks);
    relays_unpack(cluster, name, to, &packed);
}

void relays_expel(relay_rig *cluster, unsigned node)
{
    for (unsigned i = 0; i < RIG_NODES; i++) {
        rig_node *other = &cluster->nodes[i];
        if (i == node)
            continue;
        anima_map_remove_node(&other->map, anima_map_node(&other->map, id_of(node)));
        anima_replicator_on_node(other->replicator, id_of(node), false);
    }
}

anima_replicator_counts relays_counts(const relay_rig *cluster, unsigned node)
{
    return anima_replicator_count(cluster->nodes[node].replicator);
}

rig_renderer *relays_open(relay_rig *cluster, unsigned node, bool binary, const char *params)
{
    rig_renderer *renderer = malloc(sizeof *renderer);
    if (!renderer || !ANIMA_RESERVE(&cluster->renderers, 1))
        abort();
    cluster->has_passed_messages = false;
    rig_open(renderer, &cluster->nodes[node].rig, binary, params);
    return cluster->renderers.items[cluster->renderers.count++] = renderer;
}

void relays_close(relay_rig *cluster, rig_renderer *renderer)
{
    for (uint32_t i = cluster->renderers.count; i-- > 0;)
        if (cluster->renderers.items[i] == renderer)
            ANIMA_REMOVE(&cluster->renderers, i);
    rig_close(renderer);
    free(renderer);
}
