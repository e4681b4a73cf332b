/* An owner's end of each session: it reads a relay's subscriptions, and sends poses and events. */
#include "daemon/cluster/relay/internal.h"

#include <string.h>

/* Nothing more is sent while this much is unacknowledged. */
#define WINDOW_SECONDS 1.5
enum { LEAST_WINDOW_MESSAGES = 8, WINDOW_BYTES = 8 << 20 };

/* A relay that has not written for this long is forgotten. */
#define ABANDON_SECONDS 10.0

/* Once a message is this long, avatars that are new to the relay wait for the next. */
enum { FULL_MESSAGE_BYTES = 1 << 20 };

typedef struct {
    uint64_t handle;
    uint64_t since; /* of the term that the relay follows */
    anima_rates rates;
    anima_tick due;
    anima_source *source;

    /* What the relay has been sent. */
    uint64_t serial;
    anima_presence presence;
    bool handed_on;     /* it has moved away; if it comes back, that is another term */
    uint64_t avatar_id; /* of the avatar that was described; 0 for none */
    anima_shared_description *shared; /* that description, retained */
    uint64_t revision;
    anima_history history;
    unsigned depth;
    char name[];
} exported_avatar;

struct anima_downstream {
    anima_replicator *replicator;
    anima_node_id relay;
    anima_names exports;
    uint64_t serial; /* the lowest `serial` of any export */
    bool relisted;   /* the listing of one of the exports has changed */

    uint64_t session;
    uint64_t received, sent, acknowledged;
    bool owes_answer; /* the next step must answer a subscribe request */
    uint64_t sent_bytes, acknowledged_bytes;
    anima_tick sent_at, heard_at;
};

static void free_export(anima_replicator *replicator, exported_avatar *old)
{
    if (!old)
        return;
    replicator->counts.exported--;
    old->source->ops->close(old->source);
    anima_shared_description_release(old->shared);
    anima_history_free(&old->history);
    free(old);
}

static void remove_downstream(anima_replicator *replicator, uint32_t index)
{
    anima_downstream *downstream = replicator->downstreams.items[index];
    ANIMA_REMOVE(&replicator->downstreams, index);
    for (size_t i = 0; i < downstream->exports.capacity; i++)
        free_export(replicator, downstream->exports.cells[i].thing);
    anima_names_free(&downstream->exports);
    free(downstream);
}

void anima_downstreams_close(anima_replicator *replicator, anima_node_id relay)
{
    for (uint32_t i = replicator->downstreams.count; i-- > 0;)
        if (replicator->downstreams.items[i]->relay == relay)
            remove_downstream(replicator, i);
}

void anima_downstreams_free(anima_replicator *replicator)
{
    while (replicator->downstreams.count > 0)
        remove_downstream(replicator, 0);
    free(replicator->downstreams.items);
}

/* Messages to a relay -------------------------------------------------------------------------- */

static anima_presence presence_of(const anima_replicator *replicator, exported_avatar *export)
{
    if (export->handed_on)
        return ANIMA_LEFT;
    uint64_t here = anima_captured_avatar_id(export->source);
    if (here && here == export->avatar_id)
        return ANIMA_PRESENT;
    const anima_listing *listing = anima_map_avatar(replicator->map, export->name);
    bool superseded = listing && listing->since > export->since;
    if (here)
        return superseded && listing->owner == replicator->map->self ? ANIMA_LEFT : ANIMA_PRESENT;
    return superseded || !listing ? ANIMA_LEFT : ANIMA_AWAY;
}

/* Whether an event happened after the avatar moved away and came back. The relay must first get
 * the events from the node where the avatar was in between. */
static bool is_of_later_term(const anima_replicator *replicator, exported_avatar *export,
                             const anima_logged_event *event)
{
    return export->handed_on ||
           (presence_of(replicator, export) == ANIMA_LEFT && event->avatar_id &&
            anima_captured_avatar_id(export->source) == event->avatar_id);
}

static void write_events(const anima_downstream *downstream)
{
    const anima_event_log *log = &downstream->replicator->log;
    anima_encoded_list *events = &downstream->replicator->events;
    for (size_t i = 0; downstream->serial < log->forgotten && i < downstream->exports.capacity;
         i++) {
        const exported_avatar *export = downstream->exports.cells[i].thing;
        if (export && export->serial < log->forgotten) {
            anima_out *out = anima_encoded_list_add(events);
            anima_put_uint(out, export->handle);
            anima_put_uint(out, ANIMA_EFFECT_LOST);
        }
    }
    for (const anima_logged_event *event = anima_event_log_after(log, downstream->serial); event;
         event = TAILQ_NEXT(event, in_log)) {
        exported_avatar *export = anima_names_find(&downstream->exports, event->avatar);
        if (!export || event->serial <= export->serial ||
            is_of_later_term(downstream->replicator, export, event))
            continue;
        anima_out *out = anima_encoded_list_add(events);
        anima_put_uint(out, export->handle);
        anima_put_uint(out, event->effect);
        anima_put_uint(out, event->serial);
        anima_put_uint(out, (uint64_t)event->blob->tick);
        anima_put_text(out, event->blob->text);
    }
}

/* Takes up the source's description, and starts the history again. */
static bool describe(exported_avatar *export)
{
    anima_shared_description_release(export->shared);
    export->shared = anima_shared_description_retain(export->source->shared);
    anima_history_free(&export->history);
    bool made = anima_history_init(&export->history, export->shared->width);
    export->avatar_id = made ? anima_captured_avatar_id(export->source) : 0;
    export->depth = 0;
    return made;
}

/* Writes the replicator's `numbers`, unless the relay has exactly this pose. */
static bool encode_pose(anima_replicator *replicator, exported_avatar *export, const float *values)
{
    anima_history *history = &export->history;
    anima_to_ordinals(values, history->width, history->rows[0]);
    if (export->depth > 0 &&
        memcmp(history->rows[0], history->rows[1], history->width * sizeof(int64_t)) == 0)
        return false;
    anima_out_clear(&replicator->numbers);
    anima_encode_numbers(&replicator->numbers, history, export->depth);
    anima_history_advance(history);
    export->depth = anima_deeper(export->depth);
    replicator->counts.poses_sent++;
    return true;
}

static bool is_due(const anima_replicator *replicator, const exported_avatar *export)
{
    if (export->rates.count == 0)
        return false;
    if (export->avatar_id == 0)
        return replicator->reports.bytes.size < FULL_MESSAGE_BYTES;
    return export->due <= anima_replicator_now(replicator);
}

/* Takes the avatar's snapshot, and returns the flags of what there is to report. */
static unsigned sample(anima_replicator *replicator, exported_avatar *export)
{
    export->due =
        anima_rates_next(&export->rates, anima_replicator_now(replicator), replicator->tick_rate);
    anima_source *source = export->source;
    const anima_snapshot *snapshot =
        anima_source_refresh(source) ? source->ops->take(source) : NULL;
    bool describes = source->shared != export->shared || export->avatar_id == 0;
    if (!snapshot || (describes && !describe(export))) {
        replicator->reports.bytes.failed = true;
        return 0;
    }
    unsigned flags = describes ? ANIMA_REPORT_DESCRIPTION : 0;
    flags |= snapshot->revision != export->revision ? ANIMA_REPORT_REVISION : 0;
    export->revision = snapshot->revision;
    return flags | (encode_pose(replicator, export, snapshot->row) ? ANIMA_REPORT_POSE : 0);
}

/* Returns whether the avatar was due. */
static bool write_report(anima_replicator *replicator, exported_avatar *export, bool stepped)
{
    anima_presence presence = presence_of(replicator, export);
    unsigned flags = presence != export->presence ? ANIMA_REPORT_PRESENCE : 0;
    export->presence = presence;
    export->handed_on |= presence == ANIMA_LEFT && anima_map_avatar(replicator->map, export->name);
    if (export->avatar_id && (presence != ANIMA_PRESENT ||
                              anima_captured_avatar_id(export->source) != export->avatar_id)) {
        flags |= ANIMA_REPORT_PRESENCE;
        export->avatar_id = 0;
    }
    bool due = stepped && presence == ANIMA_PRESENT && is_due(replicator, export);
    flags |= due ? sample(replicator, export) : 0;
    if (!flags)
        return due;

    anima_out *out = anima_encoded_list_add(&replicator->reports);
    anima_put_uint(out, export->handle << ANIMA_REPORT_FLAG_BITS | flags);
    if (flags & ANIMA_REPORT_PRESENCE)
        anima_put_uint(out, presence);
    if (flags & ANIMA_REPORT_REVISION)
        anima_put_uint(out, export->revision);
    if (flags & ANIMA_REPORT_DESCRIPTION) {
        anima_out_clear(&replicator->message);
        anima_put_description(&replicator->message, &export->shared->description);
        anima_put_span(out, &replicator->message);
    }
    if (flags & ANIMA_REPORT_POSE)
        anima_put_span(out, &replicator->numbers);
    return due;
}

static bool is_congested(const anima_downstream *downstream)
{
    anima_tick messages = (anima_tick)(downstream->sent - downstream->acknowledged);
    return downstream->sent_bytes - downstream->acknowledged_bytes >= WINDOW_BYTES ||
           messages >= LEAST_WINDOW_MESSAGES +
                           anima_replicator_ticks(downstream->replicator, WINDOW_SECONDS);
}

/* Sends a message if there is anything to say, or if `even_if_empty`. */
static void write_message(anima_downstream *downstream, bool stepped, bool even_if_empty)
{
    anima_replicator *replicator = downstream->replicator;
    if (is_congested(downstream))
        return;
    anima_encoded_list_clear(&replicator->events);
    anima_encoded_list_clear(&replicator->reports);
    write_events(downstream);
    downstream->serial = replicator->log.newest;
    downstream->relisted = false;
    for (size_t i = 0; i < downstream->exports.capacity; i++) {
        exported_avatar *export = downstream->exports.cells[i].thing;
        if (export) {
            export->serial = downstream->serial;
            even_if_empty |= write_report(replicator, export, stepped);
        }
    }
    if (!even_if_empty && replicator->events.count + replicator->reports.count == 0)
        return;

    downstream->sent_at = anima_replicator_now(replicator);
    anima_out *out = anima_relay_message_begin(replicator, downstream->session, ++downstream->sent);
    anima_put_uint(out, downstream->received);
    anima_put_uint(out, stepped);
    anima_put_uint(out, downstream->sent_at > 0 ? (uint64_t)downstream->sent_at : 0);
    anima_put_uint(out, downstream->serial);
    anima_put_list(out, &replicator->events);
    anima_put_list(out, &replicator->reports);
    downstream->sent_bytes += out->size;
    downstream->owes_answer &= !stepped;
    anima_relay_message_send(replicator, downstream->relay, ANIMA_TO_RELAY);
}

void anima_downstreams_step(anima_replicator *replicator)
{
    anima_tick now = anima_replicator_now(replicator);
    anima_tick heartbeat = anima_replicator_ticks(replicator, ANIMA_HEARTBEAT_SECONDS);
    for (uint32_t i = replicator->downstreams.count; i-- > 0;) {
        anima_downstream *downstream = replicator->downstreams.items[i];
        if (now - downstream->heard_at > anima_replicator_ticks(replicator, ABANDON_SECONDS))
            remove_downstream(replicator, i);
        else
            write_message(downstream, true,
                          downstream->owes_answer || now - downstream->sent_at >= heartbeat);
    }
}

static bool has_lost_any(const anima_downstream *downstream)
{
    for (size_t i = 0; i < downstream->exports.capacity; i++) {
        exported_avatar *export = downstream->exports.cells[i].thing;
        if (export && presence_of(downstream->replicator, export) > export->presence)
            return true;
    }
    return false;
}

void anima_downstreams_flush(anima_replicator *replicator, bool search)
{
    for (uint32_t i = 0; i < replicator->downstreams.count; i++) {
        anima_downstream *downstream = replicator->downstreams.items[i];
        if ((search || downstream->relisted) && has_lost_any(downstream))
            write_message(downstream, false, false);
        downstream->relisted = false;
    }
}

void anima_downstreams_on_listing(anima_replicator *replicator, const char *name)
{
    for (uint32_t i = 0; i < replicator->downstreams.count; i++) {
        anima_downstream *downstream = replicator->downstreams.items[i];
        downstream->relisted |= anima_names_find(&downstream->exports, name) != NULL;
    }
}

/* Messages from a relay ------------------------------------------------------------------------ */

typedef struct {
    const char *name;
    uint64_t handle, since;
    anima_event_cursor start;
    anima_rates rates;
} subscribe_request;

static subscribe_request read_subscribe_request(anima_reader *reader, anima_arena *arena,
                                                double tick_rate)
{
    subscribe_request read = {.name = anima_read_text(reader, arena)};
    read.handle = anima_read_uint(reader);
    if (read.handle == 0)
        return read;
    read.since = anima_read_uint(reader);
    uint64_t kind = anima_read_uint(reader);
    if (anima_read_expect(reader, kind <= ANIMA_START_AFTER, "an unknown start"))
        read.start = (anima_event_cursor){(unsigned)kind, anima_read_uint(reader)};
    for (uint32_t left = anima_read_count(reader); left > 0; left--) {
        double rate = anima_read_double(reader);
        if (!anima_read_expect(reader, rate >= ANIMA_MIN_STREAM_RATE && rate <= tick_rate,
                               "a rate is out of range"))
            break;
        anima_rates_add(&read.rates, rate, tick_rate);
    }
    return read;
}

static exported_avatar *add_export(anima_downstream *downstream, const subscribe_request *request)
{
    anima_replicator *replicator = downstream->replicator;
    anima_source *source = anima_capturer_open(replicator->capturer, request->name, false);
    if (!source)
        return NULL;
    exported_avatar *export =
        ANIMA_NEW_NAMED(&downstream->exports, exported_avatar, name, request->name);
    if (!export) {
        source->ops->close(source);
        return NULL;
    }
    export->source = source;
    export->handle = request->handle;
    export->since = request->since;
    replicator->counts.exported++;
    bool arrived = presence_of(replicator, export) != ANIMA_AWAY ||
                   anima_event_log_has_seen(&replicator->log, export->name, export->since);
    export->serial = anima_event_log_find(&replicator->log, export->name, request->start, arrived);
    if (export->serial < downstream->serial)
        downstream->serial = export->serial;
    return export;
}

/* Adds, changes or removes a subscription. False when memory runs out. */
static bool apply_request(anima_downstream *downstream, const subscribe_request *request)
{
    exported_avatar *export = anima_names_find(&downstream->exports, request->name);
    if (export && export->handle != request->handle) {
        anima_names_remove(&downstream->exports, request->name);
        free_export(downstream->replicator, export);
        export = NULL;
    }
    if (request->handle == 0)
        return true;
    if (!export && !(export = add_export(downstream, request)))
        return false;
    export->rates = request->rates;
    export->due = 0;
    downstream->owes_answer = true;
    return true;
}

/* Returns whether a client's reply is held until this node answers. */
static bool read_message(anima_downstream *downstream, anima_reader *reader)
{
    downstream->acknowledged = anima_read_uint(reader);
    downstream->acknowledged_bytes = anima_read_uint(reader);
    anima_read_expect(reader,
                      downstream->acknowledged <= downstream->sent &&
                          downstream->acknowledged_bytes <= downstream->sent_bytes,
                      "it acknowledges what was not sent");
    anima_arena arena = {0};
    bool urgent = false;
    for (uint32_t left = anima_read_count(reader); left > 0 && reader->status == ANIMA_OK; left--) {
        subscribe_request request =
            read_subscribe_request(reader, &arena, downstream->replicator->tick_rate);
        if (reader->status == ANIMA_OK)
            anima_read_allocated(reader, apply_request(downstream, &request));
        urgent |= request.handle && request.start.kind == ANIMA_START_BY_TICK;
    }
    anima_arena_free(&arena);
    anima_read_expect(reader, reader->at == reader->size, "bytes are left over");
    return urgent;
}

/* Finds or starts the message's session. Returns NULL if the message is out of sequence. */
static anima_downstream *downstream_for(anima_replicator *replicator,
                                        const anima_relay_message *message)
{
    for (uint32_t i = 0; i < replicator->downstreams.count; i++) {
        anima_downstream *downstream = replicator->downstreams.items[i];
        if (downstream->relay == message->from && downstream->session == message->session &&
            downstream->received + 1 == message->seq)
            return downstream;
    }
    anima_downstreams_close(replicator, message->from);
    anima_downstream *downstream = message->seq == 1 && ANIMA_RESERVE(&replicator->downstreams, 1)
                                       ? malloc(sizeof *downstream)
                                       : NULL;
    if (!downstream)
        return NULL;
    *downstream = (anima_downstream){.replicator = replicator,
                                     .relay = message->from,
                                     .session = message->session,
                                     .serial = replicator->log.newest};
    return replicator->downstreams.items[replicator->downstreams.count++] = downstream;
}

void anima_downstreams_receive(anima_replicator *replicator, anima_relay_message *message)
{
    anima_downstream *downstream = downstream_for(replicator, message);
    if (!downstream) {
        anima_relay_message_begin(replicator, message->session, 0);
        anima_relay_message_send(replicator, message->from, ANIMA_TO_RELAY);
        return;
    }
    downstream->received++;
    downstream->heard_at = anima_replicator_now(replicator);
    bool urgent = read_message(downstream, &message->reader);
    if (message->reader.status != ANIMA_OK || downstream->exports.count == 0)
        anima_downstreams_close(replicator, message->from);
    else if (urgent)
        write_message(downstream, false, true);
}
