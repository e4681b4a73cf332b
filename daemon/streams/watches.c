/* Keeps each stream's avatars in step with its selection and with the avatars that exist, and hands
 * each event to the streams that watch its avatar. */
#include "daemon/streams/internal.h"

static bool is_broadcast(const anima_stream *stream)
{
    return stream == &stream->streams->broadcast_stream;
}

static double rate_of(const anima_stream *stream, const anima_stream_choice *choice, double usual)
{
    return fmin(choice->rate > 0 ? choice->rate : usual, stream->streams->config.tick_rate);
}

static bool add_watch(anima_stream *stream, const char *name, double rate)
{
    anima_watch *watch = malloc(sizeof *watch);
    anima_watched *watched = watch ? anima_watched_open(stream->streams, name) : NULL;
    if (!watched) {
        free(watch);
        return false;
    }
    *watch = (anima_watch){stream, watched, .handle = ++stream->last_handle, .rate = rate};
    TAILQ_INSERT_TAIL(&stream->watches, watch, in_stream);
    LIST_INSERT_HEAD(&watched->watches, watch, in_watched);
    stream->watch_count++;
    if (is_broadcast(stream))
        watched->broadcast = watch;
    else
        stream->streams->counts.watches++;
    anima_watched_on_demand(watched, true);
    return true;
}

static void free_watch(anima_watch *watch)
{
    anima_stream *stream = watch->stream;
    anima_watched *watched = watch->watched;
    TAILQ_REMOVE(&stream->watches, watch, in_stream);
    LIST_REMOVE(watch, in_watched);
    stream->watch_count--;
    if (is_broadcast(stream))
        watched->broadcast = NULL;
    else
        stream->streams->counts.watches--;
    anima_watched_on_demand(watched, false);

    anima_sampler_leave(&watched->samplers, watch->sampler);
    free(watch);
    if (LIST_EMPTY(&watched->watches))
        anima_watched_close(watched);
}

static void free_watches_from(anima_watch *watch)
{
    for (anima_watch *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, in_stream);
        free_watch(watch);
    }
}

void anima_watches_clear(anima_stream *stream)
{
    free_watches_from(TAILQ_FIRST(&stream->watches));
}

void anima_stream_reset(anima_stream *stream)
{
    anima_backlog_clear(&stream->events);
    anima_backlog_clear(&stream->gone);
    stream->streams->counts.resets += !stream->reset;
    stream->reset = true;
}

/* Adds to a backlog. If the blob is NULL or there is no room for it, resets the stream instead. */
static void keep(anima_stream *stream, anima_backlog *backlog, anima_blob *blob, uint64_t number)
{
    if (stream->reset)
        return;
    if (!blob || !anima_backlog_add(backlog, blob, number) ||
        stream->events.bytes + stream->gone.entries.count * sizeof(anima_backlog_entry) +
                stream->gone.bytes >
            stream->streams->config.limits.event_bytes)
        anima_stream_reset(stream);
}

static void end_watch(anima_watch *watch)
{
    if (watch->changed_seq)
        keep(watch->stream, &watch->stream->gone, watch->watched->name, watch->handle);
    free_watch(watch);
}

/* Whether the stream may have `wanted` avatars in all. */
static anima_status check_room(const anima_stream *stream, size_t wanted, anima_error *err)
{
    const anima_streams *streams = stream->streams;
    if (is_broadcast(stream))
        return ANIMA_OK;
    const anima_stream_limits *limits = &streams->config.limits;
    if (wanted > limits->avatars)
        return anima_fail(err, ANIMA_LIMIT, "a stream carries at most %u avatars; choose fewer",
                          limits->avatars);
    if (streams->counts.watches - stream->watch_count + wanted > limits->watches)
        return anima_fail(err, ANIMA_LIMIT, "all streams together carry at most %u avatars",
                          limits->watches);
    return ANIMA_OK;
}

static anima_status list_chosen(const anima_stream *stream, const anima_selection *selection,
                                anima_avatar_names *names, anima_error *err)
{
    const anima_provider *provider = &stream->streams->config.provider;
    bool by_pattern = selection->patterns.count > 0;
    bool listed = !by_pattern || provider->list(provider->context, selection, names);
    for (size_t i = 0; listed && !by_pattern && i < selection->choice_count; i++) {
        const char *name = selection->choices[i].avatar;
        bool repeated = anima_selection_match(selection, name) != &selection->choices[i];
        if (!repeated && provider->has_avatar(provider->context, name))
            listed = ANIMA_APPEND(names, name);
    }
    for (size_t count = 1; count <= names->count; count++) /* to name the limit that is met first */
        ANIMA_TRY(check_room(stream, count, err));
    return listed ? ANIMA_OK : anima_no_memory(err);
}

static void mark_watched_avatars(const anima_stream *stream, const anima_stream *mark)
{
    anima_watch *watch;
    ANIMA_EACH_WATCH (watch, stream)
        watch->watched->mark = mark;
}

/* Adds a watch, with no rate yet, for each name that the stream lacks. On failure it adds none. */
static anima_status add_missing(anima_stream *stream, const anima_avatar_names *names,
                                anima_error *err)
{
    anima_watch *last_old = TAILQ_LAST(&stream->watches, anima_watch_list);
    bool added = true;
    mark_watched_avatars(stream, stream);
    for (uint32_t i = 0; added && i < names->count; i++) {
        const anima_watched *known = anima_names_find(&stream->streams->watched, names->items[i]);
        if (!known || known->mark != stream)
            added = add_watch(stream, names->items[i], 0);
    }
    mark_watched_avatars(stream, NULL);
    if (added)
        return ANIMA_OK;
    free_watches_from(last_old ? TAILQ_NEXT(last_old, in_stream) : TAILQ_FIRST(&stream->watches));
    return anima_no_memory(err);
}

static void set_rate(anima_watch *watch, double rate)
{
    if (watch->rate == rate)
        return;
    anima_sampler_leave(&watch->watched->samplers, watch->sampler);
    watch->sampler = NULL;
    watch->rate = rate;
    anima_watched_on_demand(watch->watched, false);
}

anima_status anima_watches_choose(anima_stream *stream, const anima_selection *selection,
                                  double rate, anima_error *err)
{
    anima_avatar_names names = {0};
    anima_status status = list_chosen(stream, selection, &names, err);
    if (status == ANIMA_OK)
        status = add_missing(stream, &names, err);
    free(names.items);
    ANIMA_TRY(status);

    for (anima_watch *watch = TAILQ_FIRST(&stream->watches), *next; watch; watch = next) {
        next = TAILQ_NEXT(watch, in_stream);
        const anima_stream_choice *choice =
            anima_selection_match(selection, watch->watched->name->text);
        if (choice)
            set_rate(watch, rate_of(stream, choice, rate));
        else
            end_watch(watch);
    }
    return ANIMA_OK;
}

static void offer_newcomer(anima_stream *stream, const char *name)
{
    const anima_stream_choice *choice = anima_selection_match(&stream->selection, name);
    if (!choice || stream->overfull || stream->marked)
        return;
    anima_error err;
    stream->overfull = check_room(stream, (size_t)stream->watch_count + 1, &err) != ANIMA_OK ||
                       !add_watch(stream, name, rate_of(stream, choice, stream->rate));
    anima_tick next = anima_streams_now(stream->streams) + 1;
    stream->due = stream->due < next ? stream->due : next;
}

static anima_watch *first_watcher(const anima_streams *streams, const char *name)
{
    const anima_watched *watched = anima_names_find(&streams->watched, name);
    return watched ? LIST_FIRST(&watched->watches) : NULL;
}

static void mark_streams(anima_watch *first, bool marked)
{
    for (anima_watch *watch = first; watch; watch = LIST_NEXT(watch, in_watched))
        watch->stream->marked = marked;
}

void anima_streams_offer(anima_streams *streams, const char *name)
{
    anima_watch *first = first_watcher(streams, name); /* new watches go in front of this one */
    mark_streams(first, true);
    for (uint32_t i = 0; i < streams->all.count; i++)
        offer_newcomer(streams->all.items[i], name);
    if (streams->broadcasting)
        offer_newcomer(&streams->broadcast_stream, name);
    mark_streams(first, false);
}

void anima_streams_drop(anima_streams *streams, const char *name)
{
    for (anima_watch *watch = first_watcher(streams, name), *next; watch; watch = next) {
        next = LIST_NEXT(watch, in_watched);
        end_watch(watch);
    }
}

void anima_streams_deliver(anima_streams *streams, const char *name, anima_event_effect effect,
                           anima_blob *json)
{
    if (effect == ANIMA_EFFECT_SPAWNED)
        anima_streams_offer(streams, name);
    for (anima_watch *watch = first_watcher(streams, name); watch;
         watch = LIST_NEXT(watch, in_watched)) {
        anima_stream *stream = watch->stream;
        stream->last_event += !stream->reset;
        keep(stream, &stream->events, json, stream->last_event);
    }
    if (effect == ANIMA_EFFECT_REMOVED)
        anima_streams_drop(streams, name);
}

void anima_streams_on_event(anima_streams *streams, const anima_event_head *head, const char *json,
                            size_t size)
{
    const anima_provider *provider = &streams->config.provider;
    if (size > 0)
        anima_streams_broadcast_event(streams, head->avatar, json, size);
    if (!provider->on_event && head->effect != ANIMA_EFFECT_SPAWNED &&
        !first_watcher(streams, head->avatar))
        return;
    anima_blob *blob = size > 0 ? anima_blob_new(head->tick, json, size) : NULL;
    if (!provider->on_event || provider->on_event(provider->context, head, blob))
        anima_streams_deliver(streams, head->avatar, head->effect, blob);
    anima_blob_release(blob);
}
