/* Pushes frames and events to the broadcast, the one reader that does not pull. */
#include "daemon/streams/internal.h"

#include <stdlib.h>

static bool has_listeners(const anima_streams *streams)
{
    const anima_broadcast *broadcast = &streams->broadcast;
    return broadcast->has_listeners && broadcast->has_listeners(broadcast->context);
}

bool anima_streams_want_events(const anima_streams *streams)
{
    return streams->all.count > 0 || streams->config.provider.on_event || streams->broadcasting ||
           has_listeners(streams);
}

bool anima_streams_set_broadcast(anima_streams *streams, const anima_broadcast *broadcast,
                                 const char *const *patterns, size_t count)
{
    anima_selection *selection = &streams->broadcast_stream.selection;
    anima_selection_free(selection);
    *selection = (anima_selection){0};
    anima_stream_choice *choices = calloc(count + 1, sizeof *choices);
    for (size_t i = 0; choices && i < count; i++)
        choices[i].avatar = patterns[i];
    bool set = choices && anima_selection_init(selection, choices, count);
    free(choices);
    selection->pattern_count *= set;
    streams->broadcast = set ? *broadcast : (anima_broadcast){0};
    streams->broadcast_stream.overfull = true; /* so that the next update chooses again */
    return set;
}

uint32_t anima_streams_update_broadcast(anima_streams *streams)
{
    anima_stream *stream = &streams->broadcast_stream;
    anima_error err;
    bool must_choose = !streams->broadcasting || stream->overfull;
    streams->broadcasting = has_listeners(streams);
    if (!streams->broadcasting)
        anima_watches_clear(stream);
    else if (must_choose)
        stream->overfull =
            anima_watches_choose(stream, &stream->selection, stream->rate, &err) != ANIMA_OK;
    return stream->watch_count;
}

static bool has_pose(anima_source *source)
{
    return source && anima_source_refresh(source) && source->shared;
}

/* Pushes the source's newest pose, unless the broadcast has had it. */
static void push_frame(anima_watch *watch, anima_source *source)
{
    anima_streams *streams = watch->stream->streams;
    anima_snapshot *snapshot = source->tick >= watch->due ? source->ops->take(source) : NULL;
    if (!snapshot || !streams->broadcast.on_frame)
        return;
    watch->due = snapshot->tick + 1;
    streams->broadcast.on_frame(streams->broadcast.context, snapshot);
}

void anima_broadcast_on_pose(anima_watch *watch)
{
    anima_source *source = watch->watched->source;
    if (!has_pose(source->arrived))
        push_frame(watch, source);
}

void anima_streams_broadcast_frames(anima_streams *streams)
{
    anima_tick now = anima_streams_now(streams);
    anima_watch *watch;
    ANIMA_EACH_WATCH (watch, &streams->broadcast_stream) {
        anima_source *source = watch->watched->source;
        if (has_pose(source->arrived))
            source = source->arrived;
        if (has_pose(source) && source->tick == now)
            push_frame(watch, source);
    }
}

void anima_streams_broadcast_event(const anima_streams *streams, const char *name, const char *json,
                                   size_t size)
{
    if (has_listeners(streams) && anima_selection_match(&streams->broadcast_stream.selection, name))
        streams->broadcast.on_event(streams->broadcast.context, name, json, size);
}
