/* Chooses what goes in a stream's next message: all that changed since its base.
 *
 * The base is the message that the new one builds on. The renderer has applied the base, and may
 * or may not have applied each later message. So a pose may build on earlier poses only if no
 * message after the base had a pose of that avatar. */
#include "daemon/streams/sender/draft.h"
#include "daemon/streams/sender/internal.h"

#include <stdlib.h>

/* In the units of anima_stream_limits. */
enum { WORK_FOR_FOLLOWER = 8, BYTES_COPIED_FOR_WORK = 16 };

/* A stream's turn ends when it has used the sender's budget for this many seconds. */
#define TURN_SECONDS 0.001

/* One stream gets at most this share of the work, so that small streams are served too. */
#define LARGEST_SHARE 0.5

/* How many times a second a slow follower (under half this rate) checks for a pose that is late. */
#define LATE_POSE_RATE 10.0

struct anima_message_writer {
    anima_draft draft;
    anima_message_head head; /* until the end, its tick is the one at which it was begun */
    anima_follower *next;    /* whose pose has yet to be written */
    /* A later follower waits for the next message, since that may say that its namesake has gone.
     */
    uint64_t last_handle;
    uint32_t gone_count;
    anima_tick due; /* of the stream, as far as its followers have been written */
    double work;    /* of its earlier turns */
    /* The last result of next_step_of, which most followers of a stream share. */
    double rate;
    anima_tick from, next_step;
};

void anima_message_writer_free(anima_message_writer *writer)
{
    if (writer)
        anima_draft_free(&writer->draft);
    free(writer);
}

/* Sampling ------------------------------------------------------------------------------------- */

static bool has_sampler(const anima_follower *follower)
{
    return follower->sampler && follower->sampler->rate == follower->rate;
}

/* Whether a message with this base, at this tick, has to look at the avatar's pose. */
static bool is_due(const anima_follower *follower, uint64_t base, anima_tick tick)
{
    return follower->due <= tick || follower->changed_seq > base || !has_sampler(follower);
}

/* `newest` is the tick of the avatar's newest pose. */
static bool needs_sample(const anima_follower *follower, anima_tick newest)
{
    const anima_sampler *sampler = follower->sampler;
    if (sampler->form != follower->feed->pose.form)
        return true;
    if (sampler->tick >= newest)
        return false;
    if (sampler->tick < follower->sent_tick)
        return true;
    /* A sample between steps would upset the predictions of all who share a binary sampler. */
    return follower->due <= newest && (!sampler->binary || sampler->next_step <= newest);
}

static uint64_t base_for(const anima_delivery *delivery, const anima_pull *pull)
{
    uint64_t base = pull->chain ? delivery->seq : delivery->acknowledged;
    return base < delivery->oldest_base || delivery->reset ? 0 : base;
}

bool anima_message_lacks_poses(const anima_delivery *delivery, const anima_pull *pull)
{
    anima_tick now = delivery->sender->world.tick;
    uint64_t base = base_for(delivery, pull);
    const anima_follower *follower;
    ANIMA_EACH_FOLLOWER (follower, delivery) {
        const anima_feed *feed = follower->feed;
        if (!feed->pose.pushed && (!feed->pose.snapshot || feed->tick < now) &&
            is_due(follower, base, now) && (!has_sampler(follower) || needs_sample(follower, now)))
            return true;
    }
    return false;
}

static anima_tick next_step_of(anima_message_writer *writer, double rate, anima_tick from)
{
    if (writer->rate != rate || writer->from != from) {
        writer->rate = rate;
        writer->from = from;
        writer->next_step = anima_next_step(from, rate, writer->head.tick_rate);
    }
    return writer->next_step;
}

/* Brings the follower's sampler up to its present rate step. Returns whether it has a pose. */
static bool update_sampler(anima_follower *follower, anima_message_writer *writer)
{
    anima_feed *feed = follower->feed;
    if (!has_sampler(follower)) {
        anima_sampler_leave(&feed->samplers, follower->sampler);
        follower->sampler =
            anima_sampler_join(&feed->samplers, follower->rate, writer->draft.binary);
        follower->version = 0;
        follower->depth = 0;
        follower->due = 0;
    }
    anima_sampler *sampler = follower->sampler;
    if (!sampler || (feed->pose.snapshot && needs_sample(follower, feed->tick) &&
                     !anima_feed_sample(feed, sampler))) {
        writer->draft.failed = true;
        return false;
    }
    bool has_pose = sampler->form && sampler->tick >= follower->sent_tick;
    anima_tick known = feed->tick > sampler->tick ? feed->tick : sampler->tick;
    follower->due = has_pose ? next_step_of(writer, sampler->rate, known) : 0;
    return has_pose;
}

/* Poses ---------------------------------------------------------------------------------------- */

/* Describes the avatar if need be. Returns how many earlier poses the new one can build on. */
static unsigned prepare_binary_pose(anima_follower *follower, anima_message_writer *writer)
{
    const anima_sampler *sampler = follower->sampler;
    bool describes = follower->described_seq > writer->head.base;
    if (describes) {
        const anima_shared_description *shared = sampler->snapshot->shared;
        anima_encode_description(&writer->draft.encoder, follower->handle, &shared->description);
        follower->feed->sender->sampling.work += ANIMA_WORK_TO_DESCRIBE * shared->width;
    }
    bool follows = !describes && follower->written_seq <= writer->head.base &&
                   sampler->version == follower->version + 1;
    unsigned depth = follows ? follower->depth : 0;
    follower->depth = anima_deeper(depth);
    return depth;
}

static void write_pose(anima_follower *follower, anima_message_writer *writer)
{
    uint64_t seq = writer->head.seq;
    anima_sampler *sampler = follower->sampler;
    anima_sampler_context *sampling = &follower->feed->sender->sampling;
    bool owed = follower->changed_seq > writer->head.base;
    bool changed = sampler->version != follower->version;
    if (!changed)
        follower->still_tick = sampler->tick;
    if (!changed && !owed)
        return;

    if (follower->form != sampler->form) {
        follower->form = sampler->form;
        follower->described_seq = seq;
    }
    bool held =
        !owed && follower->still_tick > follower->sent_tick && follower->still_tick < sampler->tick;
    unsigned depth = sampler->binary ? prepare_binary_pose(follower, writer) : 0;
    const anima_out *encoding = anima_sampler_encode(sampler, depth, writer->head.epoch, sampling);
    anima_draft_add_pose(&writer->draft, follower->feed->avatar->text,
                         (anima_draft_pose){follower->handle, depth == 0, sampler->tick,
                                            held ? follower->still_tick : -1},
                         encoding);
    sampling->work += (double)encoding->size / BYTES_COPIED_FOR_WORK;
    follower->version = sampler->version;
    follower->written_seq = seq;
    follower->sent_tick = sampler->tick;
    if (changed)
        follower->changed_seq = seq;
}

/* Writes the follower's pose if it has a new one, and notes when it is next due. */
static void write_follower(anima_follower *follower, anima_message_writer *writer)
{
    anima_tick tick = writer->head.tick;
    if (is_due(follower, writer->head.base, tick) && update_sampler(follower, writer))
        write_pose(follower, writer);
    anima_tick due = follower->due;
    if (due <= tick) { /* it checks again at its next step, unless that is far off */
        double rate = follower->rate;
        follower->delivery->behind = true;
        due = anima_next_step(tick, rate < LATE_POSE_RATE / 2 ? LATE_POSE_RATE : rate,
                              writer->head.tick_rate);
    }
    writer->due = due < writer->due ? due : writer->due;
}

void anima_message_skip(const anima_follower *follower)
{
    anima_message_writer *writer = follower->delivery->writer;
    if (writer && writer->next == follower)
        writer->next = TAILQ_NEXT(follower, in_delivery);
}

/* Whole messages ------------------------------------------------------------------------------- */

/* Ends a reset, by queueing the `stream.reset` event. False when memory runs out. */
static bool start_afresh(anima_delivery *delivery)
{
    const anima_sender_state *world = &delivery->sender->world;
    anima_out *out = &delivery->sender->message;
    anima_out_clear(out);
    anima_out_object(out, NULL);
    anima_out_text(out, "type", "event");
    anima_out_text(out, "event", "stream.reset");
    anima_out_integer(out, "tick", world->tick);
    anima_out_double(out, "time", (double)world->tick / world->tick_rate);
    anima_out_end_object(out);

    anima_blob *blob = out->failed ? NULL : anima_blob_new(world->tick, out->bytes, out->size);
    delivery->reset = !blob || !anima_backlog_add(&delivery->events, blob, ++delivery->last_event);
    anima_blob_release(blob);
    delivery->oldest_base = delivery->seq + 1;
    return !delivery->reset;
}

/* Gives the delivery a writer. False when memory runs out. */
static bool begin(anima_delivery *delivery, const anima_pull *pull)
{
    anima_sender *sender = delivery->sender;
    anima_message_writer *writer =
        sender->spare_writer ? sender->spare_writer : calloc(1, sizeof *writer);
    if (!writer)
        return false;
    sender->spare_writer = NULL;
    delivery->writer = writer;
    delivery->behind = false;
    anima_events_collect(delivery);
    bool failed = delivery->reset && !start_afresh(delivery);
    writer->head = (anima_message_head){.seq = delivery->seq + 1,
                                        .base = base_for(delivery, pull),
                                        .tick = sender->world.tick,
                                        .has_id = pull->has_id,
                                        .id = pull->id,
                                        .stream = delivery->config.stream,
                                        .epoch = sender->world.epoch,
                                        .tick_rate = sender->world.tick_rate};
    anima_backlog_span gone =
        anima_backlog_since(&delivery->gone, writer->head.base, writer->head.tick);
    anima_draft_begin(&writer->draft, delivery->config.binary, gone);
    anima_backlog_mark_sent(gone, writer->head.seq);
    writer->draft.failed = failed;
    writer->gone_count = gone.count;
    writer->next = TAILQ_FIRST(&delivery->followers);
    writer->last_handle = delivery->last_handle;
    writer->due = INT64_MAX;
    writer->work = 0;
    return true;
}

static void put_writer_back(anima_delivery *delivery)
{
    anima_message_writer_free(delivery->sender->spare_writer);
    delivery->sender->spare_writer = delivery->writer;
    delivery->writer = NULL;
}

/* If the message leaves out an avatar, the renderer may apply it and never apply an earlier one
 * that repeated that avatar's pose. Its history is then unknown, so a whole pose follows. */
static void count_as_sent(anima_delivery *delivery)
{
    const anima_message_head *head = &delivery->writer->head;
    delivery->seq = head->seq;
    if (head->base + 1 == head->seq)
        return;
    anima_follower *follower;
    ANIMA_EACH_FOLLOWER (follower, delivery)
        if (follower->written_seq > head->base && follower->written_seq != head->seq)
            follower->depth = 0;
}

void anima_message_abandon(anima_delivery *delivery)
{
    if (!delivery->writer)
        return;
    count_as_sent(delivery);
    put_writer_back(delivery);
}

/* Returns false if there is nothing to say. */
static bool finish(anima_delivery *delivery, const anima_pull *pull, bool even_if_empty)
{
    anima_sender *sender = delivery->sender;
    anima_message_writer *writer = delivery->writer;
    anima_backlog_span events =
        anima_backlog_since(&delivery->events, writer->head.base, writer->head.tick);
    if (!even_if_empty && !writer->draft.failed && writer->head.base > 0 &&
        writer->draft.poses.count + writer->gone_count + events.count == 0)
        return false;
    writer->head.tick = sender->world.tick;
    anima_draft_finish(&writer->draft, &writer->head, events, &pull->response, &sender->message);
    sender->sampling.work += ANIMA_WORK_FOR_EVENT * events.count;
    anima_backlog_mark_sent(events, writer->head.seq);
    count_as_sent(delivery);
    return true;
}

anima_message_progress anima_message_write(anima_delivery *delivery, const anima_pull *pull,
                                           bool even_if_empty)
{
    anima_sender *sender = delivery->sender;
    double *work = &sender->sampling.work, before = *work;
    if (!delivery->writer && !begin(delivery, pull)) {
        sender->message.failed = true;
        return ANIMA_MESSAGE_WRITTEN;
    }
    anima_message_writer *writer = delivery->writer;
    for (; writer->next && writer->next->handle <= writer->last_handle;
         writer->next = TAILQ_NEXT(writer->next, in_delivery)) {
        if (*work - before > TURN_SECONDS * sender->world.limits.work) {
            writer->work += *work - before;
            return ANIMA_MESSAGE_UNFINISHED;
        }
        write_follower(writer->next, writer);
        *work += WORK_FOR_FOLLOWER;
    }
    anima_tick began = writer->head.tick;
    bool written = finish(delivery, pull, even_if_empty);
    double ticks = (writer->work + *work - before) / (LARGEST_SHARE * anima_work_for_tick(sender));
    delivery->rested = began + (anima_tick)ceil(ticks);
    bool is_complete = writer->due < INT64_MAX && writer->last_handle == delivery->last_handle;
    delivery->due = is_complete ? writer->due : began + 1;
    put_writer_back(delivery);
    return written ? ANIMA_MESSAGE_WRITTEN : ANIMA_MESSAGE_EMPTY;
}
