/* Sends what the streams broadcast to the subscribers of an NNG PUB socket. The world's thread only
 * gathers snapshots and events. A thread of the publisher's own writes and sends them. */
#include "daemon/transport/nng/publisher.h"

#include "daemon/platform/address.h"
#include "daemon/platform/job_thread.h"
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
    /* While the thread is behind by more than this, whole ticks of frames are skipped. */
    MOST_FRAMES_BEHIND = 1024,
    MOST_EVENT_BYTES_BEHIND = 16 << 20,
};

/* A frame that has yet to be written, or else an event's whole message. */
typedef struct {
    anima_snapshot *frame;
    nng_msg *event;
} publication;

typedef struct {
    ANIMA_LIST(publication) items;
    uint32_t frames;
    size_t event_bytes;
    int queue_length; /* that each subscriber needs */
    uint64_t epoch;
} publication_batch;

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
    bool skips_frames; /* of this tick */
    publication_batch gathering;
    uv_prepare_t before_wait;

    anima_job_thread thread;
    /* The rest is the thread's while it is busy. Meanwhile the counts in `sending` do not change.
     */
    publication_batch sending;
    int socket_queue_length;
    anima_out json;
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

/* Best effort: with no memory this returns NULL, and the message is dropped. */
static nng_msg *new_message(const char *kind, const char *avatar, const char *json, size_t size)
{
    nng_msg *message;
    if (nng_msg_alloc(&message, strlen(kind) + strlen(avatar) + 1 + size) != 0)
        return NULL;
    char *space = stpcpy(stpcpy(nng_msg_body(message), kind), avatar);
    *space = ' ';
    memcpy(space + 1, json, size);
    return message;
}

/* On the publisher's thread -------------------------------------------------------------------- */

/* .ci/leaks.txt names this function. */
static nng_msg *frame_message(anima_publisher *publisher, const anima_snapshot *frame)
{
    anima_out *json = &publisher->json;
    anima_out_clear(json);
    anima_snapshot_write_frame(frame, publisher->sending.epoch, json);
    return json->failed ? NULL
                        : new_message("frame/", frame->shared->avatar, json->bytes, json->size);
}

static void send_batch(void *context)
{
    anima_publisher *publisher = context;
    const publication_batch *batch = &publisher->sending;
    if (batch->queue_length > publisher->socket_queue_length &&
        nng_socket_set_int(publisher->socket, NNG_OPT_SENDBUF, batch->queue_length) == 0)
        publisher->socket_queue_length = batch->queue_length;
    for (uint32_t i = 0; i < batch->items.count; i++) {
        const publication *item = &batch->items.items[i];
        nng_msg *message = item->frame ? frame_message(publisher, item->frame) : item->event;
        anima_snapshot_release(item->frame);
        if (message && nng_sendmsg(publisher->socket, message, NNG_FLAG_NONBLOCK) != 0)
            nng_msg_free(message);
    }
}

/* On the world's thread ------------------------------------------------------------------------ */

static void start_sending(anima_publisher *publisher)
{
    if (publisher->thread.busy || publisher->gathering.items.count == 0)
        return;
    publication_batch sent = publisher->sending;
    publisher->sending = publisher->gathering;
    publisher->sending.queue_length = publisher->queue_length;
    publisher->sending.epoch = anima_streams_config_of(publisher->streams)->epoch;
    publisher->gathering = (publication_batch){sent.items};
    publisher->gathering.items.count = 0;
    anima_job_thread_run(&publisher->thread);
}

static void after_batch(void *publisher)
{
    start_sending(publisher);
}

/* Events, and frames from other nodes, also come between ticks. */
static void before_wait(uv_prepare_t *handle)
{
    start_sending(handle->data);
}

/* Makes each subscriber's queue hold two ticks like this one. Shrinking it would drop messages. */
static void grow_queue(anima_publisher *publisher)
{
    size_t needed = 2 * ((size_t)publisher->avatars + publisher->events_this_tick);
    while ((size_t)publisher->queue_length < needed && publisher->queue_length < LONGEST_QUEUE)
        publisher->queue_length *= 2;
    if (publisher->avatars > LONGEST_QUEUE / 2 && !publisher->warned_of_queue) {
        publisher->warned_of_queue = true;
        anima_log(ANIMA_LOG_WARNING,
                  "subscribers may miss frames when more than %d avatars are published; choose "
                  "fewer with publish.avatars",
                  LONGEST_QUEUE / 2);
    }
}

static void on_frame(void *context, anima_snapshot *frame)
{
    anima_publisher *publisher = context;
    if (publisher->skips_frames ||
        !ANIMA_APPEND(&publisher->gathering.items, (publication){.frame = frame}))
        return;
    anima_snapshot_retain(frame);
    publisher->gathering.frames++;
}

static void on_event(void *context, const char *avatar, const char *json, size_t size)
{
    anima_publisher *publisher = context;
    publication_batch *batch = &publisher->gathering;
    publisher->events_this_tick++;
    grow_queue(publisher);
    if (batch->event_bytes > MOST_EVENT_BYTES_BEHIND || !ANIMA_RESERVE(&batch->items, 1))
        return;
    batch->items.items[batch->items.count++] =
        (publication){.event = new_message("event/", avatar, json, size)};
    batch->event_bytes += size;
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
    publisher->skips_frames =
        publisher->thread.busy &&
        publisher->sending.frames + publisher->gathering.frames > MOST_FRAMES_BEHIND;
    if (!publisher->skips_frames)
        anima_streams_broadcast_frames(publisher->streams);
    start_sending(publisher);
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
    *made = (anima_publisher){anima_service_streams(service),
                              ticker,
                              config,
                              .queue_length = SHORTEST_QUEUE,
                              .socket_queue_length = SHORTEST_QUEUE,
                              .thread = {send_batch, after_batch, made}};
    int failure = uv_async_init(loop, &made->on_subscribers, follow_subscribers);
    if (failure) {
        free(made);
        return anima_fail(err, ANIMA_IO, "cannot open a socket: %s", uv_strerror(failure));
    }
    made->on_subscribers.data = *publisher = made;
    uv_prepare_init(loop, &made->before_wait);
    made->before_wait.data = made;
    uv_prepare_start(&made->before_wait, before_wait);
    ANIMA_TRY(anima_job_thread_start(&made->thread, loop, err));
    return start_listening(made, config, err);
}

void anima_publisher_close(anima_publisher *publisher)
{
    if (!publisher)
        return;
    anima_streams_set_broadcast(publisher->streams, &(anima_broadcast){0}, NULL, 0);
    start_sending(publisher);
    while (publisher->thread.busy)
        anima_job_thread_wait(&publisher->thread);
    anima_job_thread_stop(&publisher->thread);
    nng_close(publisher->socket);
    uv_close((uv_handle_t *)&publisher->before_wait, NULL);
    uv_close((uv_handle_t *)&publisher->on_subscribers, NULL);
}

void anima_publisher_free(anima_publisher *publisher)
{
    if (!publisher)
        return;
    free(publisher->gathering.items.items);
    free(publisher->sending.items.items);
    anima_out_free(&publisher->json);
    free(publisher);
}

const char *anima_publisher_url(const anima_publisher *publisher)
{
    return publisher ? publisher->url : "off";
}

unsigned anima_publisher_subscribers(const anima_publisher *publisher)
{
    return publisher ? publisher->subscribers : 0;
}
