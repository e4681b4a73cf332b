/* Sends WebSocket messages, with back-pressure on a client that reads slowly.
 *
 * libwebsockets copies whatever part of a write the socket does not take. So this file writes the
 * frames' headers itself, and gives it a long message in pieces. */
#include "daemon/transport/http/internal.h"

#include <stdlib.h>
#include <string.h>

/* While more than a piece waits for a client, nothing more is read from it. Replies to what was
 * read earlier may still lengthen the queue, and past MAX_QUEUED_BYTES the client is dropped. */
enum { PIECE_BYTES = ANIMA_WEBSOCKET_PIECE_BYTES, MAX_QUEUED_BYTES = 64 << 20 };

/* When more than CROWDED requests of a connection are unanswered, short answers are queued, so that
 * many leave in one write. Less than GATHERED_BYTES in the queue does not count as congestion. */
enum { CROWDED = 16, SHORT_BYTES = 512, GATHERED_BYTES = 32 << 10 };

enum { LONGEST_IN_BURST = 2048 }; /* bytes */

/* The first byte of a frame that is a whole message (RFC 6455, section 5.2). */
enum { TEXT = 0x81, BINARY = 0x82, CLOSE = 0x88, PING = 0x89 };
enum { MAX_CONTROL_BYTES = 125 };

typedef struct anima_websocket_message {
    struct anima_websocket_message *next;
    anima_out payload;
    unsigned char kind;
} queued_message;

static size_t cost_of(const queued_message *message)
{
    return sizeof *message + message->payload.size;
}

static void remove_first(anima_websocket *ws)
{
    queued_message *message = ws->first;
    ws->first = message->next;
    ws->queued_bytes -= cost_of(message);
    anima_out_free(&message->payload);
    free(message);
}

void anima_websocket_discard_output(anima_websocket *websocket)
{
    while (websocket->first)
        remove_first(websocket);
    websocket->broken = true;
}

static void give_up(anima_connection *connection)
{
    anima_websocket_discard_output(&connection->websocket);
    anima_connection_drop(connection);
}

/* Writing -------------------------------------------------------------------------------------- */

static size_t write_header(unsigned char *header, int kind, uint64_t size)
{
    size_t length_bytes = size < 126 ? 0 : size <= UINT16_MAX ? 2 : 8;
    header[0] = (unsigned char)kind;
    header[1] = length_bytes == 0 ? (unsigned char)size : length_bytes == 2 ? 126 : 127;
    for (size_t i = 0; i < length_bytes; i++)
        header[2 + i] = (unsigned char)(size >> 8 * (length_bytes - 1 - i));
    return 2 + length_bytes;
}

static void write_bytes(anima_connection *connection, void *bytes, size_t size)
{
    if (lws_write(connection->wsi, bytes, size, LWS_WRITE_RAW) < 0)
        give_up(connection);
    else if (lws_partial_buffered(connection->wsi))
        connection->websocket.buffered_bytes = size;
}

/* Returns the end of what it has put at `frame`: the header, and the first piece of the message. */
static unsigned char *start_frame(unsigned char *frame, int kind, const void *bytes, size_t size)
{
    size_t piece = size < PIECE_BYTES ? size : PIECE_BYTES;
    frame += write_header(frame, kind, size);
    if (piece > 0)
        memcpy(frame, bytes, piece);
    return frame + piece;
}

/* Writes the next piece of a long message, or as many whole messages as fit in a piece. */
static size_t write_piece(anima_connection *connection)
{
    anima_websocket *ws = &connection->websocket;
    unsigned char *start = connection->shard->frame, *end = start;
    const anima_out *payload = &ws->first->payload;
    if (payload->size > PIECE_BYTES) {
        size_t left = payload->size - ws->sent, piece = left < PIECE_BYTES ? left : PIECE_BYTES;
        end = ws->sent == 0
                  ? start_frame(start, ws->first->kind, payload->bytes, payload->size)
                  : (unsigned char *)memcpy(start, payload->bytes + ws->sent, piece) + piece;
        ws->sent = piece < left ? ws->sent + piece : 0;
        if (piece == left)
            remove_first(ws);
    } else {
        for (; ws->first && (size_t)(end - start) + ws->first->payload.size <= PIECE_BYTES;
             remove_first(ws))
            end = start_frame(end, ws->first->kind, ws->first->payload.bytes,
                              ws->first->payload.size);
    }
    write_bytes(connection, start, (size_t)(end - start));
    return (size_t)(end - start);
}

/* Tells the budget what waits, and pauses or resumes reading to match. */
static void note_backlog(anima_connection *connection)
{
    const anima_websocket *ws = &connection->websocket;
    anima_claim_hold(&connection->outgoing, anima_connection_owner(connection),
                     ws->queued_bytes + ws->buffered_bytes);
    size_t most = connection->paused & ANIMA_PAUSE_FOR_CLIENT ? 0 : PIECE_BYTES;
    anima_incoming_pause(connection, ANIMA_PAUSE_FOR_CLIENT, ws->queued_bytes > most);
}

static void write_and_note(anima_connection *connection, void *bytes, size_t size)
{
    write_bytes(connection, bytes, size);
    if (connection->websocket.buffered_bytes > 0)
        note_backlog(connection);
}

/* No pong can come between the pieces of a frame: libwebsockets has sent any that it owed before
 * this callback, and a message of several pieces pauses reading. */
int anima_websocket_on_writable(anima_connection *connection)
{
    anima_websocket *ws = &connection->websocket;
    /* A paused client's pongs go unread, but it has just taken bytes, so it is alive. */
    if (connection->paused & ANIMA_PAUSE_FOR_CLIENT)
        anima_websocket_on_pong(connection);
    ws->buffered_bytes = 0;
    size_t written = ws->first ? write_piece(connection) : 0;
    if (ws->first)
        lws_callback_on_writable(connection->wsi);
    anima_claim_progress(&connection->outgoing, written);
    note_backlog(connection);
    return 0;
}

/* Bursts --------------------------------------------------------------------------------------- */

/* A send() pushes our code and data out of the core's caches, and may have to wake its reader. So
 * it is cheaper to write many renderers' messages and then send them all, than to alternate. */
static void send_burst(anima_task *task)
{
    anima_burst *burst = ANIMA_CONTAINER(task, anima_burst, send.task);
    for (size_t i = 0; i < burst->count; i++) {
        anima_burst_frame frame = burst->frames[i];
        frame.connection->websocket.is_in_burst = false;
        if (!frame.connection->websocket.broken)
            write_and_note(frame.connection, burst->bytes + frame.start, frame.size);
        anima_connection_release(frame.connection);
    }
    burst->count = burst->size = 0;
}

/* False if the message must be sent by itself. */
static bool add_to_burst(anima_connection *connection, int kind, const void *bytes, size_t size)
{
    anima_burst *burst = &connection->shard->burst;
    burst->send.task.run = send_burst;
    if (size > LONGEST_IN_BURST || !anima_io_after_sending(connection->shard->thread, &burst->send))
        return false;
    if (burst->count == ANIMA_COUNT(burst->frames) ||
        burst->size + ANIMA_FRAME_HEADER_BYTES + size > sizeof burst->bytes)
        send_burst(&burst->send.task);
    size_t start = burst->size;
    burst->size = (size_t)(start_frame(burst->bytes + start, kind, bytes, size) - burst->bytes);
    burst->frames[burst->count++] = (anima_burst_frame){connection, start, burst->size - start};
    anima_connection_retain(connection);
    connection->websocket.is_in_burst = true;
    return true;
}

/* Sending -------------------------------------------------------------------------------------- */

bool anima_websocket_is_congested(const anima_connection *connection)
{
    const anima_websocket *ws = &connection->websocket;
    return ws->broken || ws->queued_bytes > GATHERED_BYTES || ws->buffered_bytes > 0;
}

/* To wait for the writable callback would cost four more system calls. */
static bool send_at_once(anima_connection *connection, int kind, const void *bytes, size_t size)
{
    if (connection->websocket.is_in_burst)
        send_burst(&connection->shard->burst.send.task);
    if (size > PIECE_BYTES || connection->websocket.first ||
        anima_websocket_is_congested(connection))
        return false;
    unsigned char *frame = connection->shard->frame;
    if (!add_to_burst(connection, kind, bytes, size))
        write_and_note(connection, frame, (size_t)(start_frame(frame, kind, bytes, size) - frame));
    return true;
}

/* Takes the payload's memory, unless it gives up on the connection. */
static void enqueue(anima_connection *connection, int kind, anima_out *payload)
{
    anima_websocket *ws = &connection->websocket;
    bool has_room = !ws->broken && !payload->failed && ws->queued_bytes <= MAX_QUEUED_BYTES;
    queued_message *message = has_room ? malloc(sizeof *message) : NULL;
    if (!message) {
        if (!ws->broken)
            give_up(connection);
        return;
    }
    *message = (queued_message){.payload = *payload, .kind = (unsigned char)kind};
    *payload = (anima_out){0};
    if (!ws->first)
        lws_callback_on_writable(connection->wsi);
    *(ws->first ? &ws->last->next : &ws->first) = message;
    ws->last = message;
    ws->queued_bytes += cost_of(message);
    note_backlog(connection);
}

static void send_copy(anima_connection *connection, int kind, const void *bytes, size_t size)
{
    bool gathers = connection->references > CROWDED && size <= SHORT_BYTES;
    if (!gathers && send_at_once(connection, kind, bytes, size))
        return;
    anima_out copy = {0};
    anima_out_raw(&copy, bytes, size);
    enqueue(connection, kind, &copy);
    anima_out_free(&copy);
}

void anima_websocket_send(anima_connection *connection, const void *bytes, size_t size, bool binary)
{
    send_copy(connection, binary ? BINARY : TEXT, bytes, size);
}

void anima_websocket_send_out(anima_connection *connection, anima_out *message, bool binary)
{
    if (!send_at_once(connection, binary ? BINARY : TEXT, message->bytes, message->size))
        enqueue(connection, binary ? BINARY : TEXT, message);
    anima_out_free(message);
}

/* libwebsockets does not report a pong that is empty. */
void anima_websocket_send_ping(anima_connection *connection)
{
    send_copy(connection, PING, "?", 1);
}

/* libwebsockets sends a close frame only when it is reading, and none when it is destroyed. */
bool anima_websocket_send_close(anima_connection *connection, int code, const char *reason)
{
    char payload[MAX_CONTROL_BYTES] = {(char)(code >> 8), (char)code};
    size_t size = strnlen(reason, sizeof payload - 2);
    memcpy(payload + 2, reason, size);
    const anima_websocket *ws = &connection->websocket;
    if (ws->first && ws->queued_bytes <= GATHERED_BYTES && !ws->buffered_bytes)
        write_piece(connection);
    return send_at_once(connection, CLOSE, payload, 2 + size);
}
