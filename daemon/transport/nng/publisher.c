/* Sends what the streams broadcast to the subscribers of an NNG PUB socket. */
#include "daemon/transport/nng/publisher.h"

#include "daemon/platform/address.h"
#include "daemon/platform/log.h"
#include "daemon/transport/nng/listen.h"
#include "daemon/transport/security/policy.h"

#include <nng/nng.h>
#include <nng/protocol/pubsub0/pub.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum {
    SHORTEST_QUEUE = 16,
    LONGEST_QUEUE = 8192, /* NNG's limit */
    MAX_RECEIVE = 64,     /* subscribers have nothing to say */
};

struct anima_publisher {
    anima_streams *streams;
    anima_ticker *ticker;
    const anima_config *config;
    char url[ANIMA_URL_BYTES];
    nng_socket socket;
    atomic_uint subscribers, limit;
    uv_async_t on_subscribers;

    bool registered;  /* the streams have the config's present patterns */
    uint32_t avatars; /* that are published */
    uint32_t events_this_tick;
    int queue_length;
    bool warned_of_queue;
};

/* Runs on one of NNG's threads. */
static void on_pipe(nng_pipe pipe, nng_pipe_ev event, void *argument)
{
    anima_publisher *publisher = argument;
    if (event == NNG_PIPE_EV_REM_POST)
        publisher->subscribers--;
    else if (++publisher->subscribers > publisher->limit)
        nng_pipe_close(pipe); /* its removal is still reported */
    uv_async_send(&publisher->on_subscribers);
}

/* Makes each subscriber's queue hold two ticks like this one. Shrinking it would drop messages. */
static void grow_queue(anima_publisher *publisher)
{
    size_t needed = 2 * ((size_t)publisher->avatars + publisher->events_this_tick);
    int length = publisher->queue_length;
    while ((size_t)length < needed && length < LONGEST_QUEUE)
        length *= 2;
    if (length > publisher->queue_length &&
        nng_socket_set_int(publisher->socket, NNG_OPT_SENDBUF, length) == 0)
        publisher->queue_length = length;
    if (publisher->avatars > LONGEST_QUEUE / 2 && !publisher->warned_of_queue) {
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

static void on_frame(void *publisher, const char *avatar, const char *json, size_t size)
{
    publish(publisher, "frame/", avatar, json, size);
}

static void on_event(void *context, const char *avatar, const char *json, size_t size)
{
    anima_publisher *publisher = context;
    publisher->events_this_tick++;
    grow_queue(publisher);
    publish(publisher, "event/", avatar, json, size);
}

static bool has_subscribers(void *publisher)
{
    return anima_publisher_subscribers(publisher) > 0;
}

/* Avatars are watched only while there is a subscriber. What fails for want of memory is tried
 * again after the next tick. */
static void update_watches(anima_publisher *publisher)
{
    const anima_broadcast broadcast = {publisher, has_subscribers, on_frame, on_event};
    const anima_texts *patterns = &publisher->config->publish_avatars;
    if (!publisher->registered)
        publisher->registered = anima_streams_set_broadcast(publisher->streams, &broadcast,
                                                            patterns->items, patterns->count);
    publisher->avatars = anima_streams_update_broadcast(publisher->streams);
    grow_queue(publisher);
}

static void follow_subscribers(uv_async_t *handle)
{
    anima_publisher *publisher = handle->data;
    anima_ticker_sync(publisher->ticker);
    update_watches(publisher);
}

void anima_publisher_reconfigure(anima_publisher *publisher)
{
    if (!publisher)
        return;
    publisher->limit = (unsigned)publisher->config->connections;
    publisher->registered = false;
    update_watches(publisher);
}

void anima_publish_frames(anima_publisher *publisher)
{
    if (!has_subscribers(publisher))
        return;
    update_watches(publisher);
    publisher->events_this_tick = 0;
    anima_streams_broadcast_frames(publisher->streams);
}

static anima_status start_listening(anima_publisher *publisher, const anima_config *config,
                                    anima_error *err)
{
    int failure = nng_pub0_open(&publisher->socket);
    if (!failure)
        failure = nng_socket_set_size(publisher->socket, NNG_OPT_RECVMAXSZ, MAX_RECEIVE);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot open a socket: %s", nng_strerror(failure));
    anima_publisher_reconfigure(publisher);
    ANIMA_TRY(anima_nng_listen(publisher->socket, config->publish, config, on_pipe, publisher,
                               publisher->url, err));
    anima_address address;
    ANIMA_TRY(anima_address_parse_url(config->publish, &address, err));
    if (anima_needs_token(config, &address))
        anima_log(ANIMA_LOG_WARNING, "anyone who can reach %s can watch the published avatars",
                  publisher->url);
    return ANIMA_OK;
}

anima_status anima_publisher_open(uv_loop_t *loop, anima_service *service, anima_ticker *ticker,
                                  const anima_config *config, anima_publisher **publisher,
                                  anima_error *err)
{
    anima_publisher *made = malloc(sizeof *made);
    if (!made)
        return anima_no_memory(err);
    *made = (anima_publisher){anima_service_streams(service), ticker, config,
                              .queue_length = SHORTEST_QUEUE};
    int failure = uv_async_init(loop, &made->on_subscribers, follow_subscribers);
    if (failure) {
        free(made);
        return anima_fail(err, ANIMA_IO, "cannot open a socket: %s", uv_strerror(failure));
    }
    made->on_subscribers.data = *publisher = made;
    return start_listening(made, config, err);
}

static void on_closed(uv_handle_t *handle)
{
    free(handle->data);
}

void anima_publisher_close(anima_publisher *publisher)
{
    if (!publisher)
        return;
    nng_close(publisher->socket);
    uv_close((uv_handle_t *)&publisher->on_subscribers, on_closed);
}

const char *anima_publisher_url(const anima_publisher *publisher)
{
    return publisher ? publisher->url : "off";
}

unsigned anima_publisher_subscribers(const anima_publisher *publisher)
{
    return publisher ? publisher->subscribers : 0;
}
