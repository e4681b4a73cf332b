#include "tests/support/stored_pages.h"

#include "daemon/cluster/nats/packing.h"

#include <stdlib.h>
#include <string.h>

#define BUCKET "anima-avatars"

typedef struct {
    const nats_packet *const *values;
    size_t count;
    page_counts pages;
} census;

static bool has_prefix(const nats_packet *value, const char *prefix)
{
    return strncmp(value->subject, prefix, strlen(prefix)) == 0;
}

/* Reads a list of revisions, and appends their pages to `bytes` unless that is NULL. */
static void read_pages(census *bucket, anima_cursor *cursor, anima_out *bytes)
{
    for (uint64_t left = anima_unpack_number(cursor); left > 0; left--) {
        uint64_t revision = anima_unpack_number(cursor);
        size_t at = 0;
        while (at < bucket->count && bucket->values[at]->number != revision)
            at++;
        bucket->pages.named += at < bucket->count;
        bucket->pages.missing += at == bucket->count;
        if (bytes && at < bucket->count)
            anima_out_raw(bytes, bucket->values[at]->bytes, bucket->values[at]->size);
    }
}

static void read_record(census *bucket, const nats_packet *value)
{
    anima_cursor cursor = {value->bytes, value->size};
    anima_out body = {0};
    if (anima_unpack_number(&cursor) != 2)
        abort();
    read_pages(bucket, &cursor, &body);
    anima_out_raw(&body, cursor.next, cursor.left);
    cursor = (anima_cursor){body.bytes, body.size};
    for (uint64_t left = anima_unpack_number(&cursor); left > 0 && !bucket->pages.missing; left--) {
        anima_unpack_number(&cursor); /* the segment's keys */
        anima_unpack_number(&cursor); /* and its size */
        read_pages(bucket, &cursor, NULL);
    }
    anima_out_free(&body);
}

page_counts count_pages(memory_nats *server)
{
    census bucket = {0};
    bucket.values = memory_nats_values(server, BUCKET, &bucket.count);
    for (size_t i = 0; i < bucket.count; i++) {
        const nats_packet *value = bucket.values[i];
        if (has_prefix(value, "$KV." BUCKET ".page."))
            bucket.pages.stored++;
        else if (!packet_header(value, "KV-Operation"))
            read_record(&bucket, value);
    }
    return bucket.pages;
}
