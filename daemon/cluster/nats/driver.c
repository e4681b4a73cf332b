/* Converts between libnats's messages and the connection's, and shares the loop's time. */
#include "daemon/cluster/nats/driver.h"

#include "daemon/platform/activity.h"

#include <sodium.h>

/* Events are read for TURN_NS, and then a tick gets its turn. A backlog gets as long as the rest of
 * the loop took, up to LONGEST_TURN_NS, so that an overloaded node still keeps its lease. */
enum { TURN_NS = 4000000, LONGEST_TURN_NS = 100000000 };

uint64_t anima_system_now(void *context)
{
    (void)context;
    return uv_hrtime();
}

uint32_t anima_system_random(void *context)
{
    (void)context;
    return randombytes_random();
}

static bool publish(void *thread, const anima_nats_outgoing *message)
{
    natsMsg *made;
    if (natsMsg_Create(&made, message->subject, message->reply, message->bytes,
                       (int)message->size) != NATS_OK)
        return false;
    for (const char *const *header = message->headers; header && *header; header += 2) {
        if (header[1] && natsMsgHeader_Set(made, header[0], header[1]) != NATS_OK) {
            natsMsg_Destroy(made);
            return false;
        }
    }
    return anima_nats_thread_publish(thread, made);
}

static bool subscribe(void *thread, const char *subject, uint64_t number)
{
    return anima_nats_thread_subscribe(thread, subject, number);
}

static void unsubscribe(void *thread, uint64_t number)
{
    anima_nats_thread_unsubscribe(thread, number);
}

static const char *find_header(void *message, const char *name)
{
    const char *value;
    return natsMsgHeader_Get(message, name, &value) == NATS_OK ? value : NULL;
}

static void deliver(anima_nats_connection *nats, const anima_nats_event *event)
{
    const char *bytes = natsMsg_GetData(event->message);
    anima_nats_message message = {.subject = natsMsg_GetSubject(event->message),
                                  .reply = natsMsg_GetReply(event->message),
                                  .bytes = bytes ? bytes : "",
                                  .size = (size_t)natsMsg_GetDataLength(event->message),
                                  .arrived = event->arrived,
                                  .no_responders = natsMsg_IsNoResponders(event->message),
                                  .headers = event->message,
                                  .find_header = find_header};
    anima_nats_on_message(nats, event->number, &message);
}

static void on_wake(uv_async_t *wake)
{
    ANIMA_ACTIVITY("the cluster's messages");
    anima_nats_driver *driver = wake->data;
    uint64_t now = uv_hrtime(), share = driver->paused_at ? now - driver->paused_at : 0;
    share = share > LONGEST_TURN_NS ? LONGEST_TURN_NS : share;
    uint64_t turn_ends = now + (share > TURN_NS ? share : TURN_NS);
    driver->paused_at = 0;
    for (anima_nats_event *event; (event = anima_nats_thread_next_event(driver->thread));) {
        if (event->kind == ANIMA_NATS_MESSAGE)
            deliver(driver->nats, event);
        else if (event->kind == ANIMA_NATS_CONNECTED)
            anima_nats_on_connect(driver->nats, event->number);
        else
            anima_nats_on_disconnect(driver->nats, event->error);
        anima_nats_event_free(event);
        if (uv_hrtime() >= turn_ends) {
            driver->paused_at = uv_hrtime();
            uv_async_send(wake);
            return;
        }
    }
}

anima_status anima_nats_driver_open(anima_nats_driver *driver, anima_nats_connection *nats,
                                    uv_loop_t *loop, const anima_config *config, anima_error *err)
{
    int failure = uv_async_init(loop, &driver->wake, on_wake);
    if (failure)
        return anima_fail(err, ANIMA_IO, "cannot wake the loop: %s", uv_strerror(failure));
    driver->wake.data = driver;
    driver->nats = nats;
    ANIMA_TRY(anima_nats_thread_start(config, &driver->wake, &driver->thread, err));
    nats->transport = (anima_nats_transport){driver->thread, publish, subscribe, unsubscribe};
    return ANIMA_OK;
}

void anima_nats_driver_close(anima_nats_driver *driver)
{
    if (!driver->nats)
        return;
    anima_nats_thread_stop(driver->thread);
    uv_close((uv_handle_t *)&driver->wake, NULL);
}
