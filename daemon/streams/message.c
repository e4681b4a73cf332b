/* Writes a stream's next message: all that changed since its base.
 *
 * The base is the message that the new one builds on. The renderer has applied the base, and may
 * or may not have applied each later message. So a pose may build on earlier poses only if no
 * message after the base had a pose of that avatar. */
#include "daemon/streams/internal.h"

/* In the units of anima_stream_limits. */
enum { WORK_FOR_WATCH = 8, BYTES_COPIED_FOR_WORK = 16 };

/* How many times a second a slow watch (under half this rate) checks for a pose that is late. */
#define LATE_POSE_RATE 10.0

typedef struct {
    anima_stream *stream;
    anima_streams *streams;
    anima_message_head head;
    uint32_t pose_count;
    bool failed;
    /* The last result of next_step_of, which most watches of a stream share. */
    double rate;
    anima_tick from, next_step;
} message_draft;

static anima_tick next_step_of(const anima_watch *watch, anima_tick from, message_draft *message)
{
    if (message->rate != watch->rate || message->from != from) {
        message->rate = watch->rate;
        message->from = from;
        message->next_step = anima_next_step(from, watch->rate, message->streams->config.tick_rate);
    }
    return message->next_step;
}

/* `newest` is the tick of the source's newest pose. */
static bool needs_sample(const anima_watch *watch, anima_tick newest, const message_draft *message)
{
    const anima_sampler *sampler = watch->sampler;
    if (sampler->form != watch->watched->form)
        return true;
    if (sampler->tick >= newest)
        return false;
    if (sampler->tick < watch->sent_tick)
        return true;
    /* A sample between steps would upset the predictions of all who share a binary sampler. */
    return watch->due <= newest &&
           (!sampler->binary || anima_next_step(sampler->tick, sampler->rate,
                                                message->streams->config.tick_rate) <= newest);
}

/* Brings the watch's sampler up to its present rate step. Returns whether it has a pose to give. */
static bool update_sampler(anima_watch *watch, message_draft *message)
{
    anima_watched *watched = watch->watched;
    if (!watch->sampler) {
        watch->sampler =
            anima_sampler_join(&watched->samplers, watch->rate, message->stream->binary);
        watch->version = 0;
        watch->depth = 0;
        watch->due = 0;
    }
    const anima_sampler *sampler = watch->sampler;
    const anima_source *source = watched->source;
    if (!sampler || !anima_watched_refresh(watched) ||
        (source->shared && needs_sample(watch, source->tick, message) &&
         !anima_watched_sample(watched, watch->sampler))) {
        message->failed = true;
        return false;
    }
    /* An avatar that is between two nodes has no new pose, but its last sample is still good. */
    bool has_pose =
        sampler->form && sampler->form == watched->form && sampler->tick >= watch->sent_tick;
    anima_tick known =
        source->shared && source->tick > sampler->tick ? source->tick : sampler->tick;
    watch->due = has_pose ? next_step_of(watch, known, message) : 0;
    return has_pose;
}

static const anima_out *encode(const anima_watch *watch, unsigned depth,
                               const message_draft *message)
{
    return anima_sampler_encode(watch->sampler, depth, message->head.epoch,
                                &message->streams->sampling);
}

static void write_binary_pose(anima_watch *watch, message_draft *message, bool held)
{
    anima_sampler *sampler = watch->sampler;
    bool describes = watch->described_seq > message->head.base;
    if (describes) {
        const anima_shared_description *shared = sampler->snapshot->shared;
        anima_encode_description(&message->streams->encoder, watch->handle, &shared->description);
        message->streams->sampling.work += ANIMA_WORK_TO_DESCRIBE * shared->width;
    }
    bool follows = !describes && watch->written_seq <= message->head.base &&
                   sampler->version == watch->version + 1;
    unsigned depth = follows ? watch->depth : 0;
    anima_pose_head head = {.handle = watch->handle,
                            .whole = depth == 0,
                            .age = (uint64_t)(message->head.tick - sampler->tick),
                            .has_held = held,
                            .held = (uint64_t)(sampler->tick - watch->still_tick)};
    anima_encode_pose(&message->streams->encoder, &head, encode(watch, depth, message));
    watch->depth = anima_deeper(depth);
}

static void add_json(anima_out *out, const char *key, const anima_out *json)
{
    if (json->failed || json->size == 0)
        out->failed = true;
    else
        anima_out_json(out, key, json->bytes);
}

static void write_json_pose(const anima_watch *watch, const message_draft *message, bool held)
{
    anima_streams *streams = message->streams;
    add_json(&streams->message, NULL, encode(watch, 0, message));
    if (held)
        anima_out_integer(&streams->held, watch->watched->name->text, watch->still_tick);
}

static void write_watch(anima_watch *watch, message_draft *message)
{
    uint64_t base = message->head.base, seq = message->head.seq;
    bool owed = watch->changed_seq > base;
    if (!owed && watch->sampler && watch->due > message->head.tick)
        return;
    if (!update_sampler(watch, message))
        return;

    const anima_sampler *sampler = watch->sampler;
    bool changed = sampler->version != watch->version;
    if (!changed)
        watch->still_tick = sampler->tick;
    if (!changed && !owed)
        return;

    if (watch->form != sampler->form) {
        watch->form = sampler->form;
        watch->described_seq = seq;
    }
    bool held = !owed && watch->still_tick > watch->sent_tick && watch->still_tick < sampler->tick;
    if (message->stream->binary)
        write_binary_pose(watch, message, held);
    else
        write_json_pose(watch, message, held);
    message->pose_count++;
    watch->version = sampler->version;
    watch->written_seq = seq;
    watch->sent_tick = sampler->tick;
    if (changed)
        watch->changed_seq = seq;
}

/* When to check again for a pose that is late: at the watch's next step, unless that is far off. */
static anima_tick next_chance(const anima_watch *watch, const message_draft *message)
{
    return anima_next_step(message->head.tick,
                           watch->rate < LATE_POSE_RATE / 2 ? LATE_POSE_RATE : watch->rate,
                           message->streams->config.tick_rate);
}

/* Writes the poses, and finds when the stream is next due. */
static void write_watches(message_draft *message)
{
    anima_stream *stream = message->stream;
    stream->due = stream->watch_count ? INT64_MAX : message->head.tick + 1;
    stream->behind = false;
    anima_watch *watch;
    ANIMA_EACH_WATCH (watch, stream) {
        write_watch(watch, message);
        anima_tick due = watch->due;
        if (due <= message->head.tick) {
            stream->behind = true;
            due = next_chance(watch, message);
        }
        if (due < stream->due)
            stream->due = due;
    }
    message->streams->sampling.work += (double)stream->watch_count * WORK_FOR_WATCH;
}

/* If the new message leaves out an avatar, the renderer may apply it and never apply an earlier
 * one that repeated that avatar's pose. Its history is then unknown, so a whole pose follows. */
static void forget_uncertain_histories(const message_draft *message)
{
    if (message->head.base + 1 == message->head.seq)
        return;
    anima_watch *watch;
    ANIMA_EACH_WATCH (watch, message->stream)
        if (watch->written_seq > message->head.base && watch->written_seq != message->head.seq)
            watch->depth = 0;
}

static const anima_out *numbered(anima_streams *streams, const anima_backlog_entry *event)
{
    anima_out *out = &streams->scratch;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_integer(out, "number", (int64_t)event->number);
    anima_out_raw(out, ",", 1);
    anima_out_raw(out, event->blob->text + 1, event->blob->size - 1);
    return out;
}

static void start_json(const message_draft *message, anima_backlog_span gone)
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
            anima_out_text(out, NULL, gone.items[i].blob->text);
        anima_out_end_array(out);
    }
    anima_out_array(out, "frames");
    anima_out_clear(&message->streams->held);
    anima_out_object(&message->streams->held, NULL);
}

static void finish_json(const message_draft *message, anima_backlog_span events)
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

static void finish_binary(const message_draft *message, anima_backlog_span gone,
                          anima_backlog_span events)
{
    anima_streams *streams = message->streams;
    for (uint32_t i = 0; i < gone.count; i++)
        anima_encode_gone(&streams->encoder, gone.items[i].number);
    for (uint32_t i = 0; i < events.count; i++)
        anima_encode_event(&streams->encoder, events.items[i].number, events.items[i].blob->tick,
                           numbered(streams, &events.items[i]));
    anima_encode_message(&streams->encoder, &message->head, &streams->message);
}

/* Ends a reset, by queueing the `stream.reset` event. False when memory runs out. */
static bool start_afresh(anima_stream *stream, anima_tick now)
{
    anima_out *out = &stream->streams->scratch;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", "stream.reset");
    anima_out_integer(out, "tick", now);
    anima_out_double(out, "time", (double)now / stream->streams->config.tick_rate);
    anima_out_end_object(out);

    anima_blob *blob = out->failed ? NULL : anima_blob_new(now, out->bytes, out->size);
    stream->reset = !blob || !anima_backlog_add(&stream->events, blob, ++stream->last_event);
    anima_blob_release(blob);
    stream->oldest_base = stream->seq + 1;
    return !stream->reset;
}

static uint64_t base_for(const anima_stream *stream, const anima_pull *pull)
{
    uint64_t base = pull->chain ? stream->seq : stream->acknowledged;
    return base < stream->oldest_base ? 0 : base;
}

bool anima_stream_write_message(anima_stream *stream, const anima_pull *pull, anima_tick now,
                                bool even_if_empty)
{
    anima_streams *streams = stream->streams;
    message_draft message = {.stream = stream, .streams = streams};
    message.failed = stream->reset && !start_afresh(stream, now);
    message.head = (anima_message_head){.seq = stream->seq + 1,
                                        .base = base_for(stream, pull),
                                        .tick = now,
                                        .has_id = pull->has_id,
                                        .id = pull->id,
                                        .stream = stream->id,
                                        .epoch = streams->config.epoch,
                                        .tick_rate = streams->config.tick_rate};
    anima_backlog_span gone = anima_backlog_since(&stream->gone, message.head.base, now);
    anima_backlog_span events = anima_backlog_since(&stream->events, message.head.base, now);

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
    streams->sampling.work += (double)streams->message.size / BYTES_COPIED_FOR_WORK;

    stream->seq = message.head.seq;
    forget_uncertain_histories(&message);
    anima_backlog_mark_sent(gone, stream->seq);
    anima_backlog_mark_sent(events, stream->seq);
    return true;
}
