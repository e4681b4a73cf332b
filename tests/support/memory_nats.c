#include "tests/support/memory_nats.h"

#include "core/base/json_fields.h"
#include "protocol/json_out.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_STREAMS = 2, NAME_BYTES = 128, DIGITS = sizeof "18446744073709551615" };

typedef struct {
    char id[DIGITS];
    uint64_t revision, stamp;
} message_id;

typedef struct {
    char name[NAME_BYTES], description[NAME_BYTES]; /* the name is the bucket's, without KV_ */
    uint64_t last_revision, duplicate_window;
    ANIMA_LIST(nats_packet *) values; /* in order of revision */
    ANIMA_LIST(message_id) ids;
} kv_stream;

/* A subscription, and the JetStream consumer that delivers to it if `stream` is set. */
typedef struct {
    unsigned client;
    uint64_t number;
    char subject[NAME_BYTES];
    const kv_stream *stream;
    char prefix[NAME_BYTES]; /* of the subjects that the consumer delivers */
    bool headers_only;
    uint64_t deliveries, heartbeat, last_sent;
} interest;

struct memory_nats {
    memory_nats_hooks hooks;
    kv_stream streams[MAX_STREAMS];
    unsigned stream_count, conflicts;
    ANIMA_LIST(interest) interests;
    uint64_t now;
    anima_out text;
};

static void require(bool condition)
{
    if (!condition)
        abort();
}

static const char *after(const char *text, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(text, prefix, length) == 0 ? text + length : NULL;
}

static uint64_t number_in(const cJSON *json, const char *name)
{
    const cJSON *number = anima_json_get(json, name);
    return cJSON_IsNumber(number) ? (uint64_t)number->valuedouble : 0;
}

/* Packets ------------------------------------------------------------------------------------- */

static const char *store(char **end, const void *bytes, size_t size)
{
    char *copy = *end;
    if (size > 0)
        memcpy(copy, bytes, size);
    copy[size] = '\0';
    *end += size + 1;
    return copy;
}

static const char *store_text(char **end, const char *text)
{
    return text ? store(end, text, strlen(text)) : NULL;
}

nats_packet *packet_new(packet_kind kind, uint64_t number, const anima_nats_outgoing *message)
{
    size_t room = message->size + 1 + strlen(message->subject) + 1;
    room += message->reply ? strlen(message->reply) + 1 : 0;
    for (const char *const *header = message->headers; header && *header; header += 2)
        room += header[1] ? strlen(header[0]) + strlen(header[1]) + 2 : 0;
    nats_packet *packet = malloc(sizeof *packet + room);
    require(packet);
    *packet = (nats_packet){.kind = kind, .number = number, .size = message->size};
    char *end = packet->storage;
    packet->bytes = store(&end, message->bytes, message->size);
    packet->subject = store_text(&end, message->subject);
    packet->reply = store_text(&end, message->reply);
    const char **copy = packet->headers;
    for (const char *const *header = message->headers; header && *header; header += 2) {
        if (header[1]) {
            *copy++ = store_text(&end, header[0]);
            *copy++ = store_text(&end, header[1]);
        }
    }
    return packet;
}

const char *packet_header(const nats_packet *packet, const char *name)
{
    for (const char *const *header = packet->headers; *header; header += 2)
        if (strcmp(*header, name) == 0)
            return header[1];
    return NULL;
}

/* Core NATS ----------------------------------------------------------------------------------- */

/* The only wildcard that nodes use is a last token of `*`. */
static bool matches(const char *pattern, const char *subject)
{
    while (*pattern && *pattern == *subject)
        pattern++, subject++;
    return *pattern == '*' ? !strchr(subject, '.') : *pattern == *subject;
}

static void send_to(const memory_nats *server, const interest *to,
                    const anima_nats_outgoing *message)
{
    server->hooks.send(server->hooks.context, to->client,
                       packet_new(PACKET_MESSAGE, to->number, message));
}

/* Nodes connect with echo off, so the sender is left out. False if nobody received the message. */
static bool route(const memory_nats *server, const unsigned *sender,
                  const anima_nats_outgoing *message)
{
    bool received = false;
    for (uint32_t i = 0; i < server->interests.count; i++) {
        const interest *to = &server->interests.items[i];
        if ((!sender || to->client != *sender) && matches(to->subject, message->subject)) {
            send_to(server, to, message);
            received = true;
        }
    }
    return received;
}

static void say_no_responders(const memory_nats *server, const nats_packet *request)
{
    static const char *const headers[] = {"Status", "503", NULL};
    if (request->reply)
        route(server, NULL, &(anima_nats_outgoing){request->reply, NULL, headers});
}

/* Replies with the server's `text`. */
static void respond(memory_nats *server, const nats_packet *request)
{
    require(!server->text.failed);
    route(
        server, NULL,
        &(anima_nats_outgoing){request->reply, NULL, NULL, server->text.bytes, server->text.size});
    anima_out_clear(&server->text);
}

static void write_error(memory_nats *server, int code, const char *description)
{
    anima_out_format(&server->text, "{\"error\":{\"err_code\":%d,\"description\":\"%s\"}}", code,
                     description);
}

/* Watches ------------------------------------------------------------------------------------- */

static void deliver(const memory_nats *server, interest *watch, const nats_packet *value,
                    uint32_t pending)
{
    char receipt[NAME_BYTES];
    if (!after(value->subject, watch->prefix))
        return;
    snprintf(receipt, sizeof receipt, "$JS.ACK.s.c.1.%" PRIu64 ".%" PRIu64 ".%" PRIu64 ".%" PRIu32,
             value->number, ++watch->deliveries, value->stamp, pending);
    watch->last_sent = server->now;
    send_to(server, watch,
            &(anima_nats_outgoing){value->subject, receipt, value->headers, value->bytes,
                                   watch->headers_only ? 0 : value->size});
}

void memory_nats_send_heartbeats(memory_nats *server, uint64_t now)
{
    for (uint32_t i = 0; i < server->interests.count; i++) {
        interest *watch = &server->interests.items[i];
        if (!watch->stream || now < watch->last_sent + watch->heartbeat)
            continue;
        char deliveries[DIGITS], revision[DIGITS];
        snprintf(deliveries, sizeof deliveries, "%" PRIu64, watch->deliveries);
        snprintf(revision, sizeof revision, "%" PRIu64, watch->stream->last_revision);
        const char *const headers[] = {
            "Status", "100", "Nats-Last-Consumer", deliveries, "Nats-Last-Stream", revision, NULL};
        watch->last_sent = now;
        send_to(server, watch, &(anima_nats_outgoing){watch->subject, NULL, headers});
    }
}

static void create_consumer(memory_nats *server, const kv_stream *stream,
                            const nats_packet *request, const cJSON *config)
{
    uint32_t first = 0, count = stream->values.count;
    while (first < count &&
           stream->values.items[first]->number < number_in(config, "opt_start_seq"))
        first++;
    anima_out_format(&server->text, "{\"num_pending\":%u,\"delivered\":{\"consumer_seq\":0}}",
                     count - first);
    respond(server, request);
    for (uint32_t i = 0; i < server->interests.count; i++) {
        interest *watch = &server->interests.items[i];
        if (strcmp(watch->subject, anima_json_text(config, "deliver_subject", "")) != 0)
            continue;
        const char *filter = anima_json_text(config, "filter_subject", "");
        snprintf(watch->prefix, NAME_BYTES, "%.*s", (int)strcspn(filter, ">"), filter);
        watch->stream = stream;
        watch->headers_only = cJSON_IsTrue(anima_json_get(config, "headers_only"));
        watch->heartbeat = number_in(config, "idle_heartbeat");
        watch->last_sent = server->now;
        for (uint32_t at = first; at < count; at++)
            deliver(server, watch, stream->values.items[at], count - at - 1);
    }
}

/* Buckets ------------------------------------------------------------------------------------- */

/* `name` ends at a dot or a NUL. */
static kv_stream *find_stream(memory_nats *server, const char *name)
{
    for (unsigned i = 0; i < server->stream_count; i++) {
        const char *rest = after(name, server->streams[i].name);
        if (rest && (*rest == '.' || !*rest))
            return &server->streams[i];
    }
    return NULL;
}

/* Finds a value by its subject, or with NULL by its revision. Returns its place, or NULL. */
static nats_packet **find_value(const kv_stream *stream, const char *subject, uint64_t revision)
{
    for (uint32_t i = stream->values.count; i-- > 0;) {
        const nats_packet *value = stream->values.items[i];
        if (subject ? strcmp(value->subject, subject) == 0 : value->number == revision)
            return &stream->values.items[i];
    }
    return NULL;
}

static void erase(kv_stream *stream, nats_packet **place)
{
    free(*place);
    ANIMA_REMOVE(&stream->values, (size_t)(place - stream->values.items));
}

static const message_id *find_duplicate(const kv_stream *stream, const char *id, uint64_t now)
{
    for (uint32_t i = stream->ids.count; id && i-- > 0;) {
        const message_id *known = &stream->ids.items[i];
        if (now < known->stamp + stream->duplicate_window && strcmp(known->id, id) == 0)
            return known;
    }
    return NULL;
}

/* Returns whether the stream has kept the packet. */
static bool write_value(memory_nats *server, kv_stream *stream, unsigned client,
                        nats_packet *packet)
{
    const char *id = packet_header(packet, "Nats-Msg-Id");
    const char *expected = packet_header(packet, "Nats-Expected-Last-Subject-Sequence");
    const message_id *duplicate = find_duplicate(stream, id, server->now);
    nats_packet **old = find_value(stream, packet->subject, 0);
    if (duplicate || (expected && strtoull(expected, NULL, 10) != (old ? (*old)->number : 0))) {
        if (duplicate)
            anima_out_format(&server->text, "{\"seq\":%" PRIu64 ",\"duplicate\":true}",
                             duplicate->revision);
        else
            write_error(server, 10071, "wrong last sequence");
        server->conflicts++;
        respond(server, packet);
        return false;
    }
    packet->number = ++stream->last_revision;
    packet->stamp = server->now;
    server->hooks.on_write(server->hooks.context, client, old ? *old : NULL, packet);
    if (old)
        erase(stream, old);
    require(ANIMA_APPEND(&stream->values, packet));
    if (id) {
        message_id known = {.revision = packet->number, .stamp = packet->stamp};
        snprintf(known.id, sizeof known.id, "%s", id);
        require(ANIMA_APPEND(&stream->ids, known));
    }
    anima_out_format(&server->text, "{\"seq\":%" PRIu64 "}", packet->number);
    respond(server, packet);
    for (uint32_t i = 0; i < server->interests.count; i++)
        if (server->interests.items[i].stream == stream)
            deliver(server, &server->interests.items[i], packet, 0);
    return true;
}

static void write_base64(anima_out *out, const char *key, const char *bytes, size_t size)
{
    size_t room = sodium_base64_encoded_len(size, sodium_base64_VARIANT_ORIGINAL);
    char *text = malloc(room);
    require(text);
    anima_out_format(out, ",\"%s\":\"%s\"", key,
                     sodium_bin2base64(text, room, (const unsigned char *)bytes, size,
                                       sodium_base64_VARIANT_ORIGINAL));
    free(text);
}

static void describe_value(const nats_packet *value, anima_out *out)
{
    anima_out headers = {0};
    anima_out_format(&headers, "NATS/1.0\r\n");
    for (const char *const *header = value->headers; *header; header += 2)
        anima_out_format(&headers, "%s: %s\r\n", header[0], header[1]);
    anima_out_format(&headers, "\r\n");
    anima_out_format(out, "{\"message\":{\"seq\":%" PRIu64, value->number);
    write_base64(out, "hdrs", headers.bytes, headers.size);
    write_base64(out, "data", value->bytes, value->size);
    anima_out_format(out, "}}");
    anima_out_free(&headers);
}

static void describe_stream(const kv_stream *stream, anima_out *out)
{
    anima_out_format(out,
                     "{\"config\":{\"description\":\"%s\"},\"state\":{\"last_seq\":%" PRIu64 "}}",
                     stream->description, stream->last_revision);
}

static void create_stream(memory_nats *server, const char *name, const cJSON *config)
{
    require(server->stream_count < MAX_STREAMS);
    kv_stream *stream = &server->streams[server->stream_count++];
    snprintf(stream->name, NAME_BYTES, "%s", name);
    snprintf(stream->description, NAME_BYTES, "%s", anima_json_text(config, "description", ""));
    stream->duplicate_window = number_in(config, "duplicate_window");
    describe_stream(stream, &server->text);
}

static void call_api(memory_nats *server, const char *verb, const nats_packet *request)
{
    const char *name = strstr(verb, ".KV_") + strlen(".KV_");
    kv_stream *stream = find_stream(server, name);
    cJSON *json = cJSON_Parse(request->bytes);
    const char *subject = anima_json_text(json, "last_by_subj", NULL);
    nats_packet **value = stream ? find_value(stream, subject, number_in(json, "seq")) : NULL;
    if (after(verb, "STREAM.CREATE.") && !stream) {
        create_stream(server, name, json);
    } else if (!stream) {
        write_error(server, 10059, "stream not found");
    } else if (after(verb, "STREAM.CREATE.")) { /* no two nodes give the same description */
        write_error(server, 10058, "stream name already in use");
    } else if (after(verb, "STREAM.INFO.")) {
        describe_stream(stream, &server->text);
    } else if (after(verb, "CONSUMER.CREATE.")) {
        create_consumer(server, stream, request, anima_json_get(json, "config"));
    } else if (!value) {
        write_error(server, 10037, "no message found");
    } else if (after(verb, "STREAM.MSG.GET.")) {
        describe_value(*value, &server->text);
    } else {
        require(after(verb, "STREAM.MSG.DELETE."));
        erase(stream, value);
        anima_out_format(&server->text, "{\"success\":true}");
    }
    if (server->text.size > 0)
        respond(server, request);
    cJSON_Delete(json);
}

/* The server ---------------------------------------------------------------------------------- */

/* A number of 0 ends all of the client's subscriptions. */
static void unsubscribe(memory_nats *server, unsigned client, uint64_t number)
{
    for (uint32_t i = server->interests.count; i-- > 0;) {
        const interest *known = &server->interests.items[i];
        if (known->client == client && (!number || known->number == number))
            ANIMA_REMOVE(&server->interests, i);
    }
}

void memory_nats_receive(memory_nats *server, unsigned client, nats_packet *packet, uint64_t now)
{
    const char *verb = after(packet->subject, "$JS.API."), *key = after(packet->subject, "$KV.");
    kv_stream *stream = key ? find_stream(server, key) : NULL;
    server->now = now;
    if (packet->kind == PACKET_SUBSCRIBE) {
        interest added = {client, packet->number};
        snprintf(added.subject, sizeof added.subject, "%s", packet->subject);
        require(ANIMA_APPEND(&server->interests, added));
    } else if (packet->kind == PACKET_UNSUBSCRIBE) {
        unsubscribe(server, client, packet->number);
    } else if (verb) {
        call_api(server, verb, packet);
    } else if (stream) {
        if (write_value(server, stream, client, packet))
            return;
    } else if (!route(server, &client,
                      &(anima_nats_outgoing){packet->subject, packet->reply, packet->headers,
                                             packet->bytes, packet->size})) {
        say_no_responders(server, packet);
    }
    free(packet);
}

void memory_nats_disconnect(memory_nats *server, unsigned client)
{
    unsubscribe(server, client, 0);
}

const nats_packet *const *memory_nats_values(memory_nats *server, const char *bucket, size_t *count)
{
    const kv_stream *stream = find_stream(server, bucket);
    require(stream);
    *count = stream->values.count;
    return (const nats_packet *const *)stream->values.items;
}

unsigned memory_nats_conflicts(const memory_nats *server)
{
    return server->conflicts;
}

memory_nats *memory_nats_new(const memory_nats_hooks *hooks)
{
    memory_nats *server = calloc(1, sizeof *server);
    require(server);
    server->hooks = *hooks;
    return server;
}

void memory_nats_free(memory_nats *server)
{
    for (kv_stream *stream = server->streams; stream < server->streams + MAX_STREAMS; stream++) {
        while (stream->values.count > 0)
            free(stream->values.items[--stream->values.count]);
        free(stream->values.items);
        free(stream->ids.items);
    }
    free(server->interests.items);
    anima_out_free(&server->text);
    free(server);
}
