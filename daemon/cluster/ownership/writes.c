/* Writes an owned name's record as part of a group: first any new pages, and then the record at the
 * revision that this node last saw. If that revision is in doubt, the record is read first. */
#include "daemon/cluster/ownership/internal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    anima_ownership *ownership;
    anima_owned *owned;
    anima_note note;
    bool may_hand;      /* the move began before the group, so the record has every command */
    bool must_announce; /* the avatar has come, gone or moved */
    size_t paged_keys;  /* idempotency keys in the key page that is being written */
    anima_out text;     /* the record's whole body, once older keys are in pages */
    size_t paged;       /* bytes of `text` that are in overflow pages, or on their way */
    bool has_text;
} record_write;

static void next_step(record_write *self);

static void finish(record_write *self, const char *failure)
{
    anima_commits_end_write(self->ownership->commits, failure);
    anima_out_free(&self->text);
    free(self);
}

/* Fails this group, and leaves the record to the next. */
static void postpone(record_write *self, const char *failure)
{
    anima_owned_mark_dirty(self->owned);
    finish(self, failure);
}

/* Call first with each answer from NATS. False if the write has ended, and `self` is freed. */
static bool resume(record_write *self, const anima_kv_result *result)
{
    if (!anima_owned_end_io(self->owned)) {
        finish(self, "this node has lost its lease");
        return false;
    }
    if (result->outcome == ANIMA_KV_UNKNOWN) {
        self->owned->unsure = true;
        postpone(self, result->failure);
    }
    return result->outcome != ANIMA_KV_UNKNOWN;
}

/* If memory runs out, the page is merely left behind in the bucket. */
static void discard(anima_owned *owned, uint64_t page)
{
    (void)ANIMA_APPEND(&owned->garbage, page);
}

static void discard_all(anima_owned *owned, anima_revisions *pages)
{
    while (pages->count > 0)
        discard(owned, pages->items[--pages->count]);
}

static void erase_garbage(anima_owned *owned)
{
    while (owned->garbage.count > 0)
        anima_kv_erase(&owned->ownership->member->avatar_bucket,
                       owned->garbage.items[--owned->garbage.count]);
}

/* Pages --------------------------------------------------------------------------------------- */

static void write_page(record_write *self, anima_revisions *pages, const char *bytes, size_t size,
                       anima_kv_done *done)
{
    anima_ownership *ownership = self->ownership;
    if (!ANIMA_RESERVE(pages, 1)) {
        postpone(self, "out of memory");
        return;
    }
    anima_kv_key key;
    snprintf(key.text, sizeof key.text, "page.%" PRIx64 ".%" PRIu64, ownership->member->map.self,
             ++ownership->pages);
    self->owned->busy = true;
    anima_kv_write(&ownership->member->avatar_bucket,
                   &(anima_kv_change){key.text, ANIMA_ANY_REVISION, NULL, bytes, size}, done, self);
}

static void on_key_page(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    anima_revisions *pages = &self->owned->record.key_pages;
    anima_avatar_record_drop(&self->owned->record, ANIMA_KEY_RECORD, self->paged_keys);
    pages->items[pages->count++] = result->entry.revision;
    if (pages->count > ANIMA_MAX_KEY_PAGES) {
        discard(self->owned, pages->items[0]);
        ANIMA_REMOVE(pages, 0);
    }
    next_step(self);
}

/* Starts to move the oldest idempotency keys into a page. False if there are too few for a page or
 * none would fit, in which case they stay in the record. */
static bool page_out_keys(record_write *self)
{
    anima_avatar_record *record = &self->owned->record;
    size_t keys = anima_avatar_record_count(record, ANIMA_KEY_RECORD);
    if (keys < ANIMA_KEYS_IN_A_PAGE)
        return false;
    anima_out page = {0};
    size_t room = anima_bucket_room(&self->ownership->member->avatar_bucket);
    for (self->paged_keys = keys; self->paged_keys > 0; self->paged_keys /= 2) {
        anima_out_clear(&page);
        anima_avatar_record_write_body(record, ANIMA_KEY_RECORD, self->paged_keys, &page);
        if (!page.failed && page.size <= room)
            break;
    }
    bool fits = self->paged_keys > 0;
    if (fits)
        write_page(self, &record->key_pages, page.bytes, page.size, on_key_page);
    anima_out_free(&page);
    return fits;
}

static void on_overflow(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    anima_revisions *pages = &self->owned->record.overflow;
    pages->items[pages->count++] = result->entry.revision;
    next_step(self);
}

/* The record ---------------------------------------------------------------------------------- */

/* The listing stays until the watch delivers the deletion. Otherwise an older write that the watch
 * has yet to deliver would bring it back. */
static void end_release(record_write *self, uint64_t marker)
{
    anima_owned *owned = self->owned;
    discard_all(owned, &owned->record.key_pages);
    discard_all(owned, &owned->record.overflow);
    erase_garbage(owned);
    if (marker)
        anima_kv_watch_erase_later(&self->ownership->member->avatar_watch, marker);
    anima_owned_drop(owned);
    finish(self, NULL);
}

static void on_written(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    anima_ownership *ownership = self->ownership;
    anima_owned *owned = self->owned;
    anima_note *note = &self->note;
    uint64_t revision = result->entry.revision;
    if (result->outcome == ANIMA_KV_CONFLICT) {
        owned->unsure = true;
        next_step(self);
        return;
    }
    if (owned->releases) {
        end_release(self, revision);
        return;
    }
    owned->recreates = false;
    owned->revision = revision;
    owned->since = note->since = note->since ? note->since : revision;
    owned->born = note->born = note->born ? note->born : revision;
    erase_garbage(owned);
    if (self->must_announce)
        anima_commits_announce(ownership->commits, revision);
    anima_ownership_learn(ownership, owned->name, note, revision);
    if (note->handed)
        anima_move_complete(owned);
    finish(self, NULL);
}

static void make_note(record_write *self)
{
    anima_ownership *ownership = self->ownership;
    anima_owned *owned = self->owned;
    if (owned->target && !anima_map_node(&ownership->member->map, owned->target))
        anima_move_cancel(owned);
    const char *model = anima_owned_model(owned);
    const anima_listing *listing = anima_map_listing(&ownership->member->map, owned->name);
    bool hands = self->may_hand && owned->target;
    self->note = (anima_note){
        .owner = hands ? owned->target : ownership->member->map.self,
        .since = hands ? 0 : owned->since,
        .born = owned->born,
        .stored = anima_avatar_record_count(&owned->record, ANIMA_AVATAR_RECORD) > 0,
        .handed = hands,
    };
    anima_owned_needed_model(owned, &self->note.model);
    self->note.expected = !model && *self->note.model.text;
    self->must_announce |= hands || !listing || strcmp(listing->model, model ? model : "") != 0;
}

static void write_record(record_write *self)
{
    anima_owned *owned = self->owned;
    anima_out value = {0};
    anima_note_text note;
    make_note(self);
    anima_avatar_record_write_head(&owned->record, &value);
    if (self->text.size > self->paged)
        anima_out_raw(&value, self->text.bytes + self->paged, self->text.size - self->paged);
    if (value.failed || !anima_note_write(&self->note, &note)) {
        postpone(self, "out of memory");
    } else {
        anima_kv_key key = anima_owned_key(self->owned);
        anima_kv_change change = {key.text, owned->revision, note.text,
                                  owned->releases ? NULL : value.bytes, value.size};
        owned->busy = true;
        anima_kv_write(&self->ownership->member->avatar_bucket, &change, on_written, self);
    }
    anima_out_free(&value);
}

/* Learns who owns a record whose revision was in doubt: a write that was never acknowledged may
 * have been made all the same. */
static void on_read(void *context, const anima_kv_result *result)
{
    record_write *self = context;
    if (!resume(self, result))
        return;
    anima_owned *owned = self->owned;
    const anima_kv_entry *entry = &result->entry;
    anima_note note;
    bool exists = entry->exists && anima_note_read(entry->note, entry->revision, &note);
    /* Another node may have taken the avatar, changed it, and handed it back. */
    bool handed_back = exists && note.handed && entry->revision != owned->revision;
    if (!exists && owned->releases) {
        end_release(self, entry->revision);
    } else if (exists ? note.owner == self->ownership->member->map.self && !handed_back
                      : owned->recreates && !entry->revision) {
        owned->revision = entry->revision;
        owned->since = exists ? note.since : 0;
        owned->born = exists ? note.born : 0;
        owned->unsure = owned->missed = false;
        next_step(self);
    } else if (entry->revision == 0 && !owned->missed) {
        /* A deletion would have left a marker, so NATS lost the record. This is the only copy. */
        anima_listing *listing = anima_map_listing(&self->ownership->member->map, owned->name);
        if (listing)
            listing->revision = 0;
        anima_owned_recreate(owned);
        anima_kv_watch_restart(&self->ownership->member->avatar_watch);
        finish(self, "NATS has lost a record");
    } else {
        anima_kv_key name;
        snprintf(name.text, sizeof name.text, "%s", owned->name);
        anima_owned_lose(owned);
        anima_ownership_learn(self->ownership, name.text, exists ? &note : NULL,
                              entry->revision ? entry->revision
                                              : self->ownership->member->avatar_watch.seen);
        finish(self, "this node has lost its lease");
    }
}

static void next_step(record_write *self)
{
    anima_owned *owned = self->owned;
    anima_bucket *bucket = &self->ownership->member->avatar_bucket;
    if (owned->unsure) {
        anima_kv_key key = anima_owned_key(self->owned);
        owned->busy = true;
        anima_kv_read(bucket, key.text, on_read, self);
        return;
    }
    if (!self->has_text && !owned->releases) {
        if (page_out_keys(self))
            return;
        self->has_text = true;
        discard_all(owned, &owned->record.overflow);
        anima_avatar_record_write_body(&owned->record, NULL, SIZE_MAX, &self->text);
    }
    size_t room = anima_bucket_room(bucket);
    if (self->text.failed) {
        postpone(self, "out of memory");
    } else if (self->text.size - self->paged > room) {
        self->paged += room;
        write_page(self, &owned->record.overflow, self->text.bytes + self->paged - room, room,
                   on_overflow);
    } else {
        write_record(self);
    }
}

void anima_ownership_write_dirty(void *context)
{
    anima_ownership *ownership = context;
    anima_owned_list group, *dirty = &ownership->dirty;
    TAILQ_INIT(&group);
    TAILQ_CONCAT(&group, dirty, dirty_link);
    for (anima_owned *owned; (owned = TAILQ_FIRST(&group));) {
        TAILQ_REMOVE(&group, owned, dirty_link);
        owned->dirty = false;
        if (owned->phase != ANIMA_HELD)
            continue;
        anima_owned_requeue(owned);
        record_write *self = malloc(sizeof *self);
        anima_commits_begin_write(ownership->commits);
        if (self) {
            *self = (record_write){ownership, owned, .may_hand = owned->target != 0};
            next_step(self);
        } else {
            anima_owned_mark_dirty(owned);
            anima_commits_end_write(ownership->commits, "out of memory");
        }
    }
}
