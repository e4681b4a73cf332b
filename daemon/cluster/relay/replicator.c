#include "daemon/cluster/membership/directory.h"
#include "daemon/cluster/relay/internal.h"

#include <string.h>

anima_exchange *anima_exchange_new(anima_service *service, const anima_courier *courier)
{
    anima_exchange *exchange = malloc(sizeof *exchange);
    if (!exchange)
        return NULL;
    *exchange = (anima_exchange){.streams = anima_service_streams(service),
                                 .world = anima_service_world(service),
                                 .map = anima_service_map(service),
                                 .courier = *courier,
                                 .overdue = INT64_MAX};
    anima_recent_init(&exchange->recent);
    return exchange->streams->exchange = exchange;
}

anima_exchange_counts anima_exchange_count(const anima_exchange *exchange)
{
    anima_exchange_counts counts = exchange->counts;
    counts.mirrored = (uint32_t)exchange->trails.count;
    return counts;
}

/* Replies that wait for owners ----------------------------------------------------------------- */

static bool is_unconfirmed(const anima_streams *streams, uint64_t id)
{
    const anima_stream *stream = anima_streams_find(streams, id);
    for (const anima_watch *watch = stream ? stream->first_watch : NULL; watch;
         watch = watch->next) {
        const anima_trail *trail = (const anima_trail *)watch->subject->mirror;
        if (trail && trail->start.kind == ANIMA_START_BY_TICK && trail->link)
            return true;
    }
    return false;
}

anima_pending **anima_exchange_hold(anima_streams *streams, uint64_t stream,
                                    const char *open_result)
{
    anima_exchange *exchange = streams->exchange;
    if (!exchange)
        return NULL;
    anima_trails_settle(exchange);
    if (!is_unconfirmed(streams, stream) || !ANIMA_RESERVE(&exchange->held, 1))
        return NULL;
    anima_held_reply *held = &exchange->held.items[exchange->held.count];
    *held = (anima_held_reply){.stream = stream,
                               .until = anima_world_tick(exchange->world) +
                                        anima_exchange_ticks(exchange, ANIMA_HOLD_SECONDS)};
    anima_out_format(&held->result, "%s}", open_result);
    if (held->result.failed) {
        anima_out_free(&held->result);
        return NULL;
    }
    exchange->held.count++;
    return &held->call;
}

/* An answer may bring new calls, so nothing is kept across one. */
static void release_replies(anima_exchange *exchange, anima_tick now)
{
    for (uint32_t i = 0; i < exchange->held.count;) {
        anima_held_reply held = exchange->held.items[i];
        if (now < held.until && is_unconfirmed(exchange->streams, held.stream)) {
            i++;
            continue;
        }
        ANIMA_REMOVE(&exchange->held, i);
        if (held.call)
            anima_service_finish(held.call, held.result.bytes, NULL);
        anima_out_free(&held.result);
    }
}

/* The tap -------------------------------------------------------------------------------------- */

static void close_tap(anima_streams *streams)
{
    if (!streams->tap)
        return;
    anima_watches_clear(streams->tap);
    anima_selection_free(&streams->tap->selection);
    free(streams->tap);
    streams->tap = NULL;
}

static bool choose_for_tap(anima_stream *tap, const char *const *patterns, size_t count)
{
    const anima_stream_limits unlimited = {.avatars = UINT32_MAX, .patterns = UINT32_MAX};
    anima_stream_choice *choices = calloc(count, sizeof *choices);
    if (!choices)
        return false;
    for (size_t i = 0; i < count; i++)
        choices[i].avatar = patterns[i];
    anima_error err;
    anima_selection_free(&tap->selection);
    bool chosen =
        anima_selection_init(&tap->selection, choices, count, &unlimited, &err) == ANIMA_OK &&
        anima_watches_choose(tap, &tap->selection, tap->rate, &err) == ANIMA_OK;
    free(choices);
    return chosen;
}

bool anima_service_tap(anima_service *service, const anima_tap *tap, const char *const *patterns,
                       size_t count)
{
    anima_streams *streams = anima_service_streams(service);
    if (!streams->exchange)
        return true;
    streams->exchange->tap = *tap;
    /* It stays reset, so that it keeps no backlog. */
    if (count > 0 && !streams->tap && (streams->tap = malloc(sizeof *streams->tap)))
        *streams->tap =
            (anima_stream){.streams = streams, .rate = streams->tick_rate, .reset = true};
    if (count > 0 && streams->tap && choose_for_tap(streams->tap, patterns, count))
        return true;
    close_tap(streams);
    return count == 0;
}

/* Letters -------------------------------------------------------------------------------------- */

anima_out *anima_letter_begin(anima_exchange *exchange, uint64_t session, uint64_t seq)
{
    anima_out *out = &exchange->letter;
    anima_out_clear(out);
    anima_put_uint(out, ANIMA_LETTER_VERSION);
    anima_put_uint(out, session);
    anima_put_uint(out, seq);
    return out;
}

void anima_letter_send(anima_exchange *exchange, anima_node_id to, anima_direction direction)
{
    const anima_out *out = &exchange->letter;
    if (out->failed)
        return;
    exchange->counts.letters_sent++;
    exchange->counts.bytes_sent += out->size;
    exchange->courier.send(exchange->courier.context, to, direction, out->bytes, out->size);
}

anima_letter anima_letter_open(anima_node_id from, const char *bytes, size_t size, anima_error *err)
{
    anima_letter letter = {from, .reader = {(const uint8_t *)bytes, size, .err = err}};
    anima_read_expect(&letter.reader, anima_read_uint(&letter.reader) == ANIMA_LETTER_VERSION,
                      "it is from another release");
    letter.session = anima_read_uint(&letter.reader);
    letter.seq = anima_read_uint(&letter.reader);
    return letter;
}

anima_status anima_exchange_receive(anima_exchange *exchange, anima_node_id from,
                                    anima_direction direction, const char *bytes, size_t size,
                                    anima_error *err)
{
    exchange->counts.letters_received++;
    exchange->counts.bytes_received += size;
    anima_letter letter = anima_letter_open(from, bytes, size, err);
    ANIMA_TRY(letter.reader.status);
    if (direction == ANIMA_TO_OWNER) {
        anima_outlets_receive(exchange, &letter);
        return letter.reader.status;
    }
    anima_links_receive(exchange, &letter);
    anima_trails_settle(exchange);
    anima_streams_serve(exchange->streams);
    release_replies(exchange, anima_exchange_now(exchange));
    return letter.reader.status;
}

void anima_exchange_flush(anima_exchange *exchange)
{
    uint32_t count = anima_world_avatar_count(exchange->world);
    bool has_fewer = count < exchange->avatar_count;
    exchange->avatar_count = count;
    anima_outlets_flush(exchange, has_fewer);
    if (has_fewer)
        anima_trails_search_world(exchange);
    anima_trails_settle(exchange);
    anima_links_flush(exchange);
}

/* The map and the ticks ------------------------------------------------------------------------ */

void anima_exchange_on_node(anima_exchange *exchange, anima_node_id node, bool present)
{
    if (!present) {
        anima_links_close(exchange, node);
        anima_outlets_close(exchange, node);
    }
    anima_trails_unsettle(exchange);
}

void anima_exchange_on_listing(anima_exchange *exchange, const char *name)
{
    anima_outlets_on_listing(exchange, name);
    anima_trails_on_listing(exchange, name);
}

void anima_exchange_step(anima_exchange *exchange)
{
    const anima_stream_limits *limits = &exchange->streams->config.limits;
    anima_tick now = anima_exchange_now(exchange);
    anima_outlets_step(exchange);
    anima_recent_trim(&exchange->recent, now - anima_exchange_ticks(exchange, limits->reset_after),
                      limits->event_bytes);
    exchange->avatar_count = anima_world_avatar_count(exchange->world);
    anima_trails_search_world(exchange);
    anima_links_step(exchange);
    if (exchange->overdue <= now) {
        exchange->overdue = INT64_MAX;
        anima_trails_unsettle(exchange);
    }
    anima_trails_settle(exchange);
    release_replies(exchange, now);
}

bool anima_exchange_needs_steps(const anima_exchange *exchange)
{
    return exchange->streams->tap || exchange->outlets.count > 0 || exchange->held.count > 0;
}

uint64_t anima_exchange_awaited(const anima_exchange *exchange)
{
    return exchange->awaited;
}

bool anima_exchange_is_waiting(const anima_exchange *exchange)
{
    return exchange->expected != 0;
}

void anima_exchange_stop_waiting(anima_exchange *exchange)
{
    anima_links_stop_waiting(exchange);
    anima_streams_serve(exchange->streams);
}

void anima_exchange_free(anima_exchange *exchange)
{
    if (!exchange)
        return;
    anima_streams *streams = exchange->streams;
    release_replies(exchange, INT64_MAX);
    close_tap(streams);
    while (streams->all.count > 0)
        anima_stream_close(streams->all.items[streams->all.count - 1]);
    streams->exchange = NULL;
    anima_links_free(exchange);
    anima_trails_free(exchange);
    anima_outlets_free(exchange);
    anima_recent_free(&exchange->recent);
    free(exchange->held.items);
    anima_out *outs[] = {&exchange->events.bytes, &exchange->reports.bytes, &exchange->letter,
                         &exchange->description,  &exchange->numbers,       &exchange->json};
    for (size_t i = 0; i < ANIMA_COUNT(outs); i++)
        anima_out_free(outs[i]);
    free(exchange);
}
