/* The publish socket: NNG PUB. Each message is a topic, a space, and one whole frame or event. */
#ifndef ANIMA_DAEMON_TRANSPORT_NNG_PUBLISHER_H
#define ANIMA_DAEMON_TRANSPORT_NNG_PUBLISHER_H

#include "daemon/clock/ticker.h"
#include "daemon/config/config.h"
#include "daemon/service/service.h"

typedef struct anima_publisher anima_publisher;

/* Listens at the config's `publish` address, and publishes what the service's streams broadcast.
 * The config must outlive the publisher. Close `*publisher` whatever the outcome. */
anima_status anima_publisher_open(uv_loop_t *loop, anima_service *service, anima_ticker *ticker,
                                  const anima_config *config, anima_publisher **publisher,
                                  anima_error *err);

/* Close it before the service is freed, and free it when the loop has run once more. Here and
 * below, a NULL publisher stands for a socket that is off, and the call does nothing. */
void anima_publisher_close(anima_publisher *publisher);
void anima_publisher_free(anima_publisher *publisher);

const char *anima_publisher_url(const anima_publisher *publisher); /* or "off" */
unsigned anima_publisher_subscribers(const anima_publisher *publisher);

/* Applies the config's limit and patterns again, after a reload. */
void anima_publisher_reconfigure(anima_publisher *publisher);

/* Publishes the newest frames. Call it after the ticks. */
void anima_publish_frames(anima_publisher *publisher);

#endif
