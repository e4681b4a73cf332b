/* The replicator's entry points, and the provider that it puts between the streams and the
 * capturer. */
#include "daemon/cluster/membership/map_order.h"
#include "daemon/cluster/relay/internal.h"

anima_replicator_counts anima_replicator_count(const anima_replicator *replicator)
{
    anima_replicator_counts counts = replicator->counts;
    counts.mirrored = (uint32_t)replicator->remotes.count;
    counts.event_bytes = replicator->log.bytes;
    return counts;
}

/* Replies that wait for owners ----------------------------------------------------------------- */

static bool awaits_owner(const anima_source *source)
{
    const anima_remote_avatar *remote = (const anima_remote_avatar *)source;
    return source->ops == &anima_remote_source_ops && remote->start.kind == ANIMA_START_BY_TICK &&
           remote->upstream;
}

/* Whether some owner has yet to confirm a subscription that this stream needs. */
static bool is_unconfirmed(const anima_streams *streams, uint64_t stream)
{
    return anima_streams_any_source(streams, stream, awaits_owner);
}

static anima_pending **hold_reply(void *context, uint64_t stream, const char *open_result)
{
    anima_replicator *replicator = context;
    anima_remotes_update(replicator);
    if (!is_unconfirmed(replicator->streams, stream) || !ANIMA_RESERVE(&replicator->held, 1))
        return NULL;
    anima_held_reply *held = &replicator->held.items[replicator->held.count];
    *held = (anima_held_reply){.stream = stream,
                               .until = anima_replicator_now(replicator) + 1 +
                                        anima_replicator_ticks(replicator, ANIMA_HOLD_SECONDS)};
    anima_out_format(&held->result, "%s}", open_result);
    if (held->result.failed) {
        anima_out_free(&held->result);
        return NULL;
    }
    replicator->held.count++;
    return &held->call;
}

/* Finishing a call may bring new calls that change `held`, so no pointer into it is kept. */
static void release_replies(anima_replicator *replicator, anima_tick now)
{
    for (uint32_t i = 0; i < replicator->held.count;) {
        anima_held_reply held = replicator->held.items[i];
        if (now < held.until && is_unconfirmed(replicator->streams, held.stream)) {
            i++;
            continue;
        }
        ANIMA_REMOVE(&replicator->held, i);
        if (held.call)
            anima_service_finish(held.call, held.result.bytes, NULL);
        anima_out_free(&held.result);
    }
}

/* Messages ------------------------------------------------------------------------------------- */

anima_out *anima_relay_message_begin(anima_replicator *replicator, uint64_t session, uint64_t seq)
{
    anima_out *out = &replicator->message;
    anima_out_clear(out);
    anima_put_uint(out, ANIMA_RELAY_VERSION);
    anima_put_uint(out, session);
    anima_put_uint(out, seq);
    return out;
}

void anima_relay_message_send(anima_replicator *replicator, anima_node_id to,
                              anima_direction direction)
{
    const anima_out *out = &replicator->message;
    if (out->failed)
        return;
    replicator->counts.messages_sent++;
    replicator->counts.bytes_sent += out->size;
    replicator->sender.send(replicator->sender.context, to, direction, out->bytes, out->size);
}

anima_relay_message anima_relay_message_open(anima_node_id from, const char *bytes, size_t size,
                                             anima_error *err)
{
    anima_relay_message message = {from, .reader = {(const uint8_t *)bytes, size, .err = err}};
    anima_read_expect(&message.reader, anima_read_uint(&message.reader) == ANIMA_RELAY_VERSION,
                      "it is from another release");
    message.session = anima_read_uint(&message.reader);
    message.seq = anima_read_uint(&message.reader);
    return message;
}

anima_status anima_replicator_receive(anima_replicator *replicator, anima_node_id from,
                                      anima_direction direction, const char *bytes, size_t size,
                                      anima_error *err)
{
    replicator->counts.messages_received++;
    replicator->counts.bytes_received += size;
    anima_relay_message message = anima_relay_message_open(from, bytes, size, err);
    ANIMA_TRY(message.reader.status);
    if (direction == ANIMA_TO_OWNER) {
        anima_downstreams_receive(replicator, &message);
        return message.reader.status;
    }
    anima_upstreams_receive(replicator, &message);
    anima_remotes_update(replicator);
    anima_streams_serve(replicator->streams);
    release_replies(replicator, anima_replicator_now(replicator));
    return message.reader.status;
}

void anima_replicator_flush(anima_replicator *replicator)
{
    uint32_t count = anima_capturer_count(replicator->capturer).avatars;
    bool has_fewer = count < replicator->avatar_count;
    replicator->avatar_count = count;
    anima_downstreams_flush(replicator, has_fewer);
    if (has_fewer)
        anima_remotes_search_world(replicator);
    anima_remotes_update(replicator);
    anima_upstreams_flush(replicator);
}

/* The map and the ticks ------------------------------------------------------------------------ */

void anima_replicator_on_node(anima_replicator *replicator, anima_node_id node, bool present)
{
    if (!present) {
        anima_upstreams_close(replicator, node);
        anima_downstreams_close(replicator, node);
    }
    anima_remotes_mark_dirty(replicator);
}

void anima_replicator_on_listing(anima_replicator *replicator, const char *name)
{
    anima_downstreams_on_listing(replicator, name);
    anima_remotes_on_listing(replicator, name);
}

bool anima_replicator_is_waiting(const anima_replicator *replicator)
{
    return replicator->expected != 0;
}

void anima_replicator_stop_waiting(anima_replicator *replicator)
{
    anima_upstreams_stop_waiting(replicator);
    anima_streams_serve(replicator->streams);
}

/* The provider --------------------------------------------------------------------------------- */

static void step(void *context)
{
    anima_replicator *replicator = context;
    const anima_stream_limits *limits = &anima_streams_config_of(replicator->streams)->limits;
    anima_tick now = anima_replicator_now(replicator);
    anima_downstreams_step(replicator);
    anima_event_log_trim(&replicator->log,
                         now - anima_replicator_ticks(replicator, limits->reset_after),
                         limits->event_bytes);
    replicator->avatar_count = anima_capturer_count(replicator->capturer).avatars;
    anima_remotes_search_world(replicator);
    anima_upstreams_step(replicator);
    if (replicator->overdue <= now) {
        replicator->overdue = INT64_MAX;
        anima_remotes_mark_dirty(replicator);
    }
    anima_remotes_update(replicator);
    release_replies(replicator, now);
}

static bool needs_steps(void *context)
{
    const anima_replicator *replicator = context;
    return anima_streams_have_readers(replicator->streams) || replicator->downstreams.count > 0 ||
           replicator->held.count > 0;
}

static uint64_t awaited(void *context)
{
    return ((const anima_replicator *)context)->awaited;
}

static bool has_avatar(void *context, const char *name)
{
    const anima_replicator *replicator = context;
    return anima_is_local(replicator, name) || anima_map_avatar(replicator->map, name);
}

typedef struct {
    const anima_selection *selection;
    anima_avatar_names *names;
} avatar_search;

static bool add_if_chosen(void *context, const anima_listing *listing)
{
    const avatar_search *search = context;
    return !*listing->model || !anima_selection_match(search->selection, listing->name) ||
           ANIMA_APPEND(search->names, listing->name);
}

/* The map's avatars come first, so that the order is the same on every node. */
static bool list_avatars(void *context, const anima_selection *selection, anima_avatar_names *names)
{
    const anima_replicator *replicator = context;
    const anima_map *map = replicator->map;
    anima_avatar_names local = {0};
    bool listed =
        anima_visit_born_after(map, 0, add_if_chosen, &(avatar_search){selection, names}) &&
        replicator->local.list(replicator->capturer, selection, &local);
    for (uint32_t i = 0; listed && i < local.count; i++)
        listed = anima_map_avatar(map, local.items[i]) || ANIMA_APPEND(names, local.items[i]);
    free(local.items);
    return listed;
}

anima_replicator *anima_replicator_new(anima_service *service, const anima_map *map,
                                       const anima_relay_sender *sender)
{
    anima_replicator *replicator = malloc(sizeof *replicator);
    if (!replicator)
        return NULL;
    anima_capturer *capturer = anima_service_capturer(service);
    *replicator = (anima_replicator){
        .streams = anima_service_streams(service),
        .capturer = capturer,
        .local = anima_capturer_provider(capturer),
        .tick_rate = anima_streams_config_of(anima_service_streams(service))->tick_rate,
        .map = map,
        .sender = *sender,
        .overdue = INT64_MAX};
    anima_event_log_init(&replicator->log);
    anima_streams_set_provider(
        replicator->streams,
        &(anima_provider){replicator, has_avatar, list_avatars, anima_remotes_open_source,
                          anima_remotes_on_local_event, step, needs_steps, awaited, hold_reply});
    return replicator;
}

void anima_replicator_free(anima_replicator *replicator)
{
    if (!replicator)
        return;
    release_replies(replicator, INT64_MAX);
    anima_streams_set_provider(replicator->streams, &replicator->local);
    anima_upstreams_free(replicator);
    anima_remotes_free(replicator);
    anima_downstreams_free(replicator);
    anima_event_log_free(&replicator->log);
    free(replicator->held.items);
    anima_out_free(&replicator->events.bytes);
    anima_out_free(&replicator->reports.bytes);
    anima_out_free(&replicator->message);
    anima_out_free(&replicator->numbers);
    free(replicator);
}
