/* Each request has an NNG context of its own. A raw socket would be simpler, but it drops replies
 * without a word once 64 wait for one connection. */
#include "daemon/transport/nng/control_internal.h"

#include <stdlib.h>
#include <string.h>

enum {
    FEWEST_SPARES = 256, /* that are kept, beside two for each connection */
    FREED_AT_ONCE = 64,
    COPIED_AT_ONCE = 1 << 20, /* bytes of a long reply */
};

static void drop_reply(const anima_exchange *e)
{
    nng_msg *reply = nng_aio_get_msg(e->sending);
    nng_aio_set_msg(e->sending, NULL);
    if (reply)
        nng_msg_free(reply);
}

void anima_exchange_retire(anima_exchange *e)
{
    anima_exchange_pool *pool = &e->control->exchanges;
    if (e->client)
        anima_control_client_end_request(e->client, e->reply_bytes);
    e->client = NULL;
    e->reply_bytes = 0;
    uv_mutex_lock(&pool->lock);
    SLIST_INSERT_HEAD(&pool->spares, e, among_spares);
    pool->spare_count++;
    uv_mutex_unlock(&pool->lock);
}

/* NNG calls this on one of its threads when it starts to send the reply, or gives it up. */
static void on_sent(void *argument)
{
    drop_reply(argument);
    anima_exchange_retire(argument);
}

/* Gives the exchange a message of this size, and returns its body; or ends the exchange. */
static char *begin_reply(anima_exchange *e, size_t size)
{
    nng_msg *reply;
    if (e->control->closing || nng_msg_alloc(&reply, size) != 0) {
        anima_exchange_retire(e);
        return NULL;
    }
    e->client->queued_bytes += e->reply_bytes = size;
    nng_aio_set_msg(e->sending, reply);
    return nng_msg_body(reply);
}

bool anima_exchange_reply(anima_exchange *e, const char *bytes, size_t size)
{
    char *body = begin_reply(e, size);
    if (!body)
        return false;
    memcpy(body, bytes, size);
    nng_ctx_send(e->context, e->sending);
    return true;
}

/* NNG cannot take our memory. The copy goes from the end, so that each piece can be freed. */
static void copy_piece(anima_task *task)
{
    anima_exchange *e = ANIMA_CONTAINER(task, anima_exchange, task);
    anima_out *rest = &e->uncopied;
    if (e->control->closing) {
        anima_out_free(rest);
        on_sent(e);
        return;
    }
    size_t left = rest->size > COPIED_AT_ONCE ? rest->size - COPIED_AT_ONCE : 0;
    char *body = nng_msg_body(nng_aio_get_msg(e->sending));
    memcpy(body + left, rest->bytes + left, rest->size - left);
    if (left == 0) {
        anima_out_free(rest);
        nng_ctx_send(e->context, e->sending);
        return;
    }
    char *shorter = realloc(rest->bytes, left);
    *rest = (anima_out){.bytes = shorter ? shorter : rest->bytes, .size = left};
    anima_mailbox_post(&e->client->thread->mailbox, task);
}

bool anima_exchange_reply_long(anima_exchange *e, anima_out *reply)
{
    if (!begin_reply(e, reply->size))
        return false;
    e->uncopied = *reply;
    *reply = (anima_out){0};
    e->task.run = copy_piece;
    copy_piece(&e->task);
    return true;
}

static void free_exchange(anima_exchange *e)
{
    nng_aio_free(e->sending); /* waits for its callback to return */
    nng_ctx_close(e->context);
    free(e);
}

static anima_exchange *new_exchange(anima_control *control)
{
    anima_exchange *e = calloc(1, sizeof *e);
    if (!e)
        return NULL;
    e->control = control;
    if (nng_aio_alloc(&e->sending, on_sent, e) != 0 ||
        nng_ctx_open(&e->context, control->socket) != 0) {
        free_exchange(e);
        return NULL;
    }
    uv_mutex_lock(&control->exchanges.lock);
    LIST_INSERT_HEAD(&control->exchanges.all, e, among_all);
    uv_mutex_unlock(&control->exchanges.lock);
    return e;
}

static anima_exchange *pop_spare_while_locked(anima_exchange_pool *pool)
{
    anima_exchange *e = SLIST_FIRST(&pool->spares);
    SLIST_REMOVE_HEAD(&pool->spares, among_spares);
    pool->spare_count--;
    return e;
}

anima_exchange *anima_exchange_take(anima_control *control)
{
    anima_exchange_pool *pool = &control->exchanges;
    uv_mutex_lock(&pool->lock);
    anima_exchange *e = pool->spare_count > 0 ? pop_spare_while_locked(pool) : NULL;
    uv_mutex_unlock(&pool->lock);
    return e ? e : new_exchange(control);
}

void anima_exchanges_trim(anima_control *control)
{
    anima_exchange_pool *pool = &control->exchanges;
    for (int i = 0; i < FREED_AT_ONCE && !control->closing; i++) {
        uv_mutex_lock(&pool->lock);
        bool surplus = pool->spare_count > FEWEST_SPARES + 2 * control->connections;
        anima_exchange *e = surplus ? pop_spare_while_locked(pool) : NULL;
        if (e)
            LIST_REMOVE(e, among_all);
        uv_mutex_unlock(&pool->lock);
        if (!e)
            return;
        free_exchange(e);
    }
}

void anima_exchanges_stop(anima_control *control)
{
    for (anima_exchange *e = LIST_FIRST(&control->exchanges.all); e; e = LIST_NEXT(e, among_all))
        nng_aio_stop(e->sending);
}

void anima_exchanges_free(anima_control *control)
{
    for (anima_exchange *e = LIST_FIRST(&control->exchanges.all), *next; e; e = next) {
        next = LIST_NEXT(e, among_all);
        free_exchange(e);
    }
}
