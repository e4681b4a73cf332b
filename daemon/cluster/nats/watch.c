/* Follows a bucket through a JetStream push consumer, and checks that no delivery is missed. */
#include "daemon/cluster/nats/watch.h"

#include "core/base/names.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define HEARTBEAT (ANIMA_SECOND / 2)
#define RETRY (ANIMA_SECOND / 10)

/* A deleted key's marker is erased after MARKER_LIFE. A watch that has been broken for more than
 * LONGEST_BREAK starts a new round, so that it cannot miss a deletion. */
#define LONGEST_BREAK (30 * ANIMA_SECOND)
#define MARKER_LIFE (120 * ANIMA_SECOND)

enum { ERASED_AT_ONCE = 64 };

void anima_kv_watch_restart(anima_kv_watch *watch)
{
    /* The server drops the consumer once nobody listens. */
    anima_nats_unsubscribe(watch->bucket->nats, watch->subscription);
    watch->subscription = 0;
    watch->current = false;
}

void anima_kv_watch_rewind(anima_kv_watch *watch, uint64_t since)
{
    anima_kv_watch_restart(watch);
    watch->followed = since;
}

static void become_current(anima_kv_watch *watch)
{
    if (watch->current)
        return;
    bool after_round = watch->in_round;
    watch->current = true;
    watch->in_round = false;
    watch->on_current(watch->context, after_round);
}

/* Deliveries ---------------------------------------------------------------------------------- */

typedef struct {
    uint64_t revision, delivery, stamp, pending;
} delivery_info;

/* From $JS.ACK.<stream>.<consumer>.<attempts>.<revision>.<delivery>.<stamp>.<pending>. */
static bool read_delivery_info(const char *subject, delivery_info *read)
{
    enum { TOKENS_BEFORE = 5 };
    for (unsigned i = 0; subject && i < TOKENS_BEFORE; i++)
        subject = strchr(subject + 1, '.');
    uint64_t *const numbers[] = {&read->revision, &read->delivery, &read->stamp, &read->pending};
    for (size_t i = 0; i < ANIMA_COUNT(numbers); i++) {
        char *end;
        if (!subject || *subject != '.')
            return false;
        *numbers[i] = strtoull(subject + 1, &end, 10);
        subject = end;
    }
    return true;
}

/* Handles a heartbeat, or flow control's request to confirm that the watch has kept up. */
static void on_status(anima_kv_watch *watch, const anima_nats_message *message)
{
    const char *stalled = anima_nats_header(message, "Nats-Consumer-Stalled");
    const char *deliveries = anima_nats_header(message, "Nats-Last-Consumer");
    const char *seen = anima_nats_header(message, "Nats-Last-Stream");
    if (stalled || message->reply) {
        anima_nats_send(watch->bucket->nats,
                        &(anima_nats_outgoing){stalled ? stalled : message->reply});
    } else if (!deliveries || !seen || strtoull(deliveries, NULL, 10) != watch->deliveries) {
        anima_kv_watch_restart(watch);
    } else {
        uint64_t revision = strtoull(seen, NULL, 10);
        watch->seen = revision > watch->seen ? revision : watch->seen;
        if (watch->seen >= watch->target || watch->in_round)
            become_current(watch);
    }
}

static void on_entry(anima_kv_watch *watch, const anima_nats_message *message)
{
    delivery_info read;
    size_t prefix = strlen("$KV..") + strlen(watch->bucket->name);
    if (!read_delivery_info(message->reply, &read) || read.delivery != ++watch->deliveries ||
        strlen(message->subject) <= prefix) {
        anima_kv_watch_restart(watch);
        return;
    }
    anima_kv_entry entry = {.key = message->subject + prefix,
                            .revision = read.revision,
                            .exists = !anima_nats_header(message, ANIMA_OPERATION_HEADER),
                            .note = anima_nats_header(message, ANIMA_NOTE_HEADER),
                            .bytes = message->bytes,
                            .size = message->size,
                            .stamp = (int64_t)read.stamp,
                            .arrived = message->arrived};
    watch->seen = read.revision;
    if (!entry.exists && watch->in_round) /* the node that deleted it may have died */
        anima_kv_watch_erase_later(watch, entry.revision);
    watch->on_entry(watch->context, &entry);

    /* A key that was rewritten meanwhile lies beyond the target, so wait until none is pending. */
    if (!watch->subscription || watch->seen < watch->target)
        return;
    if (!watch->reached)
        watch->reached = message->arrived;
    if (read.pending == 0 || message->arrived - watch->reached > ANIMA_SECOND)
        become_current(watch);
}

static void on_message(void *context, const anima_nats_message *message)
{
    anima_kv_watch *watch = context;
    watch->heard = anima_nats_now(watch->bucket->nats);
    if (anima_nats_header(message, "Status"))
        on_status(watch, message);
    else
        on_entry(watch, message);
    if (watch->current)
        watch->followed = message->arrived;
}

/* Starting ------------------------------------------------------------------------------------ */

static bool check_result(anima_kv_watch *watch, const anima_kv_result *result)
{
    watch->requesting = false;
    if (result->outcome == ANIMA_KV_DONE)
        return true;
    snprintf(watch->failure, sizeof watch->failure, "%s", result->failure);
    watch->retry = anima_nats_now(watch->bucket->nats) + RETRY;
    anima_kv_watch_restart(watch);
    return false;
}

static void on_consumer(void *context, const anima_kv_result *result)
{
    anima_kv_watch *watch = context;
    const cJSON *delivered = anima_json_get(result->json, "delivered");
    if (!check_result(watch, result) || !watch->subscription ||
        anima_json_count(result->json, "num_pending") > 0 ||
        anima_json_count(delivered, "consumer_seq") > 0)
        return;
    watch->seen = watch->target > watch->seen ? watch->target : watch->seen;
    become_current(watch);
}

static void consume(anima_kv_watch *watch)
{
    anima_nats_connection *nats = watch->bucket->nats;
    char subject[3 * ANIMA_INBOX_BYTES], filter[3 * ANIMA_INBOX_BYTES] = "";
    char json[12 * ANIMA_INBOX_BYTES];
    if (watch->prefix)
        snprintf(filter, sizeof filter, ",\"filter_subject\":\"$KV.%s.%s>\"", watch->bucket->name,
                 watch->prefix);
    snprintf(subject, sizeof subject, "%s.%s.%" PRIu64, nats->inbox, watch->bucket->name,
             ++nats->newest_number);
    watch->subscription = anima_nats_subscribe(nats, subject, on_message, watch);
    watch->deliveries = watch->reached = 0;
    watch->heard = anima_nats_now(watch->bucket->nats);
    snprintf(json, sizeof json,
             "{\"stream_name\":\"KV_%s\",\"config\":{\"deliver_subject\":\"%s\","
             "\"deliver_policy\":\"by_start_sequence\",\"opt_start_seq\":%" PRIu64
             ",\"ack_policy\":\"none\",\"max_deliver\":1,\"flow_control\":true,"
             "\"idle_heartbeat\":%" PRIu64 ",\"headers_only\":%s,\"mem_storage\":true,"
             "\"num_replicas\":1%s}}",
             watch->bucket->name, subject, watch->seen + 1, HEARTBEAT,
             watch->notes_only ? "true" : "false", filter);
    watch->requesting = true;
    anima_bucket_call(watch->bucket, "CONSUMER.CREATE", json, on_consumer, watch);
}

static void on_bucket(void *context, const anima_kv_result *result)
{
    anima_kv_watch *watch = context;
    if (!check_result(watch, result))
        return;
    const cJSON *config = anima_json_get(result->json, "config");
    uint64_t identity = anima_name_hash(anima_json_text(config, "description", ""));
    watch->target = anima_json_count(anima_json_get(result->json, "state"), "last_seq");
    bool lost = watch->round > 0 && (watch->target < watch->seen || identity != watch->identity);
    watch->identity = identity;
    if (lost)
        watch->markers.count = 0;
    if (lost || watch->in_round || !watch->followed ||
        anima_nats_now(watch->bucket->nats) - watch->followed > LONGEST_BREAK) {
        watch->seen = 0;
        watch->round++;
        watch->in_round = true;
        watch->on_round(watch->context, lost);
    }
    consume(watch);
}

/* Markers ------------------------------------------------------------------------------------- */

void anima_kv_watch_erase_later(anima_kv_watch *watch, uint64_t revision)
{
    if (ANIMA_RESERVE(&watch->markers, 1))
        watch->markers.items[watch->markers.count++] =
            (anima_kv_marker){revision, anima_nats_now(watch->bucket->nats) + MARKER_LIFE};
}

static void erase_markers(anima_kv_watch *watch, uint64_t now)
{
    anima_kv_marker *markers = watch->markers.items;
    uint32_t due = 0;
    for (; due < watch->markers.count && due < ERASED_AT_ONCE && markers[due].due <= now; due++)
        anima_kv_erase(watch->bucket, markers[due].revision, NULL, NULL);
    if (due == 0)
        return;
    watch->markers.count -= due;
    memmove(markers, markers + due, watch->markers.count * sizeof *markers);
}

void anima_kv_watch_poll(anima_kv_watch *watch, uint64_t now)
{
    const anima_nats_connection *nats = watch->bucket->nats;
    if (watch->subscription && now > watch->heard + HEARTBEAT + nats->timeout)
        anima_kv_watch_restart(watch);
    if (watch->current) {
        erase_markers(watch, now);
    } else if (nats->connected && !watch->subscription && !watch->requesting &&
               now >= watch->retry) {
        watch->requesting = true;
        anima_bucket_open(watch->bucket, on_bucket, watch);
    }
}

void anima_kv_watch_free(anima_kv_watch *watch)
{
    free(watch->markers.items);
}
