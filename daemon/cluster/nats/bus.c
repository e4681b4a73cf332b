/* A letter crosses in pieces that NATS will take. Each starts with five numbers: the version, the
 * sender, the kind, the piece's offset in the letter, and the letter's size. */
#include "daemon/cluster/nats/bus.h"

#include "daemon/cluster/nats/packing.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { VERSION = 1, HEAD_BYTES = 64, SUBJECT_BYTES = 2 * ANIMA_INBOX_BYTES };

#define RETURNS ".returned."

typedef struct {
    anima_node_id from;
    anima_out bytes;
} half_letter;

struct anima_bus {
    anima_nats_connection *link;
    const char *prefix;
    anima_node_id self;
    struct {
        anima_bus_handler *read;
        void *context;
    } readers[ANIMA_BUS_KINDS];
    anima_bus_return_handler *read_return;
    void *return_context;
    ANIMA_LIST(half_letter) halves;
    anima_out piece;
};

anima_bus *anima_bus_new(anima_nats_connection *link, const char *prefix, anima_node_id self)
{
    anima_bus *post = malloc(sizeof *post);
    if (post)
        *post = (anima_bus){link, prefix, self};
    return post;
}

static void drop_halves(anima_bus *post)
{
    while (post->halves.count > 0)
        anima_out_free(&post->halves.items[--post->halves.count].bytes);
}

void anima_bus_free(anima_bus *post)
{
    if (!post)
        return;
    drop_halves(post);
    free(post->halves.items);
    anima_out_free(&post->piece);
    free(post);
}

void anima_bus_listen(anima_bus *post, anima_bus_kind kind, anima_bus_handler *read, void *context)
{
    post->readers[kind].read = read;
    post->readers[kind].context = context;
}

void anima_bus_listen_for_returns(anima_bus *post, anima_bus_return_handler *read, void *context)
{
    post->read_return = read;
    post->return_context = context;
}

static void address(const anima_bus *post, anima_node_id to, char subject[SUBJECT_BYTES])
{
    snprintf(subject, SUBJECT_BYTES, "%s.node.%" PRIx64, post->prefix, to);
}

/* Receiving ----------------------------------------------------------------------------------- */

/* Takes out what has come of the sender's letter, which is empty if nothing has. */
static anima_out take_half(anima_bus *post, anima_node_id from)
{
    for (uint32_t i = 0; i < post->halves.count; i++) {
        half_letter half = post->halves.items[i];
        if (half.from == from) {
            ANIMA_REMOVE(&post->halves, i);
            return half.bytes;
        }
    }
    return (anima_out){0};
}

void anima_bus_forget(anima_bus *post, anima_node_id node)
{
    anima_out half = take_half(post, node);
    anima_out_free(&half);
}

static void deliver(const anima_bus *post, anima_node_id from, uint64_t kind, const char *bytes,
                    size_t size)
{
    if (kind < ANIMA_BUS_KINDS && post->readers[kind].read)
        post->readers[kind].read(post->readers[kind].context, from, bytes, size);
}

static void on_piece(void *context, const anima_nats_message *mail)
{
    anima_bus *post = context;
    anima_cursor cursor = {mail->bytes, mail->size};
    uint64_t version = anima_unpack_number(&cursor), from = anima_unpack_number(&cursor);
    uint64_t kind = anima_unpack_number(&cursor), offset = anima_unpack_number(&cursor);
    uint64_t size = anima_unpack_number(&cursor);
    if (cursor.failed || version != VERSION || size > ANIMA_NATS_QUEUE_BYTES)
        return;
    anima_out letter = take_half(post, from);
    if (offset == 0)
        anima_out_clear(&letter);
    if (offset == 0 && cursor.left == size) {
        deliver(post, from, kind, cursor.next, cursor.left);
    } else if (offset == letter.size) {
        anima_out_raw(&letter, cursor.next, cursor.left);
        if (!letter.failed && letter.size == size) {
            deliver(post, from, kind, letter.bytes, letter.size);
        } else if (!letter.failed && letter.size < size && ANIMA_RESERVE(&post->halves, 1)) {
            post->halves.items[post->halves.count++] = (half_letter){from, letter};
            return;
        }
    }
    anima_out_free(&letter);
}

static void on_return(void *context, const anima_nats_message *mail)
{
    const anima_bus *post = context;
    if (post->read_return)
        post->read_return(post->return_context,
                          strtoull(strrchr(mail->subject, '.') + 1, NULL, 10));
}

void anima_bus_open(anima_bus *post)
{
    char subject[SUBJECT_BYTES];
    drop_halves(post);
    address(post, post->self, subject);
    anima_nats_subscribe(post->link, subject, on_piece, post);
    address(post, ANIMA_EVERY_NODE, subject);
    anima_nats_subscribe(post->link, subject, on_piece, post);
    snprintf(subject, sizeof subject, "%s" RETURNS "*", post->link->inbox);
    anima_nats_subscribe(post->link, subject, on_return, post);
}

/* Sending ------------------------------------------------------------------------------------- */

bool anima_bus_send_tagged(anima_bus *post, anima_node_id to, anima_bus_kind kind,
                           const void *bytes, size_t size, uint64_t tag)
{
    if (!post->link->connected || post->link->largest <= HEAD_BYTES)
        return false;
    char subject[SUBJECT_BYTES], reply[SUBJECT_BYTES];
    address(post, to, subject);
    snprintf(reply, sizeof reply, "%s" RETURNS "%" PRIu64, post->link->inbox, tag);
    anima_out *piece = &post->piece;
    size_t room = post->link->largest - HEAD_BYTES, offset = 0;
    do {
        size_t part = size - offset < room ? size - offset : room;
        const uint64_t head[] = {VERSION, post->self, kind, offset, size};
        anima_out_clear(piece);
        for (size_t i = 0; i < ANIMA_COUNT(head); i++)
            anima_put_uint(piece, head[i]);
        if (part > 0)
            anima_out_raw(piece, (const char *)bytes + offset, part);
        anima_nats_outgoing message = {subject, tag && offset == 0 ? reply : NULL, NULL,
                                       piece->bytes, piece->size};
        if (piece->failed || !anima_nats_send(post->link, &message))
            return false;
        offset += part;
    } while (offset < size);
    return true;
}

bool anima_bus_send(anima_bus *post, anima_node_id to, anima_bus_kind kind, const void *bytes,
                    size_t size)
{
    return anima_bus_send_tagged(post, to, kind, bytes, size, 0);
}

void anima_bus_send_numbers(anima_bus *post, anima_node_id to, anima_bus_kind kind,
                            const uint64_t *numbers, size_t count)
{
    anima_out letter = {0};
    for (size_t i = 0; i < count; i++)
        anima_put_uint(&letter, numbers[i]);
    if (!letter.failed)
        anima_bus_send(post, to, kind, letter.bytes, letter.size);
    anima_out_free(&letter);
}
