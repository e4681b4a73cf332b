/* Keeps each stream's watches in step with its selection. */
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

/* Fails if `watched` is NULL. */
static bool add_watch(anima_stream *stream, anima_watched *watched, double rate)
{
    anima_watch *watch = watched ? malloc(sizeof *watch) : NULL;
    if (watch)
        *watch = (anima_watch){stream, watched, .rate = rate};
    if (!watch || (stream->delivery && !anima_feeding_start(watch))) {
        free(watch);
        if (watched)
            anima_watched_close_if_unused(watched);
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
    anima_watched_close_if_unused(watched);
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
    bool by_pattern = selection->pattern_count > 0;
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
        bool comes_later = known && known->newcomer && stream->delivery;
        if (!comes_later && (!known || known->mark != stream))
            added = add_watch(stream, anima_watched_open(stream->streams, names->items[i]),
                              stream->streams->config.tick_rate);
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

void anima_stream_set_overfull(anima_stream *stream)
{
    stream->overfull = true;
    if (stream->delivery)
        anima_delivery_set_overfull(stream->delivery, true);
}

void anima_watches_offer(anima_stream *stream, const char *name, anima_watched *watched)
{
    const anima_stream_choice *choice = anima_selection_match(&stream->selection, name);
    anima_error err;
    if (choice && !stream->overfull &&
        (anima_stream_make_room(stream, (size_t)stream->watch_count + 1, &err) != ANIMA_OK ||
         !add_watch(stream, watched ? watched : anima_watched_open(stream->streams, name),
                    rate_of(stream, choice, stream->rate))))
        anima_stream_set_overfull(stream);
}

void anima_watches_drop(anima_watched *watched)
{
    for (anima_watch *watch = LIST_FIRST(&watched->watches), *next; watch; watch = next) {
        next = LIST_NEXT(watch, in_watched);
        free_watch(watch);
    }
}
