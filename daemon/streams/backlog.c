#include "daemon/streams/backlog.h"

#include <stdlib.h>
#include <string.h>

anima_notice *anima_notice_new(anima_tick tick, const char *text, size_t size)
{
    anima_notice *notice = malloc(sizeof *notice + size + 1);
    if (!notice)
        return NULL;
    notice->references = 1;
    notice->tick = tick;
    notice->size = size;
    memcpy(notice->text, text, size);
    notice->text[size] = '\0';
    return notice;
}

anima_notice *anima_notice_retain(anima_notice *notice)
{
    if (notice)
        notice->references++;
    return notice;
}

bool anima_notice_is(const anima_notice *notice, const void *bytes, size_t size)
{
    return notice && notice->size == size && memcmp(notice->text, bytes, size) == 0;
}

void anima_notice_release(anima_notice *notice)
{
    if (notice && --notice->references == 0)
        free(notice);
}

bool anima_backlog_add(anima_backlog *backlog, anima_notice *notice, uint64_t number)
{
    if (!ANIMA_RESERVE(&backlog->kept, 1))
        return false;
    notice->references++;
    backlog->kept.items[backlog->kept.count++] = (anima_kept){.notice = notice, .number = number};
    backlog->bytes += notice->size;
    return true;
}

static uint32_t count_sent_up_to(const anima_backlog *backlog, uint64_t seq)
{
    uint32_t count = 0;
    while (count < backlog->kept.count && backlog->kept.items[count].seq != 0 &&
           backlog->kept.items[count].seq <= seq)
        count++;
    return count;
}

static void drop_oldest(anima_backlog *backlog, uint32_t count)
{
    if (count == 0)
        return;
    anima_kept *items = backlog->kept.items;
    for (uint32_t i = 0; i < count; i++) {
        backlog->bytes -= items[i].notice->size;
        anima_notice_release(items[i].notice);
    }
    backlog->kept.count -= count;
    memmove(items, items + count, backlog->kept.count * sizeof *items);
}

void anima_backlog_acknowledge(anima_backlog *backlog, uint64_t seq)
{
    drop_oldest(backlog, count_sent_up_to(backlog, seq));
}

void anima_backlog_clear(anima_backlog *backlog)
{
    drop_oldest(backlog, backlog->kept.count);
    free(backlog->kept.items);
    *backlog = (anima_backlog){0};
}

anima_kept_span anima_backlog_since(const anima_backlog *backlog, uint64_t base, anima_tick tick)
{
    uint32_t first = count_sent_up_to(backlog, base), end = first;
    while (end < backlog->kept.count && backlog->kept.items[end].notice->tick <= tick)
        end++;
    return (anima_kept_span){end > first ? backlog->kept.items + first : NULL, end - first};
}

void anima_kept_mark_sent(anima_kept_span span, uint64_t seq)
{
    for (uint32_t i = 0; i < span.count; i++)
        if (span.items[i].seq == 0)
            span.items[i].seq = seq;
}
