/* Keeps what a stream has to send until the renderer acknowledges it. */
#include "daemon/streams/sender/backlog.h"

#include <stdlib.h>
#include <string.h>

bool anima_backlog_add(anima_backlog *backlog, anima_blob *blob, uint64_t number)
{
    if (!ANIMA_APPEND(&backlog->entries, (anima_backlog_entry){.blob = blob, .number = number}))
        return false;
    backlog->bytes += anima_blob_retain(blob)->size;
    return true;
}

static int compare_numbers(const void *a, const void *b)
{
    const anima_backlog_entry *one = a, *other = b;
    return (one->number > other->number) - (one->number < other->number);
}

bool anima_backlog_renumber(anima_backlog *from, anima_backlog *to, uint64_t *last_number)
{
    if (from->entries.count == 0)
        return true;
    if (!ANIMA_RESERVE(&to->entries, from->entries.count))
        return false;
    qsort(from->entries.items, from->entries.count, sizeof *from->entries.items, compare_numbers);
    for (uint32_t i = 0; i < from->entries.count; i++)
        to->entries.items[to->entries.count++] =
            (anima_backlog_entry){from->entries.items[i].blob, ++*last_number};
    to->bytes += from->bytes;
    free(from->entries.items);
    *from = (anima_backlog){0};
    return true;
}

static uint32_t count_sent_up_to(const anima_backlog *backlog, uint64_t seq)
{
    uint32_t count = 0;
    while (count < backlog->entries.count && backlog->entries.items[count].seq != 0 &&
           backlog->entries.items[count].seq <= seq)
        count++;
    return count;
}

static void drop_oldest(anima_backlog *backlog, uint32_t count)
{
    if (count == 0)
        return;
    anima_backlog_entry *items = backlog->entries.items;
    for (uint32_t i = 0; i < count; i++) {
        backlog->bytes -= items[i].blob->size;
        anima_blob_release(items[i].blob);
    }
    backlog->entries.count -= count;
    memmove(items, items + count, backlog->entries.count * sizeof *items);
}

void anima_backlog_acknowledge(anima_backlog *backlog, uint64_t seq)
{
    drop_oldest(backlog, count_sent_up_to(backlog, seq));
}

void anima_backlog_clear(anima_backlog *backlog)
{
    drop_oldest(backlog, backlog->entries.count);
    free(backlog->entries.items);
    *backlog = (anima_backlog){0};
}

anima_backlog_span anima_backlog_since(const anima_backlog *backlog, uint64_t base, anima_tick tick)
{
    uint32_t first = count_sent_up_to(backlog, base), end = first;
    while (end < backlog->entries.count && backlog->entries.items[end].blob->tick <= tick)
        end++;
    return (anima_backlog_span){end > first ? backlog->entries.items + first : NULL, end - first};
}

void anima_backlog_mark_sent(anima_backlog_span span, uint64_t seq)
{
    for (uint32_t i = 0; i < span.count; i++)
        if (span.items[i].seq == 0)
            span.items[i].seq = seq;
}
