/* NNG's task threads serve every connection from one queue. A step of a TLS handshake takes
 * milliseconds there, and thousands of connections may close at once. So only a few of each kind
 * are let into that queue, and the rest wait here, unread. */
#include "daemon/platform/nng_meter.h"

#ifdef __linux__

#include "daemon/platform/nng_meter_internal.h"

#include <uv.h>

enum {
    MOST_HANDSHAKE_STEPS = 4, /* NNG has two task threads for each core, and at most 16 */
    MOST_CLOSES = 32,
};

enum { IDLE, WAITING, GRANTED, WORKING };

typedef struct {
    TAILQ_HEAD(, anima_meter) waiting;
    unsigned free;
} turn_queue;

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static turn_queue queues[] = {
    [ANIMA_TURN_HANDSHAKE] = {TAILQ_HEAD_INITIALIZER(queues[ANIMA_TURN_HANDSHAKE].waiting)},
    [ANIMA_TURN_CLOSE] = {TAILQ_HEAD_INITIALIZER(queues[ANIMA_TURN_CLOSE].waiting), MOST_CLOSES},
};

__attribute__((constructor)) static void give_handshakes_half_the_cores(void)
{
    unsigned half = (uv_available_parallelism() + 1) / 2;
    queues[ANIMA_TURN_HANDSHAKE].free = half < MOST_HANDSHAKE_STEPS ? half : MOST_HANDSHAKE_STEPS;
}

static void stop_waiting_while_locked(anima_meter *meter, uint8_t state)
{
    TAILQ_REMOVE(&queues[meter->turn_kind].waiting, meter, in_turn);
    meter->turn_state = state;
    anima_meter_await_turn(meter, false);
}

static void leave_while_locked(anima_meter *meter)
{
    turn_queue *queue = &queues[meter->turn_kind];
    if (meter->turn_state == WAITING)
        stop_waiting_while_locked(meter, IDLE);
    else if (meter->turn_state != IDLE && TAILQ_EMPTY(&queue->waiting))
        queue->free++;
    else if (meter->turn_state != IDLE)
        stop_waiting_while_locked(TAILQ_FIRST(&queue->waiting), GRANTED);
    meter->turn_state = IDLE;
}

/* A handshake that has begun goes first, so that some finish before NNG's deadline. */
static void wait_while_locked(anima_meter *meter, turn_queue *queue)
{
    meter->turn_state = WAITING;
    if (meter->turn_kind == ANIMA_TURN_HANDSHAKE && anima_meter_read(meter).received > 0)
        TAILQ_INSERT_HEAD(&queue->waiting, meter, in_turn);
    else
        TAILQ_INSERT_TAIL(&queue->waiting, meter, in_turn);
    anima_meter_await_turn(meter, true);
}

bool anima_turn_take(anima_meter *meter, anima_turn_kind kind)
{
    turn_queue *queue = &queues[kind];
    pthread_mutex_lock(&lock);
    if (meter->turn_kind != kind)
        leave_while_locked(meter);
    meter->turn_kind = kind;
    if (meter->turn_state == IDLE && queue->free == 0)
        wait_while_locked(meter, queue);
    else if (meter->turn_state == IDLE)
        queue->free--;
    bool taken = meter->turn_state != WAITING;
    if (taken)
        meter->turn_state = WORKING;
    pthread_mutex_unlock(&lock);
    return taken;
}

void anima_turn_end(anima_meter *meter)
{
    pthread_mutex_lock(&lock);
    if (meter->turn_state == WORKING)
        leave_while_locked(meter);
    pthread_mutex_unlock(&lock);
}

void anima_turn_leave(anima_meter *meter)
{
    pthread_mutex_lock(&lock);
    leave_while_locked(meter);
    pthread_mutex_unlock(&lock);
}

#endif
