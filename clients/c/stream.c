/* Joins the parts of a stream: subscription, decoder, playhead and playout. */
#include "clients/c/client.h"
#include "clients/c/failure.h"
#include "clients/c/playhead.h"
#include "clients/c/playout.h"
#include "clients/c/subscription.h"
#include "protocol/codec/decoder.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

struct anima_client_stream {
    anima_subscription subscription;
    anima_decoder *decoder;
    anima_playhead playhead;
    anima_playout playout;
    anima_client_scene scene;
    double tick_rate;

    /* A new stream has been opened. The old one's poses are shown until its first message. */
    bool restarting;

    /* These describe the message that is being decoded. */
    double arrival;
    int64_t tick;
    bool lost_something;
};

static void restart(anima_client_stream *stream, const anima_message_head *head)
{
    stream->restarting = false;
    stream->playhead = (anima_playhead){0};
    anima_playout_restart(&stream->playout);
    anima_out json = {0};
    anima_write_reset_event(&json, head->tick, head->tick_rate);
    stream->lost_something |=
        json.failed || !anima_playout_event(&stream->playout, head->tick, json.bytes);
    anima_out_free(&json);
}

static void on_message(void *context, const anima_message_head *head)
{
    anima_client_stream *stream = context;
    if (stream->restarting)
        restart(stream, head);
    stream->tick = head->tick;
    stream->tick_rate = head->tick_rate;
    anima_playhead_observe(&stream->playhead, (double)head->tick / head->tick_rate,
                           stream->arrival);
}

static void on_gone(void *context, anima_decoded_avatar *avatar)
{
    anima_client_stream *stream = context;
    if (!stream->restarting)
        anima_playout_gone(&stream->playout, avatar->description.avatar, stream->tick);
}

static void on_description(void *context, anima_decoded_avatar *avatar)
{
    anima_client_stream *stream = context;
    stream->lost_something |= !anima_playout_describe(&stream->playout, &avatar->description);
}

static void on_pose(void *context, anima_decoded_avatar *avatar)
{
    anima_client_stream *stream = context;
    stream->lost_something |=
        !anima_playout_pose(&stream->playout, avatar->description.avatar, avatar->tick,
                            avatar->held, avatar->values, avatar->layout.width);
}

static void on_event(void *context, const anima_decoded_event *event)
{
    anima_client_stream *stream = context;
    stream->lost_something |= !anima_playout_event(&stream->playout, event->tick, event->json);
}

static void begin(void *context, double tick_rate, bool first)
{
    (void)tick_rate; /* binary messages bring it */
    anima_client_stream *stream = context;
    stream->restarting = !first;
    stream->lost_something = false;
    anima_decoder_free(stream->decoder);
    stream->decoder = anima_decoder_new(
        &(anima_decoder_sink){stream, on_message, on_gone, on_description, on_pose, on_event});
}

static anima_apply_result read_message(void *context, const anima_rpc_response *message,
                                       uint64_t *newest)
{
    anima_client_stream *stream = context;
    anima_error err;
    stream->arrival = message->arrival;
    if (!stream->decoder ||
        anima_decoder_feed(stream->decoder, message->bytes, message->size, &err) != ANIMA_OK ||
        stream->lost_something)
        return ANIMA_MESSAGE_DAMAGED;
    uint64_t after = anima_decoder_after(stream->decoder);
    if (after == *newest)
        return anima_decoder_has_gap(stream->decoder) ? ANIMA_MESSAGE_EARLY : ANIMA_MESSAGE_STALE;
    *newest = after;
    return ANIMA_MESSAGE_APPLIED;
}

anima_client_stream *anima_client_watch(const anima_client *client, const char *avatars,
                                        double rate, anima_client_error *err)
{
    anima_client_stream *stream = calloc(1, sizeof *stream);
    if (!stream) {
        (void)anima_failure_no_memory(err);
        return NULL;
    }
    anima_consumer consumer = {"binary", stream, begin, read_message};
    if (anima_subscription_open(&stream->subscription, &client->to, consumer, avatars, rate, err))
        return stream;
    anima_client_unwatch(stream);
    return NULL;
}

void anima_client_unwatch(anima_client_stream *stream)
{
    if (!stream)
        return;
    anima_subscription_close(&stream->subscription);
    anima_decoder_free(stream->decoder);
    anima_playout_free(&stream->playout);
    free(stream);
}

bool anima_client_choose(anima_client_stream *stream, const char *avatars, double rate,
                         anima_client_error *err)
{
    return anima_subscription_choose(&stream->subscription, avatars, rate, err);
}

const anima_client_scene *anima_client_update(anima_client_stream *stream)
{
    /* The clock is read first, so that the moment shown owes nothing to how long decoding takes. */
    double now = anima_monotonic_seconds();
    anima_subscription *sub = &stream->subscription;
    anima_subscription_pump(sub);
    double shown = anima_playhead_move(&stream->playhead, now, anima_subscription_step(sub));

    anima_client_scene *scene = &stream->scene;
    anima_playout_show(&stream->playout, isfinite(shown) ? shown * stream->tick_rate : 0, scene);
    scene->state = sub->state;
    scene->error = sub->state == ANIMA_CLIENT_REFUSED ? &sub->error : NULL;
    scene->buffer = anima_playhead_buffer(&stream->playhead);
    scene->round_trip = sub->round_trip;
    scene->messages = sub->messages;
    return scene;
}

const anima_client_pose *anima_client_find(const anima_client_scene *scene, const char *avatar)
{
    for (size_t i = 0; i < scene->pose_count; i++)
        if (strcmp(scene->poses[i]->avatar, avatar) == 0)
            return scene->poses[i];
    return NULL;
}

float anima_client_param(const anima_client_pose *pose, const char *id, float fallback)
{
    for (size_t i = 0; pose && i < pose->param_count; i++)
        if (strcmp(pose->params[i].id, id) == 0)
            return pose->params[i].value;
    return fallback;
}
