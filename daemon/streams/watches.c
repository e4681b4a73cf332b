/* Keeps each stream's avatars in step with its selection and with the world, and hands each event
 * to the streams that watch its avatar. */
#include "daemon/streams/internal.h"

#include <string.h>

/* Keeps the description for when the avatar has left. Returns whether it differs from the last. */
static bool keep_description(anima_subject *subject)
{
    anima_out out = {0};
    anima_figure_put_description(subject->sitter.avatar, &out);
    bool differs = out.failed || !anima_notice_is(subject->described, out.bytes, out.size);
    if (differs) {
        anima_notice_release(subject->described);
        subject->described = out.failed ? NULL : anima_notice_new(0, out.bytes, out.size);
    }
    anima_out_free(&out);
    return differs;
}

void anima_subject_refresh(anima_subject *subject, anima_streams *streams)
{
    bool arrived = !subject->sitter.model;
    anima_sitter_find(&subject->sitter, streams->config.world, subject->name->text);
    if (!anima_sitter_has_changed(&subject->sitter))
        return;
    bool differs = !streams->exchange || keep_description(subject);
    subject->form += differs || !arrived;
}

static void free_subject(anima_subject *subject)
{
    if (subject->mirror)
        anima_mirror_on_unwatched(subject->mirror);
    anima_sitter_clear(&subject->sitter);
    anima_notice_release(subject->described);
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
    if (subject->name &&
        (!streams->exchange || anima_exchange_add_subject(streams->exchange, subject)) &&
        anima_names_put(&streams->subjects, subject->name->text, subject))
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
    stream->streams->counts.watches += stream != stream->streams->tap;
    if (subject->mirror)
        anima_mirror_on_new_watch(subject->mirror);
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
    stream->streams->counts.watches -= stream != stream->streams->tap;
    if (subject->mirror)
        anima_mirror_on_change(subject->mirror);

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

/* Whether the stream may have `wanted` avatars in all. */
static anima_status check_room(const anima_stream *stream, size_t wanted, anima_error *err)
{
    const anima_streams *streams = stream->streams;
    if (stream == streams->tap)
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

typedef ANIMA_LIST(const char *) name_list;

static anima_status list_name(const anima_stream *stream, name_list *names, const char *name,
                              anima_error *err)
{
    ANIMA_TRY(check_room(stream, (size_t)names->count + 1, err));
    if (!ANIMA_RESERVE(names, 1))
        return anima_no_memory(err);
    names->items[names->count++] = name;
    return ANIMA_OK;
}

static int by_birth(const void *a, const void *b)
{
    uint64_t births[2];
    for (size_t i = 0; i < 2; i++) {
        const char *name = *(const char *const *)(i ? b : a);
        births[i] = ((const anima_listing *)(name - offsetof(anima_listing, name)))->born;
    }
    return (births[0] > births[1]) - (births[0] < births[1]);
}

/* Oldest first, as in a world, so that the order is the same on every node. */
static anima_status list_matches_in_map(const anima_stream *stream, const anima_map *map,
                                        const anima_selection *selection, name_list *names,
                                        anima_error *err)
{
    for (size_t i = 0; i < map->listings.capacity; i++) {
        const anima_listing *listing = map->listings.cells[i].thing;
        if (listing && *listing->model && anima_selection_match(selection, listing->name))
            ANIMA_TRY(list_name(stream, names, listing->name, err));
    }
    if (names->count > 1)
        qsort(names->items, names->count, sizeof *names->items, by_birth);
    return ANIMA_OK;
}

static anima_status list_chosen(const anima_stream *stream, const anima_selection *selection,
                                name_list *names, anima_error *err)
{
    const anima_streams *streams = stream->streams;
    const anima_world *world = streams->config.world;
    if (selection->patterns.count > 0) {
        if (streams->exchange)
            ANIMA_TRY(list_matches_in_map(stream, streams->config.map, selection, names, err));
        for (anima_avatar *avatar = anima_world_first_avatar(world); avatar; avatar = avatar->next)
            if (anima_selection_match(selection, avatar->name) &&
                !anima_streams_have_listed(streams, avatar->name))
                ANIMA_TRY(list_name(stream, names, avatar->name, err));
        return ANIMA_OK;
    }
    for (size_t i = 0; i < selection->choice_count; i++) {
        const char *name = selection->choices[i].avatar;
        bool repeated = anima_selection_match(selection, name) != &selection->choices[i];
        if (!repeated &&
            (anima_world_find(world, name) || anima_streams_have_listed(streams, name)))
            ANIMA_TRY(list_name(stream, names, name, err));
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
    if (watch->subject->mirror)
        anima_mirror_on_change(watch->subject->mirror);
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
    if (!choice || stream->overfull || stream->marked)
        return;
    anima_error err;
    stream->overfull = check_room(stream, (size_t)stream->watch_count + 1, &err) != ANIMA_OK ||
                       !add_watch(stream, name, rate_of(stream, choice, stream->rate));
    anima_tick next = anima_world_tick(stream->streams->config.world);
    stream->due = stream->due < next ? stream->due : next;
}

static void mark_streams(const anima_subject *subject, bool marked)
{
    for (anima_watch *watch = subject ? subject->watches : NULL; watch; watch = watch->next_peer)
        watch->stream->marked = marked;
}

void anima_watches_offer(anima_streams *streams, const char *name)
{
    const anima_subject *subject = anima_names_find(&streams->subjects, name);
    mark_streams(subject, true);
    for (uint32_t i = 0; i < streams->all.count; i++)
        offer_newcomer(streams->all.items[i], name);
    if (streams->tap)
        offer_newcomer(streams->tap, name);
    mark_streams(subject, false);
}

static anima_watch *watches_of(const anima_streams *streams, const char *name)
{
    const anima_subject *subject = anima_names_find(&streams->subjects, name);
    return subject ? subject->watches : NULL;
}

void anima_watches_tell(anima_streams *streams, const char *name, anima_notice *event)
{
    for (anima_watch *watch = watches_of(streams, name); watch; watch = watch->next_peer) {
        anima_stream *stream = watch->stream;
        stream->last_event += !stream->reset;
        keep(stream, &stream->events, event, stream->last_event);
    }
}

void anima_watches_end(anima_streams *streams, const char *name)
{
    for (anima_watch *watch = watches_of(streams, name), *next; watch; watch = next) {
        next = watch->next_peer;
        end_watch(watch);
    }
}

void anima_streams_on_event(anima_streams *streams, const anima_event *event, const char *json,
                            size_t size)
{
    const char *name = event->avatar->name;
    bool spawned = event->kind == ANIMA_AVATAR_SPAWNED;
    if (!streams->exchange && !spawned && !watches_of(streams, name))
        return;
    anima_notice *notice = size > 0 ? anima_notice_new(event->tick, json, size) : NULL;
    if (!streams->exchange || anima_exchange_on_event(streams->exchange, event, notice)) {
        if (spawned)
            anima_watches_offer(streams, name);
        anima_watches_tell(streams, name, notice);
        if (event->kind == ANIMA_AVATAR_REMOVED)
            anima_watches_end(streams, name);
    }
    anima_notice_release(notice);
}
