/* Converts an avatar's record to and from bytes. */
#include "daemon/cluster/storage/record_format.h"

#include <inttypes.h>
#include <string.h>

/* A page of keys in version 1 has at least this many, unless they are very large. */
enum { KEYS_IN_AN_OLD_PAGE = 32 };

/* Writing ------------------------------------------------------------------------------------- */

static void write_revisions(const anima_revisions *revisions, anima_out *out)
{
    anima_put_uint(out, revisions->count);
    for (uint32_t i = 0; i < revisions->count; i++)
        anima_put_uint(out, revisions->items[i]);
}

static void write_entries(const anima_stored_list *list, anima_out *out)
{
    for (anima_stored_entry *entry = TAILQ_FIRST(&list->entries); entry;
         entry = TAILQ_NEXT(entry, link)) {
        anima_pack_text(out, entry->record.kind);
        anima_pack_text(out, entry->record.name);
        anima_pack_text(out, entry->record.json);
    }
}

void anima_record_write_head(const anima_avatar_record *record, anima_out *out)
{
    anima_put_uint(out, ANIMA_AVATAR_RECORD_VERSION);
    write_revisions(&record->overflow, out);
}

size_t anima_record_most_head_bytes(const anima_avatar_record *record)
{
    enum { LONGEST_NUMBER = 10 };
    return (2 + (size_t)record->overflow.count) * LONGEST_NUMBER;
}

void anima_record_write_body(const anima_avatar_record *record, anima_out *out)
{
    const anima_record_segment *first = TAILQ_FIRST(&record->segments);
    uint64_t count = 0;
    for (const anima_record_segment *segment = first; segment; segment = TAILQ_NEXT(segment, link))
        count++;
    anima_put_uint(out, count);
    for (const anima_record_segment *segment = first; segment;
         segment = TAILQ_NEXT(segment, link)) {
        anima_put_uint(out, segment->keys);
        anima_put_uint(out, segment->size);
        write_revisions(&segment->pages, out);
    }
    write_entries(&record->own, out);
    write_entries(&record->keys, out);
    write_entries(&record->loose, out);
}

void anima_record_write_segment(const anima_record_segment *segment, anima_out *out)
{
    write_entries(&segment->list, out);
}

void anima_record_write_empty(anima_out *out)
{
    anima_avatar_record empty;
    anima_avatar_record_init(&empty);
    anima_record_write_head(&empty, out);
    anima_record_write_body(&empty, out);
}

/* Reading ------------------------------------------------------------------------------------- */

static anima_status check_cursor(const anima_cursor *cursor, anima_error *err)
{
    return cursor->failed ? anima_fail(err, ANIMA_BAD_FILE, "its record is damaged") : ANIMA_OK;
}

/* Each item takes at least a byte, which bounds a count. */
static uint64_t read_count(anima_cursor *cursor)
{
    uint64_t count = anima_unpack_number(cursor);
    cursor->failed |= count > cursor->left;
    return cursor->failed ? 0 : count;
}

static anima_status read_revisions(anima_cursor *cursor, uint64_t count, anima_revisions *revisions,
                                   anima_error *err)
{
    if (!ANIMA_RESERVE(revisions, count))
        return anima_no_memory(err);
    while (count-- > 0)
        revisions->items[revisions->count++] = anima_unpack_number(cursor);
    return check_cursor(cursor, err);
}

static anima_status read_segments(anima_avatar_record *record, anima_cursor *cursor,
                                  unsigned version, anima_error *err)
{
    for (uint64_t left = read_count(cursor); left > 0; left--) {
        anima_record_segment *segment = anima_segment_add(record);
        if (!segment)
            return anima_no_memory(err);
        uint64_t pages = 1;
        segment->keys = KEYS_IN_AN_OLD_PAGE;
        if (version > 1) {
            segment->keys = anima_unpack_number(cursor);
            segment->size = anima_unpack_number(cursor);
            pages = read_count(cursor);
            cursor->failed |= pages == 0;
        }
        ANIMA_TRY(read_revisions(cursor, pages, &segment->pages, err));
    }
    return check_cursor(cursor, err);
}

static anima_status read_entries(anima_avatar_record *record, anima_record_segment *segment,
                                 anima_cursor cursor, anima_error *err)
{
    while (cursor.left > 0) {
        anima_record entry = {anima_unpack_text(&cursor)};
        entry.name = anima_unpack_text(&cursor);
        entry.json = anima_unpack_text(&cursor);
        if (segment) /* it holds only keys, or none */
            cursor.failed |= (segment->keys > 0) != (strcmp(entry.kind, ANIMA_KEY_RECORD) == 0);
        ANIMA_TRY(check_cursor(&cursor, err));
        if (!anima_avatar_record_put(record, segment, &entry))
            return anima_no_memory(err);
    }
    return ANIMA_OK;
}

anima_status anima_record_read_head(anima_avatar_record *record, anima_cursor *value,
                                    unsigned *version, anima_error *err)
{
    uint64_t number = anima_unpack_number(value);
    if (number > ANIMA_AVATAR_RECORD_VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "its record has version %" PRIu64 ", from a newer Anima", number);
    value->failed |= number == 0;
    *version = (unsigned)number;
    if (*version == 1)
        ANIMA_TRY(read_segments(record, value, *version, err));
    return read_revisions(value, read_count(value), &record->overflow, err);
}

anima_status anima_record_read_body(anima_avatar_record *record, anima_cursor body,
                                    unsigned version, anima_error *err)
{
    if (version > 1)
        ANIMA_TRY(read_segments(record, &body, version, err));
    return read_entries(record, NULL, body, err);
}

anima_status anima_record_read_segment(anima_avatar_record *record, anima_record_segment *segment,
                                       anima_cursor bytes, anima_error *err)
{
    bytes.failed |= segment->size > 0 && segment->size != bytes.left;
    ANIMA_TRY(check_cursor(&bytes, err));
    return read_entries(record, segment, bytes, err);
}
