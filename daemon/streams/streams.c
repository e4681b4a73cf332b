/* Opens and closes streams, and decides when each pull is answered. */
#include "daemon/streams/internal.h"

#include "core/base/random.h"

#include <inttypes.h>

/* The epoch picks the first id, so that an id from another epoch names no stream.
 * Ids stay short of 15 digits, which every JSON library prints in full. */
enum { FIRST_ID_BITS = 46 };

/* One stream gets at most this share of the work, so that small streams are served too. */
#define LARGEST_SHARE 0.5

/* How long a stream goes without a pull before sources stop fetching poses for it, and how long its
 * next message may then wait for fresh poses. */
#define IDLE_SECONDS 2.0
#define PATIENCE_SECONDS 0.5

anima_streams *anima_streams_new(const anima_streams_config *config)
{
    anima_streams *streams = calloc(1, sizeof *streams);
    if (!streams)
        return NULL;
    streams->config = *config;
    /* The broadcast's stream stays reset, so that it keeps no backlog. */
    streams->broadcast_stream = (anima_stream){streams, .rate = config->tick_rate, .reset = true};
    TAILQ_INIT(&streams->broadcast_stream.watches);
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

static void answer_pull(anima_stream *stream, uint32_t index, anima_pull_answer answer)
{
    anima_pull pull = stream->pulls.items[index].pull;
    ANIMA_REMOVE(&stream->pulls, index);
    stream->streams->counts.pulls--;
    pull.answer(pull.call, &answer);
}

static void refuse_pulls(anima_stream *stream, const anima_error *refusal)
{
    while (stream->pulls.count > 0)
        answer_pull(stream, 0, (anima_pull_answer){.refusal = refusal});
}

static void free_stream(anima_stream *stream)
{
    anima_error closed;
    anima_error_set(&closed, ANIMA_UNKNOWN_STREAM, "stream %" PRIu64 " was closed", stream->id);
    refuse_pulls(stream, &closed);
    anima_watches_clear(stream);
    anima_backlog_clear(&stream->events);
    anima_backlog_clear(&stream->gone);
    anima_selection_free(&stream->selection);
    free(stream->pulls.items);
    free(stream);
}

static void close_all(anima_streams *streams)
{
    for (uint32_t i = 0; i < streams->all.count; i++)
        free_stream(streams->all.items[i]);
    streams->all.count = 0;
    anima_watches_clear(&streams->broadcast_stream);
    streams->broadcasting = false;
}

void anima_streams_set_provider(anima_streams *streams, const anima_provider *provider)
{
    close_all(streams);
    streams->config.provider = *provider;
}

void anima_streams_free(anima_streams *streams)
{
    if (!streams)
        return;
    close_all(streams);
    free(streams->all.items);
    anima_selection_free(&streams->broadcast_stream.selection);
    anima_names_free(&streams->watched);
    free(streams->sampling.row.items);
    anima_encoder_free(&streams->encoder);
    anima_out_free(&streams->message);
    anima_out_free(&streams->held);
    anima_out_free(&streams->scratch);
    free(streams);
}

anima_stream_counts anima_streams_count(const anima_streams *streams)
{
    anima_stream_counts counts = streams->counts;
    counts.streams = streams->all.count;
    counts.encodings = streams->sampling.encodings;
    return counts;
}

bool anima_streams_have_readers(const anima_streams *streams)
{
    return streams->all.count > 0 || streams->broadcasting;
}

bool anima_streams_need_steps(const anima_streams *streams)
{
    const anima_provider *provider = &streams->config.provider;
    return streams->all.count > 0 ||
           (provider->needs_steps && provider->needs_steps(provider->context));
}

static void set_idle(anima_stream *stream, bool idle)
{
    const anima_streams *streams = stream->streams;
    stream->idle = idle;
    stream->patience = anima_streams_now(streams) + 1 +
                       (anima_tick)ceil(PATIENCE_SECONDS * streams->config.tick_rate);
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
    ANIMA_TRY(check_choices(stream->streams, settings, err));
    anima_selection selection;
    bool copied = anima_selection_init(&selection, settings->choices, settings->choice_count);
    selection.may_see = stream->streams->config.may_see;
    selection.owner = stream->owner;
    anima_status status =
        copied ? anima_watches_choose(stream, &selection, rate, err) : anima_no_memory(err);
    anima_selection_free(status == ANIMA_OK ? &stream->selection : &selection);
    if (status == ANIMA_OK)
        stream->selection = selection;
    return status;
}

anima_status anima_stream_set(anima_stream *stream, const anima_stream_settings *settings,
                              anima_error *err)
{
    double rate = settings->rate > 0 ? settings->rate : stream->rate;
    ANIMA_TRY(settings->choices ? change_selection(stream, settings, rate, err)
                                : anima_watches_choose(stream, &stream->selection, rate, err));
    stream->rate = rate;
    stream->overfull = false;
    stream->due = anima_streams_now(stream->streams) + 1;
    return ANIMA_OK;
}

anima_status anima_stream_open(anima_streams *streams, const void *owner,
                               const anima_stream_settings *settings, bool binary, uint64_t *id,
                               anima_error *err)
{
    if (streams->all.count >= streams->config.limits.streams)
        return anima_fail(err, ANIMA_LIMIT, "at most %u streams may be open",
                          streams->config.limits.streams);
    anima_stream *stream = ANIMA_RESERVE(&streams->all, 1) ? malloc(sizeof *stream) : NULL;
    if (!stream)
        return anima_no_memory(err);
    *stream = (anima_stream){.streams = streams,
                             .id = streams->next_id,
                             .owner = owner,
                             .binary = binary,
                             .rate = streams->config.tick_rate,
                             .last_seen = anima_streams_now(streams)};
    TAILQ_INIT(&stream->watches);
    if (anima_stream_set(stream, settings, err) != ANIMA_OK) {
        free_stream(stream);
        return err->code;
    }
    set_idle(stream, false);
    streams->all.items[streams->all.count++] = stream;
    *id = streams->next_id++;
    return ANIMA_OK;
}

static int compare_id(const void *id, const void *item)
{
    uint64_t wanted = *(const uint64_t *)id, other = (*(anima_stream *const *)item)->id;
    return (wanted > other) - (wanted < other);
}

static anima_stream **locate(const anima_streams *streams, uint64_t id)
{
    if (streams->all.count == 0)
        return NULL;
    return bsearch(&id, streams->all.items, streams->all.count, sizeof(anima_stream *), compare_id);
}

static anima_stream *find_stream(const anima_streams *streams, uint64_t id)
{
    anima_stream **found = locate(streams, id);
    return found ? *found : NULL;
}

anima_status anima_stream_find(const anima_streams *streams, uint64_t id, const void *owner,
                               anima_stream **stream, anima_error *err)
{
    *stream = find_stream(streams, id);
    if (*stream && (*stream)->owner == owner)
        return ANIMA_OK;
    bool ours = id >= streams->first_id && id < streams->next_id;
    return anima_fail(err, ANIMA_UNKNOWN_STREAM, "stream %" PRIu64 " %s; open a new one", id,
                      ours ? "was closed, was left idle for too long, or is another token's"
                           : "was not opened in this epoch of the daemon");
}

void anima_stream_close(anima_stream *stream)
{
    anima_streams *streams = stream->streams;
    ANIMA_REMOVE(&streams->all, (size_t)(locate(streams, stream->id) - streams->all.items));
    free_stream(stream);
}

struct anima_pending **anima_streams_hold_reply(anima_streams *streams, uint64_t stream,
                                                const char *open_result)
{
    const anima_provider *provider = &streams->config.provider;
    return provider->hold_reply ? provider->hold_reply(provider->context, stream, open_result)
                                : NULL;
}

static bool any_source(const anima_stream *stream, bool (*test)(const anima_source *source))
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
    const anima_stream *found = find_stream(streams, stream);
    return found && any_source(found, test);
}

void anima_streams_set_limits(anima_streams *streams, const anima_stream_limits *limits)
{
    streams->config.limits = *limits;
}

void anima_streams_revoke(anima_streams *streams, const void *owner)
{
    anima_error revoked;
    anima_error_set(&revoked, ANIMA_UNAUTHORIZED, "the token has been revoked");
    for (uint32_t i = streams->all.count; i-- > 0;) {
        anima_stream *stream = streams->all.items[i];
        if (stream->owner != owner)
            continue;
        refuse_pulls(stream, &revoked);
        anima_stream_close(stream);
    }
}

static double seconds_of(const anima_streams *streams, anima_tick ticks)
{
    return (double)ticks / streams->config.tick_rate;
}

static double work_for_tick(const anima_streams *streams)
{
    return streams->config.limits.work / streams->config.tick_rate;
}

static bool has_budget(const anima_streams *streams)
{
    return streams->sampling.work < work_for_tick(streams);
}

static bool is_stepped(const anima_streams *streams)
{
    return streams->config.clock.is_stepped(streams->config.clock.context);
}

static void send_message(anima_stream *stream)
{
    anima_streams *streams = stream->streams;
    if (streams->message.failed) {
        anima_error err;
        (void)anima_no_memory(&err);
        answer_pull(stream, 0, (anima_pull_answer){.refusal = &err});
        return;
    }
    streams->counts.messages++;
    streams->counts.bytes += streams->message.size;
    answer_pull(stream, 0,
                (anima_pull_answer){.message = &streams->message, .binary = stream->binary});
}

static bool is_expected(const anima_source *source)
{
    return source->ops->is_expected && source->ops->is_expected(source);
}

/* Whether poses that belong in the stream's next message should arrive in a moment. */
static bool waits_for_poses(const anima_stream *stream, anima_tick now)
{
    const anima_provider *provider = &stream->streams->config.provider;
    return (stream->origins && stream->origins & provider->awaited(provider->context)) ||
           (stream->patience > now && any_source(stream, is_expected));
}

/* Answers the oldest pull, if its time has come. */
static void serve(anima_stream *stream, anima_tick now)
{
    anima_streams *streams = stream->streams;
    if (stream->pulls.count == 0 || stream->rested > now)
        return;
    const anima_waiting_pull *oldest = &stream->pulls.items[0];
    bool heartbeat = seconds_of(streams, now - oldest->since) >= streams->config.limits.heartbeat;
    if (!heartbeat && stream->due > now)
        return;
    if (waits_for_poses(stream, now))
        return;
    stream->patience = 0;

    double before = streams->sampling.work;
    bool written = anima_stream_write_message(stream, &oldest->pull, now, heartbeat);
    if (!written && stream->behind) {
        stream->due = now; /* it is served as soon as the pose arrives */
        return;
    }
    double ticks = (streams->sampling.work - before) / (LARGEST_SHARE * work_for_tick(streams));
    stream->rested = now + (anima_tick)ceil(ticks);
    if (written)
        send_message(stream);
}

static anima_status check_not_overfull(const anima_stream *stream, anima_error *err)
{
    const anima_stream_limits *limits = &stream->streams->config.limits;
    if (!stream->overfull)
        return ANIMA_OK;
    return anima_fail(err, ANIMA_LIMIT,
                      "more avatars match than there is room for (%u in a stream, %u in all); "
                      "choose fewer with stream.set",
                      limits->avatars, limits->watches);
}

static void acknowledge(anima_stream *stream, const anima_pull *pull)
{
    if (pull->after < stream->acknowledged && !pull->chain) {
        stream->oldest_base = stream->seq + 1;
        stream->due = anima_streams_now(stream->streams);
    }
    if (pull->after <= stream->acknowledged)
        return;
    stream->acknowledged = pull->after;
    anima_backlog_acknowledge(&stream->events, pull->after);
    anima_backlog_acknowledge(&stream->gone, pull->after);
}

anima_status anima_stream_pull(anima_stream *stream, const anima_pull *pull, anima_error *err)
{
    anima_streams *streams = stream->streams;
    if (pull->after > stream->seq)
        return anima_fail(err, ANIMA_BAD_VALUE,
                          "after: %" PRIu64 " is beyond the stream's newest message, %" PRIu64,
                          pull->after, stream->seq);
    ANIMA_TRY(check_not_overfull(stream, err));
    if (!ANIMA_RESERVE(&stream->pulls, 1))
        return anima_no_memory(err);

    stream->last_seen = anima_streams_now(streams);
    if (stream->idle)
        set_idle(stream, false);
    acknowledge(stream, pull);
    stream->pulls.items[stream->pulls.count++] = (anima_waiting_pull){*pull, stream->last_seen};
    streams->counts.pulls++;
    if (stream->pulls.count > streams->config.limits.pulls) {
        anima_error crowded;
        anima_error_set(&crowded, ANIMA_LIMIT, "at most %u pulls may wait on one stream",
                        streams->config.limits.pulls);
        answer_pull(stream, 0, (anima_pull_answer){.refusal = &crowded});
    }
    if (is_stepped(streams) && has_budget(streams))
        serve(stream, stream->last_seen);
    return ANIMA_OK;
}

void anima_streams_disconnect(anima_streams *streams, uint64_t connection)
{
    for (uint32_t i = 0; i < streams->all.count; i++) {
        anima_stream *stream = streams->all.items[i];
        for (uint32_t at = stream->pulls.count; at-- > 0;)
            if (stream->pulls.items[at].pull.connection == connection)
                answer_pull(stream, at, (anima_pull_answer){0});
    }
}

/* Resets a stream whose renderer is away. Returns false if the stream should be closed. */
static bool check_renderer(anima_stream *stream, anima_tick now)
{
    const anima_streams *streams = stream->streams;
    anima_error err;
    if (check_not_overfull(stream, &err) != ANIMA_OK)
        refuse_pulls(stream, &err);
    if (stream->pulls.count > 0)
        stream->last_seen = now;
    double away = seconds_of(streams, now - stream->last_seen);
    if (away > IDLE_SECONDS && !stream->idle)
        set_idle(stream, true);
    if (away > streams->config.limits.reset_after && !stream->reset)
        anima_stream_reset(stream);
    return away <= streams->config.limits.close_after;
}

void anima_streams_serve(anima_streams *streams)
{
    if (!is_stepped(streams))
        return;
    anima_tick now = anima_streams_now(streams);
    for (uint32_t served = 0; served < streams->all.count && has_budget(streams); served++) {
        streams->turn %= streams->all.count;
        serve(streams->all.items[streams->turn++], now);
    }
}

void anima_streams_step(anima_streams *streams)
{
    anima_tick now = anima_streams_now(streams);
    uint32_t count = 0;
    for (uint32_t i = 0; i < streams->all.count; i++) {
        anima_stream *stream = streams->all.items[i];
        if (check_renderer(stream, now))
            streams->all.items[count++] = stream;
        else
            free_stream(stream);
    }
    streams->all.count = count;

    /* Work beyond one tick's share is paid back by the ticks that follow. */
    streams->sampling.work = fmax(0, streams->sampling.work - work_for_tick(streams));
    if (streams->config.provider.step)
        streams->config.provider.step(streams->config.provider.context);
    anima_streams_serve(streams);
}
