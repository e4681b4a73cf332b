#include "daemon/platform/log_queue.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <uv.h>

enum {
    QUEUE_BYTES = 1 << 20,
    PREFIX_BYTES = 32,
    LONE_NS = 1000000, /* a line that comes sooner than this after the last is part of a flood */
    FLUSH_NS = 1000000000,
};

struct anima_log_queue {
    int descriptor;
    char prefix[PREFIX_BYTES];
    uv_thread_t thread;
    uv_mutex_t lock;
    uv_cond_t changed;

    /* Under the lock. The thread writes from the front of `bytes` without it, while lines are added
     * behind. */
    uint64_t last_added;
    size_t dropped, size;
    char bytes[QUEUE_BYTES];
};

static bool has_room(int descriptor, int wait_ms)
{
    return poll(&(struct pollfd){descriptor, POLLOUT}, 1, wait_ms) > 0;
}

/* Gives up on an error, since there is nowhere to report it. Whoever shares the descriptor may have
 * made it non-blocking. */
static void write_all(int descriptor, const char *bytes, size_t size)
{
    for (const char *end = bytes + size; bytes < end;) {
        ssize_t written = write(descriptor, bytes, (size_t)(end - bytes));
        if (written > 0)
            bytes += written;
        else if (errno == EAGAIN)
            has_room(descriptor, -1);
        else if (errno != EINTR)
            return;
    }
}

static bool append(anima_log_queue *queue, const char *line, size_t size)
{
    if (size > QUEUE_BYTES - queue->size)
        return false;
    memcpy(queue->bytes + queue->size, line, size);
    queue->size += size;
    return true;
}

static void report_dropped(anima_log_queue *queue)
{
    char line[PREFIX_BYTES + 96];
    int size = snprintf(line, sizeof line,
                        "%s%zu lines were dropped, because the log was not read in time\n",
                        queue->prefix, queue->dropped);
    if (append(queue, line, (size_t)size))
        queue->dropped = 0;
}

static void write_queued(void *context)
{
    anima_log_queue *queue = context;
    uv_mutex_lock(&queue->lock);
    for (;;) {
        while (queue->size == 0)
            uv_cond_wait(&queue->changed, &queue->lock);
        size_t size = queue->size;
        uv_mutex_unlock(&queue->lock);
        write_all(queue->descriptor, queue->bytes, size);
        uv_mutex_lock(&queue->lock);
        queue->size -= size;
        memmove(queue->bytes, queue->bytes + size, queue->size);
        if (queue->dropped > 0)
            report_dropped(queue);
        uv_cond_broadcast(&queue->changed);
    }
}

anima_log_queue *anima_log_queue_new(int descriptor, const char *prefix)
{
    anima_log_queue *queue = calloc(1, sizeof *queue);
    if (!queue)
        return NULL;
    queue->descriptor = descriptor;
    snprintf(queue->prefix, sizeof queue->prefix, "%s", prefix);
    if (uv_mutex_init(&queue->lock) == 0 && uv_cond_init(&queue->changed) == 0 &&
        uv_thread_create(&queue->thread, write_queued, queue) == 0)
        return queue;
    free(queue);
    return NULL;
}

void anima_log_queue_add(anima_log_queue *queue, const char *line, size_t size)
{
    uv_mutex_lock(&queue->lock);
    uint64_t now = uv_hrtime();
    bool is_lone = queue->size == 0 && now - queue->last_added >= LONE_NS;
    queue->last_added = now;
    if (is_lone && size <= PIPE_BUF && has_room(queue->descriptor, 0))
        write_all(queue->descriptor, line, size);
    else if (queue->dropped == 0 && append(queue, line, size))
        uv_cond_broadcast(&queue->changed);
    else
        queue->dropped++;
    uv_mutex_unlock(&queue->lock);
}

void anima_log_queue_flush(anima_log_queue *queue)
{
    uv_mutex_lock(&queue->lock);
    uint64_t now = uv_hrtime(), until = now + FLUSH_NS;
    for (; queue->size > 0 && now < until; now = uv_hrtime())
        (void)uv_cond_timedwait(&queue->changed, &queue->lock, until - now);
    uv_mutex_unlock(&queue->lock);
}
