/* Keeps an avatar's record in memory, and decides which entries share a segment. */
#include "daemon/cluster/storage/avatar_record.h"

#include "daemon/cluster/nats/keys.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void anima_avatar_record_init(anima_avatar_record *record)
{
    *record = (anima_avatar_record){0};
    TAILQ_INIT(&record->own.entries);
    TAILQ_INIT(&record->keys.entries);
    TAILQ_INIT(&record->loose.entries);
    TAILQ_INIT(&record->segments);
}

void anima_avatar_record_clear(anima_avatar_record *record)
{
    for (anima_record_segment *segment = TAILQ_FIRST(&record->segments), *next; segment;
         segment = next) {
        next = TAILQ_NEXT(segment, link);
        free(segment->pages.items);
        free(segment);
    }
    anima_names_free_things(&record->by_id);
    free(record->overflow.items);
    free(record->garbage.items);
    anima_avatar_record_init(record);
}

/* Lists of entries ---------------------------------------------------------------------------- */

static bool is_of(const anima_stored_entry *entry, const char *kind)
{
    return strcmp(entry->record.kind, kind) == 0;
}

static bool is_large(const anima_stored_entry *entry)
{
    return entry->bytes >= ANIMA_LARGE_ENTRY_BYTES;
}

static void leave_list(anima_stored_entry *entry)
{
    anima_stored_list *list = entry->list;
    if (!list)
        return;
    TAILQ_REMOVE(&list->entries, entry, link);
    list->count--;
    list->bytes -= entry->bytes;
}

static void move_to(anima_stored_list *list, anima_stored_entry *entry, bool first)
{
    leave_list(entry);
    if (first)
        TAILQ_INSERT_HEAD(&list->entries, entry, link);
    else
        TAILQ_INSERT_TAIL(&list->entries, entry, link);
    entry->list = list;
    list->count++;
    list->bytes += entry->bytes;
}

/* Large entries go to the front of `loose`, so that they get their segments first. */
static void move_inline(anima_avatar_record *record, anima_stored_entry *entry)
{
    if (is_of(entry, ANIMA_KEY_RECORD))
        move_to(&record->keys, entry, false);
    else if (is_of(entry, ANIMA_AVATAR_RECORD) && !is_large(entry))
        move_to(&record->own, entry, false);
    else
        move_to(&record->loose, entry, is_large(entry));
}

/* NULL if the entry is in no segment. */
static anima_record_segment *segment_of(const anima_avatar_record *record,
                                        const anima_stored_entry *entry)
{
    const anima_stored_list *list = entry->list;
    bool is_inline = list == &record->own || list == &record->keys || list == &record->loose;
    return is_inline ? NULL : (anima_record_segment *)entry->list;
}

/* Entries ------------------------------------------------------------------------------------- */

static anima_stored_entry *new_entry(const anima_record *from)
{
    size_t names = strlen(from->kind) + 1 + strlen(from->name) + 1;
    size_t json = from->json ? strlen(from->json) + 1 : 0;
    anima_stored_entry *entry = malloc(sizeof *entry + names + strlen(from->kind) + 1 + json);
    if (!entry)
        return NULL;
    *entry = (anima_stored_entry){.bytes = names + json};
    char *name = stpcpy(stpcpy(entry->id, from->kind), "/");
    char *kind = stpcpy(name, from->name) + 1, *text = stpcpy(kind, from->kind) + 1;
    entry->record = (anima_record){kind, name, json ? memcpy(text, from->json, json) : NULL};
    return entry;
}

static void free_entry(anima_avatar_record *record, anima_stored_entry *entry)
{
    leave_list(entry);
    anima_names_remove(&record->by_id, entry->id);
    free(entry);
}

static void delete_entry(anima_avatar_record *record, anima_stored_entry *entry)
{
    anima_record_segment *segment = segment_of(record, entry);
    if (segment)
        anima_segment_dissolve(record, segment);
    free_entry(record, entry);
}

/* A key that was forgotten and used again is stored twice. The value is read first and the segments
 * from the oldest on, so this keeps the newer. */
bool anima_avatar_record_put(anima_avatar_record *record, anima_record_segment *segment,
                             const anima_record *entry)
{
    anima_stored_entry *made = new_entry(entry);
    anima_stored_entry *known = made ? anima_names_find(&record->by_id, made->id) : NULL;
    bool is_known = known && !segment_of(record, known);
    if (known && !is_known)
        free_entry(record, known);
    if (!made || is_known || !anima_names_put(&record->by_id, made->id, made)) {
        free(made);
        return is_known;
    }
    if (segment)
        move_to(&segment->list, made, false);
    else
        move_inline(record, made);
    return true;
}

bool anima_avatar_record_apply(anima_avatar_record *record, const anima_record *change)
{
    anima_stored_entry *made = new_entry(change);
    if (!made)
        return false;
    anima_stored_entry *old = anima_names_find(&record->by_id, made->id);
    bool is_same = old && change->json && strcmp(old->record.json, change->json) == 0;
    if (old && !is_same)
        delete_entry(record, old);
    bool adds = change->json && !is_same;
    if (!adds || !anima_names_put(&record->by_id, made->id, made)) {
        free(made);
        return !adds;
    }
    move_inline(record, made);
    return true;
}

void anima_avatar_record_drop(anima_avatar_record *record, const char *kind)
{
    for (size_t i = 0; i < record->by_id.capacity;) {
        anima_stored_entry *entry = record->by_id.cells[i].thing;
        if (entry && is_of(entry, kind))
            delete_entry(record, entry); /* another entry may move into this cell */
        else
            i++;
    }
}

const char *anima_avatar_record_own_json(const anima_avatar_record *record, const char *name)
{
    anima_kv_key id;
    snprintf(id.text, sizeof id.text, ANIMA_AVATAR_RECORD "/%s", name);
    const anima_stored_entry *entry = anima_names_find(&record->by_id, id.text);
    return entry ? entry->record.json : NULL;
}

static void append_all(const anima_stored_list *from, anima_record_list *list)
{
    for (anima_stored_entry *entry = TAILQ_FIRST(&from->entries); entry;
         entry = TAILQ_NEXT(entry, link))
        list->items[list->count++] = entry->record;
}

bool anima_avatar_record_list(const anima_avatar_record *record, anima_record_list *list)
{
    if (!ANIMA_RESERVE(list, record->by_id.count))
        return false;
    for (const anima_record_segment *segment = TAILQ_FIRST(&record->segments); segment;
         segment = TAILQ_NEXT(segment, link))
        append_all(&segment->list, list);
    append_all(&record->own, list);
    append_all(&record->keys, list);
    append_all(&record->loose, list);
    return true;
}

/* Segments ------------------------------------------------------------------------------------ */

anima_record_segment *anima_segment_add(anima_avatar_record *record)
{
    anima_record_segment *segment = calloc(1, sizeof *segment);
    if (!segment)
        return NULL;
    TAILQ_INIT(&segment->list.entries);
    TAILQ_INSERT_TAIL(&record->segments, segment, link);
    return segment;
}

void anima_segment_dissolve(anima_avatar_record *record, anima_record_segment *segment)
{
    while (segment->list.count > 0)
        move_inline(record, TAILQ_FIRST(&segment->list.entries));
    anima_avatar_record_discard(record, &segment->pages);
    TAILQ_REMOVE(&record->segments, segment, link);
    free(segment->pages.items);
    free(segment);
}

bool anima_avatar_record_needs_segment(const anima_avatar_record *record)
{
    return record->keys.bytes > ANIMA_INLINE_BYTES || record->loose.bytes > ANIMA_INLINE_BYTES;
}

/* Entries that come a few at a time would otherwise leave many small segments to be named. */
static void dissolve_newest_if_small(anima_avatar_record *record)
{
    anima_record_segment *newest = TAILQ_LAST(&record->segments, anima_segment_list);
    while (newest && newest->keys > 0)
        newest = TAILQ_PREV(newest, anima_segment_list, link);
    if (newest && newest->list.bytes < ANIMA_SEGMENT_BYTES)
        anima_segment_dissolve(record, newest);
}

anima_record_segment *anima_segment_fill(anima_avatar_record *record)
{
    while (record->keys.count > ANIMA_STORED_KEYS)
        free_entry(record, TAILQ_FIRST(&record->keys.entries));
    bool of_keys = record->loose.bytes <= ANIMA_INLINE_BYTES;
    anima_stored_list *from = of_keys ? &record->keys : &record->loose;
    if (!of_keys && !is_large(TAILQ_FIRST(&from->entries)))
        dissolve_newest_if_small(record);
    anima_record_segment *segment = anima_segment_add(record);
    while (segment && from->count > 0 && segment->list.bytes < ANIMA_SEGMENT_BYTES) {
        move_to(&segment->list, TAILQ_FIRST(&from->entries), false);
        segment->keys += of_keys;
    }
    return segment;
}

static void free_entries(anima_avatar_record *record, anima_record_segment *segment)
{
    for (anima_stored_entry *entry = TAILQ_FIRST(&segment->list.entries), *next; entry;
         entry = next) {
        next = TAILQ_NEXT(entry, link);
        free_entry(record, entry);
    }
}

void anima_segment_seal(anima_avatar_record *record, anima_record_segment *segment)
{
    if (segment->keys == 0)
        return;
    free_entries(record, segment);
    uint64_t newer_keys = 0;
    for (anima_record_segment *older; segment; segment = older) {
        older = TAILQ_PREV(segment, anima_segment_list, link);
        if (segment->keys > 0 && newer_keys >= ANIMA_STORED_KEYS)
            anima_segment_dissolve(record, segment);
        else
            newer_keys += segment->keys;
    }
}

size_t anima_avatar_record_segment_bytes(const anima_avatar_record *record)
{
    size_t bytes = 0;
    for (const anima_record_segment *segment = TAILQ_FIRST(&record->segments); segment;
         segment = TAILQ_NEXT(segment, link))
        bytes += segment->keys == 0 ? segment->size : 0;
    return bytes;
}

/* Pages --------------------------------------------------------------------------------------- */

void anima_avatar_record_discard(anima_avatar_record *record, anima_revisions *pages)
{
    for (uint32_t i = 0; i < pages->count; i++)
        (void)ANIMA_APPEND(&record->garbage, pages->items[i]);
    pages->count = 0;
}

void anima_avatar_record_discard_all(anima_avatar_record *record)
{
    for (anima_record_segment *segment = TAILQ_FIRST(&record->segments), *next; segment;
         segment = next) {
        next = TAILQ_NEXT(segment, link);
        anima_segment_dissolve(record, segment);
    }
    anima_avatar_record_discard(record, &record->overflow);
}

static bool includes(const anima_revisions *pages, uint64_t page)
{
    for (uint32_t i = 0; i < pages->count; i++)
        if (pages->items[i] == page)
            return true;
    return false;
}

bool anima_avatar_record_names_page(const anima_avatar_record *record, uint64_t page)
{
    const anima_record_segment *segment = TAILQ_FIRST(&record->segments);
    while (segment && !includes(&segment->pages, page))
        segment = TAILQ_NEXT(segment, link);
    return segment || includes(&record->overflow, page);
}
