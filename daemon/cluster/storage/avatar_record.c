/* Keeps an avatar's record in memory, and converts it and its note to and from bytes. */
#include "daemon/cluster/storage/avatar_record.h"

#include "daemon/cluster/nats/packing.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void anima_avatar_record_free(anima_avatar_record *record)
{
    anima_avatar_record_drop(record, NULL, SIZE_MAX);
    anima_names_free_things(&record->commands);
    free(record->entries.items);
    free(record->key_pages.items);
    free(record->overflow.items);
    *record = (anima_avatar_record){0};
}

/* Entries ------------------------------------------------------------------------------------- */

static bool is_of(const anima_record *entry, const char *kind)
{
    return !kind || strcmp(entry->kind, kind) == 0;
}

static bool append(anima_avatar_record *record, const anima_record *entry)
{
    if (!ANIMA_RESERVE(&record->entries, 1) ||
        !anima_record_copy(entry, &record->entries.items[record->entries.count]))
        return false;
    record->entries.count++;
    return true;
}

/* Each command is one allocation: its JSON, and then its name. */
static bool apply_command(anima_names *commands, const anima_record *change)
{
    char *old = anima_names_find(commands, change->name);
    anima_names_remove(commands, change->name);
    free(old);
    if (!change->json)
        return true;
    char *json = malloc(strlen(change->json) + strlen(change->name) + 2);
    if (!json)
        return false;
    char *name = stpcpy(json, change->json) + 1;
    stpcpy(name, change->name);
    if (anima_names_put(commands, name, json))
        return true; /* NOLINT(clang-analyzer-unix.Malloc): the table holds it */
    free(json);
    return false;
}

bool anima_avatar_record_apply(anima_avatar_record *record, const anima_record *change)
{
    if (is_of(change, ANIMA_SCHEDULED_RECORD))
        return apply_command(&record->commands, change);
    uint32_t count = record->entries.count;
    if (change->json && !append(record, &(anima_record){change->kind, change->name, change->json}))
        return false;
    for (uint32_t i = 0; i < count; i++) {
        const anima_record *old = &record->entries.items[i];
        if (strcmp(old->name, change->name) == 0 && is_of(old, change->kind)) {
            free((char *)old->kind);
            ANIMA_REMOVE(&record->entries, i);
            break;
        }
    }
    return true;
}

size_t anima_avatar_record_count(const anima_avatar_record *record, const char *kind)
{
    size_t count = 0;
    for (uint32_t i = 0; i < record->entries.count; i++)
        count += is_of(&record->entries.items[i], kind);
    return count;
}

void anima_avatar_record_drop(anima_avatar_record *record, const char *kind, size_t count)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < record->entries.count; i++) {
        anima_record entry = record->entries.items[i];
        if (count > 0 && is_of(&entry, kind)) {
            free((char *)entry.kind);
            count--;
        } else {
            record->entries.items[kept++] = entry;
        }
    }
    record->entries.count = kept;
}

static void write_record(const anima_record *entry, anima_out *out)
{
    anima_pack_text(out, entry->kind);
    anima_pack_text(out, entry->name);
    anima_pack_text(out, entry->json);
}

void anima_avatar_record_write_body(const anima_avatar_record *record, const char *kind,
                                    size_t count, anima_out *out)
{
    for (uint32_t i = 0; i < record->entries.count && count > 0; i++) {
        if (is_of(&record->entries.items[i], kind)) {
            write_record(&record->entries.items[i], out);
            count--;
        }
    }
    for (size_t i = 0; !kind && i < record->commands.capacity; i++) {
        const anima_name_cell *cell = &record->commands.cells[i];
        if (cell->name)
            write_record(&(anima_record){ANIMA_SCHEDULED_RECORD, cell->name, cell->thing}, out);
    }
}

static anima_status fail_damaged(anima_error *err)
{
    return anima_fail(err, ANIMA_BAD_FILE, "its record is damaged");
}

anima_status anima_avatar_record_read_body(anima_avatar_record *record, const char *bytes,
                                           size_t size, anima_error *err)
{
    for (anima_cursor cursor = {bytes, size}; cursor.left > 0;) {
        anima_record entry = {anima_unpack_text(&cursor)};
        entry.name = anima_unpack_text(&cursor);
        entry.json = anima_unpack_text(&cursor);
        if (cursor.failed)
            return fail_damaged(err);
        if (!append(record, &entry))
            return anima_no_memory(err);
    }
    return ANIMA_OK;
}

/* The head ------------------------------------------------------------------------------------ */

static void write_revisions(const anima_revisions *revisions, anima_out *out)
{
    anima_put_uint(out, revisions->count);
    for (uint32_t i = 0; i < revisions->count; i++)
        anima_put_uint(out, revisions->items[i]);
}

void anima_avatar_record_write_head(const anima_avatar_record *record, anima_out *out)
{
    anima_put_uint(out, ANIMA_AVATAR_RECORD_VERSION);
    write_revisions(&record->key_pages, out);
    write_revisions(&record->overflow, out);
}

static anima_status read_revisions(anima_cursor *cursor, anima_revisions *revisions,
                                   anima_error *err)
{
    uint64_t count = anima_unpack_number(cursor);
    if (count > cursor->left)
        return fail_damaged(err);
    if (!ANIMA_RESERVE(revisions, count))
        return anima_no_memory(err);
    while (count-- > 0)
        revisions->items[revisions->count++] = anima_unpack_number(cursor);
    return cursor->failed ? fail_damaged(err) : ANIMA_OK;
}

anima_status anima_avatar_record_read_head(anima_avatar_record *record, const char **bytes,
                                           size_t *size, anima_error *err)
{
    anima_cursor cursor = {*bytes, *size};
    uint64_t version = anima_unpack_number(&cursor);
    if (version > ANIMA_AVATAR_RECORD_VERSION)
        return anima_fail(err, ANIMA_BAD_FILE,
                          "its record has version %" PRIu64 ", from a newer Anima", version);
    if (version != ANIMA_AVATAR_RECORD_VERSION)
        return fail_damaged(err);
    ANIMA_TRY(read_revisions(&cursor, &record->key_pages, err));
    ANIMA_TRY(read_revisions(&cursor, &record->overflow, err));
    *bytes = cursor.next;
    *size = cursor.left;
    return ANIMA_OK;
}

/* Notes: four numbers in hex and then the model, with a dot after each number ------------------ */

enum { STORED = 1, HANDED = 2, EXPECTED = 4 };

bool anima_note_write(const anima_note *note, anima_note_text *text)
{
    anima_kv_key model;
    if (!anima_kv_key_make(&model, "", note->model.text))
        return false;
    snprintf(text->text, sizeof text->text, "%" PRIx64 ".%" PRIx64 ".%" PRIx64 ".%x.%s",
             note->owner, note->since, note->born,
             (note->stored ? STORED : 0U) | (note->handed ? HANDED : 0U) |
                 (note->expected ? EXPECTED : 0U),
             model.text);
    return true;
}

bool anima_note_read(const char *text, uint64_t revision, anima_note *note)
{
    uint64_t flags, *const numbers[] = {&note->owner, &note->since, &note->born, &flags};
    for (size_t i = 0; i < ANIMA_COUNT(numbers); i++) {
        char *end;
        if (!text)
            return false;
        *numbers[i] = strtoull(text, &end, 16);
        if (end == text || *end != '.')
            return false;
        text = end + 1;
    }
    note->since = note->since ? note->since : revision;
    note->born = note->born ? note->born : revision;
    note->stored = flags & STORED;
    note->handed = flags & HANDED;
    note->expected = flags & EXPECTED;
    return anima_kv_key_read(text, "", &note->model);
}
