/* The messages between a relay and an owner. Two real nodes exchange them, and the input is a run
 * of 4-byte acts that damage those, forge others, and change what the nodes have and know. */
#include "daemon/cluster/membership/directory.h"
#include "daemon/cluster/relay/replicator.h"
#include "daemon/service/migration.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

enum { ACT_BYTES = 4, MAX_ACTS = 200 };
enum { STEP, DAMAGE, SHORTEN, FORGE, LIST, COMMAND, EVICT, EXPEL, ACTS };

typedef struct {
    anima_service *service;
    anima_map map;
    anima_replicator *replicator;
    anima_out messages[2]; /* on their way to it, by direction; each replaces the one before */
    uint64_t streams[2], after[2];
} fuzzed_node;

static fuzzed_node nodes[2];

static void require(bool holds)
{
    if (!holds)
        abort();
}

static void keep_message(void *context, anima_node_id to, anima_direction direction,
                         const char *bytes, size_t size)
{
    (void)context;
    require(to == 1 || to == 2);
    anima_out_clear(&nodes[to - 1].messages[direction]);
    anima_out_raw(&nodes[to - 1].messages[direction], bytes, size);
}

static void receive(unsigned to, anima_direction direction, const void *bytes, size_t size)
{
    void *copy = size > 0 ? malloc(size) : NULL; /* so that a read past its end is caught */
    anima_error err;
    if (copy)
        (void)anima_replicator_receive(nodes[to].replicator, 2 - to, direction,
                                       memcpy(copy, bytes, size), size, &err);
    free(copy);
}

typedef struct {
    anima_pull pull;
    uint64_t *after;
} counted_pull;

static void on_pulled(anima_pull *pull, const anima_pull_answer *answer)
{
    *((counted_pull *)pull)->after += answer->message != NULL;
    free(pull);
}

static void write_frame(void *context, anima_snapshot *frame)
{
    (void)context;
    anima_out json = {0};
    anima_snapshot_write_frame(frame, 1, &json);
    require(strlen(json.bytes) == json.size);
    anima_out_free(&json);
}

static void ignore(void *context, const char *avatar, const char *json, size_t size)
{
    (void)context, (void)avatar;
    require(strlen(json) == size);
}

static bool is_listening(void *context)
{
    (void)context;
    return true;
}

static void step(unsigned which)
{
    fuzzed_node *self = &nodes[which];
    anima_error err;
    for (anima_direction direction = 0; direction <= ANIMA_TO_RELAY; direction++) {
        size_t size = self->messages[direction].size;
        self->messages[direction].size = 0;
        receive(which, direction, self->messages[direction].bytes, size);
    }
    for (size_t i = 0; i < 2; i++) {
        counted_pull *pull = malloc(sizeof *pull);
        require(pull);
        *pull = (counted_pull){
            {self->streams[i], self->after[i], .credit = 1, .checked = true, .answer = on_pulled},
            &self->after[i]};
        require(anima_streams_pull(anima_service_streams(self->service), &pull->pull, &err) ==
                ANIMA_OK);
    }
    anima_service_step(self->service);
    anima_streams_broadcast_frames(anima_service_streams(self->service));
    anima_replicator_stop_waiting(self->replicator);
    anima_replicator_flush(self->replicator);
}

static void command(const fuzzed_node *self, const char *avatar, unsigned which)
{
    static const char *const commands[][2] = {
        {"avatar.spawn", ",\"model\":\"demo\""},
        {"avatar.remove", ""},
        {"motion.play", ",\"motion\":\"Wave\""},
        {"prop.add", ",\"prop\":\"p\""},
        {"avatar.move", ",\"x\":1"},
    };
    char request[128];
    which %= ANIMA_COUNT(commands);
    int size =
        snprintf(request, sizeof request, "{\"method\":\"%s\",\"params\":{\"avatar\":\"%s\"%s}}",
                 commands[which][0], avatar, commands[which][1]);
    anima_service_receive(self->service, &(anima_caller){0}, request, (size_t)size);
}

static void list(fuzzed_node *self, const char *avatar, anima_node_id owner, uint64_t since)
{
    anima_listing *listing = anima_map_list(&self->map, avatar, owner ? "demo" : "", owner);
    require(listing);
    listing->since = since;
    anima_map_set_born(&self->map, listing, (uint64_t)*avatar);
    anima_replicator_on_listing(self->replicator, avatar);
}

static void toggle_node(fuzzed_node *self, anima_node_id id)
{
    anima_node *known = anima_map_node(&self->map, id);
    if (known)
        anima_map_remove_node(&self->map, known);
    else
        require(anima_map_add_node(&self->map, id, "other"));
    anima_replicator_on_node(self->replicator, id, !known);
}

static void start(unsigned which, anima_model *model)
{
    fuzzed_node *self = &nodes[which];
    anima_error err;
    anima_service_config config = {.world = {.rate = 20, .limits = ANIMA_DEFAULT_LIMITS}};
    *self = (fuzzed_node){.map.self = which + 1};
    require(anima_service_new(&config, &self->service, &err) == ANIMA_OK &&
            anima_service_put_model(self->service, model, &err) == ANIMA_OK);
    anima_service_join(self->service, anima_map_interface(&self->map, 1));
    self->replicator =
        anima_replicator_new(self->service, &self->map, &(anima_relay_sender){NULL, keep_message});
    require(self->replicator);
    toggle_node(self, 2 - which);
    list(self, "a", 1, 1);
    list(self, "b", 2, 2);
    command(self, which ? "b" : "a", 0);
    for (unsigned binary = 0; binary < 2; binary++) {
        anima_stream_settings settings = {&(anima_stream_choice){"*", 7 * binary}, 1};
        require(anima_stream_open(anima_service_streams(self->service), &(anima_stream_owner){0},
                                  &settings, binary, &self->streams[binary], &err) == ANIMA_OK);
    }
    const anima_broadcast broadcast = {NULL, is_listening, write_frame, ignore};
    anima_streams *streams = anima_service_streams(self->service);
    require(anima_streams_set_broadcast(streams, &broadcast, (const char *[]){"a"}, 1));
    anima_streams_update_broadcast(streams);
}

/* Returns how many bytes after the act it used. */
static size_t act(const uint8_t *data, size_t left)
{
    unsigned which = data[0] >> 7;
    anima_direction direction = data[0] >> 6 & 1;
    fuzzed_node *self = &nodes[which];
    anima_out *message = &self->messages[direction];
    const char *avatar = direction ? "b" : "a";
    size_t number = data[1] | (size_t)data[2] << 8;
    switch (data[0] % ACTS) {
    case DAMAGE:
        if (message->size > 0)
            message->bytes[number % message->size] = (char)data[3];
        return 0;
    case SHORTEN:
        message->size = number < message->size ? number : message->size;
        return 0;
    case FORGE:
        number = number < left ? number : left;
        receive(which, direction, data + ACT_BYTES, number);
        return number;
    case LIST:
        list(self, avatar, data[1] % 3, data[2]);
        return 0;
    case COMMAND:
        command(self, avatar, data[1]);
        return 0;
    case EVICT:
        anima_service_evict(self->service, avatar);
        return 0;
    case EXPEL:
        toggle_node(self, 2 - which);
        return 0;
    default:
        step(which);
        return 0;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static anima_model *model;
    anima_error err;
    require(model || anima_import_demo(&model, &err) == ANIMA_OK);
    for (unsigned i = 0; i < 2; i++)
        start(i, model);
    step(0);
    step(1);
    for (size_t at = 0, acts = 0; at + ACT_BYTES <= size && acts < MAX_ACTS; acts++)
        at += ACT_BYTES + act(data + at, size - at - ACT_BYTES);
    for (unsigned i = 0; i < 4; i++)
        step(i % 2);
    for (fuzzed_node *self = nodes; self < nodes + 2; self++) {
        anima_replicator_free(self->replicator);
        anima_service_free(self->service);
        anima_map_free(&self->map);
        anima_out_free(&self->messages[0]);
        anima_out_free(&self->messages[1]);
    }
    return 0;
}
