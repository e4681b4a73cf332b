/* Decides when a client is read, and charges its unfinished head, body or message to the budget. */
#include "daemon/transport/http/internal.h"

void anima_incoming_pause(anima_connection *connection, unsigned reason, bool paused)
{
    bool was_paused = connection->paused;
    connection->paused =
        (uint8_t)(paused ? connection->paused | reason : connection->paused & ~reason);
    if (connection->wsi && was_paused != (connection->paused != 0))
        lws_rx_flow_control(connection->wsi, LWS_RXFLOW_REASON_USER_BOOL |
                                                 LWS_RXFLOW_REASON_FLAG_PROCESS_NOW |
                                                 (paused ? LWS_RXFLOW_REASON_APPLIES_DISABLE
                                                         : LWS_RXFLOW_REASON_APPLIES_ENABLE));
}

/* A message that outgrows its room waits with what it has uncounted. So one of unknown length gets
 * the most that it may need, unless it is small. */
static size_t room_for(const anima_connection *connection, size_t known, bool is_exact)
{
    size_t longest = anima_listener_of(connection)->message_bytes;
    if (known > ANIMA_SMALL_CLAIM_BYTES)
        return is_exact || known > longest ? known : longest;
    return is_exact || connection->reserved == 0 ? known : ANIMA_SMALL_CLAIM_BYTES;
}

void anima_incoming_expect(anima_connection *connection, size_t arrived, size_t known,
                           bool is_exact)
{
    if (known <= connection->reserved) {
        anima_claim_progress(&connection->incoming, arrived);
        return;
    }
    connection->holds_message = false;
    connection->reserved = room_for(connection, known, is_exact);
    bool has_room = anima_claim_reserve(&connection->incoming, anima_connection_owner(connection),
                                        connection->reserved);
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_ROOM, !has_room);
}

void anima_incoming_end(anima_connection *connection)
{
    connection->reserved = 0;
    if (connection->holds_message)
        anima_claim_finish(&connection->incoming);
    else
        anima_claim_release(&connection->incoming);
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_ROOM, false);
}

/* HTTP takes one request at a time, so only a WebSocket needs to stop reading. */
void anima_connection_pause(anima_connection *connection)
{
    connection->holds_message = true;
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_HANDLER, connection->websocket.handler);
}

void anima_connection_resume(anima_connection *connection)
{
    if (connection->holds_message)
        anima_claim_release(&connection->incoming);
    connection->holds_message = false;
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_HANDLER, false);
}

static void on_granted(anima_claim *claim)
{
    anima_connection *connection = ANIMA_CONTAINER(claim, anima_connection, incoming);
    if (!connection->wsi)
        anima_newcomer_on_room(connection);
    else if (!connection->websocket.handler)
        anima_request_on_room(connection);
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_ROOM, false);
}

static void on_evicted(anima_claim *claim, const anima_error *why)
{
    anima_connection *connection = ANIMA_CONTAINER(claim, anima_connection, incoming);
    anima_incoming_end(connection);
    if (!connection->wsi)
        anima_connection_end(connection);
    else if (connection->websocket.handler)
        anima_websocket_on_eviction(connection, why);
    else
        anima_request_on_eviction(connection, why);
}

const anima_claim_ops anima_incoming_ops = {on_granted, on_evicted};
