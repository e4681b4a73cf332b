/* Opens, finds and closes streams. */
#include "daemon/streams/internal.h"

#include "core/base/random.h"

#include <inttypes.h>
#include <stdlib.h>

/* The epoch picks the first id, so that an id from another epoch names no stream.
 * Ids stay short of 15 digits, which every JSON library prints in full. */
enum { FIRST_ID_BITS = 46 };

anima_streams *anima_streams_new(const anima_streams_config *config)
{
    anima_streams *streams = calloc(1, sizeof *streams);
    if (!streams || !(streams->own_sender = anima_sender_new(&(anima_sender_host){0}))) {
        free(streams);
        return NULL;
    }
    streams->config = *config;
    streams->senders = &streams->own_sender;
    streams->sender_count = 1;
    streams->broadcast_stream = (anima_stream){streams, .rate = config->tick_rate};
    TAILQ_INIT(&streams->broadcast_stream.watches);
    TAILQ_INIT(&streams->abandoned);
    TAILQ_INIT(&streams->newcomers);
    uint64_t scattered = anima_random_bits(&(anima_random){config->epoch});
    streams->first_id = streams->next_id = 1 + (scattered >> (64 - FIRST_ID_BITS));
    return streams;
}

const anima_streams_config *anima_streams_config_of(const anima_streams *streams)
{
    return &streams->config;
}

void anima_streams_set_epoch(anima_streams *streams, uint64_t epoch)
{
    streams->config.epoch = epoch;
}

static void free_stream(anima_stream *stream, bool revoked)
{
    anima_streams *streams = stream->streams;
    anima_delivery_stop(stream->delivery, revoked);
    anima_watches_clear(stream);
    anima_delivery_end(stream->delivery);
    streams->has_closed = true;
    anima_stream_set_abandoned(stream, false);
    streams->avatars_held -= stream->avatars_held;
    anima_charge_release(&stream->for_avatars);
    anima_charge_release(&stream->for_itself);
    anima_selection_index_remove(&streams->index, &stream->indexed);
    anima_selection_free(&stream->selection);
    free(stream);
}

static void close_all(anima_streams *streams)
{
    for (uint32_t i = 0; i < streams->all.count; i++)
        free_stream(streams->all.items[i].stream, false);
    streams->all.count = 0;
    anima_newcomers_clear(streams);
    anima_watches_clear(&streams->broadcast_stream);
    streams->broadcasting = false;
    if (streams->has_closed)
        anima_feeding_flush_now(streams);
}

void anima_streams_set_provider(anima_streams *streams, const anima_provider *provider)
{
    close_all(streams);
    streams->config.provider = *provider;
}

void anima_streams_set_senders(anima_streams *streams, anima_sender *const *senders, unsigned count)
{
    close_all(streams);
    anima_feeding_flush_now(streams);
    streams->senders = count > 0 ? senders : &streams->own_sender;
    streams->sender_count = count > 0 ? count : 1;
}

void anima_streams_free(anima_streams *streams)
{
    if (!streams)
        return;
    close_all(streams);
    anima_sender_free(streams->own_sender);
    free(streams->all.items);
    free(streams->feeds.items);
    free(streams->asking.items);
    free(streams->reports.items);
    anima_selection_index_free(&streams->index);
    anima_selection_free(&streams->broadcast_stream.selection);
    anima_names_free(&streams->watched);
    free(streams);
}

anima_stream_counts anima_streams_count(const anima_streams *streams)
{
    anima_stream_counts counts = {streams->all.count, streams->watch_count};
    for (unsigned i = 0; i < streams->sender_count; i++)
        anima_sender_count(streams->senders[i], &counts);
    return counts;
}

bool anima_streams_have_readers(const anima_streams *streams)
{
    return streams->all.count > 0 || streams->broadcasting;
}

bool anima_streams_need_steps(const anima_streams *streams)
{
    const anima_provider *provider = &streams->config.provider;
    return streams->all.count > 0 || streams->has_closed || !TAILQ_EMPTY(&streams->newcomers) ||
           (provider->needs_steps && provider->needs_steps(provider->context));
}

void anima_stream_set_idle(anima_stream *stream, bool idle)
{
    const anima_streams *streams = stream->streams;
    stream->idle = idle;
    stream->patience = anima_streams_now(streams) + 1 +
                       (anima_tick)ceil(ANIMA_PATIENCE_SECONDS * streams->config.tick_rate);
    const anima_watch *watch;
    ANIMA_EACH_WATCH (watch, stream)
        anima_watched_on_demand(watch->watched, !idle);
}

static anima_status check_choices(const anima_streams *streams,
                                  const anima_stream_settings *settings, anima_error *err)
{
    const anima_provider *provider = &streams->config.provider;
    const anima_stream_limits *limits = &streams->config.limits;
    uint32_t patterns = 0;
    for (size_t i = 0; i < settings->choice_count; i++) {
        const char *name = settings->choices[i].avatar;
        if (anima_choice_is_pattern(&settings->choices[i]))
            patterns++;
        else if (settings->check_name)
            ANIMA_TRY(settings->check_name(settings->context, name,
                                           provider->has_avatar(provider->context, name)));
    }
    if (settings->choice_count > limits->avatars)
        return anima_fail(err, ANIMA_LIMIT, "avatars: %zu entries, but a stream takes at most %u",
                          settings->choice_count, limits->avatars);
    if (patterns > limits->patterns)
        return anima_fail(err, ANIMA_LIMIT, "avatars: %u patterns, but a stream takes at most %u",
                          patterns, limits->patterns);
    return ANIMA_OK;
}

static anima_status change_selection(anima_stream *stream, const anima_stream_settings *settings,
                                     double rate, anima_error *err)
{
    anima_streams *streams = stream->streams;
    ANIMA_TRY(check_choices(streams, settings, err));
    anima_selection selection;
    anima_index_entries indexed = {0};
    bool copied = anima_selection_init(&selection, settings->choices, settings->choice_count) &&
                  anima_selection_index_add(&streams->index, &selection, stream, &indexed);
    selection.may_see = streams->config.may_see;
    selection.owner = stream->owner.grant;
    anima_status status =
        copied ? anima_watches_choose(stream, &selection, rate, err) : anima_no_memory(err);
    anima_selection_index_remove(&streams->index, status == ANIMA_OK ? &stream->indexed : &indexed);
    anima_selection_free(status == ANIMA_OK ? &stream->selection : &selection);
    ANIMA_TRY(status);
    stream->selection = selection;
    stream->indexed = indexed;
    anima_stream_charge_avatars(stream);
    return ANIMA_OK;
}

anima_status anima_stream_set(anima_stream *stream, const anima_stream_settings *settings,
                              anima_error *err)
{
    double rate = settings->rate > 0 ? settings->rate : stream->rate;
    ANIMA_TRY(settings->choices ? change_selection(stream, settings, rate, err)
                                : anima_watches_choose(stream, &stream->selection, rate, err));
    stream->rate = rate;
    stream->overfull = false;
    anima_delivery_set_overfull(stream->delivery, false);
    anima_delivery_restart(stream->delivery, anima_streams_now(stream->streams) + 1);
    return ANIMA_OK;
}

/* The next id that belongs to this sender. */
static uint64_t take_id(anima_streams *streams, unsigned sender)
{
    while (anima_sender_of_stream(streams->next_id, streams->sender_count) != sender)
        streams->next_id++;
    return streams->next_id++;
}

anima_status anima_stream_open(anima_streams *streams, const anima_stream_owner *owner,
                               const anima_stream_settings *settings, bool binary, uint64_t *id,
                               anima_error *err)
{
    ANIMA_TRY(anima_streams_make_room(streams, owner->account, err));
    if (streams->all.count == 0) /* the senders have not been kept up with the world */
        anima_feeding_flush_now(streams);
    *id = take_id(streams, owner->sender);
    const anima_delivery_config config = {*id, owner->token, owner->connection, binary,
                                          anima_streams_now(streams)};
    anima_stream *stream = ANIMA_RESERVE(&streams->all, 1) ? malloc(sizeof *stream) : NULL;
    anima_delivery *delivery =
        stream ? anima_delivery_open(streams->senders[owner->sender], &config) : NULL;
    if (!delivery) {
        free(stream);
        return anima_no_memory(err);
    }
    *stream = (anima_stream){streams, *id, *owner, delivery, .rate = streams->config.tick_rate};
    TAILQ_INIT(&stream->watches);
    anima_charge_set(&stream->for_itself, owner->account, ANIMA_SHARED_STREAMS, 1);
    if (anima_stream_set(stream, settings, err) != ANIMA_OK) {
        free_stream(stream, false);
        return err->code;
    }
    anima_stream_set_idle(stream, false);
    streams->all.items[streams->all.count++] =
        (anima_stream_entry){*id, owner->connection, owner->grant, stream};
    return ANIMA_OK;
}

static int compare_id(const void *id, const void *entry)
{
    uint64_t wanted = *(const uint64_t *)id, other = ((const anima_stream_entry *)entry)->id;
    return (wanted > other) - (wanted < other);
}

static const anima_stream_entry *locate(const anima_streams *streams, uint64_t id)
{
    if (streams->all.count == 0)
        return NULL;
    return bsearch(&id, streams->all.items, streams->all.count, sizeof *streams->all.items,
                   compare_id);
}

anima_stream *anima_stream_with_id(const anima_streams *streams, uint64_t id)
{
    const anima_stream_entry *found = locate(streams, id);
    return found ? found->stream : NULL;
}

anima_status anima_stream_find(const anima_streams *streams, uint64_t id, const void *grant,
                               anima_stream **stream, anima_error *err)
{
    *stream = anima_stream_with_id(streams, id);
    if (*stream && (*stream)->owner.grant == grant)
        return ANIMA_OK;
    bool ours = id >= streams->first_id && id < streams->next_id;
    return anima_fail(
        err, ANIMA_UNKNOWN_STREAM, "stream %" PRIu64 " %s; open a new one", id,
        ours
            ? "was closed, was left idle and made room for others or expired, or is another token's"
            : "was not opened in this epoch of the daemon");
}

void anima_stream_remove(anima_stream *stream, bool revoked)
{
    anima_streams *streams = stream->streams;
    ANIMA_REMOVE(&streams->all, (size_t)(locate(streams, stream->id) - streams->all.items));
    free_stream(stream, revoked);
}

void anima_stream_close(anima_stream *stream)
{
    anima_streams *streams = stream->streams;
    anima_stream_remove(stream, false);
    anima_feeding_flush(streams);
}

struct anima_pending **anima_streams_hold_reply(anima_streams *streams, uint64_t stream,
                                                const char *open_result)
{
    const anima_provider *provider = &streams->config.provider;
    return provider->hold_reply ? provider->hold_reply(provider->context, stream, open_result)
                                : NULL;
}

bool anima_stream_any_source(const anima_stream *stream, bool (*test)(const anima_source *source))
{
    const anima_watch *watch;
    ANIMA_EACH_WATCH (watch, stream)
        if (test(watch->watched->source))
            return true;
    return false;
}

bool anima_streams_any_source(const anima_streams *streams, uint64_t stream,
                              bool (*test)(const anima_source *source))
{
    const anima_stream *found = anima_stream_with_id(streams, stream);
    return found && anima_stream_any_source(found, test);
}

void anima_streams_set_limits(anima_streams *streams, const anima_stream_limits *limits)
{
    streams->config.limits = *limits;
}

void anima_streams_revoke(anima_streams *streams, const void *grant)
{
    for (uint32_t i = streams->all.count; i-- > 0;)
        if (streams->all.items[i].grant == grant)
            anima_stream_remove(streams->all.items[i].stream, true);
    if (streams->has_closed)
        anima_feeding_flush(streams);
}

/* The senders hear of it with the next tick, together with any other connections that closed. */
void anima_streams_disconnect(anima_streams *streams, uint64_t connection)
{
    for (uint32_t i = 0; i < streams->all.count; i++) {
        if (streams->all.items[i].connection == connection) {
            anima_stream_set_abandoned(streams->all.items[i].stream, true);
            anima_delivery_probe(streams->all.items[i].stream->delivery);
        }
    }
    for (unsigned i = 0; i < streams->sender_count && streams->all.count > 0; i++)
        anima_sender_disconnect(streams->senders[i], connection);
}
