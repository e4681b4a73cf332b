/* Keeps each stream's avatars in step with its selection and with the world, and hands each event
 * to the streams that watch its avatar. */
#include "protocol/streams/figure.h"
#include "protocol/streams/state.h"

#include <string.h>

void anima_subject_refresh(anima_subject *subject, const anima_world *world)
{
    uint64_t revision = anima_world_revision(world);
    if (!subject->avatar || subject->revision != revision) {
        subject->avatar = anima_world_find(world, subject->name->text);
        subject->revision = revision;
    }
    uint64_t outline = anima_figure_outline(subject->avatar);
    if (subject->model == subject->avatar->model && subject->outline == outline)
        return;
    anima_model *old = subject->model;
    subject->model = anima_model_retain((anima_model *)subject->avatar->model);
    anima_model_release(old);
    subject->outline = outline;
    subject->form++;
}

static void free_subject(anima_subject *subject)
{
    anima_model_release(subject->model);
    anima_notice_release(subject->name);
    free(subject);
}

static anima_subject *find_or_add_subject(anima_streams *streams, const char *name)
{
    anima_subject *subject = anima_names_find(&streams->subjects, name);
    if (subject)
        return subject;
    subject = calloc(1, sizeof *subject);
    if (!subject)
        return NULL;
    subject->name = anima_notice_new(0, name, strlen(name));
    if (subject->name && anima_names_put(&streams->subjects, subject->name->text, subject))
        return subject;
    free_subject(subject);
    return NULL;
}

static double rate_of(const anima_stream *stream, const anima_stream_choice *choice, double usual)
{
    return fmin(choice->rate > 0 ? choice->rate : usual, stream->streams->tick_rate);
}

static bool add_watch(anima_stream *stream, const char *name, double rate)
{
    anima_watch *watch = malloc(sizeof *watch);
    anima_subject *subject = watch ? find_or_add_subject(stream->streams, name) : NULL;
    if (!subject) {
        free(watch);
        return false;
    }
    *watch = (anima_watch){.stream = stream,
                           .subject = subject,
                           .previous = stream->last_watch,
                           .next_peer = subject->watches,
                           .handle = ++stream->last_handle,
                           .rate = rate};
    *(watch->previous ? &watch->previous->next : &stream->first_watch) = watch;
    stream->last_watch = watch;
    if (watch->next_peer)
        watch->next_peer->previous_peer = watch;
    subject->watches = watch;
    stream->watch_count++;
    stream->streams->counts.watches++;
    return true;
}

static void free_watch(anima_watch *watch)
{
    anima_stream *stream = watch->stream;
    anima_subject *subject = watch->subject;
    *(watch->previous ? &watch->previous->next : &stream->first_watch) = watch->next;
    *(watch->next ? &watch->next->previous : &stream->last_watch) = watch->previous;
    *(watch->previous_peer ? &watch->previous_peer->next_peer : &subject->watches) =
        watch->next_peer;
    if (watch->next_peer)
        watch->next_peer->previous_peer = watch->previous_peer;
    stream->watch_count--;
    stream->streams->counts.watches--;

    anima_feed_leave(&subject->feeds, watch->feed);
    free(watch);
    if (!subject->watches) {
        anima_names_remove(&stream->streams->subjects, subject->name->text);
        free_subject(subject);
    }
}

static void free_watches_from(anima_watch *watch)
{
    for (anima_watch *next; watch; watch = next) {
        next = watch->next;
        free_watch(watch);
    }
}

void anima_watches_clear(anima_stream *stream)
{
    free_watches_from(stream->first_watch);
}

void anima_stream_reset(anima_stream *stream)
{
    anima_backlog_clear(&stream->events);
    anima_backlog_clear(&stream->gone);
    stream->streams->counts.resets += !stream->reset;
    stream->reset = true;
}

/* What cannot be kept, for want of room or of the notice itself, resets the stream. */
static void keep(anima_stream *stream, anima_backlog *backlog, anima_notice *notice,
                 uint64_t number)
{
    if (stream->reset)
        return;
    if (!notice || !anima_backlog_add(backlog, notice, number) ||
        stream->events.bytes + stream->gone.kept.count * sizeof(anima_kept) + stream->gone.bytes >
            stream->streams->config.limits.event_bytes)
        anima_stream_reset(stream);
}

static void end_watch(anima_watch *watch)
{
    if (watch->changed_seq)
        keep(watch->stream, &watch->stream->gone, watch->subject->name, watch->handle);
    free_watch(watch);
}

/* Whether a stream that has `now` avatars may have `wanted`. */
static anima_status check_room(const anima_streams *streams, size_t now, size_t wanted,
                               anima_error *err)
{
    const anima_stream_limits *limits = &streams->config.limits;
    if (wanted > limits->avatars)
        return anima_fail(err, ANIMA_LIMIT, "a stream carries at most %u avatars; choose fewer",
                          limits->avatars);
    if (streams->counts.watches - now + wanted > limits->watches)
        return anima_fail(err, ANIMA_LIMIT, "all streams together carry at most %u avatars",
                          limits->watches);
    return ANIMA_OK;
}

typedef ANIMA_LIST(const char *) name_list;

static anima_status list_name(const anima_stream *stream, name_list *names, const char *name,
                              anima_error *err)
{
    ANIMA_TRY(check_room(stream->streams, stream->watch_count, (size_t)names->count + 1, err));
    if (!ANIMA_RESERVE(names, 1))
        return anima_no_memory(err);
    names->items[names->count++] = name;
    return ANIMA_OK;
}

static anima_status list_chosen(const anima_stream *stream, const anima_selection *selection,
                                name_list *names, anima_error *err)
{
    const anima_world *world = stream->streams->config.world;
    if (selection->patterns.count > 0) {
        for (anima_avatar *avatar = anima_world_first_avatar(world); avatar; avatar = avatar->next)
            if (anima_selection_match(selection, avatar->name))
                ANIMA_TRY(list_name(stream, names, avatar->name, err));
        return ANIMA_OK;
    }
    for (size_t i = 0; i < selection->choice_count; i++) {
        const anima_stream_choice *choice = &selection->choices[i];
        bool repeated = anima_selection_match(selection, choice->avatar) != choice;
        if (!repeated && anima_world_find(world, choice->avatar))
            ANIMA_TRY(list_name(stream, names, choice->avatar, err));
    }
    return ANIMA_OK;
}

static void mark_subjects(const anima_stream *stream, const anima_stream *mark)
{
    for (anima_watch *watch = stream->first_watch; watch; watch = watch->next)
        watch->subject->mark = mark;
}

/* Watches, as yet with no rate, each of the names that it does not watch already; or none. */
static anima_status add_missing(anima_stream *stream, const name_list *names, anima_error *err)
{
    anima_watch *last_old = stream->last_watch;
    bool added = true;
    mark_subjects(stream, stream);
    for (uint32_t i = 0; added && i < names->count; i++) {
        const anima_subject *known = anima_names_find(&stream->streams->subjects, names->items[i]);
        if (!known || known->mark != stream)
            added = add_watch(stream, names->items[i], 0);
    }
    mark_subjects(stream, NULL);
    if (added)
        return ANIMA_OK;
    free_watches_from(last_old ? last_old->next : stream->first_watch);
    return anima_no_memory(err);
}

static void set_rate(anima_watch *watch, double rate)
{
    if (watch->rate == rate)
        return;
    anima_feed_leave(&watch->subject->feeds, watch->feed);
    watch->feed = NULL;
    watch->rate = rate;
}

anima_status anima_watches_choose(anima_stream *stream, const anima_selection *selection,
                                  double rate, anima_error *err)
{
    name_list names = {0};
    anima_status status = list_chosen(stream, selection, &names, err);
    if (status == ANIMA_OK)
        status = add_missing(stream, &names, err);
    free(names.items);
    ANIMA_TRY(status);

    for (anima_watch *watch = stream->first_watch, *next; watch; watch = next) {
        next = watch->next;
        const anima_stream_choice *choice =
            anima_selection_match(selection, watch->subject->name->text);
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
    if (!choice || stream->overfull)
        return;
    anima_error err;
    stream->overfull = check_room(stream->streams, stream->watch_count,
                                  (size_t)stream->watch_count + 1, &err) != ANIMA_OK ||
                       !add_watch(stream, name, rate_of(stream, choice, stream->rate));
    stream->due = anima_world_tick(stream->streams->config.world);
}

void anima_streams_on_event(anima_streams *streams, const anima_event *event, const char *json,
                            size_t size)
{
    if (event->kind == ANIMA_AVATAR_SPAWNED)
        for (uint32_t i = 0; i < streams->all.count; i++)
            offer_newcomer(streams->all.items[i], event->avatar->name);

    const anima_subject *subject = anima_names_find(&streams->subjects, event->avatar->name);
    if (!subject)
        return;
    anima_notice *notice = size > 0 ? anima_notice_new(event->tick, json, size) : NULL;
    for (anima_watch *watch = subject->watches, *next; watch; watch = next) {
        next = watch->next_peer;
        anima_stream *stream = watch->stream;
        stream->last_event += !stream->reset;
        keep(stream, &stream->events, notice, stream->last_event);
        if (event->kind == ANIMA_AVATAR_REMOVED)
            end_watch(watch);
    }
    anima_notice_release(notice);
}
