/* Keeps each stream's avatars in step with its selection and with the avatars that exist, and hands
 * each event to the streams that watch its avatar. */
#include "daemon/streams/internal.h"

#include <stdlib.h>

static double rate_of(const anima_stream *stream, const anima_stream_choice *choice, double usual)
{
    return fmin(choice->rate > 0 ? choice->rate : usual, stream->streams->config.tick_rate);
}

static void count_watch(anima_stream *stream, int change)
{
    stream->watch_count += (uint32_t)change;
    stream->streams->watch_count += stream->delivery ? (uint32_t)change : 0;
    anima_stream_charge_avatars(stream);
}

static bool add_watch(anima_stream *stream, const char *name, double rate)
{
    anima_watched *watched = anima_watched_open(stream->streams, name);
    anima_watch *watch = watched ? malloc(sizeof *watch) : NULL;
    if (watch)
        *watch = (anima_watch){stream, watched, .rate = rate};
    if (!watch || (stream->delivery && !anima_feeding_start(watch))) {
        free(watch);
        if (watched && LIST_EMPTY(&watched->watches))
            anima_watched_close(watched);
        return false;
    }
    TAILQ_INSERT_TAIL(&stream->watches, watch, in_stream);
    LIST_INSERT_HEAD(&watched->watches, watch, in_watched);
    count_watch(stream, 1);
    if (!stream->delivery)
        watched->broadcast = watch;
    anima_watched_on_demand(watched, true);
    return true;
}

static void free_watch(anima_watch *watch)
{
    anima_watched *watched = watch->watched;
    TAILQ_REMOVE(&watch->stream->watches, watch, in_stream);
    LIST_REMOVE(watch, in_watched);
    count_watch(watch->stream, -1);
    if (watch->follower)
        anima_feeding_stop(watch);
    else
        watched->broadcast = NULL;
    anima_watched_on_demand(watched, false);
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

static anima_status list_chosen(anima_stream *stream, const anima_selection *selection,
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
    if (!listed)
        return anima_no_memory(err);
    return anima_stream_make_room(
        stream, names->count > selection->choice_count ? names->count : selection->choice_count,
        err);
}

static void mark_watched_avatars(const anima_stream *stream, const anima_stream *mark)
{
    anima_watch *watch;
    ANIMA_EACH_WATCH (watch, stream)
        watch->watched->mark = mark;
}

/* Adds a watch for each name that the stream lacks, at the tick rate. On failure it adds none. */
static anima_status add_missing(anima_stream *stream, const anima_avatar_names *names,
                                anima_error *err)
{
    anima_watch *last_old = TAILQ_LAST(&stream->watches, anima_watch_list);
    bool added = true;
    mark_watched_avatars(stream, stream);
    for (uint32_t i = 0; added && i < names->count; i++) {
        const anima_watched *known = anima_names_find(&stream->streams->watched, names->items[i]);
        if (!known || known->mark != stream)
            added = add_watch(stream, names->items[i], stream->streams->config.tick_rate);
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
    watch->rate = rate;
    if (watch->follower)
        anima_follower_set_rate(watch->follower, rate);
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
            free_watch(watch);
    }
    return ANIMA_OK;
}

static void set_overfull(anima_stream *stream)
{
    stream->overfull = true;
    if (stream->delivery)
        anima_delivery_set_overfull(stream->delivery, true);
}

static void offer_newcomer(anima_stream *stream, const char *name)
{
    const anima_stream_choice *choice = anima_selection_match(&stream->selection, name);
    anima_error err;
    if (choice && !stream->overfull &&
        (anima_stream_make_room(stream, (size_t)stream->watch_count + 1, &err) != ANIMA_OK ||
         !add_watch(stream, name, rate_of(stream, choice, stream->rate))))
        set_overfull(stream);
}

static void note_candidate(void *ids, void *user)
{
    anima_stream *stream = user;
    if (stream->overfull || stream->offer == stream->streams->offers)
        return;
    stream->offer = stream->streams->offers;
    if (!ANIMA_APPEND((anima_stream_ids *)ids, stream->id))
        set_overfull(stream);
}

static anima_watch *first_watcher(const anima_streams *streams, const char *name)
{
    const anima_watched *watched = anima_names_find(&streams->watched, name);
    return watched ? LIST_FIRST(&watched->watches) : NULL;
}

void anima_streams_offer(anima_streams *streams, const char *name)
{
    streams->offers++;
    for (anima_watch *watch = first_watcher(streams, name); watch;
         watch = LIST_NEXT(watch, in_watched))
        watch->stream->offer = streams->offers;
    if (streams->broadcasting && streams->broadcast_stream.offer != streams->offers)
        offer_newcomer(&streams->broadcast_stream, name);

    /* Making room for one stream may close another, so each is found again by its id. */
    anima_stream_ids ids = {0};
    anima_selection_index_visit(&streams->index, name, note_candidate, &ids);
    for (uint32_t i = 0; i < ids.count; i++) {
        anima_stream *stream = anima_stream_with_id(streams, ids.items[i]);
        if (stream)
            offer_newcomer(stream, name);
    }
    free(ids.items);
}

void anima_streams_drop(anima_streams *streams, const char *name)
{
    for (anima_watch *watch = first_watcher(streams, name), *next; watch; watch = next) {
        next = LIST_NEXT(watch, in_watched);
        free_watch(watch);
    }
}

void anima_streams_deliver(anima_streams *streams, const char *name, anima_event_effect effect,
                           anima_blob *json)
{
    if (effect == ANIMA_EFFECT_SPAWNED)
        anima_streams_offer(streams, name);
    const anima_watched *watched = anima_names_find(&streams->watched, name);
    if (watched)
        anima_feeding_post_event(watched, json);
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
