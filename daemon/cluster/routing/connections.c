/* Makes `until_disconnect` work across nodes. Each node tells the others which of its connections
 * that used it are still open. It repeats the whole list, so a lost message only delays the
 * cleanup. */
#include "daemon/cluster/nats/packing.h"
#include "daemon/cluster/routing/internal.h"

#include <stdlib.h>

#define REPEAT_EVERY (2 * ANIMA_SECOND)

enum { DISCONNECTS_IN_A_TURN = 16 };

/* Also compares an anima_holding_connection, whose first member is its number. */
static int compare_numbers(const void *a, const void *b)
{
    uint64_t first = *(const uint64_t *)a, second = *(const uint64_t *)b;
    return (first > second) - (first < second);
}

static anima_holding_connection *find(const anima_router *router, uint64_t connection)
{
    if (router->holders.count == 0)
        return NULL;
    return bsearch(&connection, router->holders.items, router->holders.count,
                   sizeof *router->holders.items, compare_numbers);
}

anima_holding_connection *anima_holders_add(anima_router *router, uint64_t connection)
{
    anima_holding_connection *holder = find(router, connection);
    if (holder || !ANIMA_RESERVE(&router->holders, 1))
        return holder;
    holder = &router->holders.items[router->holders.count++];
    for (; holder > router->holders.items && holder[-1].number > connection; holder--)
        *holder = holder[-1];
    *holder = (anima_holding_connection){connection};
    router->has_had_holders = true;
    return holder;
}

/* A closed connection stays listed while one of its requests may still create something. */
static void forget_if_done(anima_router *router, const anima_holding_connection *holder)
{
    if (!holder->closed || holder->requests > 0)
        return;
    ANIMA_REMOVE(&router->holders, (size_t)(holder - router->holders.items));
    router->holders_due = 0;
}

void anima_holders_end_request(anima_router *router, uint64_t connection)
{
    anima_holding_connection *holder = find(router, connection);
    holder->requests--;
    forget_if_done(router, holder);
}

void anima_router_on_disconnect(void *context, uint64_t connection)
{
    anima_router *router = context;
    anima_holding_connection *holder = find(router, connection);
    if (!holder)
        return;
    holder->closed = true;
    forget_if_done(router, holder);
}

/* Disconnecting ------------------------------------------------------------------------------- */

typedef ANIMA_LIST(uint64_t) connection_list;

static bool is_of_a_node(const anima_map *map, uint64_t connection)
{
    bool found = anima_is_connection_of(connection, map->self);
    for (uint32_t i = 0; !found && i < map->nodes.count; i++)
        found = anima_is_connection_of(connection, map->nodes.items[i]->id);
    return found;
}

/* Notes that a node's connections which are not in `open` have closed. With no `open`, it does so
 * for the connections of nodes that have gone. If memory runs out, a later report notes the rest.
 */
static void disconnect_closed(anima_router *router, anima_node_id node, const connection_list *open)
{
    size_t count;
    const uint64_t *holders = anima_service_owning_connections(router->service, &count);
    for (size_t i = 0; i < count; i++) {
        uint64_t connection = holders[i];
        if (open ? anima_is_connection_of(connection, node) &&
                       !bsearch(&connection, open->items, open->count, sizeof connection,
                                compare_numbers)
                 : !is_of_a_node(&router->member->map, connection))
            (void)ANIMA_APPEND(&router->closed, connection);
    }
    anima_request_turn(router->member);
}

void anima_holders_disconnect_some(anima_router *router)
{
    for (unsigned i = 0; i < DISCONNECTS_IN_A_TURN && router->closed.count > 0; i++)
        anima_service_disconnect(router->service, router->closed.items[--router->closed.count]);
    if (router->closed.count > 0)
        anima_request_turn(router->member);
}

/* The message holds the connections' numbers in order, each as its distance from the one before. */
void anima_holders_on_message(void *context, anima_node_id from, const char *bytes, size_t size)
{
    connection_list open = {0};
    anima_cursor cursor = {bytes, size, !ANIMA_RESERVE(&open, size + 1)};
    for (uint64_t number = 0; anima_cursor_has_more(&cursor);)
        open.items[open.count++] = number += anima_unpack_number(&cursor);
    if (!cursor.failed)
        disconnect_closed(context, from, &open);
    free(open.items);
}

void anima_router_report_connections(anima_router *router, uint64_t now)
{
    if (now < router->holders_due)
        return;
    router->holders_due = now + REPEAT_EVERY;
    if (router->member->active)
        disconnect_closed(router, 0, NULL);
    if (!router->has_had_holders)
        return;
    anima_out message = {0};
    for (uint32_t i = 0; i < router->holders.count; i++)
        anima_put_uint(&message, router->holders.items[i].number -
                                     (i > 0 ? router->holders.items[i - 1].number : 0));
    if (!message.failed) {
        anima_bus_send(router->member->bus, ANIMA_EVERY_NODE, ANIMA_BUS_CONNECTIONS, message.bytes,
                       message.size);
        anima_holders_on_message(router, router->member->map.self, message.bytes, message.size);
    }
    anima_out_free(&message);
}
