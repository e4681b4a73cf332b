/* Writes a stream's next message: all that changed since its base.
 *
 * The renderer that applies it holds the base or any later message, having perhaps missed some. So
 * a pose may build on earlier ones only if no message after the base has touched that avatar. */
#include "daemon/streams/internal.h"

/* In units of about one number looked at. */
enum { WORK_FOR_WATCH = 8, BYTES_COPIED_FOR_WORK = 16 };

/* A stream that is slower than half this looks this often for a pose that is late. */
#define LATE_POSE_RATE 10.0

typedef struct {
    anima_stream *stream;
    anima_streams *streams;
    anima_message_head head;
    uint32_t pose_count;
    bool failed;
    double rate; /* of the last watch looked at, which the next mostly shares */
    anima_tick next_step;
} draft;

static anima_tick next_step_of(const anima_watch *watch, draft *message)
{
    if (message->rate != watch->rate) {
        message->rate = watch->rate;
        message->next_step =
            anima_next_step(message->head.tick, watch->rate, message->streams->tick_rate);
    }
    return message->next_step;
}

static bool needs_sample(const anima_watch *watch, const draft *message)
{
    const anima_feed *feed = watch->feed;
    anima_tick now = message->head.tick;
    if (feed->form != watch->subject->form || feed->tick < watch->sent_tick)
        return true;
    if (watch->due > now || feed->tick == now)
        return false;
    /* A sample between steps would upset the predictions of all who share a binary feed. */
    return !feed->binary ||
           anima_next_step(feed->tick, feed->rate, message->streams->tick_rate) <= now;
}

static bool look_at_avatar(anima_watch *watch, draft *message)
{
    anima_streams *streams = message->streams;
    anima_subject *subject = watch->subject;
    anima_subject_refresh(subject, streams);
    if (needs_sample(watch, message) &&
        !anima_feed_sample(watch->feed, subject->sitter.avatar, subject->form, message->head.tick,
                           &streams->tools)) {
        message->failed = true;
        return false;
    }
    watch->due = next_step_of(watch, message);
    return true;
}

/* A mirror fills its feeds as poses arrive, so only one that is new to the watch needs a sample. */
static bool look_at_mirror(anima_watch *watch, draft *message)
{
    const anima_subject *subject = watch->subject;
    const anima_mirror *mirror = subject->mirror;
    anima_feed *feed = watch->feed;
    bool too_old = feed->tick < watch->sent_tick || (watch->version == 0 && !feed->binary);
    if (mirror->posed && (feed->form != subject->form || (too_old && feed->tick < mirror->tick)))
        message->failed |=
            !anima_feed_sample_mirror(feed, mirror, subject->form, &message->streams->tools);
    bool has_pose =
        mirror->described && feed->form == subject->form && feed->tick >= watch->sent_tick;
    watch->due =
        has_pose ? anima_next_step(feed->tick, watch->rate, message->streams->tick_rate) : 0;
    return has_pose;
}

/* Brings the watch's feed up to its present rate step. Returns whether it has a pose to give. */
static bool look(anima_watch *watch, draft *message)
{
    anima_subject *subject = watch->subject;
    if (!watch->feed) {
        watch->feed = anima_feed_join(&subject->feeds, watch->rate, message->stream->binary);
        watch->version = 0;
        watch->depth = 0;
        watch->due = 0;
    }
    if (!watch->feed) {
        message->failed = true;
        return false;
    }
    return subject->mirror ? look_at_mirror(watch, message) : look_at_avatar(watch, message);
}

static void write_description(const anima_watch *watch, draft *message)
{
    const anima_subject *subject = watch->subject;
    anima_encoder *encoder = &message->streams->encoder;
    anima_arena arena = {0};
    anima_description description;
    if (subject->mirror)
        anima_encode_description(encoder, watch->handle, &subject->mirror->description);
    else if (anima_figure_describe(subject->sitter.avatar, &arena, &description))
        anima_encode_description(encoder, watch->handle, &description);
    else
        message->failed = true;
    anima_arena_free(&arena);
    message->streams->tools.work += ANIMA_WORK_TO_DESCRIBE * watch->feed->width;
}

static void write_binary_pose(anima_watch *watch, draft *message, bool held)
{
    anima_feed *feed = watch->feed;
    bool describes = watch->described_seq > message->head.base;
    if (describes)
        write_description(watch, message);
    bool follows = !describes && watch->written_seq <= message->head.base &&
                   feed->version == watch->version + 1;
    unsigned depth = follows ? watch->depth : 0;
    anima_pose_head head = {.handle = watch->handle,
                            .whole = depth == 0,
                            .age = (uint64_t)(message->head.tick - feed->tick),
                            .has_held = held,
                            .held = (uint64_t)(feed->tick - watch->still_tick)};
    anima_encode_pose(&message->streams->encoder, &head,
                      anima_feed_numbers(feed, depth, &message->streams->tools));
    watch->depth = anima_deeper(depth);
}

static void add_json(anima_out *out, const char *key, const anima_out *json)
{
    if (json->failed || json->size == 0)
        out->failed = true;
    else
        anima_out_json(out, key, json->bytes);
}

static void write_json_pose(const anima_watch *watch, const draft *message, bool held)
{
    anima_streams *streams = message->streams;
    const anima_mirror *mirror = watch->subject->mirror;
    const anima_avatar *sampled =
        watch->feed->tick == message->head.tick ? watch->subject->sitter.avatar : NULL;
    add_json(&streams->message, NULL,
             mirror ? anima_feed_mirrored_frame(watch->feed, &mirror->description, &streams->tools)
                    : anima_feed_frame(watch->feed, sampled, &streams->tools));
    if (held)
        anima_out_integer(&streams->held, watch->subject->name->text, watch->still_tick);
}

static void write_watch(anima_watch *watch, draft *message)
{
    uint64_t base = message->head.base, seq = message->head.seq;
    bool owed = watch->changed_seq > base;
    if (!owed && watch->feed && watch->due > message->head.tick)
        return;
    if (!look(watch, message))
        return;

    const anima_feed *feed = watch->feed;
    bool changed = feed->version != watch->version;
    if (!changed)
        watch->still_tick = feed->tick;
    if (!changed && !owed)
        return;

    if (watch->form != feed->form) {
        watch->form = feed->form;
        watch->described_seq = seq;
    }
    bool held = !owed && watch->still_tick > watch->sent_tick && watch->still_tick < feed->tick;
    if (message->stream->binary)
        write_binary_pose(watch, message, held);
    else
        write_json_pose(watch, message, held);
    message->pose_count++;
    watch->version = feed->version;
    watch->written_seq = seq;
    watch->sent_tick = feed->tick;
    if (changed)
        watch->changed_seq = seq;
}

/* When to look again for a pose that is late: with the next, unless that is far off. */
static anima_tick next_chance(const anima_watch *watch, const draft *message)
{
    return anima_next_step(message->head.tick,
                           watch->rate < LATE_POSE_RATE / 2 ? LATE_POSE_RATE : watch->rate,
                           message->streams->tick_rate);
}

/* Writes the poses, and finds when the stream is next due. */
static void write_watches(draft *message)
{
    anima_stream *stream = message->stream;
    stream->due = stream->first_watch ? INT64_MAX : message->head.tick + 1;
    stream->behind = false;
    for (anima_watch *watch = stream->first_watch; watch; watch = watch->next) {
        write_watch(watch, message);
        anima_tick due = watch->due;
        if (due <= message->head.tick && watch->subject->mirror) {
            stream->behind = true;
            due = next_chance(watch, message);
        }
        if (due < stream->due)
            stream->due = due;
    }
    message->streams->tools.work += (double)stream->watch_count * WORK_FOR_WATCH;
}

/* A message that leaves out an avatar lets the renderer skip a pose of it that is only a repeat.
 * From then on there is no telling which history it holds. */
static void doubt_histories(const draft *message)
{
    if (message->head.base + 1 == message->head.seq)
        return;
    for (anima_watch *watch = message->stream->first_watch; watch; watch = watch->next)
        if (watch->written_seq > message->head.base && watch->written_seq != message->head.seq)
            watch->depth = 0;
}

static const anima_out *numbered(anima_streams *streams, const anima_kept *event)
{
    anima_out *out = &streams->event;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_integer(out, "number", (int64_t)event->number);
    anima_out_raw(out, ",", 1);
    anima_out_raw(out, event->notice->text + 1, event->notice->size - 1);
    return out;
}

static void start_json(const draft *message, anima_kept_span gone)
{
    anima_out *out = &message->streams->message;
    anima_out_object(out, NULL);
    anima_out_integer(out, "seq", (int64_t)message->head.seq);
    anima_out_integer(out, "base", (int64_t)message->head.base);
    anima_out_integer(out, "tick", message->head.tick);
    anima_out_integer(out, "epoch", (int64_t)message->head.epoch);
    if (gone.count > 0) {
        anima_out_array(out, "gone");
        for (uint32_t i = 0; i < gone.count; i++)
            anima_out_text(out, NULL, gone.items[i].notice->text);
        anima_out_end_array(out);
    }
    anima_out_array(out, "frames");
    anima_out_clear(&message->streams->held);
    anima_out_object(&message->streams->held, NULL);
}

static void finish_json(const draft *message, anima_kept_span events)
{
    anima_streams *streams = message->streams;
    anima_out *out = &streams->message;
    anima_out_end_array(out);
    if (streams->held.needs_comma || streams->held.failed) {
        anima_out_end_object(&streams->held);
        add_json(out, "held", &streams->held);
    }
    anima_out_array(out, "events");
    for (uint32_t i = 0; i < events.count; i++)
        add_json(out, NULL, numbered(streams, &events.items[i]));
    anima_out_end_array(out);
    anima_out_end_object(out);
}

static void finish_binary(const draft *message, anima_kept_span gone, anima_kept_span events)
{
    anima_streams *streams = message->streams;
    for (uint32_t i = 0; i < gone.count; i++)
        anima_encode_gone(&streams->encoder, gone.items[i].number);
    for (uint32_t i = 0; i < events.count; i++)
        anima_encode_event(&streams->encoder, events.items[i].number, events.items[i].notice->tick,
                           numbered(streams, &events.items[i]));
    anima_encode_message(&streams->encoder, &message->head, &streams->message);
}

/* Ends a reset, with the event that tells of it. False when memory runs out. */
static bool start_afresh(anima_stream *stream, anima_tick now)
{
    anima_out *out = &stream->streams->event;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", "stream.reset");
    anima_out_integer(out, "tick", now);
    anima_out_double(out, "time", (double)now / stream->streams->tick_rate);
    anima_out_end_object(out);

    anima_notice *notice = out->failed ? NULL : anima_notice_new(now, out->bytes, out->size);
    stream->reset = !notice || !anima_backlog_add(&stream->events, notice, ++stream->last_event);
    anima_notice_release(notice);
    stream->oldest_base = stream->seq + 1;
    return !stream->reset;
}

static uint64_t base_for(const anima_stream *stream, const anima_pull *pull)
{
    uint64_t base = pull->chain ? stream->seq : stream->acknowledged;
    return base < stream->oldest_base ? 0 : base;
}

bool anima_stream_write_message(anima_stream *stream, const anima_pull *pull, bool even_if_empty)
{
    anima_streams *streams = stream->streams;
    anima_tick now = anima_streams_now(streams);
    draft message = {.stream = stream, .streams = streams};
    message.failed = stream->reset && !start_afresh(stream, now);
    message.head = (anima_message_head){.seq = stream->seq + 1,
                                        .base = base_for(stream, pull),
                                        .tick = now,
                                        .has_id = pull->has_id,
                                        .id = pull->id,
                                        .stream = stream->id,
                                        .epoch = streams->config.epoch,
                                        .tick_rate = streams->tick_rate};
    anima_kept_span gone = anima_backlog_since(&stream->gone, message.head.base, now);
    anima_kept_span events = anima_backlog_since(&stream->events, message.head.base, now);

    anima_out_clear(&streams->message);
    if (stream->binary)
        anima_encoder_clear(&streams->encoder);
    else
        start_json(&message, gone);
    write_watches(&message);
    if (!even_if_empty && !message.failed && message.head.base > 0 &&
        message.pose_count + gone.count + events.count == 0)
        return false;

    if (stream->binary)
        finish_binary(&message, gone, events);
    else
        finish_json(&message, events);
    streams->message.failed |= message.failed;
    streams->tools.work += (double)streams->message.size / BYTES_COPIED_FOR_WORK;

    stream->seq = message.head.seq;
    doubt_histories(&message);
    anima_kept_mark_sent(gone, stream->seq);
    anima_kept_mark_sent(events, stream->seq);
    return true;
}
