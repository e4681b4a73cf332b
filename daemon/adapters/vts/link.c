#include "daemon/adapters/vts/link.h"

#include <stdlib.h>

/* A plugin is not read while so much is on its way to the world's thread. */
enum { MOST_IN_FLIGHT = 16, MOST_BYTES_IN_FLIGHT = 64 << 10 };

/* A mailbox keeps its tasks in order. So `opened` comes before a link's messages and `ended` after
 * them, and `released` is the last task that its I/O thread sees. */
struct vts_link {
    anima_vts *vts;
    anima_io_thread *thread;
    char origin[ANIMA_URL_BYTES];
    anima_task opened, dropped, ended, released;

    /* On the I/O thread. */
    anima_connection *connection;
    size_t in_flight, bytes_in_flight;

    /* On the world's thread. */
    vts_session *session; /* NULL once it has ended */
    bool is_dropped;
};

typedef struct {
    anima_task task;
    vts_link *link;
    size_t size; /* of an incoming message, as it arrived */
    anima_out text;
} link_message;

static link_message *new_message(vts_link *link, void (*run)(anima_task *task))
{
    link_message *message = malloc(sizeof *message);
    if (message)
        *message = (link_message){{run}, link};
    return message;
}

/* Tasks for the I/O thread --------------------------------------------------------------------- */

static void send_message(anima_task *task)
{
    link_message *message = (link_message *)task;
    anima_websocket_send_out(message->link->connection, &message->text, false);
    free(message);
}

static bool is_full(const vts_link *link)
{
    return link->in_flight >= MOST_IN_FLIGHT || link->bytes_in_flight >= MOST_BYTES_IN_FLIGHT;
}

static void on_taken(anima_task *task)
{
    link_message *message = (link_message *)task;
    vts_link *link = message->link;
    link->in_flight--;
    link->bytes_in_flight -= message->size;
    if (!is_full(link))
        anima_connection_resume(link->connection);
    anima_out_free(&message->text);
    free(message);
}

static void on_dropped(anima_task *task)
{
    anima_connection_drop(ANIMA_CONTAINER(task, vts_link, dropped)->connection);
}

static void on_released(anima_task *task)
{
    vts_link *link = ANIMA_CONTAINER(task, vts_link, released);
    anima_connection_release(link->connection);
    free(link);
}

/* On the world's thread ------------------------------------------------------------------------ */

static void end_session(vts_link *link)
{
    if (link->session)
        anima_vts_end_session(link->session);
    link->session = NULL;
}

void anima_vts_link_drop(vts_link *link)
{
    end_session(link);
    if (!link->is_dropped)
        anima_mailbox_post(&link->thread->mailbox, &link->dropped);
    link->is_dropped = true;
}

void anima_vts_link_send(vts_link *link, anima_out *text)
{
    link_message *message = new_message(link, send_message);
    if (!message) {
        anima_vts_link_drop(link);
        return;
    }
    message->text = *text;
    *text = (anima_out){0};
    anima_mailbox_post(&link->thread->mailbox, &message->task);
}

static void on_opened(anima_task *task)
{
    vts_link *link = ANIMA_CONTAINER(task, vts_link, opened);
    link->session = anima_vts_open_session(link->vts, link, link->origin);
    if (!link->session)
        anima_vts_link_drop(link);
}

static void take_message(anima_task *task)
{
    link_message *message = (link_message *)task;
    vts_link *link = message->link;
    if (message->text.failed)
        anima_vts_link_drop(link);
    else if (link->session && link->vts->service)
        anima_vts_receive(link->session, message->text.bytes, message->text.size);
    task->run = on_taken;
    anima_mailbox_post(&link->thread->mailbox, task);
}

static void on_ended(anima_task *task)
{
    vts_link *link = ANIMA_CONTAINER(task, vts_link, ended);
    end_session(link);
    anima_mailbox_post(&link->thread->mailbox, &link->released);
}

/* The listener's callbacks, on the I/O thread -------------------------------------------------- */

static void on_open(anima_connection *connection)
{
    anima_http_session *client = anima_connection_session(connection);
    vts_link *link = client->data = malloc(sizeof *link);
    if (!link) {
        anima_connection_drop(connection);
        return;
    }
    *link = (vts_link){.vts = client->context,
                       .thread = anima_connection_thread(connection),
                       .opened = {on_opened},
                       .dropped = {on_dropped},
                       .ended = {on_ended},
                       .released = {on_released},
                       .connection = connection};
    client->is_known = true; /* sessions have a limit of their own */
    anima_request_origin(connection, link->origin, sizeof link->origin);
    anima_connection_retain(connection);
    anima_mailbox_post(link->thread->world, &link->opened);
}

/* Of a request that is too long, just enough goes on for the session to refuse it. */
static void on_message(anima_connection *connection, const char *bytes, size_t size)
{
    vts_link *link = anima_connection_session(connection)->data;
    link_message *message = link ? new_message(link, take_message) : NULL;
    if (!message) {
        anima_connection_drop(connection);
        return;
    }
    message->size = size;
    anima_out_raw(&message->text, bytes, size > VTS_MAX_REQUEST ? VTS_MAX_REQUEST + 1 : size);
    link->in_flight++;
    link->bytes_in_flight += size;
    anima_mailbox_post(link->thread->world, &message->task);
    if (is_full(link))
        anima_connection_pause(connection);
}

static void on_end(anima_connection *connection)
{
    vts_link *link = anima_connection_session(connection)->data;
    if (link)
        anima_mailbox_post(link->thread->world, &link->ended);
}

anima_site anima_vts_site(anima_vts *vts)
{
    static const anima_websocket_handler websocket = {.on_open = on_open, .on_message = on_message};
    static const anima_http_route routes[] = {
        {.path = "/", .is_prefix = true, .methods = ANIMA_HTTP_GET, .websocket = &websocket},
        {0},
    };
    return (anima_site){.address = vts->config->vts,
                        .origins = &vts->config->vts_origins,
                        .routes = routes,
                        .context = vts,
                        .on_end = on_end};
}
