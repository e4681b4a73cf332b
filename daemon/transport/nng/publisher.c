#include "daemon/transport/nng/publisher.h"

#include "core/base/pattern.h"
#include "daemon/cluster/relay/replicator.h"
#include "daemon/platform/log.h"
#include "daemon/transport/nng/listen.h"
#include "daemon/transport/security/policy.h"

#include <nng/protocol/pubsub0/pub.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_QUEUE = 16,
    LONGEST_QUEUE = 8192, /* NNG's limit */
    MAX_RECEIVE = 64,     /* subscribers have nothing to say */
};

static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    anima_publisher *publisher = argument;
    if (event == NNG_PIPE_EV_REM_POST)
        publisher->subscribers--;
    else if (++publisher->subscribers > publisher->limit)
        nng_pipe_close(pipe); /* its removal is still reported */
    if (publisher->ticker)
        uv_async_send(&publisher->on_subscribers);
}

void anima_publisher_apply_limits(anima_publisher *publisher, const anima_config *config)
{
    publisher->limit = (unsigned)config->connections;
}

anima_status anima_publisher_open(anima_publisher *publisher, anima_service *service,
                                  const anima_config *config, anima_error *err)
{
    publisher->service = service;
    publisher->patterns = &config->publish_avatars;
    publisher->queue_length = SHORTEST_QUEUE;
    int failure = nng_pub0_open(&publisher->socket);
    if (!failure)
        failure = nng_socket_set_size(publisher->socket, NNG_OPT_RECVMAXSZ, MAX_RECEIVE);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot open a socket: %s", nng_strerror(failure));
    anima_publisher_apply_limits(publisher, config);
    ANIMA_TRY(anima_nng_listen(publisher->socket, config->publish, config, on_pipe, publisher,
                               publisher->url, err));
    anima_address address;
    ANIMA_TRY(anima_address_parse_url(config->publish, &address, err));
    if (anima_needs_token(config, &address))
        anima_log(ANIMA_LOG_WARNING, "anyone who can reach %s can watch the published avatars",
                  publisher->url);
    return ANIMA_OK;
}

void anima_publisher_close(anima_publisher *publisher)
{
    if (publisher->service)
        nng_close(publisher->socket);
    if (publisher->ticker)
        uv_close((uv_handle_t *)&publisher->on_subscribers, NULL);
    free(publisher->avatars.items);
    anima_out_free(&publisher->frame);
}

static bool is_published(const anima_publisher *publisher, const anima_avatar *avatar)
{
    for (uint32_t i = 0; i < publisher->patterns->count; i++)
        if (anima_pattern_matches(publisher->patterns->items[i], avatar->name))
            return true;
    return false;
}

static void choose_avatars(anima_publisher *publisher)
{
    const anima_world *world = anima_service_world(publisher->service);
    if (publisher->chosen && publisher->revision == anima_world_revision(world))
        return;
    publisher->revision = anima_world_revision(world);
    publisher->avatars.count = 0;
    publisher->chosen = ANIMA_RESERVE(&publisher->avatars, anima_world_avatar_count(world));
    if (!publisher->chosen)
        return;
    for (const anima_avatar *avatar = anima_world_first_avatar(world); avatar;
         avatar = avatar->next)
        if (is_published(publisher, avatar))
            publisher->avatars.items[publisher->avatars.count++] = avatar;
}

/* Makes each subscriber's queue hold two ticks like this one. Shrinking it would drop messages. */
static void grow_queue(anima_publisher *publisher)
{
    size_t needed = 2 * ((size_t)publisher->avatars.count + publisher->others_this_tick);
    int length = publisher->queue_length;
    while ((size_t)length < needed && length < LONGEST_QUEUE)
        length *= 2;
    if (length > publisher->queue_length &&
        nng_socket_set_int(publisher->socket, NNG_OPT_SENDBUF, length) == 0)
        publisher->queue_length = length;
    if (publisher->avatars.count > LONGEST_QUEUE / 2 && !publisher->warned_of_queue) {
        publisher->warned_of_queue = true;
        anima_log(ANIMA_LOG_WARNING,
                  "subscribers may miss frames when more than %d avatars are published; choose "
                  "fewer with publish.avatars",
                  LONGEST_QUEUE / 2);
    }
}

/* Best effort: with no memory, the message is dropped. */
static void publish(const anima_publisher *publisher, const char *kind, const char *avatar,
                    const char *json, size_t size)
{
    nng_msg *message;
    if (nng_msg_alloc(&message, strlen(kind) + strlen(avatar) + 1 + size) != 0)
        return;
    char *space = stpcpy(stpcpy(nng_msg_body(message), kind), avatar);
    *space = ' ';
    memcpy(space + 1, json, size);
    if (nng_sendmsg(publisher->socket, message, NNG_FLAG_NONBLOCK) != 0)
        nng_msg_free(message);
}

static void publish_other(anima_publisher *publisher, const char *kind, const char *avatar,
                          const char *json, size_t size)
{
    publisher->others_this_tick++;
    grow_queue(publisher);
    publish(publisher, kind, avatar, json, size);
}

static void on_remote_frame(void *publisher, const char *avatar, const char *json, size_t size)
{
    publish_other(publisher, "frame/", avatar, json, size);
}

static void on_remote_event(void *publisher, const char *avatar, const char *json, size_t size)
{
    publish_other(publisher, "event/", avatar, json, size);
}

/* Other nodes' avatars cross only while there is a subscriber. */
static void set_tap(anima_publisher *publisher, bool on)
{
    const anima_tap tap = {publisher, on_remote_frame, on_remote_event};
    bool set = anima_service_tap(publisher->service, &tap, publisher->patterns->items,
                                 on ? publisher->patterns->count : 0);
    publisher->tapping = on && set;
}

static void follow_subscribers(uv_async_t *handle)
{
    anima_publisher *publisher = handle->data;
    bool wanted = publisher->subscribers > 0;
    anima_ticker_sync(publisher->ticker);
    if (wanted != publisher->tapping)
        set_tap(publisher, wanted);
}

void anima_publisher_join(anima_publisher *publisher, uv_loop_t *loop, anima_ticker *ticker)
{
    if (uv_async_init(loop, &publisher->on_subscribers, follow_subscribers) != 0)
        return;
    publisher->on_subscribers.data = publisher;
    publisher->ticker = ticker;
}

void anima_publish_frames(anima_publisher *publisher)
{
    if (publisher->subscribers == 0)
        return;
    if (publisher->tapping && !publisher->chosen)
        set_tap(publisher, true); /* the patterns may have changed */
    choose_avatars(publisher);
    grow_queue(publisher);
    publisher->others_this_tick = 0;
    anima_out *frame = &publisher->frame;
    for (uint32_t i = 0; i < publisher->avatars.count; i++) {
        const anima_avatar *avatar = publisher->avatars.items[i];
        anima_out_clear(frame);
        anima_service_write_frame(publisher->service, avatar, frame);
        if (!frame->failed)
            publish(publisher, "frame/", avatar->name, frame->bytes, frame->size);
    }
}

void anima_publish_event(anima_publisher *publisher, const anima_event *event, const char *json,
                         size_t size)
{
    if (publisher->subscribers > 0 && is_published(publisher, event->avatar))
        publish_other(publisher, "event/", event->avatar->name, json, size);
}
