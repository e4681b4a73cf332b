/* The publish socket: NNG PUB. Each message is a topic, a space, and one whole frame or event. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_PUBLISHER_H
#define ANIMA_DAEMON_TRANSPORT_NNG_PUBLISHER_H

#include "daemon/clock/ticker.h"
#include "daemon/config/config.h"
#include "daemon/platform/address.h"
#include "daemon/service/service.h"

#include <nng/nng.h>
#include <stdatomic.h>

/* A zeroed one is off: it has no subscribers, and every call on it does nothing. */
typedef struct {
    anima_service *service;
    const anima_texts *patterns;
    char url[ANIMA_URL_BYTES];
    nng_socket socket;
    atomic_uint subscribers, limit;

    ANIMA_LIST(const anima_avatar *) avatars; /* those that matched at this */
    uint64_t revision;                        /* of the world, */
    bool chosen;                              /* if any were looked for yet */
    uint32_t others_this_tick;                /* events, and the frames of other nodes */
    int queue_length;
    bool warned_of_queue;
    anima_out frame;

    /* In a cluster: */
    anima_ticker *ticker;
    uv_async_t on_subscribers;
    bool tapping; /* other nodes' avatars cross for it */
} anima_publisher;

/* Makes it publish the whole cluster. Call before it is opened, and run the loop after closing. */
void anima_publisher_join(anima_publisher *publisher, uv_loop_t *loop, anima_ticker *ticker);

/* Close it whatever the outcome. */
anima_status anima_publisher_open(anima_publisher *publisher, anima_service *service,
                                  const anima_config *config, anima_error *err);
void anima_publisher_close(anima_publisher *publisher);

/* Takes up changed settings. */
void anima_publisher_apply_limits(anima_publisher *publisher, const anima_config *config);

void anima_publish_frames(anima_publisher *publisher);
void anima_publish_event(anima_publisher *publisher, const anima_event *event, const char *json,
                         size_t size);

#endif
