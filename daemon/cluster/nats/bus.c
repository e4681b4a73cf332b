/* A message crosses in pieces that NATS will take. Each starts with five numbers: the version, the
 * sender, the kind, the piece's offset in the message, and the message's size. */
#include "daemon/cluster/nats/bus.h"

#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/nats/thread.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, HEAD_BYTES = 64, SUBJECT_BYTES = 2 * ANIMA_INBOX_BYTES };

#define RETURNS ".returned."

typedef struct {
    anima_node_id from;
    anima_out bytes;
} partial_message;

struct anima_bus {
    anima_nats_connection *nats;
    const char *prefix;
    anima_node_id self;
    struct {
        anima_bus_handler *handle;
        void *context;
    } handlers[ANIMA_BUS_KINDS];
    anima_bus_return_handler *handle_return;
    void *return_context;
    ANIMA_LIST(partial_message) partials;
    anima_out piece;
    size_t split_count; /* of the messages that were sent in several pieces */
};

anima_bus *anima_bus_new(anima_nats_connection *nats, const char *prefix, anima_node_id self)
{
    anima_bus *bus = malloc(sizeof *bus);
    if (bus)
        *bus = (anima_bus){nats, prefix, self};
    return bus;
}

static void drop_partials(anima_bus *bus)
{
    while (bus->partials.count > 0)
        anima_out_free(&bus->partials.items[--bus->partials.count].bytes);
}

void anima_bus_free(anima_bus *bus)
{
    if (!bus)
        return;
    drop_partials(bus);
    free(bus->partials.items);
    anima_out_free(&bus->piece);
    free(bus);
}

void anima_bus_listen(anima_bus *bus, anima_bus_kind kind, anima_bus_handler *handle, void *context)
{
    bus->handlers[kind].handle = handle;
    bus->handlers[kind].context = context;
}

void anima_bus_listen_for_returns(anima_bus *bus, anima_bus_return_handler *handle, void *context)
{
    bus->handle_return = handle;
    bus->return_context = context;
}

static void address(const anima_bus *bus, anima_node_id to, char subject[SUBJECT_BYTES])
{
    snprintf(subject, SUBJECT_BYTES, "%s.node.%" PRIx64, bus->prefix, to);
}

/* Receiving ----------------------------------------------------------------------------------- */

/* Removes and returns the sender's partly received message, which is empty if there is none. */
static anima_out take_partial(anima_bus *bus, anima_node_id from)
{
    for (uint32_t i = 0; i < bus->partials.count; i++) {
        partial_message partial = bus->partials.items[i];
        if (partial.from == from) {
            ANIMA_REMOVE(&bus->partials, i);
            return partial.bytes;
        }
    }
    return (anima_out){0};
}

void anima_bus_forget(anima_bus *bus, anima_node_id node)
{
    anima_out partial = take_partial(bus, node);
    anima_out_free(&partial);
}

static void deliver(const anima_bus *bus, anima_node_id from, uint64_t kind, const char *bytes,
                    size_t size)
{
    if (kind < ANIMA_BUS_KINDS && bus->handlers[kind].handle)
        bus->handlers[kind].handle(bus->handlers[kind].context, from, bytes, size);
}

static void on_piece(void *context, const anima_nats_message *piece)
{
    anima_bus *bus = context;
    anima_cursor cursor = {piece->bytes, piece->size};
    uint64_t version = anima_unpack_number(&cursor), from = anima_unpack_number(&cursor);
    uint64_t kind = anima_unpack_number(&cursor), offset = anima_unpack_number(&cursor);
    uint64_t size = anima_unpack_number(&cursor);
    if (cursor.failed || version != VERSION || size > ANIMA_NATS_QUEUE_BYTES)
        return;
    anima_out message = take_partial(bus, from);
    if (offset == 0)
        anima_out_clear(&message);
    if (offset == 0 && cursor.left == size) {
        deliver(bus, from, kind, cursor.next, cursor.left);
    } else if (offset == message.size) {
        anima_out_raw(&message, cursor.next, cursor.left);
        if (!message.failed && message.size == size) {
            deliver(bus, from, kind, message.bytes, message.size);
        } else if (!message.failed && message.size < size && ANIMA_RESERVE(&bus->partials, 1)) {
            bus->partials.items[bus->partials.count++] = (partial_message){from, message};
            return;
        }
    }
    anima_out_free(&message);
}

static void on_return(void *context, const anima_nats_message *piece)
{
    const anima_bus *bus = context;
    if (bus->handle_return)
        bus->handle_return(bus->return_context,
                           strtoull(strrchr(piece->subject, '.') + 1, NULL, 10));
}

void anima_bus_open(anima_bus *bus)
{
    char subject[SUBJECT_BYTES];
    drop_partials(bus);
    address(bus, bus->self, subject);
    anima_nats_subscribe(bus->nats, subject, on_piece, bus);
    address(bus, ANIMA_EVERY_NODE, subject);
    anima_nats_subscribe(bus->nats, subject, on_piece, bus);
    snprintf(subject, sizeof subject, "%s" RETURNS "*", bus->nats->inbox);
    anima_nats_subscribe(bus->nats, subject, on_return, bus);
}

/* Sending ------------------------------------------------------------------------------------- */

bool anima_bus_send_tagged(anima_bus *bus, anima_node_id to, anima_bus_kind kind, const void *bytes,
                           size_t size, uint64_t tag)
{
    if (!bus->nats->connected || bus->nats->max_payload <= HEAD_BYTES)
        return false;
    char subject[SUBJECT_BYTES], reply[SUBJECT_BYTES];
    address(bus, to, subject);
    snprintf(reply, sizeof reply, "%s" RETURNS "%" PRIu64, bus->nats->inbox, tag);
    anima_out *piece = &bus->piece;
    size_t room = bus->nats->max_payload - HEAD_BYTES, offset = 0;
    /* Only its offset ties a piece to its message. So each message is cut at other offsets, or
     * after a loss the start of one could be joined to the end of the next. */
    size_t most = size > room ? room - ++bus->split_count % (room / 2 + 1) : room;
    do {
        size_t part = size - offset < most ? size - offset : most;
        const uint64_t head[] = {VERSION, bus->self, kind, offset, size};
        anima_out_clear(piece);
        for (size_t i = 0; i < ANIMA_COUNT(head); i++)
            anima_put_uint(piece, head[i]);
        if (part > 0)
            anima_out_raw(piece, (const char *)bytes + offset, part);
        anima_nats_outgoing message = {subject, tag && offset == 0 ? reply : NULL, NULL,
                                       piece->bytes, piece->size};
        if (piece->failed || !anima_nats_send(bus->nats, &message))
            return false;
        offset += part;
        most = room;
    } while (offset < size);
    return true;
}

bool anima_bus_send(anima_bus *bus, anima_node_id to, anima_bus_kind kind, const void *bytes,
                    size_t size)
{
    return anima_bus_send_tagged(bus, to, kind, bytes, size, 0);
}

void anima_bus_send_numbers(anima_bus *bus, anima_node_id to, anima_bus_kind kind,
                            const uint64_t *numbers, size_t count)
{
    anima_out message = {0};
    for (size_t i = 0; i < count; i++)
        anima_put_uint(&message, numbers[i]);
    if (!message.failed)
        anima_bus_send(bus, to, kind, message.bytes, message.size);
    anima_out_free(&message);
}
